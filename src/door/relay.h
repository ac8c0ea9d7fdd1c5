/* Passes the seam's answer to a request or a raw connection on to the agent, as it comes. */
#pragma once

#include "net/http_server.h"
#include "seam/network.h"

/* Answers the exchange. */
void relay_request(struct session *session, const struct web_request *request,
                   struct http_exchange *exchange);

/* Settles an answer that the connection is owed, and ends the connection. */
void relay_connection(struct session *session, const struct web_request *request,
                      struct connection *connection);
