/* What the readers of one scenario file share. */
#pragma once

#include "scenario/cases.h"
#include "scenario/scenario.h"
#include "scenario/sql_check.h"

struct reading {
    struct sources *sources;
    struct world *world; /* its tools are there once they are read; a judge adds its provider */
    const struct cases *cases;
    struct sql_checker *sql;
    bool has_reference;
    bool has_turns;                 /* there is a `user` or a `chat` */
    bool has_model_calls;           /* the agent's calls of a model are seen */
    const struct node *judge_model; /* for a judge of this case that names none; or NULL */
    const struct node *parts;       /* the checks and steps of the case being read */
    /* struct node to struct check: what holds no placeholder is read once for all cases. */
    GHashTable *known_checks;
};
