#include "scenario/seed.h"

#include "base/limits.h"
#include "base/text.h"
#include "scenario/database_file.h"
#include "scenario/fields.h"
#include "scenario/keys.h"
#include "scenario/sql_text.h"
#include "scenario/tables.h"
#include "state/sql.h"

#include <string.h>

/* Virtual machine steps between looks at the clock. */
#define STEPS_PER_CHECK 10000

struct builder {
    struct seed *seed;
    const json_t *row;
    sqlite3 *db;
    int64_t deadline;
};

/* Wider than sql_confine(): dumps hold transactions and settings. Settings that say how a file is
 * stored mean nothing in memory, or would lead to the host's disk, and are passed over. */
static int authorize(void *context G_GNUC_UNUSED, int action, const char *first,
                     const char *second G_GNUC_UNUSED, const char *database G_GNUC_UNUSED,
                     const char *trigger G_GNUC_UNUSED)
{
    static const char *const honoured[] = {"foreign_keys",
                                           "defer_foreign_keys",
                                           "user_version",
                                           "application_id",
                                           "writable_schema",
                                           "recursive_triggers",
                                           "table_info",
                                           "page_count",
                                           "data_version",
                                           "page_size",
                                           NULL};
    if (action == SQLITE_ATTACH)
        /* A plain VACUUM attaches a nameless database, in memory. */
        return first && !*first ? SQLITE_OK : SQLITE_DENY;
    if (action != SQLITE_PRAGMA)
        return SQLITE_OK;
    g_autofree char *name = g_ascii_strdown(first, -1);
    return g_strv_contains(honoured, name) ? SQLITE_OK : SQLITE_IGNORE;
}

static int is_late(void *builder)
{
    return g_get_monotonic_time() > ((const struct builder *)builder)->deadline;
}

static bool run_statement(struct builder *builder, const struct sql_text *text, GError **error)
{
    for (int index = sqlite3_bind_parameter_count(text->statement); index > 0; index--) {
        const char *name = sqlite3_bind_parameter_name(text->statement, index);
        sql_bind(text->statement, index, json_object_get(builder->row, name + strlen(":case_")));
        builder->seed->binds_case = true;
    }
    int status;
    while ((status = sqlite3_step(text->statement)) == SQLITE_ROW)
        continue;
    if (status == SQLITE_INTERRUPT)
        return fail_at(error, sql_text_place(text),
                       "state.sql ran past its limit of %d seconds; give a SQLite file instead",
                       LIMIT_STATE_SQL_SECONDS);
    if (status == SQLITE_NOMEM) {
        g_autofree char *limit = text_size(LIMIT_STATE_BYTES);
        return fail_at(error, sql_text_place(text),
                       "the state grows past its limit of %s; make it smaller", limit);
    }
    return status == SQLITE_DONE || sql_text_fail(text, error);
}

static bool run_sql(struct builder *builder, const struct node *sql, GError **error)
{
    const struct sql_scope scope = {.cases = builder->seed->cases};
    g_auto(sql_text_t) text = {0};
    if (!sql_text_open(&text, builder->db, sql, &scope, error))
        return false;
    while (!sql_text_is_last(&text))
        if (!sql_text_next(&text, error) || !run_statement(builder, &text, error))
            return false;
    return sqlite3_get_autocommit(builder->db) ||
           fail_at(error, sql_text_place(&text),
                   "the SQL ends inside a transaction, as if it were cut short; add COMMIT");
}

