#include "run/sandboxes.h"

#include "base/invocation.h"
#include "broker/broker.h"
#include "sandbox/paths.h"
#include "sandbox/survey.h"
#include "trace/store.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct sandboxes {
    struct broker *broker;
    struct authority *authority; /* NULL unless an agent has a sandbox */
    struct launcher *launcher;
    GHashTable *profiles; /* as in struct host */
    GHashTable *guards;   /* the set of paths for sandboxes_guarded(), by what decides it */
};

struct declaring {
    struct sandboxes *sandboxes;
    GHashTable *by_purpose; /* so that 10,000 cases of one check share a profile */
    char **private_paths;
    char **closed_paths; /* those of them that checks do not see either */
};

static bool is_yaml(const char *path)
{
    return g_str_has_suffix(path, ".yaml") || g_str_has_suffix(path, ".yml");
}

/* Other scenarios give the checks away as surely as this run's do, and old runs the answers. */
static void find_private(const char *path, GPtrArray *paths)
{
    if (is_yaml(path))
        scenario_collect_files(path, paths);
    else if (store_is_manifest(path))
        g_ptr_array_add(paths, g_path_get_dirname(path));
}

/* A check sees the data and scripts of scenarios, or a test runner would find no tests. */
static void find_closed(const char *path, GPtrArray *paths)
{
    guint before = paths->len;
    find_private(path, paths);
    if (!is_yaml(path) || paths->len == before)
        return;
    g_ptr_array_set_size(paths, (gint)before);
    g_ptr_array_add(paths, g_strdup(path));
}

static char *as_lines(char *const *list)
{
    return list ? g_strjoinv("\n", (char **)list) : g_strdup("");
}

static bool declare(struct declaring *declaring, const void *owner, const char *role,
                    const struct world *world, const struct sandbox_profile *profile,
                    GError **error)
{
    g_autofree char *words = as_lines(profile->command);
    g_autofree char *mounts = as_lines(profile->mounts);
    g_autofree char *show = as_lines(profile->show);
    g_autofree char *purpose =
        g_strjoin("\n\n", role, world->path, profile->workspace, mounts, show, words, NULL);
    void *number = NULL;
    if (!g_hash_table_lookup_extended(declaring->by_purpose, purpose, NULL, &number)) {
        number = GINT_TO_POINTER(launcher_declare(declaring->sandboxes->launcher, profile, error));
        if (GPOINTER_TO_INT(number) < 0) {
            g_prefix_error(error, "%s: ", role);
            return false;
        }
        g_hash_table_insert(declaring->by_purpose, g_steal_pointer(&purpose), number);
    }
    g_hash_table_insert(declaring->sandboxes->profiles, (void *)owner, number);
    return true;
}

static struct sandbox_profile agent_profile(const struct declaring *declaring,
                                            const struct world *world)
{
    return (struct sandbox_profile){.workspace = world->agent.workspace,
                                    .command = world->agent.command,
                                    .mounts = world->agent.mounts,
                                    .show = world->agent.show,
                                    .hide = world->agent.hide,
                                    .private_paths = declaring->private_paths,
                                    .find_private = find_private,
                                    .resources = world->resources,
                                    .doors = true};
}

/* Tight limits on the agent must not break the scenario's own programs, which also hold a state. */
static struct resources program_resources(const struct scenario *scenario)
{
    const struct resources *given = &scenario->world->resources;
    const struct resources usual = DEFAULT_RESOURCES;
    size_t state_bytes = 0;
    state_image_bytes(scenario->image, &state_bytes);
    int64_t room = (int64_t)state_bytes + LIMIT_STATE_GROWTH_BYTES + LIMIT_ACTION_BYTES;
    return (struct resources){.time_ms = MAX(given->time_ms, usual.time_ms),
                              .memory = MAX(given->memory, usual.memory) + room,
                              .cpus = MAX(given->cpus, usual.cpus),
                              .processes = MAX(given->processes, usual.processes),
                              .disk = MAX(given->disk, usual.disk) + room};
}

/* The words up to the script, since later ones differ from case to case and open nothing. NULL if
 * the agent is to make the program. */
static char **leading_words(const struct program *program, const char *workspace)
{
    char **argv = program->argv;
    g_autofree char *path = g_canonicalize_filename(argv[0], workspace);
    if (strchr(argv[0], '/') && !g_path_is_absolute(argv[0]) && access(path, X_OK) < 0)
        return NULL;
    size_t last = invocation_program(argv, workspace);
    last += invocation_operand(argv + last, workspace);
    char **words = g_new0(char *, last + 2);
    for (size_t at = 0; at <= last; at++)
        words[at] = g_strdup(argv[at]);
    return words;
}

