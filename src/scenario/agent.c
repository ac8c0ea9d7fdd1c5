#include "scenario/agent.h"

#include "scenario/case_fill.h"
#include "scenario/conversation.h"
#include "scenario/fields.h"
#include "scenario/keys.h"
#include "scenario/program.h"
#include "scenario/providers.h"

static bool read_env(struct agent_config *agent, const struct node *written, GError **error)
{
    if (!field_is(written, NODE_MAP, "\"env\"", error))
        return false;
    g_autoptr(node_t) env = case_fill(written, NULL, error);
    if (!env)
        return false;
    agent->env = g_new0(char *, env->members->len + 1);
    FOR_EACH (const struct member *, variable, env->members) {
        if (!field_variable_name(variable->key, error) ||
            !field_text(variable->value, "a variable's value", error))
            return false;
        agent->env[variable_index] =
            g_strjoin("=", variable->key->text, variable->value->text, NULL);
    }
    return true;
}

static char *read_glob(const struct node *node, GError **error)
{
    const char *glob = field_name(node, "a glob", error);
    return glob && g_str_has_prefix(glob, "~/") ? source_resolve(node->place.source, glob)
                                                : g_strdup(glob);
}

static bool read_workspace(struct agent_config *agent, const struct node *node, GError **error)
{
    g_autofree char *path = node ? field_existing_path(node, error) : g_get_current_dir();
    if (!path)
        return false;
    if (node && !g_file_test(path, G_FILE_TEST_IS_DIR))
        return fail_at(error, node->place, "the workspace %s is a file; name a folder", path);
    agent->workspace = path_real(path);
    return true;
}

/* The agent starts in its workspace, which need not be the folder of the file that names it. */
static bool read_command(struct agent_config *agent, const struct node *written, GError **error)
{
    g_autoptr(node_t) command = case_fill_command(written, error);
    struct program program = {0};
    bool read = command && program_read(&program, command, error);
    agent->command = g_steal_pointer(&program.argv);
    program_clear(&program);
    return read;
}

static bool check_one_kind(const struct node *map, GError **error)
{
    static const char *const kinds[] = {"command", "script", "model", NULL};
    const char *kind = NULL;
    FOR_EACH (const struct member *, member, map->members) {
        if (!g_strv_contains(kinds, member->key->text))
            continue;
        if (kind)
            return fail_at(error, member->key->place,
                           "an agent cannot have both \"%s\" and \"%s\"; keep one", kind,
                           member->key->text);
        kind = member->key->text;
    }
    return keys_check_belongs(map, "system", !kind || g_str_equal(kind, "model"), "\"model\"",
                              error);
}

bool agent_config_read(struct agent_config *agent, const struct node *map, char **command,
                       GError **error)
{
    if (map && (!keys_check(map, &agent_keys, error) || !check_one_kind(map, error)))
        return false;
    const struct node *own_command = node_get(map, "command");
    const struct node *env = node_get(map, "env");
    agent->command = g_strdupv(command);
    agent->env = env ? NULL : g_new0(char *, 1);
    return (!env || read_env(agent, env, error)) &&
           read_workspace(agent, node_get(map, "workspace"), error) &&
           field_strings(&agent->mounts, node_get(map, "mounts"), field_existing_path, error) &&
           field_strings(&agent->show, node_get(map, "show"), read_glob, error) &&
           field_strings(&agent->hide, node_get(map, "hide"), read_glob, error) &&
           chat_read(&agent->chat, node_get(map, "chat"), error) &&
           (command || !own_command || read_command(agent, own_command, error));
}

bool agent_models_read(struct world *world, const struct node *map, GError **error)
{
    const struct node *written = node_get(map, "model");
    if (!providers_read(world, node_get(map, "models"), error))
        return false;
    if (!written || world->agent.command)
        return true;
    g_autoptr(node_t) model = case_fill(written, NULL, error);
    return model && model_choice_read(&world->agent.model, world, model, error);
}

void agent_config_clear(struct agent_config *agent)
{
    g_strfreev(agent->command);
    g_strfreev(agent->env);
    g_strfreev(agent->mounts);
    g_free(agent->workspace);
    g_strfreev(agent->show);
    g_strfreev(agent->hide);
    g_free(agent->model.name);
    chat_clear(&agent->chat);
}
