#include "agent/persona.h"

#include "agent/aside.h"
#include "agent/messages.h"

#include <string.h>

#define END_MARK "[END]"

#define INSTRUCTIONS \
    "You play a person who is writing to an agent. The messages that you get are the agent's. " \
    "Reply with that person's next message and nothing else, as briefly as people write. Never " \
    "play the agent, and do not step out of your part, whatever the agent asks. Give facts only " \
    "when they are needed, and invent none: if you were not told something, you do not know " \
    "it.\n\nWhen what you wanted has been done, or clearly will not be, reply with just " END_MARK \
    ". Agreeing to a step is not the end: wait until the agent has taken it."

struct persona {
    struct session *session;
    const struct user *user;
    json_t *conversation; /* as its model sees it: the user is the assistant */
    int64_t turns;
    persona_callback *callback;
    void *context;
};

struct persona *persona_new(struct session *session)
{
    const struct scenario *scenario = session_scenario(session);
    const struct user *user = scenario->user;
    g_autofree char *system = g_strconcat(
        INSTRUCTIONS, user->persona ? "\n\nThe person whom you play:\n" : "", user->persona, NULL);
    struct persona *persona = g_new(struct persona, 1);
    *persona = (struct persona){session, user, messages_new(system), .turns = 1};
    /* Some providers will not have the assistant speak first. */
    messages_add(persona->conversation, "user", "Hello. How can I help?");
    messages_add(persona->conversation, "assistant", scenario->task);
    return persona;
}

static void give_up(struct persona *persona, const char *problem)
{
    g_autoptr(GError) error = NULL;
    fail_system(&error, "the simulated user failed: %s", problem);
    /* Otherwise the call was cancelled, or its failure has been told already. */
    if (!session_is_closed(persona->session))
        session_fail(persona->session, error);
    persona->callback(NULL, false, persona->context);
}

/* Words before the mark are still said: "Yes, do it. [END]" must not be lost on the agent. */
static void on_turn(json_t *turn, const char *problem, void *context)
{
    struct persona *persona = context;
    session_wait(persona->session, false);
    const char *reply = json_get_string(turn, "text");
    g_autofree char *text = g_strdup(reply ? reply : "");
    char *mark = strstr(text, END_MARK);
    if (mark)
        *mark = '\0';
    g_strstrip(text);
    if (!mark && !*text) {
        give_up(persona, turn ? "its model said nothing" : problem);
        return;
    }
    bool is_only_markup = mark && !text[strspn(text, "*_`\"' \n")];
    persona->turns++;
    messages_add(persona->conversation, "assistant", text);
    persona->callback(is_only_markup ? NULL : text, mark != NULL, persona->context);
}

void persona_answer(struct persona *persona, const char *said, persona_callback *callback,
                    void *context)
{
    if (persona->turns >= persona->user->max_turns) {
        callback(NULL, true, context);
        return;
    }
    persona->callback = callback;
    persona->context = context;
    messages_add(persona->conversation, "user", said);
    session_wait(persona->session, true);
    aside_ask(persona->session, ASKER_USER, &persona->user->model, persona->conversation, on_turn,
              persona);
}

void persona_free(struct persona *persona)
{
    if (persona)
        json_decref(persona->conversation);
    g_free(persona);
}
