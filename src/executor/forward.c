#include "executor/forward.h"

#include "broker/broker.h"
#include "broker/message.h"

#define STATUS_REFUSED 403
#define STATUS_NO_REPLY 502

struct forward {
    struct executor executor;
    const struct host *host;
    const struct world *world;
};

/* A job's `own`. */
struct passage {
    struct link *link;
    bool owes_writable;
};

static void finish(struct job *job, enum ending ending, const char *why, const GError *error)
{
    g_autofree struct passage *passage = g_steal_pointer(&job->own);
    if (passage)
        link_free(passage->link);
    struct job_end end = {.outcome = OUTCOME_OK, .error = error};
    g_autoptr(json_t) result = ending == ENDING_WHOLE ? NULL : error_result("%s", why);
    if (result) {
        end.outcome = ending == ENDING_BROKEN ? OUTCOME_UNKNOWN : OUTCOME_FAILED;
        end.status = ending == ENDING_REFUSED ? STATUS_REFUSED : STATUS_NO_REPLY;
        end.result = result;
    }
    job->events->finish(job, &end);
}

static void take_end(struct job *job, struct span payload)
{
    enum ending ending;
    g_autofree char *why = message_read_end(payload, &ending);
    g_autoptr(GError) error = NULL;
    if (ending == ENDING_NO_SECRET)
        fail_system(&error, "%s", why);
    finish(job, ending, why, error);
}

static void on_frame(enum frame frame, struct span payload, void *context)
{
    struct job *job = context;
    if (frame == FRAME_HEAD) {
        int status = 0;
        g_autoptr(GPtrArray) headers = message_read_head(payload, &status);
        job->events->head(job, status, headers);
    } else if (frame == FRAME_BYTES) {
        job->events->chunk(job, payload);
    } else {
        take_end(job, payload);
    }
}

static void on_drained(void *context)
{
    struct job *job = context;
    struct passage *passage = job->own;
    if (passage->owes_writable) {
        passage->owes_writable = false;
        job->events->writable(job);
    }
}

static void on_closed(void *context)
{
    g_autoptr(GError) error = NULL;
    fail_system(&error, "the broker is lost");
    finish(context, ENDING_BROKEN, error->message, error);
}

static void start(struct executor *executor, struct job *job)
{
    static const struct link_events events = {on_frame, on_drained, on_closed};
    const struct forward *forward = (struct forward *)executor;
    job->own = NULL;
    if (job->request->body.length > LIMIT_MESSAGE_BYTES) {
        finish(job, ENDING_REFUSED, "the request is too large", NULL);
        return;
    }
    g_autoptr(GError) error = NULL;
    int fd = broker_connect(forward->host->broker, &error);
    if (fd < 0) {
        finish(job, ENDING_UNSENT, error->message, error);
        return;
    }
    struct passage *passage = job->own = g_new0(struct passage, 1);
    passage->link = link_new(forward->host->loop, fd, &events, job);
    struct sender sender = {(uintptr_t)forward->world, job->provider != NULL};
    message_send_request(passage->link, sender, job->request);
}

static void cancel(G_GNUC_UNUSED struct executor *executor, struct job *job)
{
    finish(job, ENDING_BROKEN, "the request was given up before its reply was whole", NULL);
}

static void hold(G_GNUC_UNUSED struct executor *executor, struct job *job, bool held)
{
    struct passage *passage = job->own;
    if (passage)
        link_hold(passage->link, held);
}

static bool send_bytes(G_GNUC_UNUSED struct executor *executor, struct job *job, struct span bytes)
{
    struct passage *passage = job->own;
    if (!passage)
        return true;
    do
        link_send(passage->link, FRAME_BYTES, span_take(&bytes, LIMIT_RELAY_BYTES));
    while (bytes.length > 0);
    passage->owes_writable |= link_is_full(passage->link);
    return !passage->owes_writable;
}

static void free_forward(struct executor *executor)
{
    g_free(executor);
}

struct executor *forward_executor_new(const struct host *host, const struct world *world)
{
    struct forward *forward = g_new(struct forward, 1);
    *forward =
        (struct forward){{"broker", start, cancel, free_forward, hold, send_bytes}, host, world};
    return &forward->executor;
}
