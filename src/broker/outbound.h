/* One way out to a real host: where it leads, whom it trusts, and which addresses it refuses. */
#pragma once

#include "broker/permit.h"
#include "broker/reply.h"
#include "net/transfers.h"

/* Connections are shared only by requests that trust the same authorities and may reach the same
 * addresses. It lasts as long as the process. */
struct pools;
struct pools *pools_new(struct event_base *loop);

/* A request that has been judged and rebuilt. All of it outlives what carries it. */
struct errand {
    struct event_base *loop;
    struct pools *pools;
    struct link *link;
    struct permit permit;
    const struct web_request *request;
    struct reply *reply;
};

struct outbound {
    const struct errand *errand;
    CURL *handle;
    struct transfers *pool;
    bool sent; /* whether the host may have had any of the request */

    bool in_pool;
    struct curl_slist *detour;
    const char *refused; /* the kind of address, if one was */
    bool tried;          /* whether any was not */
    char problem[CURL_ERROR_SIZE];
};

/* Prepares a handle that has all but the request. The caller adds it to the pool, and keeps
 * `in_pool` true while it is there. */
void outbound_open(struct outbound *outbound, const struct errand *errand);

/* Also ends a transfer that is under way. May be repeated. */
void outbound_close(struct outbound *outbound);

/* Whether a connection to this numeric address may be used. */
bool outbound_admits(struct outbound *outbound, const char *address);

/* Ends the reply with the reason why libcurl gave up. */
void outbound_fail(const struct outbound *outbound, CURLcode code);
