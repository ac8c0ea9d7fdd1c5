/* The rows of `cases`. */
#pragma once

#include "scenario/node.h"

struct cases {
    GPtrArray *rows;  /* struct node: maps; none if the scenario has no `cases` */
    GPtrArray *names; /* char *: one for each row, all different */
    json_t *columns;  /* an object whose keys are the columns that every row has */
};

/* `table` is the value of `cases`, or NULL. */
struct cases *cases_read(struct sources *sources, const struct node *table, GError **error);
void cases_free(struct cases *cases);
typedef struct cases cases_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cases_t, cases_free)

/* Whether every case has `column`. If not, the error is at `place`. */
bool cases_check_column(const struct cases *cases, const char *column, struct place place,
                        GError **error);

/* The error for a column that `row` lacks; `row` is NULL without cases. Returns false. */
bool fail_no_column(GError **error, struct place place, const struct node *row, const char *column);
