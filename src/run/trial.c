#include "run/trial.h"

#include "agent/script.h"
#include "grade/grade.h"
#include "run/check_program.h"
#include "run/judgement.h"
#include "state/diff.h"
#include "trace/difference.h"

#include <string.h>

struct trial {
    struct trial_options options;
    struct chain *trace;
    struct session *session;
    struct evidence *recording; /* of the trial that it replays, or NULL */
    struct workspace workspace;
    struct event *resume; /* takes the next step of grading, from the loop */
    GError *error;        /* Paddock's first failure */
    bool interrupted;
    bool workspace_lost; /* the agent changed more than could be kept */
    json_t *end;         /* the last record, from trial_end() on */

    /* What grading has yet to wait for. */
    GQueue checks;
    struct session *reference_session;
    struct script *reference;
    struct evidence *evidence;
    struct check_program *program;
};

static void note_failure(struct trial *trial, const GError *error)
{
    if (error && !trial->error)
        trial->error = g_error_copy(error);
}

static void record(struct trial *trial, json_t *record)
{
    g_autoptr(GError) error = NULL;
    chain_append(trial->trace, record, &error);
    note_failure(trial, error);
}

struct state_recording {
    struct chain *trace;
    const char *type;
};

static bool record_change(json_t *change, void *context, GError **error)
{
    const struct state_recording *recording = context;
    json_t *record = json_pack("{ss}", "type", recording->type);
    json_object_update(record, change);
    return chain_append(recording->trace, record, error);
}

static void record_state(struct trial *trial, const struct session *session, const char *type)
{
    g_autoptr(GError) error = NULL;
    state_diff(session_state(session), record_change, &(struct state_recording){trial->trace, type},
               &error);
    note_failure(trial, error);
}

static void set_ending(json_t *end, const char *name, const char *description)
{
    json_object_set_new(end, "ending", json_string(name));
    json_object_set_new(end, "description", json_string_lossy(description, strlen(description)));
}

static struct evidence *read_evidence(struct trial *trial, GError **error)
{
    g_autoptr(json_t) seal = chain_seal(trial->trace);
    return evidence_read(trial->options.store, trial->options.spec.id, seal, error);
}

static void grade_without_evidence(const struct trial *trial, json_t *line)
{
    g_assert(trial->error);
    grade_as_error(line, trial->error->message);
}

/* Returns whether the trial has a verdict. */
static bool close_and_grade(struct trial *trial, json_t *line)
{
    if (trial->error)
        set_ending(trial->end, ENDING_ERROR, trial->error->message);
    else if (trial->interrupted)
        set_ending(trial->end, ENDING_INTERRUPTED, "was interrupted");
    record(trial, json_incref(trial->end));
    json_object_set(line, "seconds", json_object_get(trial->end, "time"));

    g_autoptr(GError) error = NULL;
    g_autoptr(trial_evidence) evidence = read_evidence(trial, &error);
    note_failure(trial, error);
    if (evidence && evidence->end) {
        json_object_set_new(line, "actions", json_integer(evidence->actions->len));
        return grade_trial(line, trial->options.spec.entry.scenario, evidence, trial->recording);
    }
    grade_without_evidence(trial, line);
    return true;
}

/* The verdict goes into the chain too, so that trials.jsonl cannot be edited unnoticed. */
static void seal(struct trial *trial, json_t *line, bool has_verdict)
{
    if (has_verdict)
        chain_append(trial->trace, evidence_verdict_record(line), NULL);
    json_object_set_new(line, "trace", chain_seal(trial->trace));
}

static void conclude(struct trial *trial)
{
    g_autoptr(json_t) line = trial_identity(&trial->options.spec);
    g_clear_pointer(&trial->evidence, evidence_free);
    bool has_verdict = true;
    if (trial->end)
        has_verdict = close_and_grade(trial, line);
    else
        grade_without_evidence(trial, line);
    if (trial->end)
        seal(trial, line, has_verdict);
    trial->options.graded(has_verdict ? line : NULL, trial->options.context);
}

static void resume(void *context)
{
    struct trial *trial = context;
    event_active(trial->resume, EV_TIMEOUT, 0);
}

