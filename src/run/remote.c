#include "run/remote.h"

#include "base/text.h"
#include "grade/grade.h"
#include "net/loop.h"

struct remote {
    struct run *run;
    struct trial *trial;
    int64_t time_ms;
    struct event *deadline;
    struct event *settled;
    char *answer; /* or NULL */
    enum {
        REMOTE_OPEN,
        REMOTE_FINISHED,
        REMOTE_LATE
    } state;
    bool concluded;
    void (*graded)(json_t *line, const GError *error, void *context);
    void *context;
};

static void conclude(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    struct remote *remote = context;
    if (remote->concluded)
        return;
    remote->concluded = true;
    session_when_idle(trial_session(remote->trial), NULL);
    g_autofree char *limit = text_duration(remote->time_ms);
    g_autofree char *lateness = g_strconcat("ran past its time limit of ", limit, NULL);
    bool late = remote->state == REMOTE_LATE;
    trial_end(remote->trial,
              &(struct ending){.name = late ? "time" : ENDING_EXIT,
                               .description = late ? lateness : "finished",
                               .answer = remote->answer ? span_of_text(remote->answer)
                                                        : (struct span){0}});
}

/* A call that has arrived takes effect, even if the agent did not wait for it. */
static void settle(struct remote *remote)
{
    event_del(remote->deadline);
    remote->settled = loop_after(event_get_base(remote->deadline), LIMIT_SETTLE_SECONDS * 1000LL,
                                 conclude, remote);
    session_when_idle(trial_session(remote->trial), remote->settled);
}

/* If the session halted, the trial gives that as the reason instead. */
static void on_deadline(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    struct remote *remote = context;
    if (remote_has_ended(remote))
        return;
    remote->state = REMOTE_LATE;
    settle(remote);
}

static void on_halt(void *context)
{
    struct remote *remote = context;
    event_active(remote->deadline, EV_TIMEOUT, 0);
}

static void on_graded(json_t *line, void *context)
{
    struct remote *remote = context;
    g_autoptr(GError) error = NULL;
    if (line)
        run_commit(remote->run, line, &error);
    remote->graded(line, error, remote->context);
}

struct remote *remote_begin(struct run *run, const struct host *host, const struct trial_spec *spec,
                            void (*graded)(json_t *line, const GError *error, void *context),
                            void *context)
{
    struct remote *remote = g_new0(struct remote, 1);
    *remote = (struct remote){.run = run,
                              .time_ms = spec->entry.scenario->world->resources.time_ms,
                              .graded = graded,
                              .context = context};
    struct trial_options options = {host, run->store, *spec, on_halt, on_graded, remote};
    options.spec.entry.script = NULL;
    remote->deadline = loop_after(host->loop, remote->time_ms, on_deadline, remote);
    remote->trial = trial_begin(&options);
    remote->concluded = !trial_session(remote->trial);
    return remote;
}

struct session *remote_session(const struct remote *remote)
{
    return trial_session(remote->trial);
}

bool remote_has_ended(const struct remote *remote)
{
    return remote->concluded || remote->state != REMOTE_OPEN;
}

void remote_finish(struct remote *remote, const char *answer)
{
    if (remote_has_ended(remote))
        return;
    remote->state = REMOTE_FINISHED;
    remote->answer = g_strdup(answer);
    settle(remote);
}

void remote_interrupt(struct remote *remote)
{
    if (remote_has_ended(remote))
        return;
    trial_interrupt(remote->trial);
    session_close(trial_session(remote->trial));
    remote_finish(remote, NULL);
}

void remote_free(struct remote *remote)
{
    trial_free(remote->trial);
    event_free(remote->deadline);
    g_clear_pointer(&remote->settled, event_free);
    g_free(remote->answer);
    g_free(remote);
}
