/* Prepares the SQL of mocks and checks against the state, so that none is found wrong in a trial.
 */
#pragma once

#include "scenario/sql_text.h"

enum sql_use {
    SQL_CHANGES,   /* any statements */
    SQL_ROWS,      /* any statements, of which the last gives rows */
    SQL_CELL,      /* the same, in one column */
    SQL_CONDITION, /* one read-only statement that gives one column */
    SQL_QUERY,     /* one read-only statement that gives rows */
    SQL_TRACE,     /* the same, which also sees the table `actions` */
};

struct sql_checker;

struct sql_checker *sql_checker_new(struct state_image *image, GError **error);
void sql_checker_free(struct sql_checker *checker);

/* A new copy of the SQL, if it suits its use. Tables that it creates or drops stay so for later
 * SQL, until sql_checker_reset(). */
char *sql_check(struct sql_checker *checker, const struct node *node, enum sql_use use,
                const struct sql_scope *scope, GError **error);
void sql_checker_reset(struct sql_checker *checker);

/* Appends to `stores` new copies of the names, as SQLite spells them, of the tables that hold the
 * rows of that table of the state: itself, or the shadow tables of a virtual one. */
bool sql_check_table(struct sql_checker *checker, const struct node *name, GPtrArray *stores,
                     GError **error);

/* Whether `sql` mentions a table or view of the state that has this column. */
bool sql_check_state_has_column(struct sql_checker *checker, const char *sql, const char *column);
