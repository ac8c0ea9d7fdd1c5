/* Runs the SQL of a scenario: bound, bounded, and answered as JSON. */
#pragma once

#include "base/json.h"

#include <sqlite3.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close_v2)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* What :NAME and :case_COLUMN stand for. Each is an object or NULL; what is absent is SQL's NULL.
 */
struct sql_parameters {
    const json_t *args;
    const json_t *row;
};

/* The value in a case's row, or NULL. As in SQL, the letter case of `column` does not matter. */
json_t *sql_case_value(const json_t *row, const char *column);

/* Shuts a connection off from the host's files (ATTACH, VACUUM INTO, extensions), from pragmas
 * that change settings, and from BEGIN, COMMIT and savepoints; bounds its values and its heap. */
void sql_confine(sqlite3 *db);

/* Binds a JSON value: true and false as 1 and 0, objects and arrays as their JSON text. */
void sql_bind(sqlite3_stmt *statement, int index, const json_t *value);

/* Runs each statement of `sql` within LIMIT_SQL_SECONDS in all. If `rows` is not NULL, it gets the
 * last statement's rows as a new array of objects keyed by column name (BLOBs as base64).
 * What SQLite refuses (a constraint, bad JSON) is an ERROR_INPUT; a limit is an ERROR_SYSTEM. */
bool sql_run(sqlite3 *db, const char *sql, const struct sql_parameters *parameters, json_t **rows,
             GError **error);

/* Keeps a confined connection's statements prepared, by the address of their SQL, which must
 * therefore not change. Free it before the connection is closed. */
struct sql_cache;
struct sql_cache *sql_cache_new(sqlite3 *db);
void sql_cache_free(struct sql_cache *cache);

/* As sql_run(). */
bool sql_cache_run(struct sql_cache *cache, const char *sql,
                   const struct sql_parameters *parameters, json_t **rows, GError **error);

/* Runs BEGIN, COMMIT or ROLLBACK, which other SQL may not. */
bool sql_cache_transact(struct sql_cache *cache, const char *sql, GError **error);

/* The first column of a row that sql_run() returned, or NULL if `row` is. */
json_t *sql_first_cell(const json_t *row);

/* A transaction around several sql_run() calls, whose own SQL cannot end it. */
bool sql_begin(sqlite3 *db, GError **error);
bool sql_commit(sqlite3 *db, GError **error);
void sql_rollback(sqlite3 *db);

/* Sets *error from the connection's last failure, classed as for sql_run(). Returns false. */
bool sql_fail(sqlite3 *db, GError **error);

/* Prepares one statement of Paddock's own. The format is sqlite3_mprintf()'s: %w and %Q quote. */
sqlite3_stmt *sql_prepare(sqlite3 *db, GError **error, const char *format, ...);
