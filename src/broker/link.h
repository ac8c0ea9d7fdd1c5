/* The socket that a worker and the broker share for one request, as frames that go both ways.
 * The worker closes it, once it has the end or has lost interest. */
#pragma once

#include "base/span.h"
#include "net/loop.h"

enum frame {
    FRAME_BODY,    /* to the broker: the request's body, before the request */
    FRAME_REQUEST, /* to the broker: see message.h, as for the next two */
    FRAME_HEAD,
    FRAME_END,
    FRAME_BYTES, /* either way; to the broker, none mean that no more will come */
};

/* Each comes from the loop, and may free the link. */
struct link_events {
    void (*frame)(enum frame frame, struct span payload, void *context);
    /* All that was sent has left this process. */
    void (*drained)(void *context);
    /* The other end is gone, or has sent what is not a frame. It must free the link. */
    void (*closed)(void *context);
};

struct link;

/* Takes over `fd`. */
struct link *link_new(struct event_base *loop, int fd, const struct link_events *events,
                      void *context);
void link_free(struct link *link);

/* Takes any payload of up to LIMIT_MESSAGE_BYTES, however full the link is. */
void link_send(struct link *link, enum frame frame, struct span payload);

/* Whether the sender should wait for `drained`. */
bool link_is_full(const struct link *link);

/* While it is held, only the frames that have been read already still come. */
void link_hold(struct link *link, bool held);
