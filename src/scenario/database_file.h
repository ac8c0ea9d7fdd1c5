/* A user's SQLite file, read without a change to it or to the folder that it is in. */
#pragma once

#include "scenario/source.h"

#include <sqlite3.h>

/* Whether the file starts as a SQLite database does. */
bool database_file_is(const char *path);

/* Makes a copy of the file, with all that its write-ahead log holds, the main database of `db`. */
bool database_file_load(sqlite3 *db, struct sources *sources, const char *path, GError **error);
