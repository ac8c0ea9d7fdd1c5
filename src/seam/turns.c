/* The seam for the turns of a conversation. */
#include "seam/core.h"

#include <string.h>

static json_int_t record_turn(struct session *session, const char *name, const char *text)
{
    g_autoptr(json_t) args = json_pack("{so}", "text", json_string_lossy(text, strlen(text)));
    return session_record_intent(session, &(struct intent){"message", name, .args = args}, "user");
}

static void end_turn(struct session *session, json_int_t seq, enum outcome outcome)
{
    if (seq)
        session_record_outcome(session, seq, &(struct job_end){.outcome = outcome}, NULL);
}

void session_turn(struct session *session, bool said, const char *text)
{
    json_int_t seq = record_turn(session, said ? "said" : "heard", text);
    if (!said && session->count_unread && !session->closed)
        g_queue_push_tail(&session->unread, GINT_TO_POINTER(seq));
    else
        end_turn(session, seq, OUTCOME_OK);
}

void session_late_turn(struct session *session, const char *text)
{
    end_turn(session, record_turn(session, "said", text), OUTCOME_FAILED);
}

void session_settle_turns(struct session *session, bool finally)
{
    guint unread = session->unread.length > 0 ? session->count_unread(session->reader) : 0;
    while (session->unread.length > (finally ? 0 : unread)) {
        enum outcome outcome = session->unread.length > unread ? OUTCOME_OK : OUTCOME_FAILED;
        end_turn(session, GPOINTER_TO_INT(g_queue_pop_head(&session->unread)), outcome);
    }
}

void session_on_reading(struct session *session, guint (*count_unread)(void *context),
                        void *context)
{
    session->count_unread = count_unread;
    session->reader = context;
}

void session_on_chat(struct session *session,
                     void (*callback)(const char *text, reply_callback *reply, void *reply_context,
                                      void *context),
                     void *context)
{
    session->on_chat = callback;
    session->chat_context = context;
}
