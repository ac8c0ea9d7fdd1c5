/* What a process lends to the sessions that it hosts: a loop, and the way to start sandboxes. */
#pragma once

#include "base/span.h"
#include "net/authority.h"
#include "sandbox/sandbox.h"

#define STATE_FILE "state.sqlite"
#define STATE_VARIABLE "PADDOCK_STATE=" GUEST_EXCHANGE "/" STATE_FILE

struct host {
    struct event_base *loop;
    int launcher;
    int broker;                  /* broker_fd(), or -1 if the run can reach nothing real */
    struct authority *authority; /* signs for every name that an agent asks for */
    GHashTable *profiles;        /* a struct program or agent_config to its profile's number */
    /* Optional. Tells the user of a wait that would otherwise look like a hang. */
    void (*notify)(const char *text);
};

/* Starts a sandbox with the profile declared for `owner`. */
struct sandbox *host_start(const struct host *host, const void *owner,
                           struct sandbox_request request);

/* Puts a file in GUEST_EXCHANGE, for a program that is held. */
bool exchange_put(const struct sandbox_handles *handles, const char *name, struct span bytes,
                  GError **error);

/* A new line on how a program ended, with the last thing that it said. */
char *program_complaint(const struct sandbox_end *end);
