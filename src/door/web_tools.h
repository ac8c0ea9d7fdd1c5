/* Answers a request at a tool's production URL. */
#pragma once

#include "net/http_server.h"
#include "seam/network.h"

/* Returns false, and leaves the exchange alone, if no tool's route fits. */
bool web_serve_tools(struct session *session, const struct web_request *request,
                     struct http_exchange *exchange);
