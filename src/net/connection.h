/* What a server and its connections share. The rest of a connection is in server.h. */
#pragma once

#include "net/server.h"

struct server {
    struct event_base *loop;
    struct server_options options;
    GPtrArray *listeners;
    struct event *review; /* looks, from the loop, at whether the server is empty */
    GQueue connections;
    size_t reserved;
    bool draining;
    void (*emptied)(void *context);
    void *emptied_context;
};

/* Takes over the descriptors, and adds the connection to the server's. */
void connection_open(struct server *server, const struct server_options *options, int input,
                     int output);

/* Has the loop look at it soon. */
void connection_wake(struct connection *connection);

void connection_free(struct connection *connection);
