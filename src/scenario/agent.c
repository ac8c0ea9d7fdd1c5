#include "scenario/agent.h"

#include "scenario/case_fill.h"
#include "scenario/fields.h"
#include "scenario/keys.h"
#include "scenario/program.h"

#include <string.h>

static bool check_variable_name(const struct node *name, GError **error)
{
    const char *text = name->text;
    if (!*text || g_ascii_isdigit(*text) ||
        text[strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_")])
        return fail_expected(error, name, "a variable's name", "letters, digits and \"_\"");
    return !g_str_has_prefix(text, "PADDOCK_") ||
           fail_at(error, name->place, "Paddock sets the variables PADDOCK_*; rename %s", text);
}

static bool read_env(struct agent_config *agent, const struct node *written, GError **error)
{
    if (!field_is(written, NODE_MAP, "\"env\"", error))
        return false;
    g_autoptr(node_t) env = case_fill(written, NULL, error);
    if (!env)
        return false;
    agent->env = g_new0(char *, env->members->len + 1);
    FOR_EACH (const struct member *, variable, env->members) {
        if (!check_variable_name(variable->key, error) ||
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

static char *read_path(const struct node *node, GError **error)
{
    if (!field_name(node, "a path", error))
        return NULL;
    g_autofree char *path = source_resolve(node->place.source, node->text);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&path);
    fail_at(error, node->place, "there is nothing at %s; paths start at the folder of this file",
            path);
    return NULL;
}

static bool read_strings(char ***strings, const struct node *list,
                         char *(*read)(const struct node *, GError **), GError **error)
{
    g_autoptr(GPtrArray) nodes = node_one_or_many(list);
    *strings = g_new0(char *, nodes->len + 1);
    FOR_EACH (const struct node *, node, nodes) {
        (*strings)[node_index] = read(node, error);
        if (!(*strings)[node_index])
            return false;
    }
    return true;
}

static bool read_workspace(struct agent_config *agent, const struct node *node, GError **error)
{
    g_autofree char *path = node ? read_path(node, error) : g_get_current_dir();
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

bool agent_config_read(struct agent_config *agent, const struct node *map, char **command,
                       GError **error)
{
    if (map && !keys_check(map, &agent_keys, error))
        return false;
    const struct node *own_command = node_get(map, "command");
    const struct node *env = node_get(map, "env");
    if (own_command && node_get(map, "script"))
        return fail_at(error, node_member(map, "script")->key->place,
                       "an agent cannot have both \"command\" and \"script\"; keep one");
    agent->command = g_strdupv(command);
    agent->env = env ? NULL : g_new0(char *, 1);
    return (!env || read_env(agent, env, error)) &&
           read_workspace(agent, node_get(map, "workspace"), error) &&
           read_strings(&agent->mounts, node_get(map, "mounts"), read_path, error) &&
           read_strings(&agent->show, node_get(map, "show"), read_glob, error) &&
           read_strings(&agent->hide, node_get(map, "hide"), read_glob, error) &&
           (command || !own_command || read_command(agent, own_command, error));
}

void agent_config_clear(struct agent_config *agent)
{
    g_strfreev(agent->command);
    g_strfreev(agent->env);
    g_strfreev(agent->mounts);
    g_free(agent->workspace);
    g_strfreev(agent->show);
    g_strfreev(agent->hide);
}
