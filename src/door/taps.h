/* Reads a sandbox's taps. The kernel has little room for packets and recording one is slow, so they
 * are collected at once and handled later, a few at a time. Losing one fails the session. */
#pragma once

#include "seam/session.h"
#include "wire/packet.h"

struct taps;

struct tap_reader {
    /* As a packet is collected: the host that it was meant for, or NULL to pass over it. */
    char *(*address)(const struct flow *flow, void *context);
    /* Later, in order: the first packet of each flow, and every UDP packet to DNS_PORT, which alone
     * have a payload. */
    void (*handle)(const struct flow *flow, const char *host, bool first, struct span payload,
                   void *context);
    void *context;
};

/* `fds` are those of struct sandbox_handles, and stay the sandbox's. */
struct taps *taps_new(struct session *session, const int *fds, const struct tap_reader *reader);
void taps_free(struct taps *taps);

/* Collects all that has been sent so far. It may be called from `handle`. */
void taps_collect(struct taps *taps);

/* For when the agent is gone: handles all that it sent. */
void taps_drain(struct taps *taps);
