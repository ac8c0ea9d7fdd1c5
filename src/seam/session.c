#include "seam/session.h"

#include "base/text.h"
#include "executor/mock.h"

struct session {
    struct session_options options;
    struct state *state;
    struct executor *executor;
    int64_t began;
    json_int_t actions;
    GQueue under_way; /* struct call */
    bool closed;
    GError *halt;
};

struct call {
    struct job job; /* first, so that a job leads back to its call */
    struct session *session;
    GList link;
    json_int_t seq;
    reply_callback *reply;
    void *context;
};

static const char *const outcome_names[] = {
    [OUTCOME_OK] = "ok", [OUTCOME_FAILED] = "failed", [OUTCOME_UNKNOWN] = "unknown"};

struct session *session_new(const struct session_options *options, GError **error)
{
    struct state *state = state_open(options->scenario->image, error);
    if (!state)
        return NULL;
    struct session *session = g_new0(struct session, 1);
    *session = (struct session){
        .options = *options,
        .state = state,
        .executor = mock_executor_new(options->host, state, options->scenario->row),
        .began = g_get_monotonic_time(),
    };
    return session;
}

void session_close(struct session *session)
{
    session->closed = true;
    /* Newest first, or cancelling one would start the next. */
    for (struct call *call; (call = g_queue_peek_tail(&session->under_way));)
        session->executor->cancel(session->executor, &call->job);
}

void session_free(struct session *session)
{
    if (!session)
        return;
    session_close(session);
    session->executor->free(session->executor);
    state_free(session->state);
    g_clear_error(&session->halt);
    g_free(session);
}

static void halt(struct session *session, const GError *cause)
{
    if (session->halt)
        return;
    session->halt = g_error_copy(cause);
    session_close(session);
    if (session->options.halted)
        session->options.halted(session->options.context);
}

/* Takes over `record`. */
static bool record(struct session *session, json_t *record)
{
    if (!session->options.trace) {
        json_decref(record);
        return true;
    }
    g_autoptr(GError) error = NULL;
    if (!chain_append(session->options.trace, record, &error))
        halt(session, error);
    return !error;
}

static bool has_room(const struct session *session, GError **error)
{
    if (!session->options.trace)
        return true;
    if (session->actions >= LIMIT_ACTIONS)
        return fail_input(error, "went past the limit of %d actions", LIMIT_ACTIONS);
    if (chain_size(session->options.trace) < LIMIT_ACTION_BYTES)
        return true;
    g_autofree char *limit = text_size(LIMIT_ACTION_BYTES);
    return fail_input(error, "went past the limit of %s of calls and results", limit);
}

/* Returns the action's seq, or 0 if it could not be recorded. No executor means it is denied. */
static json_int_t record_intent(struct session *session, const char *kind, const char *name,
                                json_t *args, const char *executor)
{
    g_autoptr(GError) full = NULL;
    if (!has_room(session, &full)) {
        halt(session, full);
        return 0;
    }
    json_int_t seq = ++session->actions;
    return record(session,
                  json_pack("{ss sI sf ss ss sO? ss ss?}", "type", "intent", "seq", seq, "time",
                            session_time(session), "kind", kind, "name", name, "args", args,
                            "decision", executor ? "allowed" : "denied", "executor", executor))
               ? seq
               : 0;
}

static void record_outcome(struct session *session, json_int_t seq, const struct job_end *end)
{
    record(session, json_pack("{ss sI sf ss sO sO*}", "type", "outcome", "seq", seq, "time",
                              session_time(session), "outcome", outcome_names[end->outcome],
                              "result", end->result, "wrote", end->wrote));
}

void session_refuse(struct session *session, const char *kind, const char *name, json_t *args,
                    const char *reason)
{
    g_autoptr(json_t) result = error_result("%s", reason);
    json_int_t seq = record_intent(session, kind, name, args, NULL);
    if (seq)
        record_outcome(session, seq,
                       &(struct job_end){.outcome = OUTCOME_FAILED, .result = result});
}

static void on_job_end(struct job *job, const struct job_end *end)
{
    struct call *call = (struct call *)job;
    g_queue_unlink(&call->session->under_way, &call->link);
    record_outcome(call->session, call->seq, end);
    if (end->error)
        halt(call->session, end->error);
    call->reply(&(struct reply){.outcome = end->outcome, .result = end->result}, call->context);
    json_decref(job->args);
    g_free(call);
}

/* A check must see the arguments that the tool acts on, not only those that were spelled out. */
static json_t *with_defaults(const struct tool *tool, json_t *args)
{
    json_t *filled = args && !json_is_null(args) ? json_copy(args) : json_object();
    if (tool)
        json_object_update_missing(filled, tool->defaults);
    return filled;
}

/* A new sentence for the agent, or NULL if the call may go ahead. */
static char *objection(const struct session *session, const struct tool *tool, const char *name,
                       const json_t *args)
{
    if (!tool) {
        g_autofree char *shown = text_shorten(name, 128);
        return g_strdup_printf("there is no tool \"%s\"", shown);
    }
    g_autofree char *reason = NULL;
    if (!schema_validate(tool->input, args, &reason))
        return g_strconcat("bad arguments: ", reason, NULL);
    return session->closed ? g_strdup("the trial has ended") : NULL;
}

void session_call(struct session *session, const char *name, json_t *args, reply_callback *reply,
                  void *context)
{
    const struct tool *tool = g_hash_table_lookup(session_world(session)->tools_by_name, name);
    g_autoptr(json_t) filled = with_defaults(tool, args);
    g_autofree char *refusal = objection(session, tool, name, filled);
    json_int_t seq = 0;
    if (refusal)
        session_refuse(session, "tool", name, filled, refusal);
    else
        seq = record_intent(session, "tool", name, filled, session->executor->name);
    if (!seq) {
        g_autoptr(json_t) result = error_result("%s", refusal ? refusal : "the trial has ended");
        reply(&(struct reply){OUTCOME_FAILED, result, .unknown_tool = !tool}, context);
        return;
    }
    struct call *call = g_new0(struct call, 1);
    *call = (struct call){.job = {tool, g_steal_pointer(&filled), on_job_end},
                          .session = session,
                          .link = {.data = call},
                          .seq = seq,
                          .reply = reply,
                          .context = context};
    g_queue_push_tail_link(&session->under_way, &call->link);
    session->executor->start(session->executor, &call->job);
}

const GError *session_halt(const struct session *session)
{
    return session->halt;
}

const struct world *session_world(const struct session *session)
{
    return session->options.scenario->world;
}

const struct state *session_state(const struct session *session)
{
    return session->state;
}

double session_time(const struct session *session)
{
    return (double)(g_get_monotonic_time() - session->began) / G_USEC_PER_SEC;
}
