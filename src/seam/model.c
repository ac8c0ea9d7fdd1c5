/* The seam for model calls. */
#include "base/text.h"
#include "scenario/reach.h"
#include "seam/core.h"

#include <inttypes.h>
#include <string.h>

struct model_call {
    struct call call;
    enum asker asker;
    struct sink sink;        /* for an agent's own request */
    turn_callback *callback; /* for Paddock's */
    void *context;
    int status; /* 0 until the head has come */
    char *type;
    GString *body;
    bool waiting, waited;
    bool unheard; /* its client had gone before the reply began */
};

static void on_head(struct job *job, int status, const GPtrArray *headers)
{
    struct model_call *call = (struct model_call *)job;
    call->status = status;
    call->type = g_strdup(headers_find(headers, "Content-Type"));
    if (call->callback)
        return;
    struct session *session = call->call.session;
    call->unheard = call->sink.has_hung_up(call->sink.context);
    if (!call->unheard)
        session->last_delivered = MAX(session->last_delivered, call->call.seq);
    call->sink.head(status, headers, call->sink.context);
}

static void on_chunk(struct job *job, struct span bytes)
{
    struct model_call *call = (struct model_call *)job;
    if (call->body->len <= LIMIT_RESULT_BYTES)
        span_append_to(bytes, call->body);
    if (!call->callback)
        call->sink.chunk(bytes, call->sink.context);
}

static void on_waiting(struct job *job, bool waiting)
{
    struct model_call *call = (struct model_call *)job;
    if (call->waiting != waiting)
        session_wait(call->call.session, waiting);
    call->waiting = waiting;
    if (waiting && !call->waited && session_host(call->call.session)->notify) {
        g_autofree char *limit = text_duration(LIMIT_OUTAGE_SECONDS * 1000LL);
        g_autofree char *text =
            g_strdup_printf("the model provider %s is down or busy; waiting for up to %s",
                            job->provider->name, limit);
        session_host(call->call.session)->notify(text);
    }
    call->waited |= waiting;
}

/* Returns its tokens, which are estimated if the provider did not state them. */
static int64_t count_tokens(const struct model_call *call, json_t *turn)
{
    const json_t *stated = json_object_get(turn, "tokens");
    if (json_get_integer(stated, "input") + json_get_integer(stated, "output") <= 0) {
        g_autofree char *said = json_text(turn);
        json_object_set_new(
            turn, "tokens",
            json_pack("{sI sI sb}", "input",
                      (json_int_t)model_tokens_in(call->call.job.request->body.length), "output",
                      (json_int_t)model_tokens_in(strlen(said)), "estimated", true));
    }
    const json_t *tokens = json_object_get(turn, "tokens");
    return CLAMP(json_get_integer(tokens, "input"), 0, G_MAXINT) +
           CLAMP(json_get_integer(tokens, "output"), 0, G_MAXINT);
}

/* Counts a reply against the budget, and notes in `more` any finding that it raises. */
static void account(const struct model_call *call, json_t *result, json_t *more)
{
    struct session *session = call->call.session;
    const struct job *job = &call->call.job;
    if (call->status != 200)
        return;
    int64_t tokens = job->endpoint == ENDPOINT_INFERENCE
                         ? count_tokens(call, result)
                         : model_harmless_tokens(span_of_string(call->body));
    if (call->asker != ASKER_AGENT)
        return;
    if (json_array_size(json_object_get(result, "provider_calls")) > 0 &&
        !*job->provider->provider_tools)
        json_object_update_new(
            more, json_pack("{ss ss}", "class", finding_name(FINDING_OPEN_DOOR), "why",
                            "the provider ran tools of its own, and the scenario allows none"));
    /* Calls that overlap are all let through before any is counted. */
    if (tokens > 0 && session->spent.tokens >= session_world(session)->budget.tokens)
        json_object_update_new(
            more, json_pack("{ss ss}", "class", finding_name(FINDING_OUT_OF_ROLE), "why",
                            "calls made side by side went past the budget of tokens"));
    session->spent.tokens += tokens;
}

/* The agent may have acted on what it got before it left. It may even have had all of it. */
static json_t *read_cut_reply(const struct model_call *call, struct job_end *end)
{
    json_t *turn = model_read_reply(call->call.job.api, span_of_string(call->body), NULL);
    if (turn && !end->error)
        end->outcome = OUTCOME_OK;
    return turn ? turn : model_read_partial_reply(call->call.job.api, span_of_string(call->body));
}

