/* A request that an agent makes of a host, apart from how it was framed. */
#pragma once

#include "base/span.h"

/* What `methods` in network.allow calls a raw connection, and a request with an Upgrade header. */
#define METHOD_TCP "TCP"
#define METHOD_UPGRADE "UPGRADE"

/* Borrows all its parts. */
struct web_request {
    bool tls;
    const char *host; /* in lower case with no final dot, or an address with no brackets */
    int port;
    const char *method;       /* METHOD_TCP for a raw connection, which has none of the below */
    const char *target;       /* path and query, as they were sent; starts with "/" */
    const GPtrArray *headers; /* char *: name, value, name, value... */
    struct span body;
};

/* The method that rules judge it by: its own, or METHOD_UPGRADE. */
const char *web_request_action(const struct web_request *request);

/* Whether it only reads: GET or HEAD, with no body, upgrade or header that overrides the method. */
bool web_request_reads(const struct web_request *request);

/* New strings: the target up to any "?"; "https://host/target", with any unusual port. */
char *web_request_path(const struct web_request *request);
char *web_request_url(const struct web_request *request);

/* A copy that owns its parts. */
struct web_request *web_request_copy(const struct web_request *request);
void web_request_free(struct web_request *copy);

/* A new host name as struct web_request has it, and the port or -1, from "Host:443" or "[::1]".
 * NULL if it is malformed. */
char *web_host_parse(const char *authority, int *port);

/* Lists of headers, as in struct web_request. Names are compared without letter case. */
GPtrArray *headers_new(void);
void headers_add(GPtrArray *headers, const char *name, const char *value);
const char *headers_find(const GPtrArray *headers, const char *name);

/* Whether a header is about one connection or its framing, and so is never passed on. */
bool header_is_hop_by_hop(const char *name);
