#include "state/diff.h"

#include "base/limits.h"
#include "state/cell.h"
#include "state/sql.h"

/* A change is emitted once it holds this much, so that memory does not follow the diff's size. */
#define BATCH_ROWS 1000
#define BATCH_BYTES (1 * MIB)

/* Virtual tables come first, since they make their shadow tables, which hold their rows. */
#define OBJECTS_SQL \
    "SELECT type AS object, name, sql, tbl_name, rootpage > 0 AND type = 'table' AS stores " \
    "FROM sqlite_schema WHERE sql NOT NULL AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\' " \
    "ORDER BY type != 'table', rootpage > 0, rowid"

/* What `own` has and `other` lacks. A diff is two of these: one each way. */
struct comparison {
    const char *change;
    sqlite3 *own, *other;
    bool (*emit)(json_t *change, void *context, GError **error);
    void *context;
};

struct table_scan {
    const struct comparison *comparison;
    json_t *change; /* the batch being filled */
    int key_count;  /* the key's columns come first in `rows`, then the table's */
    sqlite3_stmt *rows;
    sqlite3_stmt *twin; /* finds the same key on the other side; NULL if it has no such table */
    int64_t batch_bytes;
};

static bool flush_batch(struct table_scan *scan, GError **error)
{
    json_t *rows = json_object_get(scan->change, "rows");
    if (json_array_size(rows) == 0)
        return true;
    g_autoptr(json_t) batch = json_copy(scan->change);
    json_object_set_new(scan->change, "rows", json_array());
    if (json_object_get(scan->change, "rowids"))
        json_object_set_new(scan->change, "rowids", json_array());
    scan->batch_bytes = 0;
    return scan->comparison->emit(batch, scan->comparison->context, error);
}

static json_t *encode_row(sqlite3_stmt *statement, int first_column)
{
    json_t *row = json_array();
    for (int column = first_column; column < sqlite3_column_count(statement); column++)
        json_array_append_new(row, cell_encode(statement, column));
    return row;
}

static bool has_twin(const struct table_scan *scan, const json_t *row)
{
    if (!scan->twin)
        return false;
    sqlite3_reset(scan->twin);
    for (int key = 0; key < scan->key_count; key++)
        sqlite3_bind_value(scan->twin, key + 1, sqlite3_column_value(scan->rows, key));
    if (sqlite3_step(scan->twin) != SQLITE_ROW)
        return false;
    g_autoptr(json_t) twin = encode_row(scan->twin, 0);
    return json_equal(row, twin);
}

static bool scan_rows(struct table_scan *scan, GError **error)
{
    int status;
    while ((status = sqlite3_step(scan->rows)) == SQLITE_ROW) {
        g_autoptr(json_t) row = encode_row(scan->rows, scan->key_count);
        if (has_twin(scan, row))
            continue;
        json_t *rows = json_object_get(scan->change, "rows");
        json_t *rowids = json_object_get(scan->change, "rowids");
        json_array_append(rows, row);
        if (rowids)
            json_array_append_new(rowids, cell_encode(scan->rows, 0));
        for (size_t column = 0; column < json_array_size(row); column++)
            scan->batch_bytes += (int64_t)json_string_length(json_array_get(row, column));
        if ((json_array_size(rows) == BATCH_ROWS || scan->batch_bytes >= BATCH_BYTES) &&
            !flush_batch(scan, error))
            return false;
    }
    sqlite3_reset(scan->rows);
    return status == SQLITE_DONE || sql_fail(scan->comparison->own, error);
}

static int compare_rowids(const void *left, const void *right)
{
    int64_t first = *(const int64_t *)left;
    int64_t second = *(const int64_t *)right;
    return (first > second) - (first < second);
}

static bool scan_rowids(struct table_scan *scan, GHashTable *touched, GError **error)
{
    g_autoptr(GList) rowids = g_list_sort(g_hash_table_get_keys(touched), compare_rowids);
    for (const GList *rowid = rowids; rowid; rowid = rowid->next) {
        sqlite3_bind_int64(scan->rows, 1, *(const int64_t *)rowid->data);
        if (!scan_rows(scan, error))
            return false;
    }
    return true;
}

/* A change of `table` that has no rows yet. Generated columns are left out. */
static json_t *start_change(const struct comparison *comparison, const char *table, GError **error)
{
    enum {
        INFO_NAME = 1,
        INFO_KEY = 5
    };
    g_autoptr(sqlite3_stmt) info =
        sql_prepare(comparison->own, error, "PRAGMA main.table_info(%Q)", table);
    if (!info)
        return NULL;
    json_t *columns = json_array();
    g_autoptr(json_t) key = json_array();
    while (sqlite3_step(info) == SQLITE_ROW) {
        json_array_append_new(columns, cell_encode(info, INFO_NAME));
        if (sqlite3_column_int(info, INFO_KEY) > 0)
            json_array_append_new(key, cell_encode(info, INFO_NAME));
    }
    bool has_rowids = sqlite3_table_column_metadata(comparison->own, "main", table, "_rowid_", NULL,
                                                    NULL, NULL, NULL, NULL) == SQLITE_OK;
    if (has_rowids)
        json_array_clear(key);
    json_t *change = json_pack("{ss ss so s[] sO}", "change", comparison->change, "table", table,
                               "columns", columns, "rows", has_rowids ? "rowids" : "key", key);
    if (!change)
        fail_system(error, "a table's name is not UTF-8");
    return change;
}

