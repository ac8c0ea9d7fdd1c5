#include "net/http_server.h"

#include "base/limits.h"

#include <string.h>

struct http_peer {
    struct http_exchange exchange; /* first, so that an exchange leads back to its peer */
    struct connection *connection;
    const struct http_handler *handler;
    void *context;
    struct http_parser parser;
    GString *body;
};

static void reset(struct http_peer *peer)
{
    http_parser_reset(&peer->parser);
    if (peer->body)
        g_string_free(peer->body, TRUE);
    peer->body = g_string_new(NULL);
    connection_reserve(peer->connection, 0);
}

static void *open_peer(struct connection *connection, const void *handler, void *context)
{
    struct http_peer *peer = g_new0(struct http_peer, 1);
    *peer = (struct http_peer){.connection = connection, .handler = handler, .context = context};
    reset(peer);
    return peer;
}

static void free_peer(void *data)
{
    struct http_peer *peer = data;
    http_parser_clear(&peer->parser);
    g_string_free(peer->body, TRUE);
    g_free(peer);
}

static void hand_over(struct http_peer *peer, int status, const char *problem)
{
    const GString *text = problem && peer->body->len == 0 ? peer->parser.line : peer->body;
    peer->exchange = (struct http_exchange){.request = &peer->parser.request,
                                            .body = span_of_string(text),
                                            .problem = problem,
                                            .status = status};
    connection_owe(peer->connection);
    peer->handler->handle(&peer->exchange, peer->context);
}

/* Returns false if the request was refused. */
static bool screen_head(struct http_peer *peer, struct span rest)
{
    const struct http_request *request = &peer->parser.request;
    if (peer->handler->admit && !peer->handler->admit(request, peer->context)) {
        hand_over(peer, 401, "the token is missing or wrong");
        return false;
    }
    if (request->length > LIMIT_MESSAGE_BYTES) {
        span_append_to(rest, peer->body);
        hand_over(peer, 413, MESSAGE_TOO_LARGE);
        return false;
    }
    if (request->expects_continue) {
        connection_owe(peer->connection);
        connection_answer(peer->connection, span_of_text("HTTP/1.1 100 Continue\r\n\r\n"));
    }
    return true;
}

static void receive(void *data, struct span *input)
{
    struct http_peer *peer = data;
    for (;;) {
        switch (http_parser_next(&peer->parser, input)) {
        case HTTP_MORE:
            return;
        case HTTP_HEAD:
            if (!screen_head(peer, *input))
                return;
            break;
        case HTTP_BODY:
            if (!connection_reserve(peer->connection, peer->body->len + peer->parser.body.length)) {
                hand_over(peer, 413, MESSAGE_TOO_LARGE);
                return;
            }
            span_append_to(peer->parser.body, peer->body);
            break;
        case HTTP_END:
            hand_over(peer, 0, NULL);
            return;
        case HTTP_BAD:
            hand_over(peer, peer->parser.status, peer->parser.problem);
            return;
        }
    }
}

static void end(void *data)
{
    struct http_peer *peer = data;
    if (http_parser_midway(&peer->parser))
        hand_over(peer, 400, "the connection closed in the middle of a request");
}

void http_respond(struct http_exchange *exchange, int status, const char *headers, struct span json)
{
    struct http_peer *peer = (struct http_peer *)exchange;
    bool keep_alive = exchange->request->keep_alive && !exchange->problem;
    g_autoptr(GString) response = g_string_sized_new(json.length + 256);
    http_write_head(response, status, headers, json.length, keep_alive);
    if (g_strcmp0(exchange->request->method, "HEAD") != 0)
        span_append_to(json, response);
    reset(peer);
    if (!keep_alive)
        connection_finish(peer->connection);
    connection_answer(peer->connection, span_of_string(response));
}

const struct protocol http_protocol = {
    .most_owed = 1, .open = open_peer, .receive = receive, .end = end, .free = free_peer};
