/* The launcher's own process. It lives in a user namespace, where it builds a template for each
 * view, and then starts an init for each request until the runner ends. */
#pragma once

#include "sandbox/cgroups.h"
#include "sandbox/scratch.h"
#include "sandbox/view.h"

struct declared {
    unsigned view;
    struct resources resources;
};

/* What the launcher tells the runner as it starts: once when it needs its ids mapped, and once when
 * it is ready. */
struct greeting {
    enum error_code failure; /* 0 for none */
    bool controllers[CONTROLLER_COUNT];
    bool changes_on_disk;
    char cause[1024];
};

/* A request is a profile's number, with the first descriptors of enum init_fd. */
#define REQUEST_FD_COUNT (INIT_INPUT + 1)

/* To be called in a new child of `runner`. `profiles` holds struct declared. */
_Noreturn void service_run(int channel, pid_t runner, const GPtrArray *views,
                           const GArray *profiles);
