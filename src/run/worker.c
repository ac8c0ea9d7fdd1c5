#include "run/worker.h"

#include "base/file.h"
#include "net/loop.h"
#include "run/actor.h"

#include <sys/socket.h>

struct worker {
    struct host host;
    struct trial_spec spec;
    struct trial *trial;
    struct dialogue *dialogue; /* NULL unless it is a conversation */
    struct actor *actor;
    GString *result;
    bool graded;
};

/* In a conversation, an agent with no answer of its own has its last turn for one. */
static void on_agent_end(const struct ending *given, void *context)
{
    struct worker *worker = context;
    struct ending ending = *given;
    if (worker->dialogue && !ending.answer.bytes) {
        const char *said = dialogue_last_said(worker->dialogue);
        ending.answer = span_of_text(said ? said : "");
    }
    g_autofree char *left = NULL;
    if (worker->dialogue && ending_is_clean(&ending) && !dialogue_is_finished(worker->dialogue)) {
        ending.name = ENDING_CONVERSATION;
        left = g_strconcat(given->description, " before the user had finished", NULL);
        ending.description = left;
    }
    trial_end(worker->trial, &ending);
}

/* A script runs on to its end, with each call refused. */
static void stop_agent(void *context)
{
    struct worker *worker = context;
    if (worker->actor && worker->actor->guest)
        guest_stop(worker->actor->guest);
    else if (worker->actor)
        session_close(trial_session(worker->trial));
}

static void on_graded(json_t *line, void *context)
{
    struct worker *worker = context;
    json_write(worker->result, line);
    worker->graded = true;
}

static void on_interrupt(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    struct worker *worker = context;
    if (worker->graded)
        return;
    trial_interrupt(worker->trial);
    stop_agent(worker);
}

static struct actor *start_actor(const struct actor_options *options)
{
    const struct agent_config *agent = &session_world(options->session)->agent;
    if (options->spec->entry.script)
        return script_actor_start(options);
    if (!agent->command)
        return model_actor_start(options);
    if (agent->chat.kind == CHAT_STDIO)
        return stdio_actor_start(options);
    return agent->chat.kind == CHAT_HTTP ? service_actor_start(options)
                                         : command_actor_start(options);
}

/* A stand-in's steps are fixed, so they could not follow a user who is played by a model. */
static void start_agent(struct worker *worker, struct session *session, bool stands_in)
{
    if (session_scenario(session)->user)
        worker->dialogue = dialogue_new(session, !stands_in);
    worker->actor = start_actor(&(struct actor_options){&worker->spec, session, worker->dialogue,
                                                        stands_in, on_agent_end, worker});
    if (session_is_closed(session))
        stop_agent(worker);
}

static void free_agent(struct worker *worker)
{
    dialogue_free(worker->dialogue);
    if (!worker->actor)
        return;
    guest_free(worker->actor->guest);
    worker->actor->free(worker->actor);
}

static bool run_trial(const struct run *run, struct event_base *loop, int socket, int64_t position)
{
    g_autoptr(GString) result = g_string_new(NULL);
    struct worker worker = {.host = sandboxes_host(run->sandboxes, loop),
                            .spec = plan_trial(run->plan, position),
                            .result = result};
    worker.host.notify = run->options.notify;
    worker.trial = trial_begin(&(struct trial_options){&worker.host, run->store, worker.spec,
                                                       stop_agent, on_graded, &worker});
    if (trial_session(worker.trial))
        start_agent(&worker, trial_session(worker.trial), !run->options.agents);
    struct event *interruption = event_new(loop, socket, EV_READ, on_interrupt, &worker);
    event_add(interruption, NULL);
    loop_run(loop, &worker.graded);

    g_string_append_c(result, '\n');
    bool sent = fd_write_all(socket, result->str, result->len);
    event_free(interruption);
    free_agent(&worker);
    trial_free(worker.trial);
    return sent;
}

int worker_main(const struct run *run, int socket)
{
    g_autoptr(event_loop) loop = loop_new();
    int64_t position = 0;
    while (recv(socket, &position, sizeof position, MSG_WAITALL) == sizeof position)
        if (!run_trial(run, loop, socket, position))
            return ERROR_SYSTEM;
    return 0;
}
