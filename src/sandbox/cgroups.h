/* A run's cgroups: one folder beneath Paddock's own cgroup, and in it one for each sandbox that
 * runs at once. */
#pragma once

#include "base/base.h"
#include "guest/protocol.h"

enum controller {
    CONTROLLER_MEMORY,
    CONTROLLER_PIDS,
    CONTROLLER_CPU,
    CONTROLLER_COUNT,
};

struct cgroups {
    char name[32];
    bool unified;
    bool moved; /* on v2: this process had to leave its cgroup for one beneath it */
    /* Paddock's own cgroup, and the run's folder in it; -1 where the controller cannot be used. */
    int own[CONTROLLER_COUNT];
    int run[CONTROLLER_COUNT];
};

/* Takes what controllers it can, perhaps none. `other` is a process that moves along on v2. */
void cgroups_open(struct cgroups *cgroups, pid_t other);

bool cgroups_have(const struct cgroups *cgroups, enum controller controller);

/* Makes the cgroup `number` and fills in its descriptors among an init's `fds`. */
bool cgroups_add(const struct cgroups *cgroups, unsigned number, const struct resources *resources,
                 int fds[INIT_FD_COUNT], GError **error);

/* Removes them all, once they are empty, and closes the descriptors. */
void cgroups_close(struct cgroups *cgroups);
