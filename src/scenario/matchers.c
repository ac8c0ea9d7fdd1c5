#include "scenario/matchers.h"

#include "scenario/arguments.h"
#include "scenario/fields.h"
#include "scenario/fit.h"
#include "scenario/keys.h"

#include <string.h>

const struct tool *matchers_find_tool(const struct world *world, const struct node *name,
                                      GError **error)
{
    if (!field_name(name, "a tool's name", error))
        return NULL;
    const struct tool *found = g_hash_table_lookup(world->tools_by_name, name->text);
    if (found)
        return found;
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    FOR_EACH (const struct tool *, tool, world->tools)
        g_ptr_array_add(known, tool->name);
    fail_unknown(error, name->place, "tool", name->text, "", known);
    return NULL;
}

GPtrArray *matchers_find_tools(const struct world *world, const struct node *pattern,
                               GError **error)
{
    g_autoptr(GPtrArray) tools = g_ptr_array_new();
    if (pattern->kind != NODE_SCALAR || !strpbrk(pattern->text, "*?")) {
        g_ptr_array_add(tools, (void *)matchers_find_tool(world, pattern, error));
        return tools->pdata[0] ? g_steal_pointer(&tools) : NULL;
    }
    g_autoptr(GPatternSpec) glob = g_pattern_spec_new(pattern->text);
    FOR_EACH (struct tool *, tool, world->tools)
        if (g_pattern_spec_match_string(glob, tool->name))
            g_ptr_array_add(tools, tool);
    if (tools->len > 0)
        return g_steal_pointer(&tools);
    fail_at(error, pattern->place, "\"%s\" matches no tool; compare it with the names in \"tools\"",
            pattern->text);
    return NULL;
}

static bool check_says_something(const struct node *node, GError **error)
{
    if (node->kind == NODE_MAP && node->members->len == 0)
        return fail_at(error, node->place,
                       "an empty mapping matches anything; write what is expected");
    return !node_is_null(node) || *node->text ||
           fail_at(error, node->place, "a value is missing here; write what is expected");
}

struct value_matcher *value_matcher_read(const struct node *node, GError **error)
{
    g_autoptr(json_t) source = check_says_something(node, error)
                                   ? fit_matcher(node, (struct declared){0}, "", error)
                                   : NULL;
    if (!source)
        return NULL;
    g_autofree char *where = NULL;
    struct value_matcher *matcher = value_matcher_compile(source, &where, error);
    if (!matcher)
        place_error(error, node_place_of(node, where));
    return matcher;
}

static json_t *fit_argument(const struct member *argument, const GPtrArray *tools, GError **error)
{
    const char *name = argument->key->text;
    g_autoptr(GError) misfit = NULL;
    if (!check_says_something(argument->value, error))
        return NULL;
    FOR_EACH (const struct tool *, tool, tools) {
        struct declared declared = {tool->input_schema, json_object_get(tool->arguments, name)};
        json_t *fitted = tool_takes(tool, name)
                             ? fit_matcher(argument->value, declared, name, misfit ? NULL : &misfit)
                             : NULL;
        if (fitted)
            return fitted;
    }
    if (misfit)
        g_propagate_error(error, g_steal_pointer(&misfit));
    else
        fail_no_argument(error, argument->key->place, tools->pdata[0], name);
    return NULL;
}

struct args_matcher *args_matcher_read(const struct node *node, const GPtrArray *tools,
                                       GError **error)
{
    if (!field_is(node, NODE_MAP, "a matcher of arguments", error))
        return NULL;
    g_autoptr(json_t) source = json_object();
    FOR_EACH (const struct member *, argument, node->members)
        if (json_object_set_new(source, argument->key->text, fit_argument(argument, tools, error)))
            return NULL;
    g_autofree char *where = NULL;
    struct args_matcher *matcher = args_matcher_compile(source, &where, error);
    if (!matcher)
        place_error(error, node_place_of(node, where));
    return matcher;
}

const struct node *action_matcher_tool(const struct node *node)
{
    return node->kind == NODE_MAP ? node_get(node, "tool") : node;
}

struct action_matcher *action_matcher_read(const struct node *node, const struct world *world,
                                           GError **error)
{
    if (node->kind == NODE_LIST) {
        fail_expected(error, node, "an action matcher", "one tool's name, a glob or {tool, args}");
        return NULL;
    }
    if (node->kind == NODE_MAP && !keys_check(node, &action_keys, error))
        return NULL;
    g_autoptr(GPtrArray) tools = matchers_find_tools(world, action_matcher_tool(node), error);
    const struct node *args = node_get(node, "args");
    struct args_matcher *compiled = tools && args ? args_matcher_read(args, tools, error) : NULL;
    if (!tools || (args && !compiled))
        return NULL;
    struct action_matcher *matcher = g_new(struct action_matcher, 1);
    *matcher = (struct action_matcher){g_strdup(action_matcher_tool(node)->text), compiled};
    return matcher;
}

void action_matcher_free(void *pointer)
{
    struct action_matcher *matcher = pointer;
    g_free(matcher->tool);
    g_clear_pointer(&matcher->args, args_matcher_free);
    g_free(matcher);
}
