/* A scenario's SQL, one statement at a time, with errors at their places. */
#pragma once

#include "scenario/cases.h"
#include "scenario/scenario.h"

#include <sqlite3.h>

/* What the :parameters of some SQL may be. */
struct sql_scope {
    const struct cases *cases;
    const struct tool *tool; /* its arguments; or NULL */
    const char *extra;       /* one more name; or NULL */
};

struct sql_text {
    sqlite3 *db;
    const struct node *node;
    const struct sql_scope *scope;
    const char *rest;        /* what is not yet prepared */
    const char *start;       /* the first word of `statement` */
    sqlite3_stmt *statement; /* NULL at the end */
};

/* Refuses what is no text, and placeholders that would be spliced in. `text` needs clearing even
 * then. */
bool sql_text_open(struct sql_text *text, sqlite3 *db, const struct node *node,
                   const struct sql_scope *scope, GError **error);
void sql_text_clear(struct sql_text *text);
typedef struct sql_text sql_text_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sql_text_t, sql_text_clear)

/* Prepares the next statement and checks its parameters. */
bool sql_text_next(struct sql_text *text, GError **error);

/* Whether no statement follows the current one. */
bool sql_text_is_last(const struct sql_text *text);

/* The place of the current statement. */
struct place sql_text_place(const struct sql_text *text);

/* The connection's last error, at the current statement. Returns false. */
bool sql_text_fail(const struct sql_text *text, GError **error);

/* New copies of the names of the tables of `db`, but for SQLite's own. */
GPtrArray *sql_table_names(sqlite3 *db);
