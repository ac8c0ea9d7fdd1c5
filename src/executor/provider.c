#include "executor/provider.h"

#include "base/limits.h"
#include "net/loop.h"

#include <string.h>

#define FIRST_BACKOFF_MS 500

struct provider_executor {
    struct executor executor;
    struct event_base *loop;
    struct executor *forward;
};

/* One job, over all its tries. */
struct exchange {
    struct job attempt; /* first, so that its events lead here */
    struct job *job;
    struct provider_executor *owner;
    bool running; /* whether `attempt` is */
    bool held;
    bool cancelled;

    /* The reply is kept back until it is known to be no trouble of the provider's. */
    int status;
    GPtrArray *headers;
    GString *body;
    size_t scanned; /* the bytes of a stream that were only greetings */
    bool troubled;  /* whether `body` holds enough to show that it is */
    bool released;

    /* During an outage. */
    struct event *deadline;
    struct event *retry;
    int64_t deadline_ms;
    int64_t backoff_ms;
    char *cause;
};

static int64_t now_ms(void)
{
    return g_get_monotonic_time() / 1000;
}

static void end_wait(struct exchange *exchange)
{
    g_clear_pointer(&exchange->retry, event_free);
    if (!exchange->deadline)
        return;
    g_clear_pointer(&exchange->deadline, event_free);
    exchange->job->events->waiting(exchange->job, false);
}

static void finish(struct exchange *exchange, const struct job_end *end)
{
    struct job *job = exchange->job;
    end_wait(exchange);
    g_clear_pointer(&exchange->headers, g_ptr_array_unref);
    g_string_free(exchange->body, TRUE);
    g_free(exchange->cause);
    g_free(exchange);
    job->events->finish(job, end);
}

/* Ends the job, and with it the trial, as the provider's failure. */
static void give_up(struct exchange *exchange, const char *what)
{
    g_autoptr(GError) error = NULL;
    fail_system(&error, "the model provider %s %s (%s)", exchange->job->provider->name, what,
                exchange->cause);
    g_autoptr(json_t) result = error_result("%s", error->message);
    finish(exchange,
           &(struct job_end){.outcome = OUTCOME_FAILED, .result = result, .error = error});
}

/* Ends the try in flight without a word to the job. */
static void drop_attempt(struct exchange *exchange)
{
    exchange->cancelled = true;
    if (exchange->running)
        exchange->owner->forward->cancel(exchange->owner->forward, &exchange->attempt);
}

/* ---- Waiting ---- */

static void try_now(struct exchange *exchange)
{
    exchange->status = 0;
    exchange->scanned = 0;
    exchange->troubled = false;
    exchange->running = true;
    exchange->attempt.own = NULL;
    g_clear_pointer(&exchange->headers, g_ptr_array_unref);
    g_string_truncate(exchange->body, 0);
    exchange->owner->forward->start(exchange->owner->forward, &exchange->attempt);
}

static void on_retry(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    try_now(context);
}

static void on_deadline(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    drop_attempt(context);
    give_up(context, "was still unavailable after " G_STRINGIFY(LIMIT_OUTAGE_SECONDS) " s");
}

static void wait_and_retry(struct exchange *exchange, int64_t asked_ms)
{
    struct event_base *loop = exchange->owner->loop;
    if (!exchange->deadline) {
        exchange->deadline_ms = now_ms() + LIMIT_OUTAGE_SECONDS * 1000LL;
        exchange->deadline = loop_after(loop, LIMIT_OUTAGE_SECONDS * 1000LL, on_deadline, exchange);
        exchange->job->events->waiting(exchange->job, true);
    }
    if (asked_ms > 0 && now_ms() + asked_ms > exchange->deadline_ms) {
        give_up(exchange, "asks for a wait past the " G_STRINGIFY(LIMIT_OUTAGE_SECONDS) " s limit");
        return;
    }
    /* Trials that met the same limit should not all come back at once. */
    int64_t pause_ms = (int64_t)((double)exchange->backoff_ms * g_random_double_range(0.5, 1));
    exchange->backoff_ms = MIN(exchange->backoff_ms * 2, LIMIT_BACKOFF_SECONDS * 1000LL);
    g_clear_pointer(&exchange->retry, event_free);
    exchange->retry = loop_after(loop, MAX(asked_ms, pause_ms), on_retry, exchange);
}

/* ---- One try ---- */

static void hold(struct executor *executor G_GNUC_UNUSED, struct job *job, bool held)
{
    struct exchange *exchange = job->own;
    struct executor *forward = exchange->owner->forward;
    exchange->held = held;
    if (exchange->running && exchange->released)
        forward->hold(forward, &exchange->attempt, held);
}

static void release(struct exchange *exchange)
{
    struct job *job = exchange->job;
    end_wait(exchange);
    exchange->released = true;
    job->events->head(job, exchange->status, exchange->headers);
    if (exchange->body->len > 0)
        job->events->chunk(job, span_of_string(exchange->body));
    if (exchange->held)
        hold(NULL, job, true);
}

static struct trouble trouble_of(const struct exchange *exchange, struct span body)
{
    /* A key may be good for inference, and still not be allowed to list models. And a client may
     * ask whether a model exists. */
    if ((exchange->status == 403 || exchange->status == 404) &&
        exchange->job->endpoint != ENDPOINT_INFERENCE)
        return (struct trouble){TROUBLE_NONE, 0};
    return model_trouble_of(exchange->status, exchange->headers, body);
}