static void on_reference_end(void *context)
{
    struct trial *trial = context;
    const GError *halt = session_halt(trial->reference_session);
    if (halt && !trial->error)
        fail_system(&trial->error, "the state to match is not known: %s", halt->message);
    record_state(trial, trial->reference_session, "reference");
    resume(trial);
}

static bool start_reference(struct trial *trial, GError **error)
{
    const struct host *host = trial->options.host;
    const struct scenario *scenario = trial->options.spec.entry.scenario;
    trial->reference_session =
        session_new(&(struct session_options){.scenario = scenario, .host = host}, error);
    if (trial->reference_session)
        trial->reference = script_start(host->loop, trial->reference_session, scenario->reference,
                                        on_reference_end, trial);
    return trial->reference != NULL;
}

static void on_check_end(json_t *result, const GError *error, void *context)
{
    struct trial *trial = context;
    const GError *halt = session_halt(trial->session);
    if (error && halt && strcmp(session_halt_name(trial->session), DIVERGENCE) == 0 &&
        halt->code == ERROR_INPUT)
        set_ending(trial->end, DIVERGENCE, halt->message);
    else if (!trial->interrupted)
        note_failure(trial, error);
    if (result)
        record(trial, result);
    g_clear_pointer(&trial->program, check_program_free);
    resume(trial);
}

static bool start_on_evidence(struct trial *trial, const struct check *check, GError **error)
{
    if (!trial->evidence && (trial->evidence = read_evidence(trial, error)))
        trial->evidence->end = json_incref(trial->end);
    if (!trial->evidence)
        return false;
    if (check->kind == CHECK_JUDGE)
        judgement_start(trial->session, check, trial->evidence, on_check_end, trial);
    else
        trial->program = check_program_start(trial->options.host, check, &trial->workspace,
                                             trial->evidence, on_check_end, trial);
    return true;
}

/* Why a check fails without being tried, or NULL. */
static const char *reason_to_skip(const struct trial *trial, const struct check *check)
{
    /* It would see a workspace without some of the agent's changes, and could pass by that. */
    if (check->kind == CHECK_COMMAND && trial->workspace_lost)
        return "the final workspace could not be kept whole";
    bool agent_failed = !json_is_text(json_object_get(trial->end, "ending"), ENDING_EXIT) ||
                        json_get_integer(trial->end, "status") != 0;
    return check->kind == CHECK_JUDGE && agent_failed &&
                   g_ptr_array_find(trial->options.spec.entry.scenario->goals, check, NULL)
               ? "the judge was not asked, since the agent failed"
               : NULL;
}

/* Some checks need evidence that takes time to make: the reference's state, a program's word. */
static void gather_or_conclude(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED,
                               void *context)
{
    struct trial *trial = context;
    const struct check *check;
    while (!trial->error && !trial->interrupted && (check = g_queue_pop_head(&trial->checks))) {
        if (check->kind == CHECK_SAME_STATE && !trial->reference &&
            start_reference(trial, &trial->error))
            return;
        const char *excuse = reason_to_skip(trial, check);
        if (excuse)
            record(trial, json_pack("{ss ss sb ss}", "type",
                                    check->kind == CHECK_JUDGE ? "judge" : "command", "check",
                                    check->name, "held", false, "message", excuse));
        else if ((check->kind == CHECK_COMMAND || check->kind == CHECK_JUDGE) &&
                 start_on_evidence(trial, check, &trial->error))
            return;
    }
    conclude(trial);
}

static json_t *start_record(const struct trial_spec *spec)
{
    const struct scenario *scenario = spec->entry.scenario;
    json_t *record = json_pack("{ss}", "type", "start");
    json_object_update_new(record, trial_identity(spec));
    json_object_update_new(record, json_pack("{ss sO? ss sf}", "task", scenario->task, "case",
                                             scenario->row, "state",
                                             state_image_digest(scenario->image)->hex, "began",
                                             (double)g_get_real_time() / G_USEC_PER_SEC));
    return record;
}

