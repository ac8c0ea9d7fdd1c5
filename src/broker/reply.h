/* What a real host answers, on its way to the worker. All of it is scrubbed here. */
#pragma once

#include "broker/echo.h"
#include "broker/message.h"

struct reply;

/* All three must outlive it. */
struct reply *reply_new(struct link *link, const struct echoes *echoes,
                        const struct web_request *request);
void reply_free(struct reply *reply);

enum reply_state {
    REPLY_IN_HEAD,
    REPLY_IN_BODY,
    REPLY_SWITCHED, /* the connection is raw, or has been upgraded */
    REPLY_ENDED,    /* the worker has been told, and all that follows is ignored */
};

enum reply_state reply_state(const struct reply *reply);

/* The next line of a head, without its line feed. One that cannot be read, or that announces a body
 * that cannot be, ends the reply. Interim heads and trailers are passed over. */
void reply_line(struct reply *reply, struct span line);

/* Instead of a head, for a raw connection that is now open. */
void reply_open_raw(struct reply *reply);

/* Once the head is whole: the length of the body, or -1 if it is chunked, packed or not stated. */
int64_t reply_length(const struct reply *reply);

/* The next part of the body, unpacked. */
void reply_bytes(struct reply *reply, struct span bytes);

void reply_finish(struct reply *reply);
void reply_fail(struct reply *reply, enum ending ending, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
