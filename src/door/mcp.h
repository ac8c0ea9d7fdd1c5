/* The MCP door: turns a client's messages into actions, over HTTP or a line at a time. */
#pragma once

#include "net/http_server.h"
#include "net/line_server.h"
#include "seam/session.h"

/* Their context is a struct session. The HTTP one answers at /mcp. */
extern const struct http_handler mcp_http_handler;
extern const struct line_handler mcp_line_handler;

/* Answers a request to the session's MCP endpoint, wherever that is. */
void mcp_serve_http(struct session *session, struct http_exchange *exchange);
