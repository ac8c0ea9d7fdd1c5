/* A user who is played by a model. */
#pragma once

#include "seam/session.h"

struct persona;

/* `text` is the user's turn, or NULL. `leaves` means that no more will follow. With neither, the
 * session has closed; if the model was the cause, as an ERROR_SYSTEM. */
typedef void persona_callback(const char *text, bool leaves, void *context);

/* For the session's scenario, whose task is the first turn. */
struct persona *persona_new(struct session *session);

/* Asks for the turn that follows `said`, with the agent's clock standing still. The callback comes
 * as session_ask()'s does. */
void persona_answer(struct persona *persona, const char *said, persona_callback *callback,
                    void *context);

/* No answer may be awaited. Accepts NULL. */
void persona_free(struct persona *persona);
