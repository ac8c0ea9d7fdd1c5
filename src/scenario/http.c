#include "scenario/http.h"

#include "scenario/arguments.h"
#include "scenario/fields.h"
#include "scenario/hosts.h"
#include "scenario/keys.h"
#include "wire/form.h"

#include <string.h>

void route_free(struct route *route)
{
    g_free(route->method);
    location_clear(&route->url);
    json_decref(route->query);
    json_decref(route->headers);
    g_free(route->idempotency);
    g_free(route->graphql_kind);
    g_free(route->graphql_field);
    g_free(route);
}

static bool check_arguments(const struct node *line, const struct tool *tool, GError **error)
{
    for (const char *at = line->text; (at = strpbrk(at, "{}")); at++) {
        const char *start = at;
        g_autofree char *name = g_strndup(at + 1, strcspn(at + 1, "{}/?"));
        at += strlen(name) + 1;
        bool well_formed = *start == '{' && *at == '}' && start[-1] != '$';
        if (well_formed && tool_takes(tool, name))
            continue;
        struct place place = node_place_within(line, (size_t)(start - line->text));
        return well_formed ? fail_no_argument(error, place, tool, name)
                           : fail_at(error, place,
                                     "an argument in a URL is written as {name}; mend this one");
    }
    return true;
}

/* A parameter is an argument by its name, so `id={id}` says nothing more. */
static bool read_query(struct route *route, const struct node *line, const char *query,
                       GError **error)
{
    g_autoptr(json_t) fields = form_parse(span_of_text(query), NULL, error);
    if (!fields)
        return place_error(error, line->place);
    const char *name;
    json_t *texts;
    json_object_foreach (fields, name, texts) {
        json_t *text = json_array_get(texts, 0);
        g_autofree char *own = g_strconcat("{", name, "}", NULL);
        if (json_array_size(texts) != 1 || !json_is_string(text))
            return fail_at(error, line->place, "\"%s\" needs one value in this query; keep one",
                           name);
        if (json_is_text(text, own))
            continue;
        if (strchr(name, '{') || strchr(json_string_value(text), '{'))
            return fail_at(error, line->place,
                           "a query parameter carries the argument of its own name; name the "
                           "argument \"%s\", and leave it out of the URL",
                           name);
        json_object_set(route->query, name, text);
    }
    return true;
}

static bool read_line(struct route *route, const struct node *line, const struct tool *tool,
                      GError **error)
{
    static const char *const methods[] = {"GET",   "HEAD",   "POST",    "PUT",
                                          "PATCH", "DELETE", "OPTIONS", NULL};
    if (!field_name(line, "a route", error))
        return false;
    const char *url = strchr(line->text, ' ');
    if (!url || !strstr(url, "://"))
        return fail_expected(error, line, "a route",
                             "a method and a URL, such as GET https://host/orders/{id}");
    route->method = g_strndup(line->text, (size_t)(url - line->text));
    g_autoptr(node_t) method = node_new_text(line->place, route->method);
    g_autofree char *query = NULL;
    return field_word(method, "method", methods, error) >= 0 &&
           check_arguments(line, tool, error) &&
           location_split(&route->url, &query, line, url + strspn(url, " "), error) &&
           (!query || read_query(route, line, query, error));
}

static bool check_header_name(const struct node *name, GError **error)
{
    if (!field_name(name, "a header's name", error))
        return false;
    return !name->text[strspn(name->text,
                              G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "!#$%&'*+-.^_`|~")] ||
           fail_expected(error, name, "a header's name", "letters, digits and dashes");
}

/* With a tool, each value names one of its arguments. */
static bool read_headers(json_t *texts, const struct node *headers, const struct tool *tool,
                         GError **error)
{
    if (!headers)
        return true;
    if (!field_is(headers, NODE_MAP, "\"headers\"", error))
        return false;
    FOR_EACH (const struct member *, header, headers->members) {
        const struct node *value = header->value;
        if (!check_header_name(header->key, error) || !field_name(value, "a header's value", error))
            return false;
        if (tool && !tool_takes(tool, value->text))
            return fail_no_argument(error, value->place, tool, value->text);
        json_object_set_new(texts, header->key->text, json_string(value->text));
    }
    return true;
}

static bool read_graphql(struct route *route, const struct node *operation, GError **error)
{
    if (!field_name(operation, "\"graphql\"", error))
        return false;
    const char *text = operation->text;
    if (!g_regex_match_simple("^(query|mutation) +[A-Za-z_][A-Za-z0-9_]*$", text, 0, 0))
        return fail_expected(error, operation, "\"graphql\"",
                             "\"query NAME\" or \"mutation NAME\"");
    route->graphql_kind = g_strndup(text, strcspn(text, " "));
    route->graphql_field = g_strdup(strrchr(text, ' ') + 1);
    return true;
}

bool route_read(struct tool *tool, const struct node *http, GError **error)
{
    struct route *route = tool->route = g_new0(struct route, 1);
    route->query = json_object();
    route->headers = json_object();
    if (http->kind == NODE_SCALAR)
        return read_line(route, http, tool, error);
    const struct node *idempotency = node_get(http, "idempotency");
    const struct node *graphql = node_get(http, "graphql");
    if (!keys_check(http, &http_keys, error) ||
        !read_line(route, node_get(http, "route"), tool, error) ||
        !read_headers(route->headers, node_get(http, "headers"), tool, error) ||
        (idempotency && !check_header_name(idempotency, error)))
        return false;
    route->idempotency = idempotency ? g_strdup(idempotency->text) : NULL;
    return !graphql || read_graphql(route, graphql, error);
}

char *route_signature(const struct route *route)
{
    const struct location *url = &route->url;
    g_autofree char *query = json_dumps(route->query, JSON_SORT_KEYS);
    GString *signature = g_string_new(route->graphql_field ? route->graphql_kind : route->method);
    g_string_append_printf(signature, " %s %d %s %d %s ",
                           route->graphql_field ? route->graphql_field : "", url->tls, url->host,
                           url->port, query);
    for (const char *at = *url->path ? url->path : "/"; *at; at++) {
        g_string_append_c(signature, *at);
        at = *at == '{' ? strchr(at, '}') : at;
    }
    return g_string_free(signature, FALSE);
}

bool http_read_reply(struct mock_case *mock, const struct node *map, GError **error)
{
    const struct node *headers = node_get(map, "headers");
    int64_t status = 0;
    if (!field_integer(map, "status", 200, 599, &status, error))
        return false;
    mock->status = (int)status;
    mock->headers = headers ? json_object() : NULL;
    return read_headers(mock->headers, headers, NULL, error);
}
