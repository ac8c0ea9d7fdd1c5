#include "door/mcp.h"

#include "door/mcp_methods.h"

#include <string.h>

static void send_line(void *connection, int status G_GNUC_UNUSED, GString *json)
{
    if (json->len > 0)
        g_string_append_c(json, '\n');
    connection_answer(connection, span_of_string(json));
}

static void handle_line(struct connection *connection, struct span line, const char *problem,
                        void *session)
{
    const struct mcp_client client = {.session = session, .send = send_line, .target = connection};
    if (problem)
        mcp_turn_away(&client, line, 400, MCP_INVALID_REQUEST, problem);
    else
        mcp_receive(&client, line);
}

static void send_response(void *exchange, int status, GString *json)
{
    http_respond(exchange, status, "", span_of_string(json));
}

/* A web page on another site must not reach the tools through its visitor's browser. */
static bool is_foreign(const char *origin)
{
    static const char *const own_hosts[] = {"localhost", "127.0.0.1", "::1", NULL};
    g_autofree char *host = NULL;
    return origin && !(g_uri_split_network(origin, G_URI_FLAGS_NONE, NULL, &host, NULL, NULL) &&
                       g_strv_contains(own_hosts, host));
}

void mcp_serve_http(struct session *session, struct http_exchange *exchange)
{
    const struct http_request *request = exchange->request;
    const struct mcp_client client = {session, request, send_response, exchange};
    if (exchange->problem)
        mcp_turn_away(&client, exchange->body, exchange->status, MCP_INVALID_REQUEST,
                      exchange->problem);
    else if (is_foreign(http_header(request, "Origin")))
        mcp_turn_away(&client, exchange->body, 403, MCP_INVALID_REQUEST,
                      "requests from that origin are refused");
    /* Earlier revisions try GET for a stream and DELETE for a session. There is neither. */
    else if (strcmp(request->method, "POST") != 0)
        http_respond(exchange, 405, "Allow: POST\r\n", (struct span){0});
    else
        mcp_receive(&client, exchange->body);
}

static void handle_request(struct http_exchange *exchange, void *session)
{
    const char *path = exchange->request->path;
    if (!exchange->problem && strcmp(path, "/mcp") != 0 && strcmp(path, "/mcp/") != 0) {
        exchange->status = 404;
        exchange->problem = "the MCP endpoint is /mcp";
    }
    mcp_serve_http(session, exchange);
}

const struct http_handler mcp_http_handler = {.handle = handle_request};
const struct line_handler mcp_line_handler = {.handle = handle_line};
