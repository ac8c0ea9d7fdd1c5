/* The user's side of a conversation, scripted or played by a model, for every kind of agent. It
 * records each turn, and answers the chat tool. */
#pragma once

#include "seam/session.h"

struct dialogue;

/* `text` is the user's next turn, or NULL if there is none: the user has left, or the session has
 * closed. */
typedef void dialogue_callback(const char *text, void *context);

/* For a scenario with a user. Records the task as the first turn. Unless `asks_model`, a user who
 * is played by a model says nothing after that. */
struct dialogue *dialogue_new(struct session *session, bool asks_model);

/* Takes a turn of the agent's, as UTF-8. Turns are answered in order, each once, from the loop. */
void dialogue_say(struct dialogue *dialogue, const char *text, dialogue_callback *answered,
                  void *context);

/* Whether the user has had all that they wanted to say answered, or has taken their leave. */
bool dialogue_is_finished(const struct dialogue *dialogue);

/* The agent's latest turn, or NULL. */
const char *dialogue_last_said(const struct dialogue *dialogue);

/* Closes the session, and answers the turns that still wait. Accepts NULL. */
void dialogue_free(struct dialogue *dialogue);