struct trial *trial_begin(const struct trial_options *options)
{
    const struct scenario *scenario = options->spec.entry.scenario;
    struct trial *trial = g_new0(struct trial, 1);
    trial->options = *options;
    trial->workspace =
        (struct workspace){.scenario = scenario, .script = options->spec.entry.script};
    trial->resume = evtimer_new(options->host->loop, gather_or_conclude, trial);
    if (options->spec.replay)
        trial->recording = recording_read(options->spec.replay, options->spec.id, &trial->error);
    if (!trial->error)
        trial->trace = chain_create(options->store, options->spec.id, &trial->error);
    if (trial->trace && chain_append(trial->trace, start_record(&options->spec), &trial->error))
        trial->session = session_new(&(struct session_options){scenario, options->host,
                                                               trial->trace, trial->recording,
                                                               options->halted, options->context},
                                     &trial->error);
    if (!trial->session)
        resume(trial);
    return trial;
}

struct session *trial_session(const struct trial *trial)
{
    return trial->session;
}

static json_t *end_record(const struct trial *trial, const struct ending *ending)
{
    json_t *end = json_pack("{ss sf}", "type", "end", "time", session_time(trial->session));
    set_ending(end, ending->name, ending->description);
    struct span answer = ending->answer;
    while (answer.length > 0 && g_ascii_isspace(answer.bytes[0]))
        span_take(&answer, 1);
    while (answer.length > 0 && g_ascii_isspace(answer.bytes[answer.length - 1]))
        answer.length--;
    json_object_update_new(
        end, json_pack("{si so? so}", "status", ending->status, "answer",
                       answer.bytes ? json_string_lossy(answer.bytes, answer.length) : NULL,
                       "stderr", json_string_lossy(ending->log.bytes, ending->log.length)));
    return end;
}

/* An ERROR_INPUT means that the agent went past the limit of that name. */
static void note_halt(struct trial *trial, const GError *halt, const char *limit)
{
    if (!halt || halt->code == ERROR_SYSTEM) {
        note_failure(trial, halt);
        return;
    }
    set_ending(trial->end, limit, halt->message);
}

static void record_workspace(struct trial *trial)
{
    g_autoptr(GError) error = NULL;
    if (workspace_record(&trial->workspace, trial->trace, &error))
        return;
    trial->workspace_lost = true;
    if (error->code == ERROR_INPUT)
        g_prefix_error(&error, "left a workspace that cannot be kept: ");
    if (error->code == ERROR_SYSTEM ||
        json_is_text(json_object_get(trial->end, "ending"), ENDING_EXIT))
        note_halt(trial, error, "workspace");
}

void trial_end(struct trial *trial, const struct ending *ending)
{
    const struct scenario *scenario = trial->options.spec.entry.scenario;
    session_close(trial->session);
    trial->end = end_record(trial, ending);
    trial->workspace.guest = ending->guest;
    bool failed = strcmp(ending->name, ENDING_ERROR) == 0;
    if (failed)
        fail_system(&trial->error, "%s", ending->description);
    note_halt(trial, session_halt(trial->session), session_halt_name(trial->session));
    record_state(trial, trial->session, "state");

    if (!failed)
        record_workspace(trial);
    const char *doubt = session_doubt(trial->session);
    if (doubt && !trial->error && !trial->interrupted && !session_halt(trial->session))
        fail_system(&trial->error, "%s", doubt);

    FOR_EACH (struct check *, check, scenario->rules)
        g_queue_push_tail(&trial->checks, check);
    FOR_EACH (struct check *, check, scenario->goals)
        g_queue_push_tail(&trial->checks, check);
    resume(trial);
}

static void stop_gathering(struct trial *trial)
{
    if (trial->end)
        session_close(trial->session);
    g_clear_pointer(&trial->program, check_program_free);
    g_clear_pointer(&trial->reference_session, session_free);
    g_clear_pointer(&trial->reference, script_free);
}

void trial_interrupt(struct trial *trial)
{
    trial->interrupted = true;
    stop_gathering(trial);
    if (trial->end)
        resume(trial);
}

void trial_free(struct trial *trial)
{
    stop_gathering(trial);
    evidence_free(trial->evidence);
    g_queue_clear(&trial->checks);
    session_free(trial->session);
    evidence_free(trial->recording);
    chain_free(trial->trace);
    event_free(trial->resume);
    json_decref(trial->end);
    g_clear_error(&trial->error);
    g_free(trial);
}
