#include "cli/command.h"
#include "report/progress.h"
#include "report/summary.h"
#include "run/pool.h"

static void on_committed(json_t *trial, void *progress)
{
    progress_add(progress, trial);
}

static int run_trials(const struct arguments *arguments, GError **error)
{
    g_autoptr(scenario_suite) suite =
        suite_load(arguments->operands,
                   &(struct suite_options){.agent_file = arguments->text[OPTION_AGENT],
                                           .command = arguments->command},
                   error);
    g_autoptr(run_plan) plan =
        plan_new(arguments->number[OPTION_TRIALS], arguments->number[OPTION_SEED]);
    if (!suite || !plan_select(plan, suite, arguments->text[OPTION_ONLY], error))
        return ERROR_INPUT;

    struct progress progress = {0};
    g_autoptr(paddock_run) run = run_open(&(struct run_options){.suite = suite,
                                                                .plan = plan,
                                                                .out = arguments->text[OPTION_OUT],
                                                                .agents = true,
                                                                .committed = on_committed,
                                                                .context = &progress},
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
               TAKES(STAGE),
    .least_operands = 1,
    .most_operands = G_MAXINT,
    .trailing = COMMAND_OPTIONAL,
    .run = run_trials,
};