static GHashTable *find_guarded(const struct program *program, const struct survey *agents,
                                const struct survey *checks)
{
    GHashTable *guarded = string_set_new();
    g_autoptr(GPtrArray) hidden = string_set_sorted(agents->hidden);
    FOR_EACH (const char *, path, hidden)
        if (!survey_hides(checks, path))
            g_hash_table_add(guarded, g_strdup(path));
    FOR_EACH (const char *, environment, checks->environments)
        g_hash_table_add(guarded, g_strdup(environment));
    FOR_EACH_STRING (path, program->trusted) {
        g_hash_table_add(guarded, g_strdup(*path));
        char *real = realpath(*path, NULL);
        if (real)
            g_hash_table_add(guarded, real);
    }
    return guarded;
}

static bool declare_guarded(struct declaring *declaring, const struct world *world,
                            const struct program *program, const struct sandbox_profile *profile,
                            GError **error)
{
    struct sandboxes *sandboxes = declaring->sandboxes;
    g_autofree char *trusted = as_lines(program->trusted);
    g_autofree char *key = g_strjoin("\n", world->path, trusted, NULL);
    GHashTable *guarded = g_hash_table_lookup(sandboxes->guards, key);
    if (!guarded) {
        const struct sandbox_profile agent = agent_profile(declaring, world);
        const struct survey *agents = launcher_survey(sandboxes->launcher, &agent, error);
        const struct survey *checks =
            agents ? launcher_survey(sandboxes->launcher, profile, error) : NULL;
        if (!checks)
            return false;
        guarded = find_guarded(program, agents, checks);
        g_hash_table_insert(sandboxes->guards, g_steal_pointer(&key), guarded);
    }
    g_hash_table_insert(sandboxes->profiles, (void *)&program->trusted, guarded);
    return true;
}

/* A check sees what was hidden from the agent too, except secrets, runs and scenario files. */
static bool declare_check(struct declaring *declaring, const struct scenario *scenario,
                          const struct program *program, GError **error)
{
    const struct agent_config *agent = &scenario->world->agent;
    g_autoptr(GStrvBuilder) mounting = g_strv_builder_new();
    g_autoptr(GStrvBuilder) showing = g_strv_builder_new();
    g_strv_builder_addv(mounting, (const char **)agent->mounts);
    g_strv_builder_addv(showing, (const char **)agent->show);
    g_strv_builder_add(showing, ".git");
    FOR_EACH_STRING (path, program->trusted) {
        g_autofree char *real = realpath(*path, NULL);
        if (!real || !path_within(real, agent->workspace) || !path_within(*path, agent->workspace))
            g_strv_builder_add(mounting, *path);
        if (real && !g_file_test(real, G_FILE_TEST_IS_DIR))
            g_strv_builder_add(showing, real);
    }
    g_auto(GStrv) mounts = g_strv_builder_end(mounting);
    g_auto(GStrv) show = g_strv_builder_end(showing);
    g_auto(GStrv) words = leading_words(program, agent->workspace);
    const struct sandbox_profile profile = {.workspace = agent->workspace,
                                            .command = words,
                                            .mounts = mounts,
                                            .show = show,
                                            .private_paths = declaring->closed_paths,
                                            .find_private = find_closed,
                                            .resources = program_resources(scenario)};
    return declare(declaring, program, "a check's command", scenario->world, &profile, error) &&
           declare_guarded(declaring, scenario->world, program, &profile, error);
}

static bool declare_checks(struct declaring *declaring, const struct scenario *scenario,
                           const GPtrArray *checks, GError **error)
{
    FOR_EACH (const struct check *, check, checks)
        if (check->kind == CHECK_COMMAND &&
            !declare_check(declaring, scenario, &check->program, error))
            return false;
    return true;
}

static bool declare_mocks(struct declaring *declaring, const struct scenario *scenario,
                          GError **error)
{
    FOR_EACH (const struct tool *, tool, scenario->world->tools) {
        FOR_EACH (const struct mock_case *, mock, tool->mock) {
            const struct sandbox_profile profile = {.workspace = mock->program.folder,
                                                    .command = mock->program.argv,
                                                    .mounts = scenario->world->agent.mounts,
                                                    .resources = program_resources(scenario)};
            if (mock->answer == MOCK_COMMAND &&
                !declare(declaring, &mock->program, "a mock's command", scenario->world, &profile,
                         error))
                return false;
        }
    }
    return true;
}

