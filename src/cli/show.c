#include "cli/command.h"
#include "grade/tally.h"
#include "report/summary.h"
#include "report/terminal.h"
#include "report/timeline.h"

static void count_trial(json_t *trial, void *tally)
{
    tally_add(tally, trial);
}

/* A run that was killed, or that is still going, has its trials but no summary. */
static json_t *read_summary(const struct store *store, GError **error)
{
    if (store_has(store, STORE_SUMMARY))
        return store_read(store, STORE_SUMMARY, error);
    g_autoptr(json_t) manifest = store_read(store, STORE_MANIFEST, error);
    g_autoptr(run_tally) tally = manifest ? tally_new(manifest) : NULL;
    return tally && store_each_trial(store, "", count_trial, tally, error) ? tally_summary(tally)
                                                                           : NULL;
}

static void print_json(const json_t *value)
{
    g_autofree char *text = json_text(value);
    say_line(stdout, STYLE_PLAIN, "%s", text);
}

static void show_summary(const struct store *store, bool as_json, GError **error)
{
    g_autoptr(json_t) summary = read_summary(store, error);
    if (summary && as_json)
        print_json(summary);
    else if (summary)
        summary_print(stdout, summary, store_path(store));
}

static void show_trial(const struct store *store, const char *prefix, bool as_json, GError **error)
{
    g_autoptr(json_t) trial = store_find_trial(store, prefix, error);
    if (!trial)
        return;
    const json_t *seal = json_object_get(trial, "trace");
    /* Only a trial whose worker died has no seal, and so no trace that can be trusted. */
    if (!seal && !as_json && json_is_text(json_object_get(trial, "verdict"), "error")) {
        timeline_print(stdout, trial, NULL);
        return;
    }
    g_autoptr(trial_evidence) evidence =
        evidence_read(store, json_get_string(trial, "id"), seal, error);
    g_autoptr(json_t) verdict = evidence_verdict_record(trial);
    /* A trace that could not be written has no verdict in it. */
    if (evidence && !json_equal(verdict, evidence->verdict) &&
        (evidence->verdict || !json_is_text(json_object_get(trial, "verdict"), "error"))) {
        fail_input(error, "the line of trial %s in trials.jsonl was altered",
                   json_get_string(trial, "id"));
        return;
    }
    if (evidence && !as_json)
        timeline_print(stdout, trial, evidence);
    for (guint index = 0; evidence && as_json && index < evidence->actions->len; index++) {
        g_autoptr(json_t) row = action_row(evidence->actions->pdata[index]);
        print_json(row);
    }
}

static int show(const struct arguments *arguments, GError **error)
{
    bool as_json = arguments->text[OPTION_JSON] != NULL;
    g_autoptr(run_store) store = store_open(arguments->operands[0], error);
    if (store && arguments->operand_count == 2)
        show_trial(store, arguments->operands[1], as_json, error);
    else if (store)
        show_summary(store, as_json, error);
    return 0;
}

const struct command show_command = {
    .name = "show",
    .operands = "RUN [TRIAL]",
    .purpose = "Print a run's summary, or one trial as a timeline; RUN may be `last`",
    .options = TAKES(JSON),
    .least_operands = 1,
    .most_operands = 2,
    .run = show,
};
