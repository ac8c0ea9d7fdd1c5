#include "scenario/http.h"

#include "scenario/arguments.h"
#include "scenario/fields.h"
#include "scenario/keys.h"

#include <string.h>

/* The URL with a letter for each {argument}. */
static char *without_arguments(const char *url, const struct node *route, const struct tool *tool,
                               GError **error)
{
    g_autoptr(GString) plain = g_string_new(NULL);
    for (const char *at = url; *at; at++) {
        if (*at != '{') {
            g_string_append_c(plain, *at);
            continue;
        }
        size_t offset = (size_t)(at - route->text);
        g_autofree char *name = g_strndup(at + 1, strcspn(at + 1, "}"));
        at += strlen(name) + 1;
        if (!*at || g_str_has_suffix(plain->str, "$")) {
            fail_at(error, node_place_within(route, offset),
                    "an argument in a URL is written as {name}; mend this one");
            return NULL;
        }
        if (!tool_takes(tool, name)) {
            fail_no_argument(error, node_place_within(route, offset), tool, name);
            return NULL;
        }
        g_string_append_c(plain, 'x');
    }
    return g_strdup(plain->str);
}

static bool check_route(const struct node *route, const struct tool *tool, GError **error)
{
    static const char *const methods[] = {"GET",   "HEAD",   "POST",    "PUT",
                                          "PATCH", "DELETE", "OPTIONS", NULL};
    static const char form[] = "a method and a URL, such as GET https://host/orders/{id}";
    if (!field_name(route, "a route", error))
        return false;
    const char *url = strchr(route->text, ' ');
    if (!url)
        return fail_expected(error, route, "a route", form);
    g_autofree char *word = g_strndup(route->text, (size_t)(url - route->text));
    g_autoptr(node_t) method = node_new_text(route->place, word);
    if (field_word(method, "method", methods, error) < 0)
        return false;
    g_autofree char *plain = without_arguments(url + strspn(url, " "), route, tool, error);
    if (!plain)
        return false;
    g_autoptr(GUri) uri =
        strpbrk(plain, " }") ? NULL : g_uri_parse(plain, G_URI_FLAGS_ENCODED, NULL);
    const char *scheme = uri ? g_uri_get_scheme(uri) : "";
    return ((g_str_equal(scheme, "http") || g_str_equal(scheme, "https")) && g_uri_get_host(uri) &&
            *g_uri_get_host(uri)) ||
           fail_expected(error, route, "a route", form);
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
static bool check_headers(const struct node *headers, const struct tool *tool, GError **error)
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
    }
    return true;
}

static bool check_graphql(const struct node *operation, GError **error)
{
    if (!field_name(operation, "\"graphql\"", error))
        return false;
    return g_regex_match_simple("^(query|mutation) +[A-Za-z_][A-Za-z0-9_]*$", operation->text, 0,
                                0) ||
           fail_expected(error, operation, "\"graphql\"", "\"query NAME\" or \"mutation NAME\"");
}

bool http_check(const struct node *http, const struct tool *tool, GError **error)
{
    if (http->kind == NODE_SCALAR)
        return check_route(http, tool, error);
    const struct node *idempotency = node_get(http, "idempotency");
    const struct node *graphql = node_get(http, "graphql");
    return keys_check(http, &http_keys, error) &&
           check_route(node_get(http, "route"), tool, error) &&
           check_headers(node_get(http, "headers"), tool, error) &&
           (!idempotency || check_header_name(idempotency, error)) &&
           (!graphql || check_graphql(graphql, error));
}

bool http_check_reply(const struct node *mock, GError **error)
{
    int64_t status = 0;
    return field_integer(mock, "status", 200, 599, &status, error) &&
           check_headers(node_get(mock, "headers"), NULL, error);
}
