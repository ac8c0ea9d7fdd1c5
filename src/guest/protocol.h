/* What the launcher, a worker and a sandbox's init tell each other. All are one build. */
#pragma once

#include "base/resources.h"
#include "guest/places.h"

#include <stdbool.h>
#include <sys/types.h>

/* The template that the launcher builds and every init starts in. The program's root is
 * TEMPLATE_ROOT; the stage holds what the init needs to finish it, and is then covered. */
#define TEMPLATE_ROOT "/root"
#define STAGE "/stage"
#define STAGE_INIT STAGE "/init"
#define STAGE_PROC STAGE "/proc"         /* the host's: without one, no other can be mounted */
#define STAGE_LOWER STAGE "/lower"       /* the workspace, or an empty folder if it was copied */
#define STAGE_MASK STAGE "/mask"         /* whiteouts and copies, laid over that */
#define STAGE_ORIGINAL STAGE "/original" /* both together */
#define STAGE_SCRATCH STAGE "/scratch"   /* a folder on disk, if changes cannot be kept in memory */
#define STAGE_OWN STAGE "/own"           /* where each sandbox mounts its tmpfs */
#define STAGE_EMPTY STAGE "/empty"       /* a folder that nobody may read */
#define STAGE_SEALED STAGE "/sealed"     /* a file that nobody may read */

/* Descriptors that an init is born with, at FIRST_INIT_FD plus these. Some may be absent. */
#define FIRST_INIT_FD 3
enum init_fd {
    INIT_CONTROL, /* to the worker */
    INIT_COMMAND, /* struct command_head, then its strings */
    INIT_INPUT,
    INIT_PLAN,   /* struct plan, then its strings */
    INIT_FILTER, /* a BPF program */
    INIT_CGROUP, /* the folder, on cgroup v2 */
    INIT_JOIN_MEMORY,
    INIT_JOIN_PIDS,
    INIT_JOIN_CPU, /* these three are `tasks` files, on cgroup v1 */
    INIT_MEMORY_STAT,
    INIT_MEMORY_EVENTS,
    INIT_PIDS_EVENTS,
    INIT_FD_COUNT,
};

/* A step is two strings: one of these letters followed by a source, and a target. */
enum step_kind {
    STEP_WORKSPACE = 'w',
    STEP_FOLDER = 'd',
    STEP_FILE = 'f',
    STEP_LINK = 'l',
    STEP_COVER = 'c', /* if the target exists */
};

/* One profile. Followed by `variables` strings NAME=VALUE and `steps` steps. */
struct plan {
    struct resources resources;
    uid_t uid, host_uid;
    gid_t gid, host_gid;
    bool doors;
    bool cpu_cgroup;
    bool changes_on_disk;
    unsigned variables;
    unsigned steps;
};

/* Followed by the strings of both lists. With no arguments, the sandbox is only tried out. */
struct command_head {
    bool hold;
    unsigned arguments;
    unsigned variables;
};

/* The size of a sandbox's tmpfs. */
static inline int64_t disk_cap(const struct resources *resources)
{
    return resources->disk + LIMIT_DISK_MARGIN_BYTES;
}

/* From a worker to an init. Closing the socket ends the sandbox and frees its files. */
enum order {
    ORDER_GO = 'g',
    ORDER_STOP = 's',
    ORDER_PAUSE = 'p', /* these two are about the clock, not the program */
    ORDER_RESUME = 'r',
};

/* Over HANDLE_SUPPLY. The answer is an int: 0 with the socket, or an errno. */
struct socket_order {
    int family, type;
};

/* From an init to its worker: perhaps REPORT_READY, then one of the others. */
enum report_kind {
    REPORT_READY,
    REPORT_EXITED,
    REPORT_SIGNALLED,
    REPORT_TIME,
    REPORT_MEMORY,
    REPORT_PROCESSES,
    REPORT_DISK,
    REPORT_STOPPED,
    REPORT_FAILED,
};

struct report {
    enum report_kind kind;
    int status;
    struct resources resources;
    char cause[400];
};

/* The descriptors that come with REPORT_READY. Those from HANDLE_HTTP on come only with `doors`,
 * and the last taps only with IPv6. */
enum handle {
    HANDLE_STDOUT,
    HANDLE_STDERR,
    HANDLE_EXCHANGE,
    HANDLE_WORKSPACE,
    HANDLE_UPPER,
    HANDLE_ORIGINAL,
    HANDLE_HTTP,
    HANDLE_LINE,
    HANDLE_DNS_UDP,
    HANDLE_DNS_TCP,
    HANDLE_SUPPLY,
    HANDLE_TAPS,
    HANDLE_COUNT = HANDLE_TAPS + TAP_COUNT,
};
