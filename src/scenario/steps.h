/* The steps of `reference`, `agent.script` and `agent.model_script`. */
#pragma once

#include "scenario/node.h"
#include "scenario/scenario.h"

enum steps_use {
    STEPS_REFERENCE, /* every call must be valid */
    STEPS_SCRIPT,    /* a call may be wrong on purpose */
};

/* A new array of struct step. The placeholders of `list` are filled. With `in_turns`, an answer
 * ends only a turn, and more steps may follow it. */
GPtrArray *steps_read(const struct world *world, const struct node *list, enum steps_use use,
                      bool in_turns, GError **error);
