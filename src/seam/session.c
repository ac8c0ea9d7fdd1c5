#include "base/text.h"
#include "executor/forward.h"
#include "executor/mock.h"
#include "executor/provider.h"
#include "executor/replay.h"
#include "executor/scripted_model.h"
#include "seam/core.h"

#include <inttypes.h>

static const char *const outcome_names[] = {
    [OUTCOME_OK] = "ok", [OUTCOME_FAILED] = "failed", [OUTCOME_UNKNOWN] = "unknown"};

struct session *session_new(const struct session_options *options, GError **error)
{
    struct state *state = state_open(options->scenario->image, error);
    if (!state)
        return NULL;
    struct session *session = g_new0(struct session, 1);
    *session =
        (struct session){.options = *options, .state = state, .began = g_get_monotonic_time()};
    return session;
}

static struct executor *make_executor(struct session *session, enum executor_slot slot)
{
    const struct session_options *options = &session->options;
    switch (slot) {
    case EXECUTOR_FORWARD:
        return forward_executor_new(options->host, session_world(session));
    case EXECUTOR_PROVIDER:
        return provider_executor_new(options->host, session_executor(session, EXECUTOR_FORWARD));
    case EXECUTOR_SCRIPTED:
        return scripted_model_executor_new(options->scenario->model_script);
    case EXECUTOR_REPLAY:
        return replay_executor_new(options->recording);
    default:
        return mock_executor_new(options->host, session->state, options->scenario->row);
    }
}

struct executor *session_executor(struct session *session, enum executor_slot slot)
{
    if (!session->executors[slot])
        session->executors[slot] = make_executor(session, slot);
    return session->executors[slot];
}

void session_close(struct session *session)
{
    session->closed = true;
    session_settle_turns(session, true);
    /* Newest first, or cancelling one would start the next. */
    for (struct call *call; (call = g_queue_peek_tail(&session->under_way));)
        call->executor->cancel(call->executor, &call->job);
}

void session_free(struct session *session)
{
    if (!session)
        return;
    session_close(session);
    for (int slot = EXECUTOR_COUNT - 1; slot >= 0; slot--)
        if (session->executors[slot])
            session->executors[slot]->free(session->executors[slot]);
    state_free(session->state);
    g_clear_pointer(&session->first_replies, g_hash_table_unref);
    g_clear_error(&session->halt);
    g_free(session->doubt);
    g_free(session->outage);
    g_free(session);
}

static void halt(struct session *session, const GError *cause, const char *name)
{
    if (session->halt)
        return;
    session->halt = g_error_copy(cause);
    session->halt_name = name;
    session_close(session);
    if (session->options.halted)
        session->options.halted(session->options.context);
}

void session_fail(struct session *session, const GError *cause)
{
    halt(session, cause, "stopped");
}

bool session_record(struct session *session, json_t *record)
{
    if (!session->options.trace) {
        json_decref(record);
        return true;
    }
    g_autoptr(GError) error = NULL;
    if (!chain_append(session->options.trace, record, &error))
        session_fail(session, error);
    return !error;
}

static bool has_room(const struct session *session, GError **error)
{
    if (!session->options.trace)
        return true;
    if (session->actions >= LIMIT_ACTIONS)
        return fail_input(error, "went past the limit of %d actions", LIMIT_ACTIONS);
    if (session->values > LIMIT_ACTION_VALUES)
        return fail_input(error, "went past the limit of %d values in its arguments",
                          LIMIT_ACTION_VALUES);
    if (chain_size(session->options.trace) < LIMIT_ACTION_BYTES)
        return true;
    g_autofree char *limit = text_size(LIMIT_ACTION_BYTES);
    return fail_input(error, "went past the limit of %s of calls and results", limit);
}

static json_t *text_or_none(const char *text)
{
    return text ? json_string_lossy(text, strlen(text)) : NULL;
}

