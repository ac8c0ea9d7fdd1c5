/* The built-in agent that follows a list of steps, whatever the replies. It runs no code, so it
 * needs no sandbox. */
#pragma once

#include "seam/session.h"

struct script;

/* `ended` comes from the loop, and may free the script. `steps` are struct step. */
struct script *script_start(struct event_base *loop, struct session *session,
                            const GPtrArray *steps, void (*ended)(void *context), void *context);

/* No call may be under way: close the session first. Accepts NULL. */
void script_free(struct script *script);

/* Its answer, or "". */
const char *script_answer(const GPtrArray *steps);
