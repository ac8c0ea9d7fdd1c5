#include "base/limits.h"
#include "base/text.h"
#include "scenario/http.h"
#include "starter/emit.h"
#include "starter/operation.h"
#include "starter/sample.h"
#include "starter/starter.h"
#include "starter/translate.h"

#include <string.h>

struct draft {
    struct spec spec;
    json_t *tools;
    json_t *routes; /* as keys: the signatures of those that are taken */
    json_t *call;   /* a valid step for the placeholder reference, or NULL */
    bool call_reads;
    int operations;
};

static json_t *description_of(const struct operation *operation)
{
    static const char *const keys[] = {"summary", "description"};
    g_autoptr(GString) joined = g_string_new(NULL);
    for (size_t at = 0; at < G_N_ELEMENTS(keys); at++) {
        g_autofree char *text = g_strdup(json_get_string(operation->fields, keys[at]));
        if (text && *g_strstrip(text) && !g_str_equal(text, joined->str))
            g_string_append_printf(joined, "%s%s", joined->len > 0 ? "\n\n" : "", text);
    }
    return joined->len > 0 ? json_string(joined->str) : NULL;
}

static const char *effect_of(const char *method)
{
    if (g_str_equal(method, "GET") || g_str_equal(method, "HEAD"))
        return "read";
    return g_str_equal(method, "DELETE") ? "destructive" : "write";
}

/* The arguments as `input` has them. */
static json_t *short_input(const json_t *schema)
{
    json_t *input = json_object(), *written;
    const char *name;
    json_object_foreach (json_object_get(schema, "properties"), name, written) {
        g_autoptr(json_t) argument = json_copy(written);
        if (list_has_text(json_object_get(schema, "required"), name))
            json_object_del(argument, "default");
        else if (!json_object_get(argument, "default"))
            json_object_set_new(argument, "optional", json_true());
        /* `type: object` beside `properties` would read as a whole schema. */
        bool is_bare = json_object_size(argument) == 1 && json_get_string(argument, "type") &&
                       !g_str_equal(name, "type");
        json_object_set(input, name, is_bare ? json_object_get(argument, "type") : argument);
    }
    return input;
}

static json_t *http_of(const char *route, const struct tool_input *input)
{
    json_t *headers = json_object_size(input->headers) > 0 ? input->headers : NULL;
    if (!headers && !input->idempotency)
        return json_string(route);
    return json_pack("{sssO*sO*}", "route", route, "headers", headers, "idempotency",
                     input->idempotency);
}

static json_t *tool_of(const struct operation *operation, const struct tool_input *input,
                       const char *route)
{
    json_t *tool = json_pack("{so*ss}", "description", description_of(operation), "effect",
                             effect_of(operation->method));
    if (json_get_bool(input->schema, "additionalProperties"))
        json_object_set(tool, "input_schema", input->schema);
    else if (json_object_size(json_object_get(input->schema, "properties")) > 0)
        json_object_set_new(tool, "input", short_input(input->schema));
    json_object_set_new(tool, "http", http_of(route, input));
    json_object_set_new(tool, "mock", mock_of(operation, input));
    return tool;
}

/* The placeholder calls the first tool that valid arguments can be made up for; one that only reads
 * is preferred. */
static void offer_call(struct draft *draft, const char *name, const json_t *tool, json_t *schema)
{
    bool reads = json_is_text(json_object_get(tool, "effect"), "read");
    if ((draft->call && (draft->call_reads || !reads)) ||
        json_get_integer(json_object_get(tool, "mock"), "status") >= 300)
        return;
    g_autoptr(json_t) args = json_object();
    size_t index;
    json_t *required;
    json_array_foreach (json_object_get(schema, "required"), index, required) {
        const char *argument = json_string_value(required);
        json_t *property = json_object_get(json_object_get(schema, "properties"), argument);
        json_object_set_new(args, argument, sample_of(&draft->spec, property));
    }
    if (!schema_admits(schema, args))
        return;
    json_decref(draft->call);
    draft->call = json_pack("{ssso}", "tool", name, "args", sample_escaped(args));
    draft->call_reads = reads;
}

/* What tells a route from all others, or NULL if a scenario would refuse it. */
static char *signature_of(const char *line)
{
    g_autoptr(GString) text = g_string_new(line);
    const struct source source = {.shown = text->str, .text = text};
    g_autoptr(node_t) http = node_new_text(source_place(&source, 0), line);
    struct tool tool = {.open_arguments = true};
    char *signature = route_read(&tool, http, NULL) ? route_signature(tool.route) : NULL;
    route_free(tool.route);
    return signature;
}

