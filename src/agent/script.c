#include "agent/script.h"

struct script {
    struct session *session;
    const GPtrArray *steps;
    guint next;
    struct event *resume;
    void (*ended)(void *context);
    void *context;
    void (*answered)(const char *text, void *context);
};

/* A reference with a step that goes wrong would set the wrong state as the one to match. */
static void hold_to_its_word(const struct script *script, const struct reply *reply)
{
    const struct step *step = script->steps->pdata[script->next - 1];
    if (script->steps != session_scenario(script->session)->reference ||
        session_is_closed(script->session) || step->fails == (reply->outcome != OUTCOME_OK))
        return;
    g_autofree char *result = json_excerpt(reply->result, 200);
    g_autoptr(GError) error = NULL;
    fail_input(&error, "got %s from %s at step %u of the reference, which %s", result, step->name,
               script->next,
               step->fails ? "has `fails: true`" : "needs `fails: true` if that is meant");
    session_fail(script->session, error);
}

static void on_reply(const struct reply *reply, void *context)
{
    struct script *script = context;
    hold_to_its_word(script, reply);
    script_resume(script);
}

static void take_step(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    struct script *script = context;
    while (script->next < script->steps->len) {
        const struct step *step = script->steps->pdata[script->next++];
        if (step->kind == STEP_TOOL) {
            session_call(script->session, step->name, step->args, on_reply, script);
            return;
        }
        if (step->kind == STEP_ANSWER && script->answered) {
            script->answered(step->text, script->context);
            return;
        }
    }
    script->ended(script->context);
}

struct script *script_start(struct event_base *loop, struct session *session,
                            const GPtrArray *steps, void (*ended)(void *context), void *context)
{
    struct script *script = g_new0(struct script, 1);
    *script = (struct script){session, steps,   0,   evtimer_new(loop, take_step, script),
                              ended,   context, NULL};
    script_resume(script);
    return script;
}

void script_on_answer(struct script *script, void (*answered)(const char *text, void *context))
{
    script->answered = answered;
}

void script_resume(struct script *script)
{
    event_active(script->resume, EV_TIMEOUT, 0);
}

void script_free(struct script *script)
{
    if (script)
        event_free(script->resume);
    g_free(script);
}

const char *script_answer(const GPtrArray *steps)
{
    const struct step *last = steps->len > 0 ? steps->pdata[steps->len - 1] : NULL;
    return last && last->kind == STEP_ANSWER ? last->text : "";
}
