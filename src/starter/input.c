#include "base/span.h"
#include "starter/operation.h"
#include "starter/translate.h"

#include <string.h>

/* The longest name of a tool that all model providers take, less room for a number. */
#define NAME_LENGTH 58

char *name_unused(const char *wanted, const json_t *taken)
{
    g_autoptr(GString) name = g_string_new(NULL);
    bool gap = false;
    for (const char *at = wanted; *at && name->len < NAME_LENGTH; at++) {
        bool kept = g_ascii_isalnum(*at) || *at == '_' || *at == '-';
        if (kept)
            g_string_append_c(g_string_append(name, gap && name->len > 0 ? "_" : ""), *at);
        gap = !kept;
    }
    size_t length = g_string_append(name, name->len > 0 ? "" : "unnamed")->len;
    for (int number = 2; json_object_get(taken, name->str); number++)
        g_string_append_printf(g_string_truncate(name, length), "_%d", number);
    return g_strdup(name->str);
}

static json_t *arguments_of(const struct tool_input *input)
{
    return json_object_get(input->schema, "properties");
}

/* A name that is there already keeps its schema, as one argument for both places. */
static void add_argument(struct tool_input *input, const char *name, json_t *schema, bool required)
{
    json_t *names = json_object_get(input->schema, "required");
    if (g_str_equal(name, "<<"))
        return;
    if (!json_object_get(arguments_of(input), name))
        json_object_set(arguments_of(input), name, schema);
    if (required && !list_has_text(names, name))
        json_array_append_new(names, json_string(name));
}

static bool may_be_object(const json_t *schema)
{
    const json_t *type = json_object_get(schema, "type");
    if (type)
        return json_is_text(type, "object") || list_has_text(type, "object");
    const json_t *branches = json_object_get(schema, "anyOf");
    for (size_t index = 0; index < json_array_size(branches); index++)
        if (may_be_object(json_array_get(branches, index)))
            return true;
    return !branches && !json_object_get(schema, "items");
}

/* Adds an object's properties to `found`, and those of its branches. Returns whether it invites
 * others. */
static bool gather_properties(json_t *found, const json_t *schema)
{
    const json_t *others = json_object_get(schema, "additionalProperties");
    const char *name;
    size_t index;
    json_t *inner;
    json_object_foreach (json_object_get(schema, "properties"), name, inner) {
        json_t *earlier = json_object_get(found, name);
        if (!earlier)
            json_object_set_new(found, name, json_array());
        if (!json_equal(json_array_get(earlier, 0), inner))
            json_array_append(json_object_get(found, name), inner);
    }
    bool invites = others ? !json_is_false(others)
                          : json_object_size(found) == 0 && !json_object_get(schema, "anyOf") &&
                                !json_object_get(schema, "properties");
    json_array_foreach (json_object_get(schema, "anyOf"), index, inner)
        invites |= may_be_object(inner) && gather_properties(found, inner);
    return invites;
}

/* Makes each property of an object an argument. */
static void add_properties(struct spec *spec, struct tool_input *input, const json_t *schema,
                           bool required)
{
    g_autoptr(json_t) found = json_object();
    if (gather_properties(found, schema))
        json_object_set_new(input->schema, "additionalProperties", json_true());
    if (json_object_get(schema, "anyOf"))
        spec_note(spec, "made the arguments of a body with several forms all optional");
    const char *name;
    json_t *forms;
    json_object_foreach (found, name, forms) {
        g_autoptr(json_t) property = json_array_size(forms) > 1
                                         ? json_pack("{sO}", "anyOf", forms)
                                         : json_copy(json_array_get(forms, 0));
        /* A default of one form would be filled in for the others too. */
        if (!json_object_get(json_object_get(schema, "properties"), name))
            json_object_del(property, "default");
        add_argument(input, name, property,
                     required && list_has_text(json_object_get(schema, "required"), name));
    }
}

static void add_body(const struct operation *operation, struct tool_input *input)
{
    json_t *written = json_object_get(operation->fields, "requestBody");
    if (!written)
        return;
    const json_t *body = spec_resolve(operation->spec, written);
    json_t *content = json_object_get(body, "content");
    const char *type = spec_media_type(content);
    bool has_fields = !type || media_is_json(type) || strstr(type, "form");
    g_autoptr(json_t) schema =
        has_fields ? translate_schema(operation->spec,
                                      json_object_get(json_object_get(content, type), "schema"))
                   : json_pack("{ss}", "type", "string");
    /* Most documents that do not say mean the body to be there. */
    bool required = !json_is_false(json_object_get(body, "required"));
    if (may_be_object(schema))
        add_properties(operation->spec, input, schema, required);
    else
        add_argument(input, "body", schema, required);
}

static json_t *parameter_schema(struct spec *spec, const json_t *parameter)
{
    json_t *content = json_object_get(parameter, "content");
    const json_t *holder = content ? json_object_get(content, spec_media_type(content)) : parameter;
    json_t *written = json_object_get(holder, "schema");
    json_t *schema =
        written ? translate_schema(spec, written) : json_pack("{ss}", "type", "string");
    if (json_get_string(parameter, "description"))
        json_object_set(schema, "description", json_object_get(parameter, "description"));
    return schema;
}

