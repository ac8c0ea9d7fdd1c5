#include "scenario/arguments.h"

#include "scenario/declared.h"
#include "scenario/fields.h"

#include <string.h>

static void set_member(struct node *map, const char *name, const struct node *value)
{
    g_autoptr(node_t) key = node_new_text(value->place, name);
    node_set(map, key, value);
}

static struct node *type_name(const struct node *name, GError **error)
{
    static const char *const types[] = {"string", "integer", "number", "boolean",
                                        "array",  "object",  "null",   NULL};
    return field_word(name, "type", types, error) < 0 ? NULL
                                                      : node_new_text(name->place, name->text);
}

/* The schema of one argument of `input`. */
static struct node *expand_argument(const struct node *argument, bool *optional, GError **error)
{
    g_autoptr(node_t) schema = node_new_map(argument->place);
    if (argument->kind != NODE_MAP) {
        g_autoptr(node_t) type = type_name(argument, error);
        if (!type)
            return NULL;
        set_member(schema, "type", type);
        return g_steal_pointer(&schema);
    }
    const struct node *required = node_get(argument, "required");
    if (required && json_is_boolean(required->value)) {
        fail_at(error, required->place,
                "an argument is required unless it says otherwise; write \"optional: true\", or "
                "remove this");
        return NULL;
    }
    if (!field_bool(argument, "optional", optional, error))
        return NULL;
    *optional |= node_get(argument, "default") != NULL;
    FOR_EACH (const struct member *, member, argument->members)
        if (!g_str_equal(member->key->text, "optional"))
            node_set(schema, member->key, member->value);
    return g_steal_pointer(&schema);
}

static bool check_is_shorthand(const struct node *input, GError **error)
{
    const struct node *type = node_get(input, "type");
    if (!field_is(input, NODE_MAP, "\"input\"", error))
        return false;
    return !type || !json_is_text(type->value, "object") || !node_get(input, "properties") ||
           fail_at(error, input->place,
                   "\"input\" maps each argument to its type; a whole schema goes under "
                   "\"input_schema\"");
}

/* The whole schema that `input` stands for, as nodes, so that errors in it find their places. */
static struct node *expand_input(const struct node *input, struct place place, GError **error)
{
    if (input && !check_is_shorthand(input, error))
        return NULL;
    g_autoptr(node_t) properties = node_new_map(place);
    g_autoptr(node_t) required = node_new_list(place);
    for (guint at = 0; input && at < input->members->len; at++) {
        const struct member *argument = input->members->pdata[at];
        bool optional = false;
        g_autoptr(node_t) schema = expand_argument(argument->value, &optional, error);
        if (!schema)
            return NULL;
        node_set(properties, argument->key, schema);
        g_autoptr(node_t) name = node_new_text(argument->key->place, argument->key->text);
        if (!optional)
            node_append(required, name);
    }
    g_autoptr(node_t) closed = node_new_scalar(place, "false", json_false());
    struct node *schema = node_new_map(place);
    set_member(schema, "properties", properties);
    if (required->items->len > 0)
        set_member(schema, "required", required);
    set_member(schema, "additionalProperties", closed);
    return schema;
}

static struct node *read_schema(const struct node *map, GError **error)
{
    const struct member *whole = node_member(map, "input_schema");
    if (!whole)
        return expand_input(node_get(map, "input"), map->place, error);
    const struct node *type = node_get(whole->value, "type");
    if (node_get(map, "input"))
        fail_at(error, whole->key->place,
                "a tool cannot have both \"input\" and \"input_schema\"; keep one");
    else if (type && !json_is_text(type->value, "object"))
        fail_expected(error, type, "the type of a tool's input", "object");
    else if (field_is(whole->value, NODE_MAP, "\"input_schema\"", error))
        return node_ref(whole->value);
    return NULL;
}

/* Checks the defaults in a schema that has the tool's definitions but asks for no other argument.
 */
static bool check_defaults(const struct tool *tool, const struct node *schema, GError **error)
{
    static const char *const kept[] = {"$schema", "$id", "$defs", "definitions", "properties"};
    g_autoptr(json_t) lenient = json_object();
    for (size_t at = 0; at < G_N_ELEMENTS(kept); at++)
        json_object_set(lenient, kept[at], json_object_get(tool->input_schema, kept[at]));
    struct schema *compiled = schema_compile(lenient, &(struct schema_options){0}, NULL, NULL);
    bool valid = true;
    const char *name;
    json_t *value;
    json_object_foreach (tool->defaults, name, value) {
        g_autoptr(json_t) args = json_pack("{sO}", name, value);
        g_autofree char *reason = NULL;
        if (valid && compiled && !schema_validate(compiled, args, &reason))
            valid = fail_at(
                error, node_get(node_get(node_get(schema, "properties"), name), "default")->place,
                "this default does not fit its schema: %s; change one of them", reason);
    }
    g_clear_pointer(&compiled, schema_free);
    return valid;
}

bool arguments_read(struct tool *tool, const struct node *map, GError **error)
{
    g_autoptr(node_t) schema = read_schema(map, error);
    if (!schema)
        return false;
    tool->input_schema = json_pack("{ss}", "type", "object");
    json_object_update_new(tool->input_schema, node_json(schema));
    g_autofree char *where = NULL;
    tool->input =
        schema_compile(tool->input_schema, &(struct schema_options){.strict = true}, &where, error);
    if (!tool->input)
        return place_error(error, node_place_of(schema, where));

    const struct declared declared = {tool->input_schema, tool->input_schema};
    tool->arguments = declared_properties(declared, &tool->open_arguments);
    tool->defaults = json_object();
    const char *name;
    json_t *property;
    json_object_foreach (json_object_get(tool->input_schema, "properties"), name, property)
        if (json_object_get(property, "default"))
            json_object_set(tool->defaults, name, json_object_get(property, "default"));
    return json_object_size(tool->defaults) == 0 || check_defaults(tool, schema, error);
}

bool tool_takes(const struct tool *tool, const char *argument)
{
    return tool->open_arguments || json_object_get(tool->arguments, argument);
}

bool fail_no_argument(GError **error, struct place place, const struct tool *tool,
                      const char *argument)
{
    g_autoptr(GPtrArray) known = json_keys(tool->arguments);
    g_autofree char *context = g_strdup_printf(" of the tool \"%s\"", tool->name);
    return fail_unknown(error, place, "argument", argument, context, known);
}
