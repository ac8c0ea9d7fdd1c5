/* One program in one sandbox, as a worker sees it. Nothing here blocks. */
#pragma once

#include "sandbox/launcher.h"

#include <event2/event.h>

struct sandbox;

enum sandbox_reason {
    SANDBOX_EXITED,    /* by itself, with `status` */
    SANDBOX_SIGNALLED, /* by a signal that was not Paddock's; `status` is its number */
    SANDBOX_TIME,      /* these went past a limit, whatever their exit status */
    SANDBOX_MEMORY,
    SANDBOX_PROCESSES,
    SANDBOX_DISK,
    SANDBOX_OUTPUT,
    SANDBOX_STOPPED, /* by sandbox_stop() */
    SANDBOX_FAILED,  /* Paddock could not make the sandbox or start the program, or lost it */
};

struct sandbox_end {
    enum sandbox_reason reason;
    int status;
    /* Reads on from "the agent ": `exited with status 1`, `ran past its time limit of 90s`. For
     * SANDBOX_FAILED it is the cause, and stands alone. */
    const char *description;
    const GString *out; /* all of stdout, up to LIMIT_STDOUT_BYTES */
    const GString *err; /* the last LIMIT_STDERR_BYTES of stderr */
};

/* Owned by the sandbox, and valid until sandbox_free(), also after it has ended. */
struct sandbox_handles {
    int http_listener; /* GUEST_MCP_PORT, non-blocking; -1 without `doors` */
    int line_listener; /* GUEST_MCP_SOCKET, likewise */
    int exchange;      /* the folder GUEST_EXCHANGE */
    int workspace;     /* the workspace as the program sees it */
    /* Non-blocking, and -1 without `doors`. */
    int dns_socket, dns_listener; /* at GUEST_RESOLVER */
    int taps[TAP_COUNT];          /* those for IPv6 are -1 where there is none */
};

struct sandbox_request {
    int profile;
    char *const *argv;
    char *const *env; /* NAME=VALUE, over the sandbox's own PATH, HOME, LANG and the like */
    int input;        /* becomes stdin, and stays the caller's to close; -1 for an empty one */
    /* Whether the program must wait until `ready` has returned, so that it can lay out files. */
    bool hold;

    /* Callbacks run from the loop, never from inside a call to this interface. */
    /* Optional. Comes before `ended`, unless the sandbox could not be made. */
    void (*ready)(const struct sandbox_handles *handles, void *context);
    /* Optional. Takes the output (1 or 2) as it comes, instead of it being kept and capped. */
    void (*output)(int stream, const char *bytes, size_t length, void *context);
    /* Comes once, when every process of the sandbox is gone and all its output is read. `end` is
     * valid until sandbox_free(), which the callback may call. */
    void (*ended)(const struct sandbox_end *end, void *context);
    void *context;
};

/* Never fails: what goes wrong is told to `ended`. Copies what it needs of `request`. */
struct sandbox *sandbox_start(struct event_base *loop, int launcher_fd,
                              const struct sandbox_request *request);

/* A new non-blocking socket in its network, from `ready` until it ends, or -1. It may wait for a
 * moment. With `doors` alone. */
int sandbox_socket(struct sandbox *sandbox, int family, int type, GError **error);

/* Stops or restarts the clock that its time limit is measured on. */
void sandbox_pause_clock(struct sandbox *sandbox, bool paused);

/* Kills all its processes; `ended` follows. */
void sandbox_stop(struct sandbox *sandbox);

/* Kills it if it still runs; no callback follows. Accepts NULL. */
void sandbox_free(struct sandbox *sandbox);
