#include "cli/command.h"
#include "report/summary.h"
#include "report/terminal.h"
#include "run/pool.h"

#include <string.h>

#define REFERENCE "reference"
#define IDLE "idle"

/* `trials` maps a scenario's name to its trials by variant. */
static void keep_trial(json_t *trial, void *trials)
{
    const char *scenario = json_get_string(trial, "scenario");
    if (!json_object_get(trials, scenario))
        json_object_set_new(trials, scenario, json_object());
    json_object_set(json_object_get(trials, scenario), json_get_string(trial, "variant"), trial);
}

static bool came_out(const json_t *trial, const char *verdict)
{
    return json_is_text(json_object_get(trial, "verdict"), verdict);
}

static int reject(const struct scenario *scenario, const char *reason, const json_t *trial)
{
    bool unjudged = !trial || came_out(trial, "error");
    say(stdout, STYLE_BAD, "%s", unjudged ? "error   " : "rejected");
    say_line(stdout, STYLE_PLAIN, "  %s: %s", scenario->name,
             unjudged ? "it could not be tried" : reason);
    const json_t *failures = json_object_get(trial, "failures");
    for (size_t index = 0; index < json_array_size(failures); index++)
        failure_print(stdout, "  ", json_array_get(failures, index));
    return unjudged ? ERROR_SYSTEM : 1;
}

static int report_scenario(const struct scenario *scenario, const json_t *trials)
{
    const json_t *reference = json_object_get(trials, REFERENCE);
    const json_t *idle = json_object_get(trials, IDLE);
    bool idle_passes = scenario->world->idle_passes;
    if (scenario->reference && !came_out(reference, "pass"))
        return reject(scenario, "the reference does not pass", reference);
    if (idle_passes && !came_out(idle, "pass"))
        return reject(scenario, "it has `idle_passes: true`, but doing nothing fails", idle);
    if (!idle_passes && !came_out(idle, "fail"))
        return reject(scenario,
                      "an agent that does nothing passes; add a goal that needs the work, or "
                      "`idle_passes: true` if doing nothing is right",
                      idle);
    say(stdout, STYLE_GOOD, "ok      ");
    say_line(stdout, STYLE_PLAIN, "  %s: %s, and doing nothing %s", scenario->name,
             scenario->reference ? "the reference passes" : "it has no reference to try",
             idle_passes ? "passes, as it should" : "fails");
    return 0;
}

static int check_scenarios(const struct arguments *arguments, GError **error)
{
    g_autoptr(scenario_suite) suite =
        suite_load(arguments->operands, &(struct suite_options){0}, error);
    if (!suite)
        return ERROR_INPUT;
    g_autoptr(GPtrArray) no_steps = g_ptr_array_new();
    g_autoptr(run_plan) plan = plan_new(1, 0);
    FOR_EACH (const struct scenario *, scenario, suite->scenarios) {
        if (scenario->reference)
            plan_add(plan, scenario, REFERENCE, scenario->reference);
        plan_add(plan, scenario, IDLE, no_steps);
    }
    g_autoptr(json_t) trials = json_object();
    g_autoptr(paddock_run) run = run_open(&(struct run_options){.suite = suite,
                                                                .plan = plan,
                                                                .scratch = true,
                                                                .committed = keep_trial,
                                                                .context = trials},
                                          error);
    if (!run || !pool_run(run, 0, error))
        return ERROR_SYSTEM;
    int worst = 0;
    FOR_EACH (const struct scenario *, scenario, suite->scenarios) {
        int status = report_scenario(scenario, json_object_get(trials, scenario->name));
        worst = MAX(worst, status);
    }
    return worst;
}

const struct command check_command = {
    .name = "check",
    .operands = "SCENARIO...",
    .purpose =
        "See that scenarios are valid, that their references pass and that doing nothing fails",
    .least_operands = 1,
    .most_operands = G_MAXINT,
    .run = check_scenarios,
};
