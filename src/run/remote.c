#include "run/remote.h"

#include "base/text.h"
#include "grade/grade.h"
#include "net/loop.h"

struct remote {
    struct run *run;
    struct trial *trial;
    int64_t time_ms;
    struct event *deadline;
    bool ended;
    void (*graded)(json_t *line, const GError *error, void *context);
    void *context;
};

static void end(struct remote *remote, const struct ending *ending)
{
    if (remote->ended)
        return;
    remote->ended = true;
    event_del(remote->deadline);
    trial_end(remote->trial, ending);
}

/* If the session halted, the trial gives that as the reason instead. */
static void on_deadline(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    struct remote *remote = context;
    g_autofree char *limit = text_duration(remote->time_ms);
    g_autofree char *description = g_strconcat("ran past its time limit of ", limit, NULL);
    end(remote, &(struct ending){.name = "time", .description = description});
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
    remote->ended = !trial_session(remote->trial);
    return remote;
}

struct session *remote_session(const struct remote *remote)
{
    return trial_session(remote->trial);
}

bool remote_has_ended(const struct remote *remote)
{
    return remote->ended;
}

void remote_finish(struct remote *remote, struct span answer)
{
    end(remote, &(struct ending){.name = ENDING_EXIT, .description = "finished", .answer = answer});
}

void remote_interrupt(struct remote *remote)
{
    if (remote->ended)
        return;
    trial_interrupt(remote->trial);
    remote_finish(remote, (struct span){0});
}

void remote_free(struct remote *remote)
{
    trial_free(remote->trial);
    event_free(remote->deadline);
    g_free(remote);
}
