/* What a worker and the broker tell each other over a link. */
#pragma once

#include "broker/link.h"
#include "wire/web.h"

/* How a request ended. */
enum ending {
    ENDING_WHOLE,
    ENDING_REFUSED, /* by the broker */
    ENDING_UNSENT,  /* nothing of it reached the host */
    ENDING_BROKEN,  /* the host may have acted on it */
    ENDING_NO_SECRET,
};

struct sender {
    uintptr_t world; /* the address of a struct world: the same in every fork of the runner */
    bool model_call; /* false for a request that network.allow lets out, whatever its URL */
};

void message_send_request(struct link *link, struct sender sender,
                          const struct web_request *request);

/* A new request with no body, for web_request_free(). Nothing in it has been checked. */
struct web_request *message_read_request(struct span payload, struct sender *sender);

void message_send_head(struct link *link, int status, const GPtrArray *headers);

/* New headers. */
GPtrArray *message_read_head(struct span payload, int *status);

void message_send_end(struct link *link, enum ending ending, const char *why);

/* A new string: why it ended so. */
char *message_read_end(struct span payload, enum ending *ending);
