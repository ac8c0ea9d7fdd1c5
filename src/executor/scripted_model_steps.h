/* Finds, from a conversation alone, what a scripted model says next. */
#pragma once

#include "scenario/scenario.h"

struct scripted_turn {
    char *id;
    char *text;         /* if there is no tool */
    const json_t *tool; /* one of the conversation's, or NULL */
    const json_t *args; /* the step's */
};

/* `steps` are calls and answers. The caller frees `id` and `text`. */
struct scripted_turn scripted_turn_for(const GPtrArray *steps, const json_t *conversation);
