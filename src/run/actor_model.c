/* The built-in agent has no sandbox to keep its time, so that is done here. */
#include "agent/model_agent.h"
#include "base/text.h"
#include "grade/grade.h"
#include "run/actor.h"

struct model_actor {
    struct actor actor;
    struct model_agent *agent;
    struct event *deadline;
    int64_t left;  /* microseconds, as of `since` */
    int64_t since; /* when the clock last started */
    bool is_late;
};

static void on_waiting(bool waiting, void *context)
{
    struct model_actor *actor = context;
    int64_t now = g_get_monotonic_time();
    if (waiting) {
        actor->left = MAX(actor->left - (now - actor->since), 0);
        evtimer_del(actor->deadline);
        return;
    }
    actor->since = now;
    evtimer_add(actor->deadline,
                (&(struct timeval){actor->left / G_USEC_PER_SEC, actor->left % G_USEC_PER_SEC}));
}

static void on_deadline(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    struct model_actor *actor = context;
    actor->is_late = true;
    session_close(actor->actor.options.session);
}

static void on_end(const char *answer, const char *problem, void *context)
{
    struct model_actor *actor = context;
    const struct actor_options *options = &actor->actor.options;
    session_on_waiting(options->session, NULL, NULL);
    evtimer_del(actor->deadline);
    g_autofree char *limit = text_duration(session_world(options->session)->resources.time_ms);
    g_autofree char *late = g_strconcat("ran past its time limit of ", limit, NULL);
    g_autofree char *stuck = g_strconcat("got no turn from its model: ", problem, NULL);
    struct ending ending = {ENDING_EXIT, .description = "finished"};
    if (actor->is_late)
        ending = (struct ending){"time", .description = late};
    else if (problem)
        ending = (struct ending){"model", .description = stuck};
    if (!options->dialogue)
        ending.answer = span_of_text(answer ? answer : "");
    options->ended(&ending, options->context);
}

static void free_model_actor(struct actor *base)
{
    struct model_actor *actor = (struct model_actor *)base;
    model_agent_free(actor->agent);
    event_free(actor->deadline);
    g_free(actor);
}

struct actor *model_actor_start(const struct actor_options *options)
{
    struct session *session = options->session;
    struct model_actor *actor = g_new(struct model_actor, 1);
    *actor = (struct model_actor){
        .actor = {*options, .free = free_model_actor},
        .agent = model_agent_start(session, options->dialogue, on_end, actor),
        .deadline = evtimer_new(session_host(session)->loop, on_deadline, actor),
        .left = session_world(session)->resources.time_ms * 1000};
    session_on_waiting(session, on_waiting, actor);
    on_waiting(false, actor);
    return &actor->actor;
}