static bool declare_agent(struct declaring *declaring, const struct world *world, GError **error)
{
    struct sandboxes *sandboxes = declaring->sandboxes;
    if (!world->agent.command && world->agent.model.provider)
        return true;
    if (!world->agent.command)
        return fail_input(error, "%s names no agent; give one after --, or set agent.command",
                          world->path);
    if (!sandboxes->authority && !(sandboxes->authority = authority_new(error)))
        return false;
    struct sandbox_profile profile = agent_profile(declaring, world);
    profile.trusted_certificate = authority_certificate(sandboxes->authority);
    return declare(declaring, &world->agent, "the agent", world, &profile, error);
}

static bool declare_plan(struct declaring *declaring, const struct plan *plan, bool agents,
                         GError **error)
{
    const struct scenario *last = NULL;
    for (guint index = 0; index < plan->entries->len; index++) {
        const struct plan_entry *entry = &g_array_index(plan->entries, struct plan_entry, index);
        const struct scenario *scenario = entry->scenario;
        if (((!last || scenario->world != last->world) &&
             !declare_mocks(declaring, scenario, error)) ||
            (agents && !entry->script && !declare_agent(declaring, scenario->world, error)) ||
            !declare_checks(declaring, scenario, scenario->goals, error) ||
            !declare_checks(declaring, scenario, scenario->rules, error))
            return false;
        last = scenario;
    }
    return true;
}

static bool is_needed(const struct sandboxes *sandboxes)
{
    return g_hash_table_size(sandboxes->profiles) > 0;
}

struct sandboxes *sandboxes_start(const struct suite *suite, const struct plan *plan, bool agents,
                                  const char *run_folder, GError **error)
{
    g_autoptr(run_sandboxes) sandboxes = g_new0(struct sandboxes, 1);
    sandboxes->profiles = g_hash_table_new(NULL, NULL);
    sandboxes->guards =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
    /* First, so that nothing that follows ever holds a real secret. */
    sandboxes->broker = broker_start(suite, true, error);
    if (!sandboxes->broker)
        return NULL;
    sandboxes->launcher = launcher_new();

    g_autofree char *folder = run_folder ? g_canonicalize_filename(run_folder, NULL) : NULL;
    g_autoptr(GPtrArray) private_paths = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    g_ptr_array_extend(private_paths, suite->files, NULL, NULL);
    g_autoptr(GPtrArray) closed_paths = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (guint at = 0; suite->worlds && at < suite->worlds->len; at++)
        g_ptr_array_add(closed_paths, ((struct world *)suite->worlds->pdata[at])->path);
    FOR_EACH (char *, path, suite->files)
        if (is_yaml(path))
            g_ptr_array_add(closed_paths, path);
    if (folder) {
        g_ptr_array_add(private_paths, folder);
        g_ptr_array_add(closed_paths, folder);
    }
    g_autoptr(GHashTable) by_purpose = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct declaring declaring = {sandboxes, by_purpose, (char **)private_paths->pdata,
                                  (char **)closed_paths->pdata};
    if (!declare_plan(&declaring, plan, agents, error) ||
        (is_needed(sandboxes) && !launcher_start(sandboxes->launcher, error)))
        return NULL;
    return g_steal_pointer(&sandboxes);
}

void sandboxes_free(struct sandboxes *sandboxes)
{
    if (!sandboxes)
        return;
    launcher_free(sandboxes->launcher);
    broker_free(sandboxes->broker);
    authority_free(sandboxes->authority);
    g_hash_table_unref(sandboxes->profiles);
    g_hash_table_unref(sandboxes->guards);
    g_free(sandboxes);
}

struct host sandboxes_host(const struct sandboxes *sandboxes, struct event_base *loop)
{
    return (struct host){loop, is_needed(sandboxes) ? launcher_fd(sandboxes->launcher) : -1,
                         broker_fd(sandboxes->broker), sandboxes->authority,
                         .profiles = sandboxes->profiles};
}

GHashTable *sandboxes_guarded(const struct host *host, const struct program *check)
{
    return g_hash_table_lookup(host->profiles, (const void *)&check->trusted);
}

json_t *sandboxes_describe(const struct sandboxes *sandboxes)
{
    if (!is_needed(sandboxes))
        return json_null();
    const struct enforcement *by = launcher_enforcement(sandboxes->launcher);
    return json_pack("{ss s{ss ss ss ss ss}}", "isolation", "namespace", "limits", "time", by->time,
                     "memory", by->memory, "cpus", by->cpus, "processes", by->processes, "disk",
                     by->disk);
}
