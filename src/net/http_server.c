#include "net/http_server.h"

#include "base/limits.h"
#include "wire/web.h"

#include <string.h>

/* Of a body that is too large, this much is waited for, so that the record shows what it was. */
#define OVERSIZED_START_BYTES (64 * KIB)
#define OVERSIZED_WAIT_MS 500

struct http_peer {
    struct http_exchange exchange; /* first, so that an exchange leads back to its peer */
    struct connection *connection;
    const struct http_handler *handler;
    void *context;
    struct http_parser parser;
    GString *body;
    bool used;
    /* Of the answer under way. */
    bool has_body, chunked, keep_alive;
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
                                            .status = status,
                                            .connection = peer->connection};
    peer->used = true;
    connection_limit_silence(peer->connection, 0);
    connection_owe(peer->connection);
    peer->handler->handle(&peer->exchange, peer->context);
}

static bool is_oversized(const struct http_peer *peer)
{
    return peer->parser.request.length > LIMIT_MESSAGE_BYTES;
}

/* Returns false if the request was refused. */
static bool screen_head(struct http_peer *peer)
{
    const struct http_request *request = &peer->parser.request;
    if (peer->handler->admit && !peer->handler->admit(request, peer->context)) {
        hand_over(peer, 401, "the token is missing or wrong");
        return false;
    }
    if (is_oversized(peer))
        connection_limit_silence(peer->connection, OVERSIZED_WAIT_MS);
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
            if (!screen_head(peer))
                return;
            break;
        case HTTP_BODY:
            if ((is_oversized(peer) && peer->body->len >= OVERSIZED_START_BYTES) ||
                !connection_reserve(peer->connection, peer->body->len + peer->parser.body.length)) {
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
    if (is_oversized(peer))
        hand_over(peer, 413, MESSAGE_TOO_LARGE);
    else if (http_parser_midway(&peer->parser))
        hand_over(peer, 400, "the connection closed in the middle of a request");
    else if (!peer->used && peer->handler->unused)
        peer->handler->unused(peer->connection, peer->context);
}

/* `lines` are more headers. `length` is -1 if `headers` say it, or if it is not known. */
static void begin(struct http_peer *peer, int status, const GPtrArray *headers, const char *lines,
                  gssize length)
{
    const struct http_request *request = peer->exchange.request;
    bool upgraded = status == 101;
    bool empty = status == 204 || status == 304;
    peer->has_body = !empty && g_strcmp0(request->method, "HEAD") != 0;
    peer->chunked = peer->has_body && length < 0 && !upgraded && request->is_1_1 &&
                    !headers_find(headers, "Content-Length");
    peer->keep_alive = request->keep_alive && !peer->exchange.problem && !upgraded;

    g_autoptr(GString) head = g_string_sized_new(256);
    http_write_head(head, status, headers);
    g_string_append(head, lines);
    if (length >= 0)
        g_string_append_printf(head, "Content-Length: %zd\r\n%s", length,
                               length > 0 ? "Content-Type: application/json\r\n" : "");
    if (peer->chunked)
        g_string_append(head, "Transfer-Encoding: chunked\r\n");
    g_string_append(head, peer->keep_alive || upgraded ? "\r\n" : "Connection: close\r\n\r\n");
    connection_send(peer->connection, span_of_string(head));
}

void http_begin(struct http_exchange *exchange, int status, const GPtrArray *headers)
{
    begin((struct http_peer *)exchange, status, headers, "", -1);
}

bool http_send(struct http_exchange *exchange, struct span bytes)
{
    struct http_peer *peer = (struct http_peer *)exchange;
    if (!peer->has_body || bytes.length == 0)
        return true;
    if (!peer->chunked)
        return connection_send(peer->connection, bytes);
    char size[sizeof "ffffffffffffffff\r\n"];
    g_snprintf(size, sizeof size, "%zx\r\n", bytes.length);
    connection_send(peer->connection, span_of_text(size));
    connection_send(peer->connection, bytes);
    return connection_send(peer->connection, span_of_text("\r\n"));
}

void http_end(struct http_exchange *exchange, bool whole)
{
    struct http_peer *peer = (struct http_peer *)exchange;
    reset(peer);
    if (!peer->keep_alive || !whole)
        connection_finish(peer->connection);
    connection_answer(peer->connection, span_of_text(peer->chunked && whole ? "0\r\n\r\n" : ""));
}

void http_respond(struct http_exchange *exchange, int status, const char *headers, struct span json)
{
    begin((struct http_peer *)exchange, status, NULL, headers, (gssize)json.length);
    http_send(exchange, json);
    http_end(exchange, true);
}

const struct protocol http_protocol = {
    .most_owed = 1, .open = open_peer, .receive = receive, .end = end, .free = free_peer};