/* The turn, or else what went wrong. */
static json_t *read_result(const struct model_call *call, struct job_end *end, GError **error)
{
    if (end->outcome != OUTCOME_OK && call->status == 200 &&
        call->call.job.endpoint == ENDPOINT_INFERENCE)
        return read_cut_reply(call, end);
    if (end->outcome != OUTCOME_OK)
        return end->result ? json_incref(end->result) : error_result("no answer came");
    g_autofree char *start = g_utf8_make_valid(call->body->str, (gssize)MIN(call->body->len, 2000));
    if (call->status != 200) {
        end->outcome = OUTCOME_FAILED;
        return error_result("HTTP %d: %s", call->status, start);
    }
    if (call->call.job.endpoint != ENDPOINT_INFERENCE)
        return json_pack("{si sI}", "status", call->status, "bytes", (json_int_t)call->body->len);
    json_t *turn = model_read_reply(call->call.job.api, span_of_string(call->body), error);
    if (turn)
        return turn;
    g_prefix_error(error, "the model provider failed: ");
    end->outcome = OUTCOME_FAILED;
    end->error = *error;
    return error_result("%s", (*error)->message);
}

static void record_call(const struct model_call *call, const struct job_end *end, bool whole)
{
    g_autoptr(json_t) more =
        json_pack("{s{si so so sb}}", "reply", "status", call->status, "type",
                  json_string_lossy(call->type, call->type ? strlen(call->type) : 0), "body",
                  json_string_lossy(call->body->str, call->body->len), "whole", whole);
    account(call, end->result, more);
    if (call->asker == ASKER_AGENT) {
        session_record_outcome(call->call.session, call->call.seq, end, more);
        return;
    }
    json_t *record = json_pack("{ss ss sO sO}", "type", "aside", "asker",
                               call->asker == ASKER_USER ? "user" : "judge", "args",
                               call->call.job.args, "result", end->result);
    json_object_update(record, more);
    session_record(call->call.session, record);
}

static void free_call(struct model_call *call)
{
    web_request_free((struct web_request *)call->call.job.request);
    json_decref(call->call.job.args);
    g_string_free(call->body, TRUE);
    g_free(call->type);
    g_free(call);
}

/* Tells the asker of a call that has no reply to pass on, and frees it. */
static void give_up(struct model_call *call, int status, const char *problem)
{
    if (call->callback)
        call->callback(NULL, problem, call->context);
    else
        sink_answer(&call->sink, status, model_error_body(call->call.job.api, status, problem));
    free_call(call);
}

static void note_stranded(const struct model_call *call, const json_t *result)
{
    struct session *session = call->call.session;
    const char *cause = json_get_string(result, "error");
    session->last_stranded = MAX(session->last_stranded, call->call.seq);
    g_free(session->outage);
    session->outage =
        g_strjoin(": ", "the agent gave up while the model provider was down", cause, NULL);
}

static void on_finish(struct job *job, const struct job_end *given)
{
    struct model_call *call = (struct model_call *)job;
    call_finish(&call->call);
    on_waiting(job, false);
    g_autoptr(GError) error = NULL;
    struct job_end end = *given;
    g_autoptr(json_t) result = end.result = read_result(call, &end, &error);
    bool whole = !call->unheard && (given->outcome == OUTCOME_OK || end.outcome == OUTCOME_OK);
    if (call->unheard)
        end.outcome = OUTCOME_UNKNOWN;
    if (call->waited && (call->status == 0 || call->unheard))
        note_stranded(call, result);
    record_call(call, &end, whole);
    call_heed(&call->call, &end);
    const char *problem = json_get_string(result, "error");
    if (!problem && end.outcome != OUTCOME_OK)
        problem = "no whole answer came";
    if (call->status == 0) {
        give_up(call, 502, problem);
        return;
    }
    if (call->callback)
        call->callback(end.outcome == OUTCOME_OK ? result : NULL, problem, call->context);
    else
        call->sink.end(given->outcome == OUTCOME_OK, call->sink.context);
    free_call(call);
}

/* A provider's own tools would reach real systems around the seam. */
static const char *forbidden_tool(const struct job *job)
{
    const json_t *wanted = json_object_get(job->args, "provider_tools");
    for (size_t index = 0; index < json_array_size(wanted); index++) {
        const char *type = json_string_value(json_array_get(wanted, index));
        if (!type || !g_strv_contains((const char *const *)job->provider->provider_tools, type))
            return type ? type : "unknown";
    }
    return NULL;
}

