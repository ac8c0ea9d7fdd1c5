/* A SQLite value as JSON that reads back exactly. What JSON cannot hold is an object with one
 * member: {"blob": BASE64}, {"text": BASE64} if it is not UTF-8, or {"infinity": 1 or -1}. */
#pragma once

#include "base/json.h"

#include <sqlite3.h>

json_t *cell_encode(sqlite3_stmt *statement, int column);
void cell_bind(sqlite3_stmt *statement, int index, const json_t *cell);

/* A JSON array of column names as new SQL: each is quoted and followed by `suffix`. */
char *cell_columns_sql(const json_t *names, const char *suffix, const char *separator);
