/* The broker's side of one request. */
#pragma once

#include "broker/outbound.h"
#include "broker/vault.h"

/* What all requests share. */
struct relays {
    const struct suite *suite;
    struct event_base *loop;
    struct vault *vault;
    struct pools *pools;
};

/* Takes over a worker's socket, and serves it until the worker closes it. */
void relay_start(const struct relays *relays, int fd);
