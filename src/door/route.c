#include "door/route.h"

#include "door/route_args.h"
#include "door/route_graphql.h"
#include "door/route_path.h"
#include "wire/form.h"
#include "wire/graphql.h"

#include <string.h>

/* A request, taken apart once for all the routes. */
struct search {
    const struct world *world;
    const struct web_request *request;
    const char *method;
    GPtrArray *segments;
    bool ends_in_slash;
};

static void match_free(void *pointer)
{
    struct route_match *match = pointer;
    json_decref(match->args);
    g_free(match->problem);
    g_free(match->idempotency_key);
    json_decref(match->selection);
    g_free(match);
}

/* A real server may obey these headers, so the call is taken for what they make it. */
static const char *meant_method(const struct web_request *request)
{
    static const char *const headers[] = {"X-HTTP-Method-Override", "X-HTTP-Method",
                                          "X-Method-Override"};
    for (size_t at = 0; at < G_N_ELEMENTS(headers); at++)
        if (headers_find(request->headers, headers[at]))
            return headers_find(request->headers, headers[at]);
    return web_request_action(request);
}

static bool is_method(const struct search *search, const char *method)
{
    return g_ascii_strcasecmp(search->method, method) == 0;
}

static bool only_gets(const struct search *search)
{
    return is_method(search, "GET") || is_method(search, "HEAD");
}

static bool method_fits(const struct search *search, const struct route *route)
{
    if (route->graphql_field && (only_gets(search) || is_method(search, "POST")))
        return true;
    return is_method(search, route->method) ||
           (is_method(search, "HEAD") && g_str_equal(route->method, "GET"));
}

static bool query_fits(const struct search *search, const struct route *route)
{
    if (json_object_size(route->query) == 0)
        return true;
    g_autoptr(json_t) fields = form_parse(request_query(search->request), route->query, NULL);
    const char *name;
    json_t *fixed;
    json_object_foreach (route->query, name, fixed) {
        const json_t *texts = json_object_get(fields, name);
        size_t index = 0;
        while (index < json_array_size(texts) && !json_equal(json_array_get(texts, index), fixed))
            index++;
        if (index == json_array_size(texts))
            return false;
    }
    return true;
}

static bool fits(const struct search *search, const struct route *route)
{
    const struct web_request *request = search->request;
    return route->url.port == request->port && route->url.tls == request->tls &&
           strcmp(route->url.host, request->host) == 0 &&
           template_fits(route->url.path, search->segments, NULL) && method_fits(search, route) &&
           query_fits(search, route);
}

static int exactness(const struct search *search, const struct route *route)
{
    return 2 * is_method(search, route->method) +
           (g_str_has_suffix(route->url.path, "/") == search->ends_in_slash);
}

/* Positive if `left` names the request's URL more closely than `right`. */
static int compare_urls(const struct route *left, const struct route *right)
{
    int order = template_compare(left->url.path, right->url.path);
    return order ? order : (int)json_object_size(left->query) - (int)json_object_size(right->query);
}

static bool answers_field(const struct route *route, const json_t *field)
{
    return json_is_text(json_object_get(field, "name"), route->graphql_field) &&
           json_is_text(json_object_get(field, "kind"), route->graphql_kind);
}

/* The closest tool, and the first of equals. `field` narrows a search among GraphQL's. */
static const struct tool *find_tool(const struct search *search, bool graphql, const json_t *field)
{
    const struct tool *best = NULL;
    FOR_EACH (const struct tool *, tool, search->world->tools) {
        const struct route *route = tool->route;
        if (!route || (route->graphql_field != NULL) != graphql ||
            (field && !answers_field(route, field)) || !fits(search, route))
            continue;
        int order = best ? compare_urls(route, best->route) : 1;
        if (order > 0 || (order == 0 && exactness(search, route) > exactness(search, best->route)))
            best = tool;
    }
    return best;
}

static void set_problem(struct route_match *match, const struct web_request *request,
                        const char *problem)
{
    match->problem = g_utf8_make_valid(problem, -1);
    if (match->args)
        return;
    g_autoptr(GString) text = g_string_new(request->target);
    if (request->body.length > 0)
        span_append_to(request->body, g_string_append_c(text, '\n'));
    match->args = json_string_lossy(text->str, text->len);
}

/* `field` is NULL for REST. */
static struct route_match *add_match(GPtrArray *matches, const struct tool *tool,
                                     const struct web_request *request, json_t *field)
{
    struct route_match *match = g_new0(struct route_match, 1);
    g_ptr_array_add(matches, match);
    match->tool = tool;
    match->selection = json_incref(field);
    json_t *field_args = json_object_get(field, "args");
    g_autoptr(GError) error = NULL;
    match->args =
        tool ? route_arguments(tool, request, field_args, &error) : json_incref(field_args);
    if (error)
        set_problem(match, request, error->message);
    const char *header = tool ? tool->route->idempotency : NULL;
    const char *key = header ? headers_find(request->headers, header) : NULL;
    match->idempotency_key = key && *key ? g_utf8_make_valid(key, -1) : NULL;
    return match;
}

static void add_field(GPtrArray *matches, const struct search *search, json_t *field)
{
    const char *kind = json_get_string(field, "kind"), *name = json_get_string(field, "name");
    struct route_match *match =
        add_match(matches, find_tool(search, true, field), search->request, field);
    if (match->problem || g_str_equal(name, GRAPHQL_TYPENAME))
        return;
    if (!match->tool)
        match->problem = g_strdup_printf("there is no %s \"%s\"", kind, name);
    else if (g_str_equal(kind, "mutation") && only_gets(search))
        match->problem = g_strdup("a mutation cannot be sent with GET; use POST");
    /* One key may cover several fields, which are not repeats of one another. */
    g_autofree char *key = g_steal_pointer(&match->idempotency_key);
    if (key)
        match->idempotency_key = g_strjoin("\n", key, json_get_string(field, "key"), NULL);
}

static void add_graphql(GPtrArray *matches, const struct search *search)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) fields = request_root_fields(search->request, &error);
    g_autoptr(json_t) no_field = json_object();
    size_t index;
    json_t *field;
    json_array_foreach (fields, index, field)
        add_field(matches, search, field);
    if (error)
        set_problem(add_match(matches, NULL, search->request, no_field), search->request,
                    error->message);
    else if (fields && matches->len == 0)
        add_match(matches, NULL, search->request, no_field);
}

/* Whether it is sure that no GraphQL tool is called, so that a plain route may have the request. */
static bool calls_nothing(const GPtrArray *matches)
{
    FOR_EACH (const struct route_match *, match, matches)
        if (match->tool || json_is_string(match->args))
            return false;
    return true;
}

GPtrArray *route_match(const struct world *world, const struct web_request *request)
{
    GPtrArray *matches = g_ptr_array_new_with_free_func(match_free);
    if (!request->target)
        return matches;
    g_autofree char *path = web_request_path(request);
    g_autoptr(GPtrArray) segments = path_segments(path);
    const struct search search = {world, request, meant_method(request), segments,
                                  g_str_has_suffix(path, "/")};
    const struct tool *plain = find_tool(&search, false, NULL);
    const struct tool *graphql = find_tool(&search, true, NULL);
    if (graphql && (!plain || compare_urls(graphql->route, plain->route) >= 0))
        add_graphql(matches, &search);
    if (plain && calls_nothing(matches)) {
        g_ptr_array_set_size(matches, 0);
        add_match(matches, plain, request, NULL);
    }
    return matches;
}