bool seed_names_file(const struct node *entry)
{
    static const char *const extensions[] = {".sql", ".db", ".sqlite", ".sqlite3"};
    if (!json_is_string(entry->value) || !*entry->text || strpbrk(entry->text, ";\n"))
        return false;
    for (size_t at = 0; at < G_N_ELEMENTS(extensions); at++)
        if (path_has_extension(entry->text, extensions[at]))
            return true;
    g_autofree char *path = source_resolve(entry->place.source, entry->text);
    return !strchr(entry->text, ' ') || g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static bool run_entry(struct builder *builder, const struct node *entry, bool is_first,
                      GError **error)
{
    if (!seed_names_file(entry))
        return run_sql(builder, entry, error);
    struct sources *sources = builder->seed->sources;
    g_autofree char *path = source_resolve(entry->place.source, entry->text);
    if (database_file_is(path)) {
        if (!is_first)
            return fail_at(error, entry->place,
                           "a SQLite file would replace what comes before it; list it first");
        sqlite3_set_authorizer(builder->db, NULL, NULL);
        bool loaded = database_file_load(builder->db, sources, path, error);
        sqlite3_set_authorizer(builder->db, authorize, NULL);
        return loaded || place_error(error, entry->place);
    }
    const struct source *source = sources_read_text(sources, path, &entry->place, error);
    if (!source)
        return false;
    g_autoptr(node_t) sql = node_new_text(source_place(source, 0), source->text->str);
    return run_sql(builder, sql, error);
}

static bool fill_database(struct builder *builder, GError **error)
{
    const struct node *state = builder->seed->state;
    if (!keys_check(state, &state_keys, error))
        return false;
    sqlite3_db_config(builder->db, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
    sqlite3_db_config(builder->db, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
    sqlite3_exec(builder->db, "PRAGMA temp_store = MEMORY", NULL, NULL, NULL);
    sqlite3_set_authorizer(builder->db, authorize, NULL);
    sqlite3_progress_handler(builder->db, STEPS_PER_CHECK, is_late, builder);
    g_autoptr(GPtrArray) entries = node_one_or_many(node_get(state, "sql"));
    FOR_EACH (const struct node *, entry, entries)
        if (!run_entry(builder, entry, entry_index == 0, error))
            return false;
    sqlite3_progress_handler(builder->db, 0, NULL, NULL);
    const struct node *tables = node_get(state, "tables");
    return !tables || tables_load(builder->db, builder->seed->sources, tables, error);
}

static struct state_image *build(struct seed *seed, const json_t *row, GError **error)
{
    g_autoptr(sqlite3) db = NULL;
    if (sqlite3_open_v2(":memory:", &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) !=
        SQLITE_OK) {
        sql_fail(db, error);
        return NULL;
    }
    struct builder builder = {
        seed, row, db, g_get_monotonic_time() + (int64_t)LIMIT_STATE_SQL_SECONDS * G_USEC_PER_SEC};
    /* The heap holds the whole database here, so its limit is the state's and not a query's. */
    sqlite3_int64 heap_limit = sqlite3_hard_heap_limit64(LIMIT_STATE_BYTES + LIMIT_DATA_BYTES);
    bool filled = !seed->state || fill_database(&builder, error);
    struct state_image *image = filled ? state_image_from_db(db, error) : NULL;
    sqlite3_hard_heap_limit64(heap_limit);
    if (filled && !image && seed->state)
        place_error(error, seed->state->place);
    return image;
}

/* Text that is equal for two nodes only if they say the same, with paths from the same folders. */
static void identify(GString *out, const struct node *node, const struct source **last)
{
    if (node->place.source != *last)
        g_string_append_printf(out, "@%zu:%s", strlen(node->place.source->folder),
                               node->place.source->folder);
    *last = node->place.source;
    if (node->kind == NODE_SCALAR) {
        g_string_append_printf(out, "=%d,%zu:%s", json_typeof(node->value), strlen(node->text),
                               node->text);
    } else if (node->kind == NODE_LIST) {
        g_string_append_printf(out, "[%u", node->items->len);
        FOR_EACH (const struct node *, item, node->items)
            identify(out, item, last);
    } else {
        g_string_append_printf(out, "{%u", node->members->len);
        FOR_EACH (const struct member *, member, node->members) {
            identify(out, member->key, last);
            identify(out, member->value, last);
        }
    }
}

struct state_image *seed_build(struct seed *seed, const json_t *row, GError **error)
{
    if (seed->binds_case)
        return build(seed, row, error);
    g_autoptr(GString) identity = g_string_new(NULL);
    if (seed->state)
        identify(identity, seed->state, &(const struct source *){NULL});
    struct state_image *image = g_hash_table_lookup(seed->built, identity->str);
    if (image)
        return state_image_ref(image);
    image = build(seed, row, error);
    if (image && !seed->binds_case)
        g_hash_table_insert(seed->built, g_strdup(identity->str), state_image_ref(image));
    return image;
}

GHashTable *seed_new_built(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                 (GDestroyNotify)state_image_unref);
}
