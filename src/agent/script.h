/* The built-in agent that follows a list of steps, whatever the replies. It runs no code, so it
 * needs no sandbox. */
#pragma once

#include "seam/session.h"

struct script;

/* `ended` comes from the loop, and may free the script. `steps` are struct step. */
struct script *script_start(struct event_base *loop, struct session *session,
                            const GPtrArray *steps, void (*ended)(void *context), void *context);

/* Makes it stop at each answer, and tell `answered`, until script_resume(). */
void script_on_answer(struct script *script, void (*answered)(const char *text, void *context));

/* After its last step, this brings `ended` again. */
void script_resume(struct script *script);

/* No call may be under way: close the session first. Accepts NULL. */
void script_free(struct script *script);

/* Its answer, or "". */
const char *script_answer(const GPtrArray *steps);
