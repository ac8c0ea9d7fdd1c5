#include "door/route_graphql.h"

#include "base/limits.h"
#include "door/route.h"
#include "door/route_args.h"
#include "door/route_types.h"
#include "wire/form.h"
#include "wire/graphql.h"

/* Adds the parameters of GraphQL that a query or a form has to those in `envelope`. */
static bool add_parameters(json_t *envelope, struct span encoded, GError **error)
{
    static const char *const names[] = {"query", "variables", "operationName"};
    g_autoptr(json_t) fields = form_parse(encoded, NULL, error);
    for (size_t at = 0; fields && at < G_N_ELEMENTS(names); at++) {
        size_t index;
        json_t *text;
        json_array_foreach (json_object_get(fields, names[at]), index, text) {
            const json_t *earlier = json_object_get(envelope, names[at]);
            if (earlier && !typed_agree(names[at], earlier, text, error))
                return false;
            json_object_set(envelope, names[at], text);
        }
    }
    return fields != NULL;
}

static json_t *envelope_of_body(const struct web_request *request, GError **error)
{
    const struct span body = request->body;
    g_autofree char *type = request_media_type(request);
    if (body.length == 0)
        return json_object();
    if (g_str_equal(type, "application/graphql"))
        return json_pack("{so}", "query", json_string_lossy(body.bytes, body.length));
    if (g_str_equal(type, "application/x-www-form-urlencoded") && g_ascii_isalpha(body.bytes[0])) {
        g_autoptr(json_t) envelope = json_object();
        return add_parameters(envelope, body, error) ? g_steal_pointer(&envelope) : NULL;
    }
    g_autoptr(json_t) envelope = json_parse(body.bytes, body.length, error);
    g_prefix_error(error, "the body is not valid JSON: ");
    if (envelope && !json_is_object(envelope))
        fail_input(error, "the body must be one JSON object; send a batch one request at a time");
    return json_is_object(envelope) ? g_steal_pointer(&envelope) : NULL;
}

/* They are JSON text in a URL, and in the bodies of some older clients. */
static json_t *read_variables(json_t *given, GError **error)
{
    if (!given || json_is_null(given) || json_is_text(given, ""))
        return json_object();
    g_autoptr(json_t) variables =
        json_is_string(given)
            ? json_parse(json_string_value(given), json_string_length(given), NULL)
            : json_incref(given);
    if (json_is_object(variables) || json_is_null(variables))
        return g_steal_pointer(&variables);
    fail_input(error, "\"variables\" must be a JSON object");
    return NULL;
}

json_t *request_root_fields(const struct web_request *request, GError **error)
{
    g_autoptr(json_t) envelope = envelope_of_body(request, error);
    if (!envelope || !add_parameters(envelope, request_query(request), error))
        return NULL;
    const json_t *query = json_object_get(envelope, "query");
    g_autoptr(json_t) variables =
        json_is_string(query) ? read_variables(json_object_get(envelope, "variables"), error)
                              : NULL;
    if (!variables)
        return NULL;
    const char *name = json_get_string(envelope, "operationName");
    json_t *fields =
        graphql_root_fields((struct span){json_string_value(query), json_string_length(query)},
                            name && *name ? name : NULL, variables, error);
    g_prefix_error(error, "the GraphQL document cannot be run: ");
    return fields;
}

static json_t *error_entry(const json_t *result, const char *key)
{
    const json_t *inner = json_object_get(result, "error");
    const json_t *cause = inner ? inner : result;
    const json_t *worded = json_object_get(cause, "message");
    g_autofree char *message = json_plain_text(worded ? worded : cause);
    json_t *entry = json_pack("{ss}", "message", message);
    if (key)
        json_object_set_new(entry, "path", json_pack("[s]", key));
    if (json_is_object(cause))
        json_object_set(entry, "extensions", (json_t *)cause);
    return entry;
}

static json_t *root_type(const json_t *field)
{
    return json_string(json_is_text(json_object_get(field, "kind"), "mutation") ? "Mutation"
                                                                                : "Query");
}

json_t *route_reply(const GPtrArray *matches, const json_t *results, const bool *failed)
{
    if (!((const struct route_match *)matches->pdata[0])->selection)
        return json_incref(json_array_get(results, 0));
    g_autoptr(json_t) data = json_object();
    g_autoptr(json_t) errors = json_array();
    g_autoptr(json_t) too_large = json_string("the reply is too large; select fewer fields");
    int64_t room = LIMIT_RESULT_BYTES;
    FOR_EACH (const struct route_match *, match, matches) {
        const char *key = json_get_string(match->selection, "key");
        json_t *result = json_array_get(results, match_index), *value = NULL;
        if (!match->tool && !match->problem)
            value = root_type(match->selection);
        else if (!failed[match_index])
            value = graphql_select(match->selection, result, &room);
        if (!value)
            json_array_append_new(errors,
                                  error_entry(failed[match_index] ? result : too_large, key));
        json_object_set_new(data, key, value ? value : json_null());
    }
    bool executed = json_object_size(data) > 0 || json_array_size(errors) == 0;
    return json_pack("{sO*sO*}", "data", executed ? data : NULL, "errors",
                     json_array_size(errors) > 0 ? errors : NULL);
}
