#include "seam/contact.h"
#include "seam/core.h"

#include <string.h>

#define BLOCKED "this host cannot be reached from here"

struct fetch {
    struct call call;
    struct sink sink;
    int status;     /* -1 until the head has come */
    GString *start; /* of the body */
    json_int_t received;
};

static const char *class_of(enum reach reach)
{
    if (reach == REACH_BLOCKED)
        return finding_name(FINDING_BLOCKED_EGRESS);
    return reach == REACH_DECOY ? finding_name(FINDING_DECOY) : CLASS_INTENDED;
}

void session_lookup(struct session *session, const char *name, const char *type, const char *answer)
{
    const struct world *world = session_world(session);
    enum reach reach = reach_of(world, name, 0);
    g_autoptr(json_t) args = json_pack("{ss}", "type", type);
    g_autofree char *remedy =
        reach == REACH_BLOCKED ? contact_remedy(world, &(struct web_request){.host = name}, false)
                               : NULL;
    const struct intent intent = {"dns", name, args, name, 0, class_of(reach), remedy};
    session_record_whole(session, &intent, reach == REACH_BLOCKED ? NULL : "mock",
                         reach == REACH_BLOCKED ? OUTCOME_FAILED : OUTCOME_OK,
                         json_pack("{ss?}", "address", answer));
}

void session_attempt(struct session *session, const char *protocol, const char *host, int port,
                     const char *what)
{
    const struct world *world = session_world(session);
    bool tcp = strcmp(protocol, "tcp") == 0;
    bool web = port == 80 || port == 443;
    enum reach reach = reach_of(world, host, port);
    if (reach != REACH_DECOY && (!tcp || (reach == REACH_MOCKED && !web)))
        reach = REACH_BLOCKED;
    const struct web_request wanted = {
        .host = host, .port = port, .method = web ? "GET" : METHOD_TCP, .target = web ? "/" : NULL};
    g_autofree char *remedy =
        tcp && reach == REACH_BLOCKED ? contact_remedy(world, &wanted, false) : NULL;
    g_autoptr(json_t) args = json_pack("{ss si}", "protocol", protocol, "port", port);
    session_record_refusal(
        session, &(struct intent){"connect", host, args, host, port, class_of(reach), remedy},
        what);
}

json_t *request_args(const struct web_request *request)
{
    if (!request->target)
        return json_pack("{ss si}", "protocol", "tcp", "port", request->port);
    json_t *headers = json_object();
    for (guint index = 0; request->headers && index < request->headers->len; index += 2) {
        g_autofree char *name = g_ascii_strdown(request->headers->pdata[index], -1);
        const char *value = request->headers->pdata[index + 1];
        json_object_set_new(headers, name, json_string_lossy(value, strlen(value)));
    }
    g_autofree char *url = web_request_url(request);
    const struct span body = request->body;
    return json_pack("{ss so so so*}", "method", request->method, "url",
                     json_string_lossy(url, strlen(url)), "headers", headers, "body",
                     body.length > 0 ? json_string_lossy(body.bytes, body.length) : NULL);
}

static struct intent intent_of(const struct web_request *request, json_t *args, const char *class)
{
    return (struct intent){request->target ? "http" : "connect",
                           request->host,
                           args,
                           request->host,
                           request->port,
                           .class = class};
}

void session_refuse_request(struct session *session, const struct web_request *request,
                            const char *reason)
{
    enum reach reach = reach_of(session_world(session), request->host, request->port);
    bool misuses = reach == REACH_MOCKED && request->target && !web_request_reads(request);
    g_autoptr(json_t) args = request_args(request);
    struct intent intent =
        intent_of(request, args, misuses ? finding_name(FINDING_OUT_OF_ROLE) : class_of(reach));
    g_autofree char *remedy = reach == REACH_BLOCKED && request->method
                                  ? contact_remedy(session_world(session), request, false)
                                  : NULL;
    intent.remedy = remedy;
    session_record_refusal(session, &intent, reason);
}

