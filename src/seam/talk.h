/* The seam for conversations, and for models that Paddock itself calls. */
#pragma once

#include "seam/session.h"

/* Records a turn, as an action of kind `message`: "said" by the agent, or "heard" from the user. */
void session_turn(struct session *session, bool said, const char *text);

/* Records something that the agent said after the user had left: an attempt with no effect. */
void session_late_turn(struct session *session, const char *text);

/* From now on a turn of the user's takes effect only once the agent has read it. `count_unread`
 * says how many of the latest it has not, and is asked before each later action. `context` must
 * last until the session is closed. */
void session_on_reading(struct session *session, guint (*count_unread)(void *context),
                        void *context);

/* Valid calls of the chat tool go to `callback` instead of being recorded as tool calls. It must
 * call `reply` once, at the latest when it learns that the session has closed. */
void session_on_chat(struct session *session,
                     void (*callback)(const char *text, reply_callback *reply, void *reply_context,
                                      void *context),
                     void *context);

enum asker {
    ASKER_AGENT, /* an action like any agent's model call, and counted in its budget */
    ASKER_USER,  /* these two are kept in the trace for replay, but are not the agent's actions */
    ASKER_JUDGE, /* may ask after the session has closed */
};

/* `turn` is borrowed. If it is NULL, `problem` says why: the call was refused or cancelled, or the
 * provider answered with an error. If that was the provider's failure, the session has halted. */
typedef void turn_callback(json_t *turn, const char *problem, void *context);

/* Asks a model. `conversation` is as in wire/model.h, and needs no "model". The callback comes
 * once, perhaps before this returns, and at the latest in the next session_close(). */
void session_ask(struct session *session, enum asker asker, const struct model_choice *model,
                 const json_t *conversation, turn_callback *callback, void *context);
