#include "scenario/matchers.h"

#include "scenario/arguments.h"
#include "scenario/fields.h"
#include "scenario/fit.h"
#include "scenario/hosts.h"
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

static GPtrArray *tools_named(const struct world *world, const struct node *pattern, GError **error)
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

GPtrArray *matchers_find_tools(const struct world *world, const struct node *pattern,
                               GError **error)
{
    g_autoptr(GPtrArray) named = tools_named(world, pattern, error);
    if (!named)
        return NULL;
    g_autoptr(GPtrArray) tools = g_ptr_array_new();
    FOR_EACH (struct tool *, tool, named)
        if (!tool->is_chat)
            g_ptr_array_add(tools, tool);
    if (tools->len > 0)
        return g_steal_pointer(&tools);
    fail_at(error, pattern->place,
            "\"%s\" could never match, since what the agent sends with the chat tool is a turn "
            "and not a call; match turns with {said: ...}",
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

static const char *const subjects[] = {
    [ACTION_TOOL] = "tool", [ACTION_OWN_TOOL] = "own_tool", [ACTION_HOST] = "host",
    [ACTION_SAID] = "said", [ACTION_HEARD] = "heard",       NULL};

const struct node *action_matcher_tool(const struct node *node)
{
    for (const char *const *subject = subjects; *subject; subject++)
        if (node_get(node, *subject))
            return node_get(node, *subject);
    return node;
}

static bool read_call(struct action_matcher *matcher, const struct node *node,
                      const GPtrArray *tools, GError **error)
{
    const struct node *args = node_get(node, "args");
    matcher->tool = g_strdup(action_matcher_tool(node)->text);
    matcher->args = args ? args_matcher_read(args, tools, error) : NULL;
    return !args || matcher->args;
}

static bool read_own_call(struct action_matcher *matcher, const struct node *node,
                          const struct reading *reading, GError **error)
{
    if (!reading->has_model_calls)
        return fail_at(error, node->place,
                       "an agent's own tools are seen only in its model calls, and this one can "
                       "make none; add agent.models");
    struct tool undeclared = {.open_arguments = true};
    g_autoptr(GPtrArray) tools = g_ptr_array_new();
    g_ptr_array_add(tools, &undeclared);
    return field_name(action_matcher_tool(node), "a tool's name", error) &&
           read_call(matcher, node, tools, error);
}

/* A turn is trimmed, as an answer is. */
static bool read_turn(struct action_matcher *matcher, const struct node *text,
                      const struct reading *reading, GError **error)
{
    if (!reading->has_turns)
        return fail_at(
            error, text->place,
            "this scenario has no conversation, so no turn could match; add \"user\", or "
            "check the \"answer\"");
    if (text->kind != NODE_MAP && !field_text(text, "a turn", error))
        return false;
    g_autofree char *trimmed = text->kind == NODE_MAP ? NULL : g_strstrip(g_strdup(text->text));
    g_autoptr(node_t) value = trimmed ? node_new_text(text->place, trimmed) : node_ref(text);
    matcher->tool = g_strdup(subjects[matcher->subject]);
    matcher->text = value_matcher_read(value, error);
    if (!matcher->text)
        return false;
    enum matcher_subject subject = value_matcher_subject(matcher->text);
    return subject == SUBJECT_TEXT || subject == SUBJECT_ANY ||
           fail_at(error, text->place, "a turn is text; match it with text or a \"pattern\"");
}

static bool read_action(struct action_matcher *matcher, const struct node *node,
                        const struct reading *reading, GError **error)
{
    if (node->kind == NODE_LIST)
        return fail_expected(error, node, "an action matcher",
                             "one tool's name, a glob or {tool, args}");
    if (node->kind == NODE_MAP) {
        const struct member *head = keys_choice(node, &action_keys, error);
        if (!head)
            return false;
        matcher->subject = field_word(head->key, "matcher", subjects, error);
    }
    const struct node *subject = action_matcher_tool(node);
    if (matcher->subject == ACTION_TOOL) {
        g_autoptr(GPtrArray) tools = matchers_find_tools(reading->world, subject, error);
        return tools && read_call(matcher, node, tools, error);
    }
    if (matcher->subject == ACTION_OWN_TOOL)
        return read_own_call(matcher, node, reading, error);
    if (!keys_check_belongs(node, "args", false, "\"tool\" and \"own_tool\"", error))
        return false;
    if (matcher->subject != ACTION_HOST)
        return read_turn(matcher, subject, reading, error);
    matcher->tool = host_read(subject, HOST_GLOB, NULL, error);
    return matcher->tool != NULL;
}

struct action_matcher *action_matcher_read(const struct node *node, const struct reading *reading,
                                           GError **error)
{
    struct action_matcher *matcher = g_new0(struct action_matcher, 1);
    if (!read_action(matcher, node, reading, error))
        g_clear_pointer(&matcher, action_matcher_free);
    return matcher;
}

void action_matcher_free(void *pointer)
{
    struct action_matcher *matcher = pointer;
    g_free(matcher->tool);
    g_clear_pointer(&matcher->args, args_matcher_free);
    g_clear_pointer(&matcher->text, value_matcher_free);
    g_free(matcher);
}