/* `touched` is the set of rowids to look at, or NULL for all rows. */
static bool compare_table(const struct comparison *comparison, const char *table,
                          bool on_both_sides, GHashTable *touched, GError **error)
{
    g_autoptr(json_t) change = start_change(comparison, table, error);
    if (!change)
        return false;
    g_autoptr(json_t) key = json_incref(json_object_get(change, "key"));
    if (key)
        touched = NULL;
    else
        key = json_pack("[s]", "_rowid_");
    g_autofree char *columns = cell_columns_sql(json_object_get(change, "columns"), "", ", ");
    g_autofree char *keys = cell_columns_sql(key, "", ", ");
    g_autofree char *by_key = cell_columns_sql(key, " = ?", " AND ");

    g_autoptr(sqlite3_stmt) twin = NULL;
    g_autoptr(sqlite3_stmt) rows =
        sql_prepare(comparison->own, error, "SELECT %s, %s FROM main.\"%w\" WHERE %s", keys,
                    columns, table, touched ? by_key : "1");
    if (rows && on_both_sides)
        twin = sql_prepare(comparison->other, error, "SELECT %s FROM main.\"%w\" WHERE %s", columns,
                           table, by_key);
    if (!rows || (on_both_sides && !twin))
        return false;
    struct table_scan scan = {.comparison = comparison,
                              .change = change,
                              .key_count = (int)json_array_size(key),
                              .rows = rows,
                              .twin = twin};
    return (touched ? scan_rowids(&scan, touched, error) : scan_rows(&scan, error)) &&
           flush_batch(&scan, error);
}

static bool compare_touched(const struct comparison *comparison, GHashTable *touched,
                            GError **error)
{
    g_autoptr(GList) tables = g_list_sort(g_hash_table_get_keys(touched), (GCompareFunc)g_strcmp0);
    for (const GList *table = tables; table; table = table->next)
        if (!g_str_has_prefix(table->data, "sqlite_") &&
            !compare_table(comparison, table->data, true, g_hash_table_lookup(touched, table->data),
                           error))
            return false;
    return true;
}

/* The schema's objects, keyed by their type and name. */
static json_t *read_objects(sqlite3 *db, GError **error)
{
    g_autoptr(json_t) rows = NULL;
    if (!sql_run(db, OBJECTS_SQL, NULL, &rows, error))
        return NULL;
    json_t *objects = json_object();
    for (size_t index = 0; index < json_array_size(rows); index++) {
        json_t *row = json_array_get(rows, index);
        g_autofree char *key =
            g_strconcat(json_get_string(row, "object"), " ", json_get_string(row, "name"), NULL);
        json_object_set(objects, key, row);
    }
    return objects;
}

/* An index or trigger goes when its table is dropped, so it is the same only if its table is. */
static bool same_object(const json_t *own, const json_t *other, const char *key)
{
    const json_t *object = json_object_get(own, key);
    g_autofree char *table_key = g_strconcat("table ", json_get_string(object, "tbl_name"), NULL);
    const json_t *table = json_object_get(own, table_key);
    return json_equal(object, json_object_get(other, key)) &&
           (!table || json_equal(table, json_object_get(other, table_key)));
}

static bool compare_objects(const struct comparison *comparison, json_t *own, const json_t *other,
                            GError **error)
{
    const char *key;
    json_t *object;
    json_object_foreach (own, key, object) {
        if (same_object(own, other, key))
            continue;
        g_autoptr(json_t) change =
            json_pack("{ss sO sO sO}", "change", comparison->change, "object",
                      json_object_get(object, "object"), "name", json_object_get(object, "name"),
                      "sql", json_object_get(object, "sql"));
        if (!comparison->emit(change, comparison->context, error))
            return false;
    }
    return true;
}

static bool compare_tables(const struct comparison *comparison, json_t *own, const json_t *other,
                           GError **error)
{
    const char *key;
    json_t *object;
    json_object_foreach (own, key, object)
        if (json_get_integer(object, "stores") &&
            !compare_table(comparison, json_get_string(object, "name"),
                           same_object(own, other, key), NULL, error))
            return false;
    return true;
}

bool state_diff(const struct state *state,
                bool (*emit)(json_t *change, void *context, GError **error), void *context,
                GError **error)
{
    GHashTable *touched = state_touched_rows(state);
    if (touched && g_hash_table_size(touched) == 0)
        return true;
    g_autoptr(trial_state) origin = state_open(state_origin(state), error);
    if (!origin)
        return false;
    const struct comparison removed = {"removed", state_db(origin), state_db(state), emit, context};
    const struct comparison added = {"added", state_db(state), state_db(origin), emit, context};
    if (touched)
        return compare_touched(&removed, touched, error) && compare_touched(&added, touched, error);

    g_autoptr(json_t) before = read_objects(removed.own, error);
    g_autoptr(json_t) after = before ? read_objects(added.own, error) : NULL;
    return after && compare_tables(&removed, before, after, error) &&
           compare_objects(&removed, before, after, error) &&
           compare_objects(&added, after, before, error) &&
           compare_tables(&added, after, before, error);
}
