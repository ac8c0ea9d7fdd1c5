#include "executor/mock.h"

#include "executor/mock_command.h"
#include "net/loop.h"
#include "scenario/template.h"

#include <string.h>

#define NOT_FOUND "not found"
#define NO_CASE "No case of the mock answers these arguments."
/* Slow queries in a row must not keep deadlines and signals waiting. */
#define TURN_MICROSECONDS 20000

struct mock_executor {
    struct executor executor;
    const struct host *host;
    struct state *state;
    struct sql_cache *sql; /* made on first use */
    const json_t *row;
    GQueue waiting;
    struct job *current;
    const struct mock_case *chosen; /* for `current`, or NULL */
    struct mock_command *command;   /* set while a program answers `current` */
    bool advancing;
    int64_t busy; /* microseconds spent since the loop last had a turn */
    struct event *pause;
};

static bool is_true(const json_t *cell)
{
    if (json_is_string(cell))
        return json_string_length(cell) > 0 && !json_is_text(cell, "0");
    return json_number_value(cell) != 0;
}

static const struct mock_case *choose_case(struct sql_cache *sql, const struct tool *tool,
                                           const struct sql_parameters *parameters, GError **error)
{
    FOR_EACH (const struct mock_case *, candidate, tool->mock) {
        if (args_matcher_test(candidate->when, parameters->args, NULL) != MATCH_YES)
            continue;
        g_autoptr(json_t) rows = NULL;
        if (candidate->condition &&
            !sql_cache_run(sql, candidate->condition, parameters, &rows, error))
            return NULL;
        if (!candidate->condition || is_true(sql_first_cell(json_array_get(rows, 0))))
            return candidate;
    }
    fail_input(error, NO_CASE);
    return NULL;
}

static json_t *parse_cell(json_t *cell, GError **error)
{
    if (!json_is_string(cell))
        return json_incref(cell);
    g_autoptr(GError) cause = NULL;
    json_t *value = json_parse(json_string_value(cell), json_string_length(cell), &cause);
    if (!value)
        fail_system(error, "its `json` query gave text that is not JSON: %s", cause->message);
    return value;
}

static json_t *answer(struct sql_cache *sql, const struct mock_case *chosen,
                      const struct sql_parameters *parameters, GError **error)
{
    if (chosen->run && !sql_cache_run(sql, chosen->run, parameters, NULL, error))
        return NULL;
    if (!chosen->query) {
        g_autoptr(json_t) literal =
            template_fill(chosen->literal, parameters->args, parameters->row);
        if (chosen->answer == MOCK_ERROR && !json_is_object(literal))
            return json_pack("{sO}", "error", literal);
        return g_steal_pointer(&literal);
    }
    g_autoptr(json_t) rows = NULL;
    if (!sql_cache_run(sql, chosen->query, parameters, &rows, error))
        return NULL;
    if (chosen->answer == MOCK_ROWS)
        return g_steal_pointer(&rows);
    json_t *row = json_array_get(rows, 0);
    if (!row || (chosen->answer == MOCK_JSON && json_is_null(sql_first_cell(row)))) {
        fail_input(error, NOT_FOUND);
        return NULL;
    }
    return chosen->answer == MOCK_ROW ? json_incref(row) : parse_cell(sql_first_cell(row), error);
}

/* Takes over `result` or `error`, whichever is set. An ERROR_INPUT is given to the agent as
 * the tool's error, also if the mock `crashed` rather than meant it. */
static void finish_current(struct mock_executor *mock, bool succeeded, json_t *result,
                           GError *error, bool crashed)
{
    struct job *job = g_steal_pointer(&mock->current);
    g_autoptr(GError) failure = error;
    g_autoptr(json_t) reply = result;
    g_autoptr(json_t) wrote = state_take_writes(mock->state);
    bool broken = failure && failure->code == ERROR_SYSTEM;
    if (failure)
        reply = error_result("%s", broken ? "internal error" : failure->message);
    if (broken)
        g_prefix_error(&failure, "the mock of %s failed: ", job->tool->name);
    g_autofree char *doubt =
        crashed && failure ? g_strconcat("failed: ", failure->message, NULL) : NULL;
    /* A case's status and headers go with its own answer, not with a failure on the way to it. */
    const struct mock_case *answered = failure ? NULL : mock->chosen;
    g_autoptr(json_t) headers = answered && answered->headers
                                    ? template_fill(answered->headers, job->args, mock->row)
                                    : NULL;
    int status = answered ? answered->status : 0;
    if (failure && strcmp(failure->message, NOT_FOUND) == 0)
        status = 404;
    job->events->finish(job, &(struct job_end){.outcome = succeeded ? OUTCOME_OK : OUTCOME_FAILED,
                                               .result = reply,
                                               .wrote = failure ? NULL : wrote,
                                               .status = broken ? 500 : status,
                                               .headers = headers,
                                               .doubt = doubt,
                                               .error = broken ? failure : NULL});
}

