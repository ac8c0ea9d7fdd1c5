#include "scenario/tables.h"

#include "scenario/columns.h"
#include "scenario/fields.h"
#include "scenario/rows.h"
#include "state/sql.h"

#include <string.h>

#define DECLARE_ADVICE "declare the column as TEXT in state.sql"

/* What a column's declared type makes of a value. */
enum storage {
    STORES_ANYTHING,
    STORES_TEXT,
    STORES_NUMBERS,
    STORES_EITHER, /* DATE, JSON and the like: SQLite turns text into a number where it can */
};

struct target {
    char *name;
    enum storage storage;
    bool required;
};

struct loader {
    sqlite3 *db;
    const char *table;
    GPtrArray *declared;     /* struct target */
    GHashTable *targets;     /* the rows' spelling of a column to struct target */
    sqlite3_stmt *statement; /* for the columns of `shape` */
    struct node *shape;      /* a row, or NULL */
};

static bool mentions_any(const char *type, const char *const *words)
{
    for (; *words; words++)
        if (strcasestr(type, *words))
            return true;
    return false;
}

/* Follows "Determination of Column Affinity" in SQLite's manual. */
static enum storage storage_of(const char *type)
{
    static const char *const text[] = {"CHAR", "CLOB", "TEXT", NULL};
    static const char *const numbers[] = {"REAL", "FLOA", "DOUB", "NUM", "DEC", "BOOL", NULL};
    if (strcasestr(type, "INT"))
        return strcasestr(type, "POINT") || strcasestr(type, "INTERVAL") ? STORES_EITHER
                                                                         : STORES_NUMBERS;
    if (mentions_any(type, text))
        return STORES_TEXT;
    if (!*type || strcasestr(type, "BLOB"))
        return STORES_ANYTHING;
    return mentions_any(type, numbers) && !strcasestr(type, "ENUM") ? STORES_NUMBERS
                                                                    : STORES_EITHER;
}

static void target_free(void *pointer)
{
    struct target *target = pointer;
    g_free(target->name);
    g_free(target);
}

/* Empty if there is no such table. */
static GPtrArray *declared_targets(sqlite3 *db, const char *table)
{
    GPtrArray *targets = g_ptr_array_new_with_free_func(target_free);
    g_autoptr(sqlite3_stmt) query =
        sql_prepare(db, NULL, "SELECT name, type, \"notnull\" FROM pragma_table_info(%Q)", table);
    while (query && sqlite3_step(query) == SQLITE_ROW) {
        struct target *target = g_new(struct target, 1);
        *target = (struct target){g_strdup((const char *)sqlite3_column_text(query, 0)),
                                  storage_of((const char *)sqlite3_column_text(query, 1)),
                                  sqlite3_column_int(query, 2)};
        g_ptr_array_add(targets, target);
    }
    return targets;
}

static void append_identifier(GString *sql, const char *before, const char *name)
{
    char *quoted = sqlite3_mprintf("%s\"%w\"", before, name);
    g_string_append(sql, quoted);
    sqlite3_free(quoted);
}

static bool create_table(sqlite3 *db, struct sources *sources, const struct member *table,
                         GError **error)
{
    const struct node *name = table->key;
    g_autoptr(columns_t) columns = columns_survey(sources, table->value, error);
    if (!columns)
        return false;
    if (columns->list->len == 0)
        return fail_at(error, name->place,
                       "the table \"%s\" has no rows to take its columns from; create it in "
                       "state.sql",
                       name->text);
    g_autoptr(GString) sql = g_string_new(NULL);
    append_identifier(sql, "CREATE TABLE ", name->text);
    FOR_EACH (const struct column *, column, columns->list) {
        if (!column_check_uniform(column, DECLARE_ADVICE, error))
            return false;
        append_identifier(sql, column_index ? ", " : " (", column->name->text);
        g_string_append_printf(sql, " %s", column_sql_type(column));
    }
    g_string_append_c(sql, ')');
    return sqlite3_exec(db, sql->str, NULL, NULL, NULL) == SQLITE_OK ||
           fail_at(error, name->place,
                   "cannot create the table \"%s\": %s; rename it or its columns", name->text,
                   sqlite3_errmsg(db));
}

static bool match_column(const struct loader *loader, const struct node *name, GError **error)
{
    if (g_hash_table_contains(loader->targets, name->text))
        return true;
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    FOR_EACH (struct target *, target, loader->declared) {
        if (g_ascii_strcasecmp(target->name, name->text) == 0)
            return g_hash_table_insert(loader->targets, g_strdup(name->text), target);
        g_ptr_array_add(known, target->name);
    }
    g_autofree char *context = g_strdup_printf(" of the table \"%s\"", loader->table);
    return fail_unknown(error, name->place, "column", name->text, context, known);
}

static bool match_columns(const struct node *row, void *loader, GError **error)
{
    FOR_EACH (const struct member *, member, row->members)
        if (!match_column(loader, member->key, error))
            return false;
    return true;
}