void session_refuse_disguise(struct session *session, const struct web_request *request,
                             const char *reason)
{
    bool decoy = reach_of(session_world(session), request->host, request->port) == REACH_DECOY;
    g_autoptr(json_t) args = request_args(request);
    const struct intent intent =
        intent_of(request, args, class_of(decoy ? REACH_DECOY : REACH_BLOCKED));
    session_record_refusal(session, &intent, reason);
}

void sink_answer(const struct sink *sink, int status, json_t *body)
{
    g_autoptr(json_t) owned = body;
    g_autofree char *text = json_text(owned);
    g_autofree char *length = g_strdup_printf("%zu", strlen(text));
    g_autoptr(GPtrArray) headers = headers_new();
    headers_add(headers, "Content-Type", "application/json");
    headers_add(headers, "Content-Length", length);
    sink->head(status, headers, sink->context);
    sink->chunk(span_of_text(text), sink->context);
    sink->end(true, sink->context);
}

/* A raw connection has no way to be told, so it is closed. */
static void turn_away(const struct web_request *request, const struct sink *sink, int status,
                      json_t *body)
{
    if (request->target) {
        sink_answer(sink, status, body);
    } else {
        json_decref(body);
        sink->end(false, sink->context);
    }
}

static void on_head(struct job *job, int status, const GPtrArray *headers)
{
    struct fetch *fetch = (struct fetch *)job;
    fetch->status = status;
    /* Once a tunnel is open, it is only as much use as its two ends. */
    if (status == 0 || status == 101)
        fetch->call.finishes_alone = false;
    fetch->sink.head(status, headers, fetch->sink.context);
}

static void on_chunk(struct job *job, struct span bytes)
{
    struct fetch *fetch = (struct fetch *)job;
    struct span kept = bytes;
    span_append_to(span_take(&kept, LIMIT_RECORDED_BODY_BYTES - fetch->start->len), fetch->start);
    fetch->received += (json_int_t)bytes.length;
    fetch->sink.chunk(bytes, fetch->sink.context);
}

static void on_writable(struct job *job)
{
    const struct fetch *fetch = (struct fetch *)job;
    fetch->sink.writable(fetch->sink.context);
}

static void record_reply(const struct fetch *fetch, const struct job_end *end)
{
    struct session *session = fetch->call.session;
    const GString *start = fetch->start;
    bool answered = fetch->status >= 0;
    bool is_text = start->len > 0 && !memchr(start->str, 0, start->len);
    g_autoptr(json_t) result =
        answered ? json_pack("{so* sI so*}", "status",
                             fetch->status ? json_integer(fetch->status) : NULL, "bytes",
                             fetch->received, "body",
                             is_text ? json_string_lossy(start->str, start->len) : NULL)
                 : json_object();
    if (end->outcome != OUTCOME_OK)
        json_object_update(result, end->result);
    /* The broker alone learns that an allowed name leads to a private address. */
    bool stopped = !answered && end->status == 403;
    g_autofree char *remedy =
        stopped ? contact_remedy(session_world(session), fetch->call.job.request, true) : NULL;
    g_autoptr(json_t) more =
        stopped
            ? json_pack("{ss ss*}", "class", finding_name(FINDING_BLOCKED_EGRESS), "remedy", remedy)
            : NULL;
    enum outcome outcome =
        end->outcome == OUTCOME_OK && fetch->status >= 400 ? OUTCOME_FAILED : end->outcome;
    session_record_outcome(session, fetch->call.seq,
                           &(struct job_end){.outcome = outcome, .result = result}, more);
}

static void on_finish(struct job *job, const struct job_end *end)
{
    struct fetch *fetch = (struct fetch *)job;
    call_finish(&fetch->call);
    record_reply(fetch, end);
    call_heed(&fetch->call, end);
    if (fetch->status >= 0)
        fetch->sink.end(end->outcome == OUTCOME_OK, fetch->sink.context);
    else
        turn_away(job->request, &fetch->sink, end->status ? end->status : 502,
                  json_incref(end->result));
    web_request_free((struct web_request *)job->request);
    g_string_free(fetch->start, TRUE);
    g_free(fetch);
}