static void on_head(struct job *attempt, int status, const GPtrArray *headers)
{
    struct exchange *exchange = (struct exchange *)attempt;
    exchange->status = status;
    exchange->headers = headers_new();
    for (guint index = 0; headers && index < headers->len; index++)
        g_ptr_array_add(exchange->headers, g_strdup(headers->pdata[index]));
    const char *type = headers_find(headers, "Content-Type");
    bool stream = status == 200 && type && g_str_has_prefix(type, "text/event-stream");
    if (status < 400 && !stream)
        release(exchange);
}

/* A provider under load may accept a request, and then report the outage as its first event. */
static void scan_stream(struct exchange *exchange)
{
    g_autoptr(GString) data = g_string_new(NULL);
    struct span rest = span_of_string(exchange->body);
    span_take(&rest, exchange->scanned);
    enum stream_opening opening = model_stream_opening(&rest, data);
    exchange->scanned = exchange->body->len - rest.length;
    exchange->troubled =
        opening == OPENING_ERROR && trouble_of(exchange, span_of_string(data)).kind != TROUBLE_NONE;
    if (exchange->troubled)
        g_string_assign(exchange->body, data->str);
    else if (opening != OPENING_UNDECIDED)
        release(exchange);
}

static void on_chunk(struct job *attempt, struct span bytes)
{
    struct exchange *exchange = (struct exchange *)attempt;
    if (exchange->released)
        exchange->job->events->chunk(exchange->job, bytes);
    if (exchange->released || exchange->troubled || bytes.length == 0)
        return;
    span_append_to(bytes, exchange->body);
    if (exchange->body->len > LIMIT_WITHHELD_BYTES) {
        exchange->troubled = trouble_of(exchange, span_of_text("")).kind != TROUBLE_NONE;
        if (!exchange->troubled)
            release(exchange);
    } else if (exchange->status == 200 && memchr(bytes.bytes, '\n', bytes.length)) {
        scan_stream(exchange);
    }
}

static void set_cause(struct exchange *exchange, char *cause)
{
    g_free(exchange->cause);
    exchange->cause = cause;
}

static void after_trouble(struct exchange *exchange, struct trouble trouble)
{
    const struct secret *key = exchange->job->provider->key;
    g_autofree char *complaint = model_complaint(span_of_string(exchange->body));
    g_autofree char *refusal =
        key ? g_strdup_printf("refused the key; check %s", key->name)
            : g_strdup("wants a key; name its variable as the provider's \"key\"");
    set_cause(exchange, g_strdup_printf("status %d%s%s", exchange->status, *complaint ? ": " : "",
                                        complaint));
    if (trouble.kind == TROUBLE_PASSING)
        wait_and_retry(exchange, trouble.wait_ms);
    else if (trouble.kind == TROUBLE_KEY)
        give_up(exchange, refusal);
    else if (trouble.kind == TROUBLE_QUOTA)
        give_up(exchange, "says that the quota is spent; check the account's limits and billing");
    else if (trouble.kind == TROUBLE_MODEL)
        give_up(exchange, "does not have the model; check its name");
    else
        give_up(exchange, "failed, and says not to try again");
}

static void after_break(struct exchange *exchange, const struct job_end *end)
{
    const char *why = json_get_string(end->result, "error");
    set_cause(exchange, g_strdup(why ? why : "the connection was lost"));
    if (exchange->released)
        give_up(exchange, "broke off its reply");
    else if (end->status == 403 || strcasestr(exchange->cause, "certificate"))
        give_up(exchange, "cannot be used");
    else
        wait_and_retry(exchange, 0);
}

static void on_finish(struct job *attempt, const struct job_end *end)
{
    struct exchange *exchange = (struct exchange *)attempt;
    exchange->running = false;
    if (exchange->cancelled)
        return;
    struct trouble trouble = {TROUBLE_NONE, 0};
    if (!exchange->released && (exchange->status >= 400 || exchange->troubled))
        trouble = trouble_of(exchange, span_of_string(exchange->body));
    if (end->error) {
        finish(exchange, end);
    } else if (trouble.kind != TROUBLE_NONE) {
        after_trouble(exchange, trouble);
    } else if (end->outcome != OUTCOME_OK) {
        after_break(exchange, end);
    } else {
        if (!exchange->released)
            release(exchange);
        finish(exchange, end);
    }
}

/* ---- The executor ---- */

static void start(struct executor *executor, struct job *job)
{
    static const struct job_events events = {
        .head = on_head, .chunk = on_chunk, .finish = on_finish};
    struct provider_executor *owner = (struct provider_executor *)executor;
    struct exchange *exchange = g_new(struct exchange, 1);
    *exchange = (struct exchange){.attempt = *job,
                                  .job = job,
                                  .owner = owner,
                                  .body = g_string_new(NULL),
                                  .backoff_ms = FIRST_BACKOFF_MS};
    exchange->attempt.events = &events;
    job->own = exchange;
    try_now(exchange);
}

static void cancel(struct executor *executor G_GNUC_UNUSED, struct job *job)
{
    struct exchange *exchange = job->own;
    drop_attempt(exchange);
    g_autoptr(json_t) result =
        exchange->deadline
            ? error_result("cancelled while the model provider %s was unavailable (%s)",
                           job->provider->name, exchange->cause)
            : error_result("cancelled before the model had answered");
    finish(exchange, &(struct job_end){.outcome = OUTCOME_UNKNOWN, .result = result});
}

static void free_executor(struct executor *executor)
{
    g_free(executor);
}

struct executor *provider_executor_new(const struct host *host, struct executor *forward)
{
    struct provider_executor *owner = g_new(struct provider_executor, 1);
    *owner = (struct provider_executor){
        .executor = {"provider", start, cancel, free_executor, hold, NULL},
        .loop = host->loop,
        .forward = forward};
    return &owner->executor;
}
