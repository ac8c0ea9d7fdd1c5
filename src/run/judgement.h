/* Asks a model whether the statement of a `judge` check is true of a trial. */
#pragma once

#include "seam/talk.h"

/* Gets a new {"type": "judge", "check": NAME, "held", "message"} for the trace or, if no verdict
 * could be had, an error. It comes as session_ask()'s callback does. */
typedef void judgement_ended(json_t *record, const GError *error, void *context);

void judgement_start(struct session *session, const struct check *check,
                     const struct evidence *evidence, judgement_ended *ended, void *context);
