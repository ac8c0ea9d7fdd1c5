/* The steps of `reference` and `agent.script`. */
#pragma once

#include "scenario/node.h"
#include "scenario/scenario.h"

enum steps_use {
    STEPS_REFERENCE, /* every call must be valid */
    STEPS_SCRIPT,    /* a call may be wrong on purpose */
};

/* A new array of struct step. The placeholders of `list` are filled. */
GPtrArray *steps_read(const struct world *world, const struct node *list, enum steps_use use,
                      GError **error);
