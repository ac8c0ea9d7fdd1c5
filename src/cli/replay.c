#include "cli/command.h"
#include "report/summary.h"
#include "report/terminal.h"
#include "run/pool.h"
#include "trace/difference.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *scenario_path(const json_t *manifest, const json_t *trial)
{
    size_t index;
    const json_t *scenario;
    json_array_foreach (json_object_get(manifest, "scenarios"), index, scenario)
        if (json_equal(json_object_get(scenario, "name"), json_object_get(trial, "scenario")))
            return json_get_string(json_array_get(json_object_get(manifest, "files"),
                                                  (size_t)json_get_integer(scenario, "file")),
                                   "path");
    return NULL;
}

/* Loads the scenario and the agent as they are now, the way that the run did. */
static struct suite *load_again(const json_t *manifest, const json_t *trial, char **command,
                                GError **error)
{
    const char *path = scenario_path(manifest, trial);
    const char *folder = json_get_string(manifest, "folder");
    if (!path || !folder || json_get_bool(manifest, "served")) {
        fail_input(error, "this run's agent was not started by Paddock, so it cannot be replayed");
        return NULL;
    }
    /* In another checkout of the same project, it is that checkout's agent that is meant. */
    g_autofree char *inside = g_strconcat(folder, "/", NULL);
    if (g_str_has_prefix(path, inside) && g_file_test(path + strlen(inside), G_FILE_TEST_EXISTS)) {
        path += strlen(inside);
    } else if (chdir(folder) == 0) {
        say_line(stdout, STYLE_FAINT, "replaying in %s", folder);
    } else {
        fail_input(error, "the run was made in %s: %s; use `paddock run --replay` instead", folder,
                   g_strerror(errno));
        return NULL;
    }
    (void)fflush(stdout);
    const json_t *words = json_object_get(manifest, "command");
    g_autofree char **recorded = g_new0(char *, json_array_size(words) + 1);
    for (size_t index = 0; index < json_array_size(words); index++)
        recorded[index] = (char *)json_string_value(json_array_get(words, index));
    if (!command && *recorded)
        command = recorded;
    return suite_load(
        (char *[]){(char *)path, NULL},
        &(struct suite_options){json_get_string(manifest, "agent_file"), .command = command},
        error);
}

static struct plan *plan_again(const struct suite *suite, const struct recording *recording,
                               const json_t *trial, GError **error)
{
    g_autoptr(run_plan) plan = plan_new(1, json_get_integer(recording_manifest(recording), "seed"));
    plan->first_index = json_get_integer(trial, "index");
    FOR_EACH (const struct scenario *, scenario, suite->scenarios)
        if (json_is_text(json_object_get(trial, "scenario"), scenario->name))
            plan_add(plan, scenario, json_get_string(trial, "variant"), scenario->script);
    if (plan_size(plan) == 0)
        fail_input(error, "the scenario \"%s\" is no longer in its file",
                   json_get_string(trial, "scenario"));
    return plan_size(plan) > 0 && plan_replay(plan, recording, error) ? g_steal_pointer(&plan)
                                                                      : NULL;
}

static void keep_trial(json_t *trial, void *kept)
{
    *(json_t **)kept = json_incref(trial);
}

static int report(const json_t *again, GError **error)
{
    if (!again)
        return !fail_system(error, "the replay was interrupted");
    size_t index;
    const json_t *failure;
    json_array_foreach (json_object_get(again, "failures"), index, failure) {
        bool broken = json_is_text(json_object_get(failure, "role"), "paddock");
        if (broken || json_is_text(json_object_get(failure, "check"), DIVERGENCE)) {
            failure_print(stdout, "", failure);
            return broken ? ERROR_SYSTEM : 1;
        }
    }
    say(stdout, STYLE_GOOD, "no divergence");
    say_line(stdout, STYLE_PLAIN, " in %" G_GINT64_FORMAT " actions; the verdict is %s",
             json_get_integer(again, "actions"), json_get_string(again, "verdict"));
    return 0;
}

static int replay(const struct arguments *arguments, GError **error)
{
    /* Both are named from here, and the replay may run where the run did. */
    const char *given_out = arguments->text[OPTION_OUT];
    g_autofree char *out = given_out ? g_canonicalize_filename(given_out, NULL) : NULL;
    const char *name = arguments->operands[0];
    g_autofree char *path =
        strcmp(name, "last") == 0 ? g_strdup(name) : g_canonicalize_filename(name, NULL);

    g_autoptr(run_recording) recording = recording_open(path, error);
    g_autoptr(json_t) trial =
        recording ? store_find_trial(recording_store(recording), arguments->operands[1], error)
                  : NULL;
    g_autoptr(scenario_suite) suite =
        trial ? load_again(recording_manifest(recording), trial, arguments->command, error) : NULL;
    g_autoptr(run_plan) plan = suite ? plan_again(suite, recording, trial, error) : NULL;
    if (!plan)
        return ERROR_INPUT;
    g_autoptr(json_t) again = NULL;
    g_autoptr(paddock_run) run =
        run_open(&(struct run_options){suite, plan, .out = out, .scratch = !out, .agents = true,
                                       .committed = keep_trial, .context = &again},
                 error);
    g_autoptr(json_t) summary = run && pool_run(run, 1, error) ? run_summarise(run, error) : NULL;
    return summary ? report(again, error) : ERROR_SYSTEM;
}

const struct command replay_command = {
    .name = "replay",
    .operands = "RUN TRIAL",
    .purpose =
        "Repeat a trial on its recorded model replies, and name the first point of divergence",
    .options = TAKES(OUT),
    .least_operands = 2,
    .most_operands = 2,
    .trailing = COMMAND_OPTIONAL,
    .run = replay,
};
