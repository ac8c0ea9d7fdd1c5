/* `state.tables`: rows put into a database, with no value changed on the way. */
#pragma once

#include "scenario/node.h"

#include <sqlite3.h>

/* Adds the rows of each table of the map `tables` to `db`, and creates the tables that it lacks. */
bool tables_load(sqlite3 *db, struct sources *sources, const struct node *tables, GError **error);
