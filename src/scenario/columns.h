/* What the columns of a table hold, for when nothing declares their types. */
#pragma once

#include "scenario/node.h"

enum holding {
    HOLDS_INTEGERS = 1 << 0, /* booleans too */
    HOLDS_REALS = 1 << 1,
    HOLDS_TEXT = 1 << 2,
    HOLDS_CODES = 1 << 3,             /* CSV cells of digits that are no number: 007 */
    HOLDS_FORMATTED_NUMBERS = 1 << 4, /* CSV cells such as 12,5 or $3 */
    HOLDS_GAP_MARKS = 1 << 5,         /* CSV cells such as N/A */
};

struct column {
    struct node *name;
    unsigned holds;           /* enum holding */
    bool untyped;             /* it comes from CSV */
    struct node *stray;       /* its first formatted number or gap mark, or NULL */
    int64_t numbers, others;  /* counts of its cells, empty ones and booleans aside */
    struct node *first_other; /* or NULL */
};

struct columns {
    GPtrArray *list;     /* struct column, in order of first use */
    GHashTable *by_name; /* char * to struct column */
};

/* Reads every row of `table`, which is as for rows_visit(). */
struct columns *columns_survey(struct sources *sources, const struct node *table, GError **error);
void columns_free(struct columns *columns);
typedef struct columns columns_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(columns_t, columns_free)

/* Refuses a column that seems meant for numbers but has cells that do not read as one. `otherwise`
 * says what to do if it is text after all. */
bool column_check_clear(const struct column *column, const char *otherwise, GError **error);

/* The same, and also one that is mostly numbers, for where a column must have one type. */
bool column_check_uniform(const struct column *column, const char *otherwise, GError **error);

/* The SQL type that keeps every value of the column: "" if they are of several kinds. */
const char *column_sql_type(const struct column *column);

/* The error for a cell that does not read as a number. Returns false. */
bool fail_not_a_number(GError **error, const struct node *cell, const char *column,
                       const char *otherwise);