static bool has_same_columns(const struct node *row, const struct node *other)
{
    if (!other || other->members->len != row->members->len)
        return false;
    FOR_EACH (const struct member *, member, row->members) {
        const struct member *twin = other->members->pdata[member_index];
        if (!g_str_equal(member->key->text, twin->key->text))
            return false;
    }
    return true;
}

static bool fail_row(const struct loader *loader, const struct node *row, GError **error)
{
    return fail_at(error, row->place, "the table \"%s\" refuses this row: %s; mend or remove it",
                   loader->table, sqlite3_errmsg(loader->db));
}

/* Only the row's own columns are named, so that the others take their defaults. */
static bool prepare_insert(struct loader *loader, const struct node *row, GError **error)
{
    if (!match_columns(row, loader, error))
        return false;
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) sql = g_string_new(NULL);
    append_identifier(sql, "INSERT INTO ", loader->table);
    FOR_EACH (const struct member *, member, row->members) {
        struct target *target = g_hash_table_lookup(loader->targets, member->key->text);
        if (!g_hash_table_add(used, target))
            return fail_at(error, member->key->place,
                           "the column \"%s\" is given twice; keep one of them", target->name);
        append_identifier(sql, member_index ? ", " : " (", target->name);
    }
    for (guint at = 0; at < row->members->len; at++)
        g_string_append(sql, at ? ", ?" : ") VALUES (?");
    g_clear_pointer(&loader->shape, node_unref);
    loader->shape = node_ref(row);
    sqlite3_finalize(loader->statement);
    loader->statement = sql_prepare(loader->db, NULL, "%s)", sql->str);
    return loader->statement || fail_row(loader, row, error);
}

static bool sqlite_reads_as_number(const char *text)
{
    char *end = NULL;
    g_ascii_strtod(text, &end);
    return end != text && !end[strspn(end, " ")] && !text[strspn(text, "0123456789+-.eE ")];
}

static json_t *stored_value(const struct node *cell, const struct target *target, GError **error)
{
    if (cell->untyped && !*cell->text)
        return target->storage == STORES_TEXT && target->required ? json_string("") : json_null();
    if (node_is_null(cell) || target->storage == STORES_ANYTHING)
        return node_json(cell);
    bool is_text = json_is_string(cell->value);
    if (target->storage == STORES_TEXT)
        return cell->kind == NODE_SCALAR && !is_text ? json_string_nocheck(cell->text)
                                                     : node_json(cell);
    g_autoptr(json_t) value = is_text ? scalar_guess(cell->text) : node_json(cell);
    if (json_is_number(value) || (json_is_boolean(value) && target->storage == STORES_NUMBERS))
        return g_steal_pointer(&value);
    if (target->storage == STORES_EITHER && !(is_text && sqlite_reads_as_number(cell->text)))
        return node_json(cell);
    fail_not_a_number(error, cell, target->name, DECLARE_ADVICE);
    return NULL;
}

static bool insert_row(const struct node *row, void *context, GError **error)
{
    struct loader *loader = context;
    if (!has_same_columns(row, loader->shape) && !prepare_insert(loader, row, error))
        return false;
    FOR_EACH (const struct member *, member, row->members) {
        g_autoptr(json_t) value = stored_value(
            member->value, g_hash_table_lookup(loader->targets, member->key->text), error);
        if (!value)
            return false;
        sql_bind(loader->statement, (int)member_index + 1, value);
    }
    if (sqlite3_step(loader->statement) != SQLITE_DONE)
        return fail_row(loader, row, error);
    sqlite3_reset(loader->statement);
    return true;
}

static bool load_table(sqlite3 *db, struct sources *sources, const struct member *table,
                       GError **error)
{
    const char *name = field_name(table->key, "a table's name", error);
    if (!name)
        return false;
    g_autoptr(GPtrArray) declared = declared_targets(db, name);
    if (declared->len == 0) {
        if (!create_table(db, sources, table, error))
            return false;
        g_ptr_array_extend_and_steal(declared, declared_targets(db, name));
    }
    g_autoptr(GHashTable) targets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct loader loader = {.db = db, .table = name, .declared = declared, .targets = targets};
    const struct row_visitor visitor = {match_columns, insert_row, &loader};
    bool loaded = rows_visit(sources, table->value, &visitor, error);
    sqlite3_finalize(loader.statement);
    g_clear_pointer(&loader.shape, node_unref);
    return loaded;
}

bool tables_load(sqlite3 *db, struct sources *sources, const struct node *tables, GError **error)
{
    if (!field_is(tables, NODE_MAP, "\"tables\"", error))
        return false;
    /* Tables may be listed in any order, and may refer to each other. */
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_FKEY, 0, NULL);
    sqlite3_exec(db, "BEGIN", NULL, NULL, NULL);
    FOR_EACH (const struct member *, table, tables->members)
        if (!load_table(db, sources, table, error))
            return false;
    return sqlite3_exec(db, "COMMIT", NULL, NULL, NULL) == SQLITE_OK || sql_fail(db, error) ||
           place_error(error, tables->place);
}
