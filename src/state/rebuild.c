#include "state/cell.h"
#include "state/diff.h"
#include "state/sql.h"

static bool step_once(sqlite3_stmt *statement, GError **error)
{
    bool done =
        sqlite3_step(statement) == SQLITE_DONE || sql_fail(sqlite3_db_handle(statement), error);
    sqlite3_reset(statement);
    return done;
}

static bool apply_object(sqlite3 *db, const json_t *change, bool added, GError **error)
{
    const char *name = json_get_string(change, "name");
    const char *object = json_get_string(change, "object");
    g_autoptr(sqlite3_stmt) statement = NULL;
    if (!added)
        statement = sql_prepare(db, error, "DROP %s IF EXISTS main.\"%w\"", object, name);
    /* A new virtual table has made its shadow tables already, with rows that the diff has too. */
    else if (g_strcmp0(object, "table") == 0 && name &&
             sqlite3_table_column_metadata(db, "main", name, NULL, NULL, NULL, NULL, NULL, NULL) ==
                 SQLITE_OK)
        statement = sql_prepare(db, error, "DELETE FROM main.\"%w\"", name);
    else
        statement = sql_prepare(db, error, "%s", json_get_string(change, "sql"));
    return statement && step_once(statement, error);
}

static bool add_rows(sqlite3 *db, const json_t *change, GError **error)
{
    const json_t *columns = json_object_get(change, "columns");
    const json_t *rowids = json_object_get(change, "rowids");
    const json_t *rows = json_object_get(change, "rows");
    int count = (int)json_array_size(columns);
    g_autofree char *names = cell_columns_sql(columns, "", ", ");
    g_autoptr(GString) marks = g_string_new(rowids ? "?, ?" : "?");
    for (int column = 1; column < count; column++)
        g_string_append(marks, ", ?");
    g_autoptr(sqlite3_stmt) insert =
        sql_prepare(db, error, "INSERT OR ABORT INTO main.\"%w\" (%s%s) VALUES (%s)",
                    json_get_string(change, "table"), names, rowids ? ", _rowid_" : "", marks->str);
    for (size_t index = 0; insert && index < json_array_size(rows); index++) {
        for (int column = 0; column < count; column++)
            cell_bind(insert, column + 1,
                      json_array_get(json_array_get(rows, index), (size_t)column));
        if (rowids)
            cell_bind(insert, count + 1, json_array_get(rowids, index));
        if (!step_once(insert, error))
            return false;
    }
    return insert != NULL;
}

static void bind_key(sqlite3_stmt *statement, const json_t *change, const json_t *row)
{
    const json_t *key = json_object_get(change, "key");
    const json_t *columns = json_object_get(change, "columns");
    for (size_t part = 0; part < json_array_size(key); part++)
        for (size_t column = 0; column < json_array_size(columns); column++)
            if (json_equal(json_array_get(key, part), json_array_get(columns, column)))
                cell_bind(statement, (int)part + 1, json_array_get(row, column));
}

static bool remove_rows(sqlite3 *db, const json_t *change, GError **error)
{
    const json_t *rowids = json_object_get(change, "rowids");
    const json_t *rows = json_object_get(change, "rows");
    g_autofree char *by_key =
        rowids ? g_strdup("_rowid_ = ?")
               : cell_columns_sql(json_object_get(change, "key"), " = ?", " AND ");
    g_autoptr(sqlite3_stmt) removal = sql_prepare(db, error, "DELETE FROM main.\"%w\" WHERE %s",
                                                  json_get_string(change, "table"), by_key);
    for (size_t index = 0; removal && index < json_array_size(rows); index++) {
        if (rowids)
            cell_bind(removal, 1, json_array_get(rowids, index));
        else
            bind_key(removal, change, json_array_get(rows, index));
        if (!step_once(removal, error))
            return false;
    }
    return removal != NULL;
}

static bool is_added(const json_t *change)
{
    return json_is_text(json_object_get(change, "change"), "added");
}

/* A set of names. */
static json_t *dropped_tables(const json_t *changes)
{
    json_t *dropped = json_object();
    for (size_t index = 0; index < json_array_size(changes); index++) {
        const json_t *change = json_array_get(changes, index);
        if (!is_added(change) && json_is_text(json_object_get(change, "object"), "table"))
            json_object_set_new(dropped, json_get_string(change, "name"), json_true());
    }
    return dropped;
}

static bool apply_change(sqlite3 *db, const json_t *change, const json_t *dropped, GError **error)
{
    bool added = is_added(change);
    /* A virtual table cannot be dropped once its shadow tables are empty. */
    if (!added && json_get_bool(dropped, json_get_string(change, "table")))
        return true;
    if (json_object_get(change, "object"))
        return apply_object(db, change, added, error);
    return added ? add_rows(db, change, error) : remove_rows(db, change, error);
}

struct state *state_rebuild(struct state_image *image, const json_t *changes, GError **error)
{
    g_autoptr(trial_state) state = state_open(image, error);
    if (!state || json_array_size(changes) == 0)
        return g_steal_pointer(&state);
    sqlite3 *db = state_db(state);
    /* The changes already hold all that triggers and cascades did. */
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_FKEY, 0, NULL);
    bool applied = sql_begin(db, error);
    g_autoptr(json_t) dropped = dropped_tables(changes);
    bool schema_changed = false;
    for (size_t index = 0; applied && index < json_array_size(changes); index++) {
        applied = apply_change(db, json_array_get(changes, index), dropped, error);
        schema_changed |= json_object_get(json_array_get(changes, index), "object") != NULL;
    }
    if (!applied || !sql_commit(db, error)) {
        g_prefix_error(error, "cannot rebuild the final state: ");
        return NULL;
    }
    if (!schema_changed)
        return g_steal_pointer(&state);

    /* A virtual table that was just made remembers being empty until it is opened anew. */
    struct state_image *rebuilt = state_image_from_db(db, error);
    struct state *reopened = rebuilt ? state_open(rebuilt, error) : NULL;
    state_image_unref(rebuilt);
    return reopened;
}
