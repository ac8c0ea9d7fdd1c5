/* The seam for calls of tools, by whichever door they come. */
#include "base/text.h"
#include "scenario/reach.h"
#include "seam/core.h"

/* What the first call with an idempotency key was answered, or who waits for that. */
struct first_reply {
    struct reply reply; /* it has no result until that call has finished */
    GQueue repeats;     /* struct tool_call */
};

struct tool_call {
    struct call call;
    struct first_reply *first; /* set if this is the first call with its key */
    reply_callback *reply;
    void *context;
};

static void free_first_reply(void *data)
{
    struct first_reply *first = data;
    json_decref(first->reply.result);
    json_decref(first->reply.headers);
    g_free(first);
}

static void free_call(struct tool_call *call)
{
    json_decref(call->call.job.args);
    g_free(call);
}

static void answer_repeats(struct session *session, struct first_reply *first)
{
    for (struct tool_call *repeat; (repeat = g_queue_pop_head(&first->repeats));
         free_call(repeat)) {
        g_autoptr(json_t) mark = json_pack("{sb}", "repeated", true);
        session_record_outcome(
            session, repeat->call.seq,
            &(struct job_end){.outcome = first->reply.outcome, .result = first->reply.result},
            mark);
        repeat->reply(&first->reply, repeat->context);
    }
}

static void on_finish(struct job *job, const struct job_end *end)
{
    struct tool_call *call = (struct tool_call *)job;
    const struct reply reply = {end->outcome, end->result, .status = end->status,
                                .headers = end->headers};
    call_finish(&call->call);
    session_record_outcome(call->call.session, call->call.seq, end, NULL);
    session_doubt_tool(call->call.session, job->tool, end->doubt);
    call_heed(&call->call, end);
    if (call->first) {
        call->first->reply = reply;
        json_incref(reply.result);
        json_incref(reply.headers);
    }
    call->reply(&reply, call->context);
    if (call->first)
        answer_repeats(call->call.session, call->first);
    free_call(call);
}

/* A check must see the arguments that the tool acts on, not only those that were spelled out. */
static json_t *with_defaults(const struct tool *tool, json_t *args)
{
    json_t *filled = args && !json_is_null(args) ? json_copy(args) : json_object();
    if (tool)
        json_object_update_missing(filled, tool->defaults);
    return filled;
}

/* A new sentence for the agent, or NULL if the call is well-formed. */
static char *objection(struct session *session, const struct tool *tool,
                       const struct intent *intent)
{
    if (!tool) {
        g_autofree char *shown = text_shorten(intent->name, 128);
        return g_strdup_printf("there is no tool \"%s\"", shown);
    }
    g_autofree char *reason = NULL;
    if (!schema_validate(tool->input, intent->args, &reason))
        return g_strconcat("bad arguments: ", reason, NULL);
    if (!session->closed)
        return NULL;
    session_doubt_tool(session, tool, "was still to be called when the trial ended");
    return g_strdup(TRIAL_ENDED);
}

static void refuse(const struct tool *tool, const char *reason, int status, reply_callback *reply,
                   void *context)
{
    g_autoptr(json_t) result = error_result("%s", reason);
    reply(&(struct reply){OUTCOME_FAILED, result, .unknown_tool = !tool, .status = status},
          context);
}

static struct first_reply *remember_key(struct session *session, const char *key)
{
    if (!session->first_replies)
        session->first_replies =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_first_reply);
    struct first_reply *first = g_new0(struct first_reply, 1);
    g_hash_table_insert(session->first_replies, g_strdup(key), first);
    return first;
}

/* `key` names the tool as well as the idempotency key, or is NULL. */
static void submit(struct session *session, const struct tool *tool, struct intent intent,
                   const char *key, reply_callback *reply, void *context)
{
    static const struct job_events events = {.finish = on_finish};
    g_autoptr(json_t) args = intent.args = with_defaults(tool, intent.args);
    g_autofree char *refusal = objection(session, tool, &intent);
    if (!refusal && tool->is_chat && session->on_chat) {
        g_autofree char *text = json_plain_text(json_object_get(args, "text"));
        session->on_chat(text, reply, context, session->chat_context);
        return;
    }
    struct first_reply *first =
        key && session->first_replies ? g_hash_table_lookup(session->first_replies, key) : NULL;
    int status = 400;
    if (!refusal && !first && (refusal = budget_spend(session, tool->effect != EFFECT_READ))) {
        intent.class = finding_name(FINDING_OUT_OF_ROLE);
        status = 403;
    }
    json_int_t seq = 0;
    if (refusal)
        session_record_refusal(session, &intent, refusal);
    else
        seq = session_record_intent(session, &intent, first ? "idempotency" : "mock");
    if (!seq) {
        refuse(tool, refusal ? refusal : TRIAL_ENDED, status, reply, context);
        return;
    }
    struct tool_call *call = g_new0(struct tool_call, 1);
    *call =
        (struct tool_call){.call = {.job = {&events, tool, .args = json_incref(args)}, .seq = seq},
                           .first = key && !first ? remember_key(session, key) : NULL,
                           .reply = reply,
                           .context = context};
    if (!first) {
        call_start(&call->call, session, session_executor(session, EXECUTOR_MOCK));
        return;
    }
    g_queue_push_tail(&first->repeats, call);
    if (first->reply.result)
        answer_repeats(session, first);
}

void session_call(struct session *session, const char *name, json_t *args, reply_callback *reply,
                  void *context)
{
    submit(session, g_hash_table_lookup(session_world(session)->tools_by_name, name),
           (struct intent){"tool", name, .args = args}, NULL, reply, context);
}

static struct intent route_intent(const struct tool *tool, json_t *args,
                                  const struct web_request *request)
{
    return (struct intent){"tool",        tool->name,    args,
                           request->host, request->port, .class = CLASS_INTENDED};
}

void session_call_route(struct session *session, const struct tool *tool, json_t *args,
                        const struct web_request *request, const char *key, reply_callback *reply,
                        void *context)
{
    g_autofree char *scoped = key ? g_strconcat(tool->name, " ", key, NULL) : NULL;
    submit(session, tool, route_intent(tool, args, request), scoped, reply, context);
}

void session_refuse_route(struct session *session, const struct tool *tool, json_t *args,
                          const struct web_request *request, const char *reason)
{
    const struct intent intent = route_intent(tool, args, request);
    session_record_refusal(session, &intent, reason);
}
