/* What the readers of one scenario file share. */
#pragma once

#include "scenario/cases.h"
#include "scenario/scenario.h"
#include "scenario/sql_check.h"

struct reading {
    struct sources *sources;
    const struct world *world; /* its tools are there once they are read */
    const struct cases *cases;
    struct sql_checker *sql;
    bool has_reference;
    const struct node *parts; /* the checks and steps of the case being read */
    /* struct node to struct check: what holds no placeholder is read once for all cases. */
    GHashTable *known_checks;
};
