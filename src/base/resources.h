/* What one sandbox may use. */
#pragma once

#include "base/limits.h"

#include <stdint.h>

struct resources {
    int64_t time_ms;   /* wall clock */
    int64_t memory;    /* bytes */
    double cpus;       /* cores' worth of CPU time */
    int64_t processes; /* processes and threads at once */
    int64_t disk;      /* bytes written to the workspace, home and /tmp together */
};

#define DEFAULT_RESOURCES \
    ((struct resources){.time_ms = 300 * 1000LL, \
                        .memory = 2 * GIB, \
                        .cpus = 2, \
                        .processes = 512, \
                        .disk = 512 * MIB})
