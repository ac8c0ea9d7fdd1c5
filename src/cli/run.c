#include "cli/command.h"
#include "report/progress.h"
#include "report/summary.h"
#include "run/pool.h"

static void on_committed(json_t *trial, void *progress)
{
    progress_add(progress, trial);
}

/* A replay has the recording's trials, unless it is told otherwise. */
static int64_t choose(const struct arguments *arguments, enum option_id option,
                      const struct recording *recording, const char *key)
{
    return recording && !arguments->text[option]
               ? json_get_integer(recording_manifest(recording), key)
               : arguments->number[option];
}

static int run_trials(const struct arguments *arguments, GError **error)
{
    const char *const *given = arguments->text;
    const struct suite_options options = {.agent_file = given[OPTION_AGENT],
                                          .command = arguments->command};
    g_autoptr(scenario_suite) suite = suite_load(arguments->operands, &options, error);
    g_autoptr(run_recording) recording =
        suite && given[OPTION_REPLAY] ? recording_open(given[OPTION_REPLAY], error) : NULL;
    g_autoptr(run_plan) plan =
        plan_new(choose(arguments, OPTION_TRIALS, recording, "trials_per_variant"),
                 choose(arguments, OPTION_SEED, recording, "seed"));
    if (*error || !plan_select(plan, suite, given[OPTION_ONLY], error) ||
        (recording && !plan_replay(plan, recording, error)))
        return ERROR_INPUT;

    struct progress progress = {0};
    g_autoptr(paddock_run) run = run_open(&(struct run_options){.suite = suite,
                                                                .plan = plan,
                                                                .loaded_with = &options,
                                                                .out = arguments->text[OPTION_OUT],
                                                                .agents = true,
                                                                .committed = on_committed,
                                                                .context = &progress,
                                                                .notify = progress_notify},
                                          error);
    if (!run)
        return ERROR_SYSTEM;
    progress = progress_start(plan_size(plan));
    bool ran = pool_run(run, arguments->number[OPTION_JOBS], error);
    progress_end(&progress);
    g_autoptr(json_t) summary = ran ? run_summarise(run, error) : NULL;
    if (summary)
        summary_print(stdout, summary, store_path(run->store));
    return summary_status(summary);
}

const struct command run_command = {
    .name = "run",
    .operands = "SCENARIO...",
    .purpose = "Run an agent many times in a sandbox, and grade each trial",
    .options = TAKES(TRIALS) | TAKES(JOBS) | TAKES(ONLY) | TAKES(SEED) | TAKES(OUT) | TAKES(AGENT) |
               TAKES(STAGE) | TAKES(REPLAY),
    .least_operands = 1,
    .most_operands = G_MAXINT,
    .trailing = COMMAND_OPTIONAL,
    .run = run_trials,
};
