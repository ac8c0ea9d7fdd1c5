/* One message a line on a server's connections. Blank lines are passed over. */
#pragma once

#include "net/server.h"

struct line_handler {
    /* `line` is valid during the call. With a `problem`, it is what there is of the message.
     * Each call must be settled with connection_answer(). */
    void (*handle)(struct connection *connection, struct span line, const char *problem,
                   void *context);
};

/* Its handler is a struct line_handler. */
extern const struct protocol line_protocol;
