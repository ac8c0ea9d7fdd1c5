#include "agent/model_agent.h"

#include "agent/messages.h"
#include "seam/talk.h"

struct model_agent {
    struct session *session;
    struct dialogue *dialogue;
    json_t *conversation;
    struct event *step;
    size_t awaited; /* replies of tools */
    char *answer;   /* its last text since the user's last turn */
    char *problem;
    bool is_done;
    void (*ended)(const char *answer, const char *problem, void *context);
    void *context;
};

/* Replies may come in any order, so each has its message waiting. */
struct awaited_reply {
    struct model_agent *agent;
    json_t *message;
};

/* By a timer: a model and tools that answer at once must not keep the loop from its other work. */
static void step_soon(struct model_agent *agent)
{
    evtimer_add(agent->step, &(struct timeval){0});
}

static void finish(struct model_agent *agent, const char *problem)
{
    agent->problem = g_strdup(problem);
    agent->is_done = true;
    step_soon(agent);
}

static void on_reply(const struct reply *reply, void *context)
{
    g_autofree struct awaited_reply *awaited = context;
    g_autofree char *text = json_text(reply->result);
    json_object_set_new(awaited->message, "text", json_string(text));
    if (--awaited->agent->awaited == 0)
        step_soon(awaited->agent);
}

static void make_calls(struct model_agent *agent, json_t *turn)
{
    json_t *messages = json_object_get(agent->conversation, "messages");
    json_t *said = json_copy(turn);
    json_object_set_new(said, "role", json_string("assistant"));
    json_array_append_new(messages, said);

    const json_t *calls = json_object_get(turn, "calls");
    agent->awaited = json_array_size(calls);
    size_t index;
    json_t *call;
    json_array_foreach (calls, index, call) {
        const char *name = json_get_string(call, "name");
        const struct awaited_reply awaited = {agent,
                                              json_pack("{ss sO* ss*}", "role", "tool", "id",
                                                        json_object_get(call, "id"), "name", name)};
        json_array_append_new(messages, awaited.message);
        session_call(agent->session, name ? name : "", json_object_get(call, "args"), on_reply,
                     g_memdup2(&awaited, sizeof awaited));
    }
}

static void on_user_turn(const char *text, void *context)
{
    struct model_agent *agent = context;
    if (!text) {
        finish(agent, NULL);
        return;
    }
    g_clear_pointer(&agent->answer, g_free);
    messages_add(agent->conversation, "user", text);
    step_soon(agent);
}

static void on_turn(json_t *turn, const char *problem, void *context)
{
    struct model_agent *agent = context;
    const json_t *text = json_object_get(turn, "text");
    if (json_string_length(text) > 0) {
        g_free(agent->answer);
        agent->answer =
            g_utf8_make_valid(json_string_value(text), (gssize)json_string_length(text));
    }
    if (json_array_size(json_object_get(turn, "calls")) > 0) {
        make_calls(agent, turn);
    } else if (turn && agent->dialogue) {
        messages_add(agent->conversation, "assistant", json_string_value(text));
        dialogue_say(agent->dialogue, agent->answer ? agent->answer : "", on_user_turn, agent);
    } else {
        finish(agent, turn ? NULL : problem);
    }
}

static void take_step(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    struct model_agent *agent = context;
    if (agent->is_done)
        agent->ended(agent->answer, agent->problem, agent->context);
    else if (session_is_closed(agent->session))
        finish(agent, "it was stopped");
    else
        session_ask(agent->session, ASKER_AGENT, &session_world(agent->session)->agent.model,
                    agent->conversation, on_turn, agent);
}

static json_t *first_conversation(const struct scenario *scenario)
{
    json_t *conversation = messages_new(scenario->system);
    json_t *tools = json_array();
    FOR_EACH (const struct tool *, tool, scenario->world->tools)
        json_array_append_new(tools, json_pack("{ss ss* sO}", "name", tool->name, "description",
                                               tool->description, "schema", tool->input_schema));
    json_object_set_new(conversation, "tools", tools);
    messages_add(conversation, "user", scenario->task);
    return conversation;
}

struct model_agent *model_agent_start(struct session *session, struct dialogue *dialogue,
                                      void (*ended)(const char *answer, const char *problem,
                                                    void *context),
                                      void *context)
{
    struct model_agent *agent = g_new(struct model_agent, 1);
    *agent = (struct model_agent){session,
                                  dialogue,
                                  first_conversation(session_scenario(session)),
                                  evtimer_new(session_host(session)->loop, take_step, agent),
                                  .ended = ended,
                                  .context = context};
    step_soon(agent);
    return agent;
}

void model_agent_free(struct model_agent *agent)
{
    event_free(agent->step);
    json_decref(agent->conversation);
    g_free(agent->answer);
    g_free(agent->problem);
    g_free(agent);
}