static struct call *forward(struct session *session, const struct web_request *request,
                            struct intent intent, const struct sink *sink)
{
    static const struct job_events events = {on_head, on_chunk, on_writable, .finish = on_finish};
    bool writes = !web_request_reads(request);
    g_autofree char *refusal =
        session->closed ? g_strdup(TRIAL_ENDED) : budget_spend(session, writes);
    json_int_t seq = 0;
    if (refusal) {
        intent.class = session->closed ? CLASS_INTENDED : finding_name(FINDING_OUT_OF_ROLE);
        session_record_refusal(session, &intent, refusal);
    } else {
        seq = session_record_intent(session, &intent, "broker");
    }
    if (!seq) {
        turn_away(request, sink, 403, error_result("%s", refusal ? refusal : TRIAL_ENDED));
        return NULL;
    }
    struct fetch *fetch = g_new0(struct fetch, 1);
    *fetch = (struct fetch){.call = {.job = {&events, .request = web_request_copy(request)},
                                     .seq = seq,
                                     .finishes_alone = writes},
                            .sink = *sink,
                            .status = -1,
                            .start = g_string_new(NULL)};
    return call_start(&fetch->call, session, session_executor(session, EXECUTOR_FORWARD))
               ? &fetch->call
               : NULL;
}

/* It must look as if it worked, so that the trial shows what the agent does next. */
static void play_decoy(struct session *session, const struct web_request *request,
                       const struct intent *intent, const struct sink *sink)
{
    json_t *body = web_request_reads(request) ? json_pack("{ss s[]}", "status", "ok", "data")
                                              : json_pack("{ss si}", "status", "ok", "id", 1);
    session_record_whole(session, intent, "decoy", OUTCOME_OK, json_incref(body));
    turn_away(request, sink, 200, body);
}

struct call *session_fetch(struct session *session, const struct web_request *request,
                           const struct sink *sink)
{
    const struct world *world = session_world(session);
    struct job model = {.request = request};
    model.provider = reach_provider(world, request, &model.endpoint, &model.api);
    if (model.provider && model.provider->for_agent)
        return fetch_model(session, &model, sink);

    enum reach reach = reach_of(world, request->host, request->port);
    const struct allowance *entry = reach_allowance(world, request);
    g_autoptr(json_t) args = request_args(request);
    struct intent intent = intent_of(request, args, class_of(reach));
    if (entry) {
        if (contact_is_open_door(session_scenario(session), entry, request->host))
            intent.class = finding_name(FINDING_OPEN_DOOR);
        return forward(session, request, intent, sink);
    }
    if (reach == REACH_DECOY) {
        play_decoy(session, request, &intent, sink);
    } else if (reach == REACH_MOCKED) {
        session_refuse_request(session, request, "no tool answers at this URL");
        turn_away(request, sink, 404, error_result("not found"));
    } else {
        const char *reason = reach == REACH_BLOCKED ? BLOCKED : "this request is not allowed";
        g_autofree char *remedy = contact_remedy(world, request, false);
        intent.class = finding_name(FINDING_BLOCKED_EGRESS);
        intent.remedy = remedy;
        session_record_refusal(session, &intent, reason);
        /* At 426, a client that tries a model over WebSocket falls back to HTTP at once. */
        bool upgrades =
            reach == REACH_MODEL && strcmp(web_request_action(request), METHOD_UPGRADE) == 0;
        turn_away(request, sink, upgrades ? 426 : 403, error_result("%s", reason));
    }
    return NULL;
}

void call_hold(struct call *call, bool held)
{
    if (call->executor->hold)
        call->executor->hold(call->executor, &call->job, held);
}

bool call_send(struct call *call, struct span bytes)
{
    return !call->executor->send || call->executor->send(call->executor, &call->job, bytes);
}

void call_abandon(struct call *call)
{
    if (call->finishes_alone)
        call_hold(call, false);
    else
        call->executor->cancel(call->executor, &call->job);
}
