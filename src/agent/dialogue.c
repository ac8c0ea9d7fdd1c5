#include "agent/dialogue.h"

#include "agent/persona.h"
#include "seam/talk.h"

struct waiting_turn {
    char *text;
    dialogue_callback *answered;
    void *context;
};

struct dialogue {
    struct session *session;
    char **later_turns;      /* of a scripted user: those that are left */
    struct persona *persona; /* NULL unless a model plays the user */
    GQueue waiting;          /* struct waiting_turn; the first is the one in hand */
    struct event *step;
    enum {
        STAGE_IDLE,
        STAGE_THINKING,
        STAGE_READY
    } stage;
    char *next; /* the user's turn once it is ready, or NULL for none */
    char *last_said;
    bool finished;
    bool has_left; /* the agent has been told that no more turns come */
};

/* By a timer, so that the loop gets to its other work between turns. */
static void step_soon(struct dialogue *dialogue)
{
    evtimer_add(dialogue->step, &(struct timeval){0});
}

static void on_user_turn(const char *text, bool leaves, void *context)
{
    struct dialogue *dialogue = context;
    dialogue->next = g_strdup(text);
    dialogue->finished |= leaves;
    dialogue->stage = STAGE_READY;
    step_soon(dialogue);
}

static void put_to_user(struct dialogue *dialogue, const char *said)
{
    if (dialogue->has_left)
        session_late_turn(dialogue->session, said);
    else
        session_turn(dialogue->session, true, said);
    g_free(dialogue->last_said);
    dialogue->last_said = g_strdup(said);
    dialogue->stage = STAGE_THINKING;
    if (dialogue->finished || session_is_closed(dialogue->session))
        on_user_turn(NULL, false, dialogue);
    else if (dialogue->persona)
        persona_answer(dialogue->persona, said, on_user_turn, dialogue);
    else if (dialogue->later_turns && *dialogue->later_turns)
        on_user_turn(*dialogue->later_turns++, false, dialogue);
    else
        on_user_turn(NULL, true, dialogue);
}

static void answer_first(struct dialogue *dialogue, const char *text)
{
    g_autofree struct waiting_turn *turn = g_queue_pop_head(&dialogue->waiting);
    g_free(turn->text);
    turn->answered(text, turn->context);
}

static void take_step(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    struct dialogue *dialogue = context;
    if (dialogue->stage != STAGE_READY)
        return;
    g_autofree char *next = g_steal_pointer(&dialogue->next);
    bool delivers = next && !session_is_closed(dialogue->session);
    if (delivers)
        session_turn(dialogue->session, false, next);
    dialogue->has_left |= !next;
    answer_first(dialogue, delivers ? next : NULL);
    dialogue->stage = STAGE_IDLE;
    const struct waiting_turn *turn = g_queue_peek_head(&dialogue->waiting);
    if (turn)
        put_to_user(dialogue, turn->text);
}

void dialogue_say(struct dialogue *dialogue, const char *text, dialogue_callback *answered,
                  void *context)
{
    const struct waiting_turn turn = {g_strdup(text), answered, context};
    g_queue_push_tail(&dialogue->waiting, g_memdup2(&turn, sizeof turn));
    if (dialogue->stage == STAGE_IDLE)
        put_to_user(dialogue, text);
}

struct chat_call {
    reply_callback *reply;
    void *context;
};

static void answer_chat_call(const char *text, void *context)
{
    g_autofree struct chat_call *call = context;
    g_autoptr(json_t) result =
        text ? json_pack("{ss}", "reply", text)
             : json_pack("{sb ss}", "ended", true, "note",
                         "The user has left, and will read no more messages.");
    call->reply(&(struct reply){OUTCOME_OK, .result = result}, call->context);
}

static void on_chat_call(const char *text, reply_callback *reply, void *reply_context,
                         void *dialogue)
{
    const struct chat_call call = {reply, reply_context};
    dialogue_say(dialogue, text, answer_chat_call, g_memdup2(&call, sizeof call));
}

struct dialogue *dialogue_new(struct session *session, bool asks_model)
{
    const struct scenario *scenario = session_scenario(session);
    const struct user *user = scenario->user;
    struct dialogue *dialogue = g_new(struct dialogue, 1);
    *dialogue =
        (struct dialogue){.session = session,
                          .later_turns = user->turns,
                          .persona = !user->turns && asks_model ? persona_new(session) : NULL,
                          .step = evtimer_new(session_host(session)->loop, take_step, dialogue)};
    session_on_chat(session, on_chat_call, dialogue);
    session_turn(session, false, scenario->task);
    return dialogue;
}

bool dialogue_is_finished(const struct dialogue *dialogue)
{
    return dialogue->finished;
}

const char *dialogue_last_said(const struct dialogue *dialogue)
{
    return dialogue->last_said;
}

void dialogue_free(struct dialogue *dialogue)
{
    if (!dialogue)
        return;
    session_close(dialogue->session);
    session_on_chat(dialogue->session, NULL, NULL);
    while (!g_queue_is_empty(&dialogue->waiting))
        answer_first(dialogue, NULL);
    persona_free(dialogue->persona);
    event_free(dialogue->step);
    g_free(dialogue->next);
    g_free(dialogue->last_said);
    g_free(dialogue);
}
