#include "state/sql.h"

#include "base/limits.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

/* Virtual machine steps between looks at the clock. */
#define STEPS_PER_CHECK 10000

struct sql_cache {
    sqlite3 *db;
    GHashTable *prepared; /* where a statement's text starts, to struct prepared; NULL keeps none */
    bool transacting;
};

struct prepared {
    sqlite3_stmt *statement; /* NULL for white space and comments */
    const char *rest;
};

static int authorize(void *context, int action, const char *first, const char *second,
                     const char *database G_GNUC_UNUSED, const char *trigger G_GNUC_UNUSED)
{
    static const char *const describing_pragmas[] = {
        "table_info",  "table_xinfo", "table_list",       "index_list",        "index_info",
        "index_xinfo", "quick_check", "foreign_key_list", "foreign_key_check", NULL};
    const struct sql_cache *cache = context;
    switch (action) {
    case SQLITE_TRANSACTION:
        return cache && cache->transacting ? SQLITE_OK : SQLITE_DENY;
    case SQLITE_ATTACH:
    case SQLITE_DETACH:
    case SQLITE_SAVEPOINT:
        return SQLITE_DENY;
    case SQLITE_PRAGMA: {
        g_autofree char *name = g_ascii_strdown(first, -1);
        return !second || g_strv_contains(describing_pragmas, name) ? SQLITE_OK : SQLITE_DENY;
    }
    default:
        return SQLITE_OK;
    }
}

void sql_confine(sqlite3 *db)
{
    sqlite3_hard_heap_limit64(LIMIT_SQL_HEAP_BYTES);
    sqlite3_limit(db, SQLITE_LIMIT_LENGTH, LIMIT_RESULT_BYTES);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
    sqlite3_exec(db, "PRAGMA temp_store = MEMORY", NULL, NULL, NULL);
    sqlite3_set_authorizer(db, authorize, NULL);
}

json_t *sql_case_value(const json_t *row, const char *column)
{
    json_t *value = json_object_get(row, column);
    if (value)
        return value;
    const char *name = NULL;
    json_object_foreach ((json_t *)row, name, value)
        if (g_ascii_strcasecmp(name, column) == 0)
            return value;
    return NULL;
}

bool sql_fail(sqlite3 *db, GError **error)
{
    g_autofree char *cause = g_utf8_make_valid(sqlite3_errmsg(db), -1);
    switch (sqlite3_errcode(db)) {
    case SQLITE_INTERRUPT:
        return fail_system(error, "the SQL ran past its limit of %d seconds", LIMIT_SQL_SECONDS);
    case SQLITE_FULL: {
        g_autofree char *limit = text_size(LIMIT_STATE_GROWTH_BYTES);
        return fail_system(error, "the state grew past its limit of %s", limit);
    }
    case SQLITE_NOMEM:
    case SQLITE_IOERR:
    case SQLITE_CORRUPT:
    case SQLITE_MISUSE:
        return fail_system(error, "SQLite: %s", cause);
    default:
        return fail_input(error, "%s", cause);
    }
}

sqlite3_stmt *sql_prepare(sqlite3 *db, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(db, sql, -1, &statement, NULL) != SQLITE_OK || !statement)
        sql_fail(db, error);
    sqlite3_free(sql);
    return statement;
}

void sql_bind(sqlite3_stmt *statement, int index, const json_t *value)
{
    if (json_is_string(value))
        sqlite3_bind_text64(statement, index, json_string_value(value), json_string_length(value),
                            SQLITE_TRANSIENT, SQLITE_UTF8);
    else if (json_is_integer(value))
        sqlite3_bind_int64(statement, index, json_integer_value(value));
    else if (json_is_real(value))
        sqlite3_bind_double(statement, index, json_real_value(value));
    else if (json_is_boolean(value))
        sqlite3_bind_int(statement, index, json_is_true(value));
    else if (json_is_object(value) || json_is_array(value))
        sqlite3_bind_text(statement, index, json_text(value), -1, g_free);
    else
        sqlite3_bind_null(statement, index);
}

static void bind_parameters(sqlite3_stmt *statement, const struct sql_parameters *parameters)
{
    static const char case_prefix[] = ":case_";
    for (int index = sqlite3_bind_parameter_count(statement); parameters && index > 0; index--) {
        const char *name = sqlite3_bind_parameter_name(statement, index);
        if (!name)
            continue;
        /* The case comes first, so that an agent cannot pass an argument in its place. */
        const json_t *value = g_str_has_prefix(name, case_prefix)
                                  ? sql_case_value(parameters->row, name + strlen(case_prefix))
                                  : NULL;
        sql_bind(statement, index, value ? value : json_object_get(parameters->args, name + 1));
    }
}

static json_t *cell_to_json(sqlite3_stmt *statement, int column)
{
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_INTEGER:
        return json_integer(sqlite3_column_int64(statement, column));
    case SQLITE_FLOAT: {
        double number = sqlite3_column_double(statement, column);
        return isfinite(number) ? json_real(number) : json_null();
    }
    case SQLITE_TEXT: {
        const char *text = (const char *)sqlite3_column_text(statement, column);
        return json_string_lossy(text, (size_t)sqlite3_column_bytes(statement, column));
    }
    case SQLITE_BLOB: {
        const guchar *bytes = sqlite3_column_blob(statement, column);
        g_autofree char *encoded =
            g_base64_encode(bytes, (gsize)sqlite3_column_bytes(statement, column));
        return json_string(encoded);
    }
    default:
        return json_null();
    }
}