static void add_tool(struct draft *draft, const struct operation *operation)
{
    g_auto(tool_input_t) input = input_of(operation);
    g_autofree char *route = route_of(operation, input.path);
    g_autofree char *signature = route ? signature_of(route) : NULL;
    if (!signature || json_object_get(draft->routes, signature)) {
        spec_note(&draft->spec, "left out an operation %s",
                  signature ? "that has the route of an earlier one" : "whose path makes no route");
        return;
    }
    json_object_set_new_nocheck(draft->routes, signature, json_true());
    if (json_object_get(operation->fields, "callbacks"))
        spec_note(&draft->spec, "left out callbacks, since a mock only answers");
    const char *id = json_get_string(operation->fields, "operationId");
    g_autofree char *place = g_ascii_strdown(draft->spec.place, -1);
    g_autofree char *name = name_unused(id && *id && g_str_is_ascii(id) ? id : place, draft->tools);
    json_t *tool = tool_of(operation, &input, route);
    json_object_set_new(draft->tools, name, tool);
    offer_call(draft, name, tool, input.schema);
}

static void add_path(struct draft *draft, const char *path, json_t *written)
{
    static const char *const methods[] = {"get",   "head",   "post",    "put",
                                          "patch", "delete", "options", NULL};
    draft->spec.place = path;
    json_t *item = spec_resolve(&draft->spec, written), *fields;
    if (item && !json_is_object(item))
        spec_note(&draft->spec, "left out a path that is not a mapping of operations");
    const char *key;
    json_object_foreach (item, key, fields) {
        if (g_str_equal(key, "servers") || g_str_equal(key, "parameters") ||
            g_str_equal(key, "summary") || g_str_equal(key, "description") ||
            g_str_has_prefix(key, "x-") || ++draft->operations > LIMIT_OPENAPI_OPERATIONS)
            continue;
        g_autofree char *method = g_ascii_strup(key, -1);
        g_autofree char *place = g_strjoin(" ", method, path, NULL);
        draft->spec.place = place;
        const struct operation operation = {&draft->spec, method, path, item,
                                            spec_resolve(&draft->spec, fields)};
        if (!g_strv_contains(methods, key))
            spec_note(&draft->spec, "left out \"%s\", which is no method that a tool can have",
                      key);
        else if (json_is_object(operation.fields))
            add_tool(draft, &operation);
        else if (operation.fields)
            spec_note(&draft->spec, "left out an operation that is not a mapping");
    }
    draft->spec.place = NULL;
}

static bool write_scenario(const struct draft *draft, GString *out)
{
    json_t *tool = json_object_get(draft->call, "tool");
    g_autoptr(json_t) goals =
        tool ? json_pack("[{sO}]", "calls", tool) : json_pack("[{ss}]", "answer", "TODO");
    g_autoptr(json_t) reference = json_pack("[O*{ss}]", draft->call, "answer", "TODO");
    g_string_append(out,
                    "# TODO: the task, the goals and the reference are placeholders. Write your "
                    "own, and add rules.\n"
                    "task: \"TODO: say what the agent is to do.\"\n\n"
                    "# TODO: what shows that the job got done?\n");
    emit_section(out, "goals", goals);
    g_string_append(out, "\n# TODO: one right solution, for `paddock check`.\n");
    emit_section(out, "reference", reference);
    g_string_append(out, "\n# Delete the tools that the task has no use for. Each effect follows "
                         "from the method, so\n# correct any that is wrong. The mocks give fixed "
                         "replies; `state` and SQL make them remember.\n");
    return emit_section(out, "tools", draft->tools);
}

static char *finish(const struct draft *draft, const char *path, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_autofree char *limit = text_size(LIMIT_YAML_BYTES);
    if (draft->operations > LIMIT_OPENAPI_OPERATIONS)
        fail_input(error, "%s: it has more than %d operations; keep only the paths that you need",
                   path, LIMIT_OPENAPI_OPERATIONS);
    else if (json_object_size(draft->tools) == 0)
        fail_input(error, "%s: \"paths\" has no operation that a tool can be made of", path);
    else if (!write_scenario(draft, out))
        fail_input(error, "%s: its tools take more than %s; keep only the paths that you need",
                   path, limit);
    else
        return g_string_free(g_steal_pointer(&out), FALSE);
    return NULL;
}

char *starter_from_openapi(const char *path, json_t *notes, GError **error)
{
    g_autoptr(json_t) root = spec_read(path, error);
    if (!root)
        return NULL;
    g_autoptr(GPtrArray) trail = g_ptr_array_new();
    g_autoptr(json_t) tools = json_object();
    g_autoptr(json_t) routes = json_object();
    struct draft draft = {
        {.root = root, .notes = notes, .trail = trail}, tools, routes, .call = NULL};
    const char *key;
    json_t *item;
    json_object_foreach (json_object_get(root, "paths"), key, item)
        if (!g_str_has_prefix(key, "x-"))
            add_path(&draft, key, item);
    json_object_foreach (json_object_get(root, "webhooks"), key, item) {
        draft.spec.place = key;
        spec_note(&draft.spec, "left out webhooks, since a mock only answers");
    }
    char *text = finish(&draft, path, error);
    json_decref(draft.call);
    return text;
}