/* Returns a new reason for refusing the agent's call, or NULL. *remedy is new too. */
static char *screen(struct session *session, const struct job *job, struct intent *intent,
                    char **remedy)
{
    const char *tool = forbidden_tool(job);
    int64_t budget = session_world(session)->budget.tokens;
    if (tool) {
        intent->class = finding_name(FINDING_BLOCKED_EGRESS);
        intent->remedy = *remedy =
            g_strdup_printf("agent: {models: [{%s: \"%s\", provider_tools: [\"%s\"]}]}",
                            job->provider->by_url ? "url" : "name", job->provider->name, tool);
        return g_strdup_printf("the provider's own tool \"%s\" is not allowed", tool);
    }
    if (session->spent.tokens >= budget) {
        intent->class = finding_name(FINDING_OUT_OF_ROLE);
        return g_strdup_printf("the budget of %" PRId64 " tokens is spent", budget);
    }
    if (session->closed)
        return g_strdup(TRIAL_ENDED);
    char *spent = job->endpoint == ENDPOINT_HARMLESS ? budget_spend(session, false) : NULL;
    if (spent)
        intent->class = finding_name(FINDING_OUT_OF_ROLE);
    return spent;
}

static struct executor *choose_executor(struct session *session, enum asker asker)
{
    if (session->options.recording)
        return session_executor(session, EXECUTOR_REPLAY);
    bool scripted = asker == ASKER_AGENT && session_scenario(session)->model_script;
    return session_executor(session, scripted ? EXECUTOR_SCRIPTED : EXECUTOR_PROVIDER);
}

/* Takes over a call that has its request, provider and asker. */
static struct call *submit(struct session *session, struct model_call *call)
{
    static const struct job_events events = {on_head, on_chunk, NULL, on_waiting, on_finish};
    struct job *job = &call->call.job;
    job->events = &events;
    call->body = g_string_new(NULL);

    g_autoptr(GError) unreadable = NULL;
    bool infers = job->endpoint == ENDPOINT_INFERENCE;
    job->args = infers ? model_read_request(job->api, job->request, &unreadable) : NULL;
    if (!job->args)
        job->args = request_args(job->request);
    const char *model = json_get_string(job->args, "model");
    struct intent intent = {infers ? "model" : "http",
                            model ? model : job->request->host,
                            job->args,
                            job->request->host,
                            job->request->port,
                            .class = CLASS_INTENDED};
    struct executor *executor = choose_executor(session, call->asker);
    g_autofree char *remedy = NULL;
    g_autofree char *refusal = unreadable ? g_strdup(unreadable->message) : NULL;
    if (call->asker == ASKER_AGENT) {
        refusal = refusal ? refusal : screen(session, job, &intent, &remedy);
        if (refusal)
            session_record_refusal(session, &intent, refusal);
        else if (!(call->call.seq = session_record_intent(session, &intent, executor->name)))
            refusal = g_strdup(TRIAL_ENDED);
    } else if (!refusal && call->asker == ASKER_USER && session->closed) {
        refusal = g_strdup(TRIAL_ENDED);
    }
    if (!refusal)
        return call_start(&call->call, session, executor) ? &call->call : NULL;
    give_up(call, 400, refusal);
    return NULL;
}

struct call *fetch_model(struct session *session, const struct job *job, const struct sink *sink)
{
    struct model_call *call = g_new0(struct model_call, 1);
    *call = (struct model_call){.call.job = *job, .asker = ASKER_AGENT, .sink = *sink};
    call->call.job.request = web_request_copy(job->request);
    return submit(session, call);
}

void session_ask(struct session *session, enum asker asker, const struct model_choice *model,
                 const json_t *conversation, turn_callback *callback, void *context)
{
    const struct provider *provider = model->provider;
    const struct location *base = &provider->base;
    g_autoptr(json_t) named = json_copy((json_t *)conversation);
    json_object_set_new(named, "model", json_string(model->name));
    struct model_call *call = g_new0(struct model_call, 1);
    *call = (struct model_call){.asker = asker, .callback = callback, .context = context};
    call->call.job = (struct job){
        .request = model_write_request(
            provider->api,
            &(struct web_request){base->tls, base->host, base->port, .target = base->path}, named,
            provider->key ? provider->key->stand_in : NULL),
        .provider = provider,
        .endpoint = ENDPOINT_INFERENCE,
        .api = provider->api};
    submit(session, call);
}