/* Adds about the size of the row's JSON to *size. */
static json_t *row_to_json(sqlite3_stmt *statement, int64_t *size)
{
    const int64_t punctuation_and_digits = 12;
    json_t *row = json_object();
    for (int column = 0; column < sqlite3_column_count(statement); column++) {
        const char *name = sqlite3_column_name(statement, column);
        json_t *cell = cell_to_json(statement, column);
        *size += (int64_t)(strlen(name) + json_string_length(cell)) + punctuation_and_digits;
        json_object_set_new(row, name, cell);
    }
    return row;
}

static bool step_to_end(sqlite3_stmt *statement, json_t *rows, GError **error)
{
    int64_t size = 0;
    int status;
    while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
        if (rows)
            json_array_append_new(rows, row_to_json(statement, &size));
        if (size > LIMIT_RESULT_BYTES) {
            g_autofree char *limit = text_size(LIMIT_RESULT_BYTES);
            return fail_system(error, "the SQL gave more than the limit of %s", limit);
        }
    }
    return status == SQLITE_DONE || sql_fail(sqlite3_db_handle(statement), error);
}

/* Moves *sql past its first statement. */
static bool prepare_next(const struct sql_cache *cache, const char **sql, sqlite3_stmt **statement,
                         GError **error)
{
    const struct prepared *known =
        cache->prepared ? g_hash_table_lookup(cache->prepared, *sql) : NULL;
    struct prepared next = known ? *known : (struct prepared){0};
    if (!known && sqlite3_prepare_v2(cache->db, *sql, -1, &next.statement, &next.rest) != SQLITE_OK)
        return sql_fail(cache->db, error);
    if (!known && cache->prepared)
        g_hash_table_insert(cache->prepared, (void *)*sql, g_memdup2(&next, sizeof next));
    *statement = next.statement;
    *sql = next.rest;
    return true;
}

static bool run_statements(const struct sql_cache *cache, const char *sql,
                           const struct sql_parameters *parameters, json_t *rows, GError **error)
{
    bool ran = true;
    for (sqlite3_stmt *statement = NULL; ran && *sql;) {
        ran = prepare_next(cache, &sql, &statement, error);
        if (!ran || !statement)
            continue;
        bind_parameters(statement, parameters);
        json_array_clear(rows);
        ran = step_to_end(statement, rows, error);
        if (cache->prepared)
            sqlite3_reset(statement);
        else
            sqlite3_finalize(statement);
    }
    return ran;
}

static int is_past(void *deadline)
{
    return g_get_monotonic_time() > *(const int64_t *)deadline;
}

bool sql_cache_run(struct sql_cache *cache, const char *sql,
                   const struct sql_parameters *parameters, json_t **rows, GError **error)
{
    sqlite3 *db = cache->db;
    int64_t deadline = g_get_monotonic_time() + (int64_t)LIMIT_SQL_SECONDS * G_USEC_PER_SEC;
    g_autoptr(json_t) found = rows ? json_array() : NULL;
    sqlite3_progress_handler(db, STEPS_PER_CHECK, is_past, &deadline);
    bool ran = run_statements(cache, sql, parameters, found, error);
    sqlite3_progress_handler(db, 0, NULL, NULL);
    if (ran && rows)
        *rows = g_steal_pointer(&found);
    return ran;
}

bool sql_run(sqlite3 *db, const char *sql, const struct sql_parameters *parameters, json_t **rows,
             GError **error)
{
    return sql_cache_run(&(struct sql_cache){.db = db}, sql, parameters, rows, error);
}

bool sql_cache_transact(struct sql_cache *cache, const char *sql, GError **error)
{
    cache->transacting = true;
    bool ran = run_statements(cache, sql, NULL, NULL, error);
    cache->transacting = false;
    return ran;
}

static void free_prepared(void *prepared)
{
    sqlite3_finalize(((struct prepared *)prepared)->statement);
    g_free(prepared);
}

struct sql_cache *sql_cache_new(sqlite3 *db)
{
    struct sql_cache *cache = g_new0(struct sql_cache, 1);
    *cache = (struct sql_cache){db, g_hash_table_new_full(NULL, NULL, NULL, free_prepared), false};
    sqlite3_set_authorizer(db, authorize, cache);
    return cache;
}

void sql_cache_free(struct sql_cache *cache)
{
    sqlite3_set_authorizer(cache->db, authorize, NULL);
    g_hash_table_unref(cache->prepared);
    g_free(cache);
}

json_t *sql_first_cell(const json_t *row)
{
    return json_object_iter_value(json_object_iter((json_t *)row));
}

static bool run_unconfined(sqlite3 *db, const char *sql, GError **error)
{
    sqlite3_set_authorizer(db, NULL, NULL);
    bool ran = sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK || sql_fail(db, error);
    sqlite3_set_authorizer(db, authorize, NULL);
    return ran;
}

bool sql_begin(sqlite3 *db, GError **error)
{
    return run_unconfined(db, "BEGIN", error);
}

bool sql_commit(sqlite3 *db, GError **error)
{
    return run_unconfined(db, "COMMIT", error);
}

void sql_rollback(sqlite3 *db)
{
    run_unconfined(db, "ROLLBACK", NULL);
}
