/* The seam for model calls and for the turns of a conversation. */
#include "base/text.h"
#include "scenario/reach.h"
#include "seam/core.h"

#include <inttypes.h>
#include <string.h>

/* For a provider that does not count. */
#define BYTES_PER_TOKEN 4

struct model_call {
    struct call call;
    enum asker asker;
    struct sink sink;        /* for an agent's own request */
    turn_callback *callback; /* for Paddock's */
    void *context;
    int status; /* 0 until the head has come */
    char *type;
    GString *body;
    bool waiting;
};

void session_turn(struct session *session, bool said, const char *text)
{
    g_autoptr(json_t) args = json_pack("{so}", "text", json_string_lossy(text, strlen(text)));
    session_record_whole(session,
                         &(struct intent){"message", said ? "said" : "heard", .args = args}, "user",
                         OUTCOME_OK, NULL);
}

void session_on_chat(struct session *session,
                     void (*callback)(const char *text, reply_callback *reply, void *reply_context,
                                      void *context),
                     void *context)
{
    session->on_chat = callback;
    session->chat_context = context;
}

static void on_head(struct job *job, int status, const GPtrArray *headers)
{
    struct model_call *call = (struct model_call *)job;
    call->status = status;
    call->type = g_strdup(headers_find(headers, "Content-Type"));
    if (!call->callback)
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
}

static void count_tokens(const struct model_call *call, json_t *turn)
{
    const json_t *stated = json_object_get(turn, "tokens");
    if (json_get_integer(stated, "input") + json_get_integer(stated, "output") <= 0) {
        g_autofree char *said = json_text(turn);
        json_object_set_new(
            turn, "tokens",
            json_pack("{sI sI sb}", "input",
                      (json_int_t)(call->call.job.request->body.length / BYTES_PER_TOKEN), "output",
                      (json_int_t)(strlen(said) / BYTES_PER_TOKEN), "estimated", true));
    }
    const json_t *tokens = json_object_get(turn, "tokens");
    if (call->asker == ASKER_AGENT)
        call->call.session->spent.tokens += CLAMP(json_get_integer(tokens, "input"), 0, G_MAXINT) +
                                            CLAMP(json_get_integer(tokens, "output"), 0, G_MAXINT);
}

/* The turn, or else what went wrong. */
static json_t *read_result(const struct model_call *call, struct job_end *end, GError **error)
{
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
    if (turn) {
        count_tokens(call, turn);
        return turn;
    }
    g_prefix_error(error, "the model provider failed: ");
    end->outcome = OUTCOME_FAILED;
    end->error = *error;
    return error_result("%s", (*error)->message);
}

static void record_call(const struct model_call *call, const struct job_end *end, bool answered)
{
    g_autoptr(json_t) more = json_object();
    if (answered)
        json_object_set_new(
            more, "reply",
            json_pack("{si so so}", "status", call->status, "type",
                      json_string_lossy(call->type, call->type ? strlen(call->type) : 0), "body",
                      json_string_lossy(call->body->str, call->body->len)));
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

static void on_finish(struct job *job, const struct job_end *given)
{
    struct model_call *call = (struct model_call *)job;
    call_finish(&call->call);
    on_waiting(job, false);
    g_autoptr(GError) error = NULL;
    struct job_end end = *given;
    g_autoptr(json_t) result = end.result = read_result(call, &end, &error);
    record_call(call, &end, given->outcome == OUTCOME_OK);
    call_heed(&call->call, &end);
    const char *problem = end.outcome == OUTCOME_OK ? NULL : json_get_string(result, "error");
    if (call->status == 0) {
        give_up(call, 502, problem ? problem : "no answer came");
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
    return session->closed ? g_strdup(TRIAL_ENDED) : NULL;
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
    /* It is paid for either way, and a replay needs all of it. */
    call->call.finishes_alone = true;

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