static void add_query(struct spec *spec, struct tool_input *input, const json_t *parameter)
{
    const char *name = json_get_string(parameter, "name");
    const char *style = json_get_string(parameter, "style");
    bool required = json_get_bool(parameter, "required");
    g_autoptr(json_t) schema = parameter_schema(spec, parameter);
    bool is_form = !json_object_get(parameter, "content") && (!style || g_str_equal(style, "form"));
    bool joined = json_is_false(json_object_get(parameter, "explode"));
    if (is_form && !joined && json_is_text(json_object_get(schema, "type"), "object")) {
        add_properties(spec, input, schema, required);
        return;
    }
    if (json_object_get(arguments_of(input), name))
        spec_note(spec, "made one argument of a name that is in both the query and the body");
    if (joined && json_object_get(schema, "items"))
        spec_note(spec, "a list in a query is split only at commas, and only if its items are "
                        "numbers or of an enum");
    add_argument(input, name, schema, required);
}

/* A key in the query would otherwise be refused as an unknown argument. */
static void add_query_keys(struct spec *spec, struct tool_input *input)
{
    g_autoptr(json_t) text = json_pack("{ss}", "type", "string");
    const char *key;
    json_t *written;
    json_object_foreach (
        json_object_get(json_object_get(spec->root, "components"), "securitySchemes"), key,
        written) {
        const json_t *scheme = spec_resolve(spec, written);
        if (json_is_text(json_object_get(scheme, "in"), "query") && json_get_string(scheme, "name"))
            add_argument(input, json_get_string(scheme, "name"), text, false);
    }
}

/* The name in a path or of a header is not sent as an argument's, so it gives way in a clash. */
static void add_renamed(struct spec *spec, struct tool_input *input, json_t *names,
                        const char *spelt, const json_t *parameter)
{
    bool in_path = names == input->path;
    g_autofree char *own = in_path ? g_strdup(spelt) : g_ascii_strdown(spelt, -1);
    if (!in_path)
        g_strdelimit(own, "-", '_');
    bool clashes = json_object_get(arguments_of(input), own);
    g_autofree char *wanted =
        g_strconcat(clashes ? (in_path ? "path_" : "header_") : "", own, NULL);
    g_autofree char *name = name_unused(wanted, arguments_of(input));
    if (clashes)
        spec_note(spec, "called an argument \"%s\", since another is \"%s\"", name, own);
    g_autoptr(json_t) schema = parameter_schema(spec, parameter);
    add_argument(input, name, schema, in_path || json_get_bool(parameter, "required"));
    json_object_set_new(names, spelt, json_string(name));
}

static void add_header(struct spec *spec, struct tool_input *input, const json_t *parameter)
{
    /* OpenAPI says to ignore the first three, and the client's library sets the others. */
    static const char *const ignored[] = {"accept", "content-type",   "authorization",
                                          "host",   "content-length", NULL};
    const char *name = json_get_string(parameter, "name");
    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (!*name || name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_.")])
        spec_note(spec, "left out the header \"%s\", which is not a header's name", name);
    else if (strstr(lower, "idempotency") && !input->idempotency)
        input->idempotency = json_string(name);
    else if (!g_strv_contains(ignored, lower))
        add_renamed(spec, input, input->headers, name, parameter);
}

/* A new object of the parameters by "IN NAME". The operation's replace those of its path. */
static json_t *parameters_of(const struct operation *operation)
{
    json_t *parameters = json_object(), *written;
    const json_t *holders[] = {operation->item, operation->fields};
    for (size_t at = 0, index; at < G_N_ELEMENTS(holders); at++) {
        json_array_foreach (json_object_get(holders[at], "parameters"), index, written) {
            json_t *parameter = spec_resolve(operation->spec, written);
            const char *in = json_get_string(parameter, "in");
            const char *name = json_get_string(parameter, "name");
            g_autofree char *lower = name ? g_ascii_strdown(name, -1) : NULL;
            g_autofree char *key =
                in && name ? g_strjoin(" ", in, g_str_equal(in, "header") ? lower : name, NULL)
                           : NULL;
            if (key)
                json_object_set(parameters, key, parameter);
            else if (parameter)
                spec_note(operation->spec, "left out a parameter that lacks \"name\" or \"in\"");
        }
    }
    return parameters;
}

static void add_path(const struct operation *operation, struct tool_input *input,
                     const json_t *parameters)
{
    struct span rest = {operation->path, strcspn(operation->path, "#")}, part;
    while (span_cut(&rest, '{', &part) && span_cut(&rest, '}', &part)) {
        g_autofree char *name = span_dup(part);
        g_autofree char *key = g_strconcat("path ", name, NULL);
        if (!json_object_get(input->path, name))
            add_renamed(operation->spec, input, input->path, name,
                        json_object_get(parameters, key));
    }
}

struct tool_input input_of(const struct operation *operation)
{
    struct tool_input input = {
        json_pack("{s{}s[]sb}", "properties", "required", "additionalProperties", false),
        json_object(), json_object(), NULL};
    g_autoptr(json_t) parameters = parameters_of(operation);
    const char *key;
    json_t *parameter;
    add_body(operation, &input);
    json_object_foreach (parameters, key, parameter)
        if (g_str_has_prefix(key, "query "))
            add_query(operation->spec, &input, parameter);
    add_query_keys(operation->spec, &input);
    add_path(operation, &input, parameters);
    json_object_foreach (parameters, key, parameter) {
        if (g_str_has_prefix(key, "header "))
            add_header(operation->spec, &input, parameter);
        else if (!g_str_has_prefix(key, "query ") && !g_str_has_prefix(key, "path "))
            spec_note(operation->spec, "left out %s parameters, which a tool cannot read",
                      json_get_string(parameter, "in"));
    }
    return input;
}

void input_clear(struct tool_input *input)
{
    json_decref(input->schema);
    json_decref(input->path);
    json_decref(input->headers);
    json_decref(input->idempotency);
}