static void advance(struct mock_executor *mock);

static void on_command_end(const struct command_end *end, void *context)
{
    struct mock_executor *mock = context;
    g_clear_pointer(&mock->command, mock_command_free);
    finish_current(mock, end->succeeded, end->result, end->error, true);
    advance(mock);
}

static void start_current(struct mock_executor *mock)
{
    sqlite3 *db = state_db(mock->state);
    if (!mock->sql)
        mock->sql = sql_cache_new(db);
    const struct sql_parameters parameters = {mock->current->args, mock->row};
    GError *error = NULL;
    g_autoptr(json_t) result = NULL;
    const struct mock_case *chosen =
        choose_case(mock->sql, mock->current->tool, &parameters, &error);
    mock->chosen = chosen;
    int sql_code = SQLITE_OK;
    if (chosen && chosen->answer == MOCK_COMMAND) {
        /* The program's state will come with a connection of its own. */
        g_clear_pointer(&mock->sql, sql_cache_free);
        mock->command = mock_command_start(mock->host, mock->state, chosen, &parameters,
                                           on_command_end, mock, &sql_code, &error);
        if (mock->command)
            return;
    } else if (chosen && sql_cache_transact(mock->sql, "BEGIN", &error)) {
        result = answer(mock->sql, chosen, &parameters, &error);
        if (result && sql_cache_transact(mock->sql, "COMMIT", &error)) {
            finish_current(mock, chosen->answer != MOCK_ERROR, g_steal_pointer(&result), NULL,
                           false);
            return;
        }
    }
    /* A constraint is the scenario's way to refuse; any other failure of its SQL is a crash. */
    if (!chosen || chosen->answer != MOCK_COMMAND)
        sql_code = sqlite3_errcode(db);
    bool crashed = error && sql_code != SQLITE_CONSTRAINT &&
                   strcmp(error->message, NOT_FOUND) != 0 && strcmp(error->message, NO_CASE) != 0;
    if (!sqlite3_get_autocommit(db))
        sql_cache_transact(mock->sql, "ROLLBACK", NULL);
    finish_current(mock, false, NULL, error, crashed);
}

static void on_pause_end(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    struct mock_executor *mock = context;
    g_clear_pointer(&mock->pause, event_free);
    mock->busy = 0;
    advance(mock);
}

/* A job's `finish` may start or cancel others. */
static void advance(struct mock_executor *mock)
{
    if (mock->advancing)
        return;
    mock->advancing = true;
    while (!mock->current && !mock->pause && mock->waiting.length > 0) {
        if (mock->busy > TURN_MICROSECONDS) {
            mock->pause = loop_after(mock->host->loop, 0, on_pause_end, mock);
            break;
        }
        int64_t began = g_get_monotonic_time();
        mock->current = g_queue_pop_head(&mock->waiting);
        start_current(mock);
        mock->busy += g_get_monotonic_time() - began;
    }
    mock->advancing = false;
}

static void start(struct executor *executor, struct job *job)
{
    struct mock_executor *mock = (struct mock_executor *)executor;
    g_queue_push_tail(&mock->waiting, job);
    advance(mock);
}

static void cancel(struct executor *executor, struct job *job)
{
    struct mock_executor *mock = (struct mock_executor *)executor;
    if (job == mock->current) {
        g_clear_pointer(&mock->command, mock_command_free);
        mock->current = NULL;
    } else {
        g_queue_remove(&mock->waiting, job);
    }
    g_autoptr(json_t) result = error_result("the call was cancelled");
    job->events->finish(job, &(struct job_end){.outcome = OUTCOME_UNKNOWN,
                                               .result = result,
                                               .doubt = "had not finished when the trial ended"});
    advance(mock);
}

static void free_mock(struct executor *executor)
{
    struct mock_executor *mock = (struct mock_executor *)executor;
    g_clear_pointer(&mock->pause, event_free);
    g_clear_pointer(&mock->sql, sql_cache_free);
    g_free(mock);
}

struct executor *mock_executor_new(const struct host *host, struct state *state, const json_t *row)
{
    struct mock_executor *mock = g_new0(struct mock_executor, 1);
    *mock = (struct mock_executor){.executor = {"mock", start, cancel, .free = free_mock},
                                   .host = host,
                                   .state = state,
                                   .row = row};
    return &mock->executor;
}
