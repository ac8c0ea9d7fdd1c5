/* DNS over TCP, where each message follows its length. */
#pragma once

#include "net/server.h"

struct dns_handler {
    /* Appends the reply, or returns false if `message` is no query. */
    bool (*answer)(struct span message, GString *reply, void *context);
    /* Comes once for a connection that carried anything but queries, or nothing. */
    void (*misused)(void *context);
};

/* Its handler is a struct dns_handler. */
extern const struct protocol dns_protocol;
