#include "door/web_tools.h"

#include "door/route.h"

#include <string.h>

/* The calls of one request: one, or one for each root field of a GraphQL operation. */
struct serving {
    struct http_exchange *exchange;
    GPtrArray *matches;
    json_t *results;
    bool *failed;
    int unanswered;
    int status;
    GPtrArray *headers;
};

struct part {
    struct serving *serving;
    guint index;
};

static void respond(const struct serving *serving)
{
    g_autoptr(json_t) body = route_reply(serving->matches, serving->results, serving->failed);
    const char *type = headers_find(serving->headers, "Content-Type");
    /* A mock that names another type and gives text means that very text. */
    g_autofree char *text =
        type && !strcasestr(type, "json") ? json_plain_text(body) : json_text(body);
    g_autofree char *length = g_strdup_printf("%zu", strlen(text));
    if (serving->status != 204 && serving->status != 304)
        headers_add(serving->headers, "Content-Length", length);
    if (!type)
        headers_add(serving->headers, "Content-Type", "application/json");
    http_begin(serving->exchange, serving->status, serving->headers);
    http_send(serving->exchange, span_of_text(text));
    http_end(serving->exchange, true);
}

static void settle(struct serving *serving)
{
    if (--serving->unanswered > 0)
        return;
    respond(serving);
    g_ptr_array_unref(serving->matches);
    json_decref(serving->results);
    g_ptr_array_unref(serving->headers);
    g_free(serving->failed);
    g_free(serving);
}

static void on_reply(const struct reply *reply, void *context)
{
    g_autofree struct part *part = context;
    struct serving *serving = part->serving;
    const struct route_match *match = serving->matches->pdata[part->index];
    bool failed = serving->failed[part->index] = reply->outcome != OUTCOME_OK;
    json_array_set(serving->results, part->index, reply->result);
    /* GraphQL tells of failure in its body. */
    if (!match->selection)
        serving->status = reply->status ? reply->status : failed ? 400 : 200;
    const char *name;
    json_t *value;
    json_object_foreach (reply->headers, name, value) {
        g_autofree char *text = json_plain_text(value);
        if (!header_is_hop_by_hop(name) && g_ascii_strcasecmp(name, "Content-Length") != 0)
            headers_add(serving->headers, name, text);
    }
    settle(serving);
}

static void serve_match(struct session *session, const struct web_request *request,
                        const struct route_match *match, struct part *part)
{
    if (!match->tool && !match->problem) {
        on_reply(&(struct reply){OUTCOME_OK, .result = json_null()}, part);
        return;
    }
    if (!match->problem) {
        session_call_route(session, match->tool, match->args, request, match->idempotency_key,
                           on_reply, part);
        return;
    }
    if (match->tool)
        session_refuse_route(session, match->tool, match->args, request, match->problem);
    else
        session_refuse_request(session, request, match->problem);
    g_autoptr(json_t) result = error_result("%s", match->problem);
    on_reply(&(struct reply){OUTCOME_FAILED, .result = result}, part);
}

bool web_serve_tools(struct session *session, const struct web_request *request,
                     struct http_exchange *exchange)
{
    g_autoptr(GPtrArray) matches = route_match(session_world(session), request);
    if (matches->len == 0)
        return false;
    struct serving *serving = g_new0(struct serving, 1);
    *serving = (struct serving){exchange,
                                g_ptr_array_ref(matches),
                                json_array(),
                                g_new0(bool, matches->len),
                                (int)matches->len + 1,
                                200,
                                headers_new()};
    FOR_EACH (const struct route_match *, match, matches) {
        json_array_append_new(serving->results, json_null());
        const struct part part = {serving, match_index};
        serve_match(session, request, match, g_memdup2(&part, sizeof part));
    }
    settle(serving);
    return true;
}
