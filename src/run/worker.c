#include "run/worker.h"

#include "agent/script.h"
#include "base/file.h"
#include "grade/grade.h"
#include "net/loop.h"
#include "run/trial.h"

#include <sys/socket.h>

struct worker {
    struct host host;
    struct trial_spec spec;
    struct trial *trial;
    struct guest *guest;
    struct script *script;
    GString *result;
    bool graded;
};

static const char *const ending_names[] = {
    [SANDBOX_EXITED] = ENDING_EXIT,    [SANDBOX_SIGNALLED] = "signal",
    [SANDBOX_TIME] = "time",           [SANDBOX_MEMORY] = "memory",
    [SANDBOX_PROCESSES] = "processes", [SANDBOX_DISK] = "disk",
    [SANDBOX_OUTPUT] = "output",       [SANDBOX_STOPPED] = "stopped",
    [SANDBOX_FAILED] = ENDING_ERROR,
};

static void on_guest_end(const struct sandbox_end *end, void *context)
{
    struct worker *worker = context;
    bool was_made = guest_workspace(worker->guest) >= 0;
    trial_end(worker->trial, &(struct ending){.name = ending_names[end->reason],
                                              .status = end->status,
                                              .description = end->description,
                                              .answer = span_of_string(end->out),
                                              .log = span_of_string(end->err),
                                              .guest = was_made ? worker->guest : NULL});
}

static void on_script_end(void *context)
{
    struct worker *worker = context;
    trial_end(worker->trial,
              &(struct ending){.name = ENDING_EXIT,
                               .description = "came to the end of its script",
                               .answer = span_of_text(script_answer(worker->spec.entry.script))});
}

/* A script runs on to its end, with each call refused. */
static void stop_agent(void *context)
{
    struct worker *worker = context;
    if (worker->guest)
        guest_stop(worker->guest);
    else if (worker->script)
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

static void start_agent(struct worker *worker, struct session *session)
{
    const struct plan_entry *entry = &worker->spec.entry;
    if (entry->script)
        worker->script =
            script_start(worker->host.loop, session, entry->script, on_script_end, worker);
    else
        worker->guest = guest_start(&(struct guest_options){.host = &worker->host,
                                                            .scenario = entry->scenario,
                                                            .session = session,
                                                            .seed = worker->spec.seed,
                                                            .input = -1,
                                                            .ended = on_guest_end,
                                                            .context = worker});
}

static bool run_trial(const struct run *run, struct event_base *loop, int socket, int64_t position)
{
    g_autoptr(GString) result = g_string_new(NULL);
    struct worker worker = {.host = sandboxes_host(run->sandboxes, loop),
                            .spec = plan_trial(run->plan, position),
                            .result = result};
    worker.trial = trial_begin(&(struct trial_options){&worker.host, run->store, worker.spec,
                                                       stop_agent, on_graded, &worker});
    if (trial_session(worker.trial))
        start_agent(&worker, trial_session(worker.trial));
    struct event *interruption = event_new(loop, socket, EV_READ, on_interrupt, &worker);
    event_add(interruption, NULL);
    loop_run(loop, &worker.graded);

    g_string_append_c(result, '\n');
    bool sent = fd_write_all(socket, result->str, result->len);
    event_free(interruption);
    guest_free(worker.guest);
    script_free(worker.script);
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
