#include "run/sandboxes.h"

#include "broker/broker.h"
#include "trace/store.h"

#include <string.h>

struct sandboxes {
    struct broker *broker;
    struct authority *authority; /* NULL unless an agent has a sandbox */
    struct launcher *launcher;
    GHashTable *profiles; /* as in struct host */
};

struct declaring {
    struct sandboxes *sandboxes;
    GHashTable *by_purpose; /* so that 10,000 cases of one check share a profile */
    char **private_paths;
};

/* Other scenarios give the checks away as surely as this run's do, and old runs the answers. */
static void find_private(const char *path, GPtrArray *paths)
{
    if (g_str_has_suffix(path, ".yaml") || g_str_has_suffix(path, ".yml"))
        scenario_collect_files(path, paths);
    else if (store_is_manifest(path))
        g_ptr_array_add(paths, g_path_get_dirname(path));
}

static bool declare(struct declaring *declaring, const void *owner, const char *role,
                    const struct world *world, const struct sandbox_profile *profile,
                    GError **error)
{
    g_autofree char *words = profile->command ? g_strjoinv("\n", (char **)profile->command) : NULL;
    g_autofree char *purpose =
        g_strjoin("\n", role, world->path, profile->workspace, words ? words : "", NULL);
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

static char **with_path(char *const *paths, const char *path)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (paths)
        g_strv_builder_addv(builder, (const char **)paths);
    if (path)
        g_strv_builder_add(builder, path);
    return g_strv_builder_end(builder);
}

/* A check sees what the agent saw, and its own script as the agent could not change it. */
static bool declare_checks(struct declaring *declaring, const struct scenario *scenario,
                           const GPtrArray *checks, GError **error)
{
    FOR_EACH (const struct check *, check, checks) {
        if (check->kind != CHECK_COMMAND)
            continue;
        const struct program *program = &check->program;
        struct sandbox_profile profile = agent_profile(declaring, scenario->world);
        g_auto(GStrv) mounts = with_path(profile.mounts, program->script);
        g_auto(GStrv) show = with_path(profile.show, program->script);
        /* Only the program is declared: other words may name files that the agent is to make. */
        char *words[] = {program->argv[0], program->script, NULL};
        bool agent_makes_it = strchr(words[0], '/') && !g_path_is_absolute(words[0]);
        profile.command = agent_makes_it ? NULL : words;
        profile.mounts = mounts;
        profile.show = show;
        profile.resources = program_resources(scenario);
        profile.doors = false;
        if (!declare(declaring, program, "a check's command", scenario->world, &profile, error))
            return false;
    }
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
    /* First, so that nothing that follows ever holds a real secret. */
    sandboxes->broker = broker_start(suite, true, error);
    if (!sandboxes->broker)
        return NULL;
    sandboxes->launcher = launcher_new();

    g_autofree char *folder = run_folder ? g_canonicalize_filename(run_folder, NULL) : NULL;
    g_autoptr(GPtrArray) private_paths = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    g_ptr_array_extend(private_paths, suite->files, NULL, NULL);
    if (folder)
        g_ptr_array_add(private_paths, folder);
    g_autoptr(GHashTable) by_purpose = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct declaring declaring = {sandboxes, by_purpose, (char **)private_paths->pdata};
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
    g_free(sandboxes);
}

struct host sandboxes_host(const struct sandboxes *sandboxes, struct event_base *loop)
{
    return (struct host){loop, is_needed(sandboxes) ? launcher_fd(sandboxes->launcher) : -1,
                         broker_fd(sandboxes->broker), sandboxes->authority, sandboxes->profiles};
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
