/* HTTP/1.1 on a server's connections. Bodies are gathered, up to LIMIT_MESSAGE_BYTES. */
#pragma once

#include "net/server.h"
#include "wire/http.h"

/* One request. It is valid until it is given to http_respond(), which it must be, once. */
struct http_exchange {
    const struct http_request *request; /* its method is NULL if not even that could be read */
    struct span body;                   /* with a `problem`, what there is of the message */
    const char *problem;                /* NULL, or why it must be refused with `status` */
    int status;
    struct connection *connection;
};

struct http_handler {
    /* Optional. Sees each head; on false, the body is not read and `handle` gets a 401 problem. */
    bool (*admit)(const struct http_request *request, void *context);
    void (*handle)(struct http_exchange *exchange, void *context);
    /* Optional. A connection has ended without one byte of a request. */
    void (*unused)(const struct connection *connection, void *context);
};

/* Its handler is a struct http_handler. */
extern const struct protocol http_protocol;

/* `json` may be empty. `headers` are whole lines, or "". */
void http_respond(struct http_exchange *exchange, int status, const char *headers,
                  struct span json);

/* Or in parts, through connection_send(). With a Content-Length among `headers` (name, value...)
 * the parts must come to that. After status 101 they go as they are, and the connection ends with
 * them. An answer that is not `whole` is cut off so that the client can tell. */
void http_begin(struct http_exchange *exchange, int status, const GPtrArray *headers);
bool http_send(struct http_exchange *exchange, struct span bytes);
void http_end(struct http_exchange *exchange, bool whole);