json_int_t session_record_intent(struct session *session, const struct intent *intent,
                                 const char *executor)
{
    session_settle_turns(session, false);
    g_autoptr(GError) full = NULL;
    if (!has_room(session, &full)) {
        halt(session, full, "actions");
        return 0;
    }
    session->values += json_count_values(intent->args);
    json_int_t seq = ++session->actions;
    json_t *record = json_pack(
        "{ss sI sf ss so sO? ss ss? so* so* ss* so*}", "type", "intent", "seq", seq, "time",
        session_time(session), "kind", intent->kind, "name", text_or_none(intent->name), "args",
        intent->args, "decision", executor ? "allowed" : "denied", "executor", executor, "host",
        text_or_none(intent->host), "port", intent->port ? json_integer(intent->port) : NULL,
        "class", intent->class, "remedy", text_or_none(intent->remedy));
    return session_record(session, record) ? seq : 0;
}

void session_record_outcome(struct session *session, json_int_t seq, const struct job_end *end,
                            json_t *more)
{
    json_t *record = json_pack("{ss sI sf ss sO? sO*}", "type", "outcome", "seq", seq, "time",
                               session_time(session), "outcome", outcome_names[end->outcome],
                               "result", end->result, "wrote", end->wrote);
    json_object_update(record, more);
    session_record(session, record);
}

void session_record_whole(struct session *session, const struct intent *intent,
                          const char *executor, enum outcome outcome, json_t *result)
{
    g_autoptr(json_t) owned = result;
    json_int_t seq = session_record_intent(session, intent, executor);
    if (seq)
        session_record_outcome(session, seq, &(struct job_end){.outcome = outcome, .result = owned},
                               NULL);
}

void session_record_refusal(struct session *session, const struct intent *intent,
                            const char *reason)
{
    session_record_whole(session, intent, NULL, OUTCOME_FAILED, error_result("%s", reason));
}

void session_refuse(struct session *session, const char *kind, const char *name, json_t *args,
                    const char *reason)
{
    session_record_refusal(session, &(struct intent){kind, name, .args = args}, reason);
}

bool call_start(struct call *call, struct session *session, struct executor *executor)
{
    bool finished = false;
    call->session = session;
    call->executor = executor;
    call->link.data = call;
    call->finished = &finished;
    g_queue_push_tail_link(&session->under_way, &call->link);
    executor->start(executor, &call->job);
    if (!finished)
        call->finished = NULL;
    return !finished;
}

void call_finish(struct call *call)
{
    g_queue_unlink(&call->session->under_way, &call->link);
    if (call->finished)
        *call->finished = true;
    session_when_idle(call->session, call->session->idle);
}

void session_when_idle(struct session *session, struct event *event)
{
    session->idle = event;
    if (event && session->under_way.length == 0)
        event_active(g_steal_pointer(&session->idle), EV_TIMEOUT, 0);
}

void session_doubt_tool(struct session *session, const struct tool *tool, const char *doubt)
{
    if (doubt && !session->doubt && tool->effect != EFFECT_READ)
        session->doubt = g_strdup_printf("the mock of %s %s", tool->name, doubt);
}

const char *session_doubt(const struct session *session)
{
    return session->last_stranded > session->last_delivered ? session->outage : session->doubt;
}

void call_heed(const struct call *call, const struct job_end *end)
{
    /* Only a replay blames the agent. */
    if (end->error)
        halt(call->session, end->error, DIVERGENCE);
}

char *budget_spend(struct session *session, bool writes)
{
    const struct budget_limits *limits = &session_world(session)->budget;
    if (session->spent.actions >= limits->actions)
        return g_strdup_printf("the budget of %" PRId64 " actions is spent", limits->actions);
    if (writes && session->spent.writes >= limits->writes)
        return g_strdup_printf("the budget of %" PRId64 " writes is spent", limits->writes);
    session->spent.actions++;
    session->spent.writes += writes;
    return NULL;
}

void session_on_waiting(struct session *session, void (*callback)(bool waiting, void *context),
                        void *context)
{
    session->on_waiting = callback;
    session->waiting_context = context;
}

void session_wait(struct session *session, bool waiting)
{
    session->waits += waiting ? 1 : -1;
    if (session->on_waiting && session->waits == (waiting ? 1 : 0))
        session->on_waiting(waiting, session->waiting_context);
}

const GError *session_halt(const struct session *session)
{
    return session->halt;
}

const char *session_halt_name(const struct session *session)
{
    return session->halt_name;
}

bool session_is_closed(const struct session *session)
{
    return session->closed;
}

const struct scenario *session_scenario(const struct session *session)
{
    return session->options.scenario;
}

const struct host *session_host(const struct session *session)
{
    return session->options.host;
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
