/* Before Linux 6.6 a tmpfs takes no user attributes, and without them an unprivileged overlay
 * cannot remove or replace a folder. There, a workspace's changes are kept in a folder on disk. */
#pragma once

#include "base/base.h"

struct scratch {
    char *path; /* NULL if changes are kept in memory */
    int parent;
    int folder;
};

/* Whether this kernel needs one. */
bool scratch_is_needed(void);

/* Makes a private folder, if one is needed and some temporary folder can hold it. */
void scratch_open(struct scratch *scratch);

/* Removes one sandbox's folder, however deep it is and whatever its permissions. */
void scratch_clear(const struct scratch *scratch, const char *name);

/* Removes it all. */
void scratch_close(struct scratch *scratch);
