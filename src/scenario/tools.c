#include "scenario/tools.h"

#include "scenario/arguments.h"
#include "scenario/fields.h"
#include "scenario/http.h"
#include "scenario/keys.h"
#include "scenario/mocks.h"

#include <string.h>

static void tool_free(void *pointer)
{
    struct tool *tool = pointer;
    g_free(tool->name);
    g_free(tool->description);
    g_clear_pointer(&tool->input, schema_free);
    json_decref(tool->input_schema);
    json_decref(tool->arguments);
    json_decref(tool->defaults);
    g_clear_pointer(&tool->mock, g_ptr_array_unref);
    g_clear_pointer(&tool->route, route_free);
    g_free(tool);
}

/* The names that MCP allows. */
static bool check_name(const struct node *name, GError **error)
{
    const size_t longest = 128;
    size_t length = strspn(name->text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.-");
    return (length > 0 && length <= longest && !name->text[length]) ||
           fail_expected(error, name, "a tool's name",
                         "1 to 128 letters, digits, \"_\", \".\" or \"-\"");
}

static bool read_tool(struct tool *tool, const struct reading *reading, const struct node *map,
                      GError **error)
{
    static const char *const effects[] = {[EFFECT_READ] = "read",
                                          [EFFECT_WRITE] = "write",
                                          [EFFECT_DESTRUCTIVE] = "destructive",
                                          NULL};
    if (!keys_check(map, &tool_keys, error))
        return false;
    const struct node *description = node_get(map, "description");
    if (description && !field_text(description, "\"description\"", error))
        return false;
    tool->description = description ? g_strchomp(g_strdup(description->text)) : NULL;

    const struct node *stated = node_get(map, "effect");
    int effect = stated ? field_word(stated, "effect", effects, error) : EFFECT_DESTRUCTIVE;
    if (effect < 0 || !arguments_read(tool, map, error))
        return false;
    tool->effect = effect;

    const struct node *http = node_get(map, "http");
    if (http && !route_read(tool, http, error))
        return false;
    tool->mock = mocks_read(reading, tool, node_get(map, "mock"), error);
    return tool->mock != NULL;
}

static struct tool *add_tool(struct world *world, const char *name)
{
    struct tool *tool = g_new0(struct tool, 1);
    tool->name = g_strdup(name);
    g_ptr_array_add(world->tools, tool);
    g_hash_table_insert(world->tools_by_name, tool->name, tool);
    return tool;
}

/* `routes` maps each signature to the name of its tool. */
static bool claim_route(GHashTable *routes, const struct tool *tool, const struct node *http,
                        GError **error)
{
    char *signature = route_signature(tool->route);
    const char *other = g_hash_table_lookup(routes, signature);
    g_hash_table_insert(routes, signature, tool->name);
    return !other || fail_at(error, http->place,
                             "the tool \"%s\" has the same route, so this one would never be "
                             "called; change one, or join them and use \"when\" in the mock",
                             other);
}

bool tools_read(struct world *world, const struct reading *reading, const struct node *tools,
                GError **error)
{
    world->tools = g_ptr_array_new_with_free_func(tool_free);
    world->tools_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    if (!tools)
        return true;
    if (tools->kind != NODE_MAP)
        return fail_expected(error, tools, "\"tools\"", "a mapping from each name to its tool");
    g_autoptr(GHashTable) routes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (const struct member *, member, tools->members) {
        struct tool *tool = add_tool(world, member->key->text);
        if (!check_name(member->key, error) || !read_tool(tool, reading, member->value, error) ||
            (tool->route && !claim_route(routes, tool, node_get(member->value, "http"), error)))
            return false;
    }
    return true;
}

bool tools_add_chat(struct world *world, struct place place, GError **error)
{
    static const char name[] = "send_message";
    if (g_hash_table_contains(world->tools_by_name, name))
        return fail_at(error, place,
                       "this adds the tool \"%s\", which \"tools\" has; rename that one", name);
    struct tool *tool = add_tool(world, name);
    tool->description = g_strdup("Send a message to the user and get their answer. This is the "
                                 "only way to speak to the user and to hear from them.");
    tool->effect = EFFECT_READ;
    tool->mock = g_ptr_array_new();
    tool->is_chat = true;
    g_autoptr(json_t) definition = json_pack("{s{ss}}", "input", "text", "string");
    g_autoptr(node_t) map = node_from_json(place, definition);
    return arguments_read(tool, map, error);
}
