/* paddock-init, process 1 of a sandbox. It finishes the sandbox, starts the program, watches its
 * limits and reports its end. It is linked statically, without GLib, and never frees memory. */
#pragma once

#include "guest/protocol.h"

#include <linux/filter.h>

struct init {
    int fds[INIT_FD_COUNT]; /* -1 where absent */
    const char *serial;     /* counts the run's sandboxes */
    struct plan plan;
    char **steps;
    struct sock_fprog filter;
    bool hold;
    char **argv;
    char **env;

    int handles[HANDLE_COUNT];
    int streams[3]; /* the program's stdin, stdout and stderr */
    int own;        /* the root of the sandbox's tmpfs */
    const char *workspace;
    bool ipv6;
    int supply; /* the other end of HANDLE_SUPPLY, or -1 */

    int64_t deadline;
    int64_t paused_at; /* 0 while the clock runs */

    /* A cgroup is used again and again, so its counters do not start at 0. */
    int64_t earlier_kills;
    int64_t earlier_refusals;
    int64_t own_inodes; /* there before the program */
};

/* Reports that `step` failed, with errno's text, and ends the process. */
_Noreturn void give_up(const char *step);

/* Gives up if `result` is negative, and else returns it. */
long must(long result, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* setup.c: makes the namespaces, the root, the network and `handles`, and enters the workspace. */
void setup_sandbox(struct init *init);

/* Writes to a file under STAGE_PROC, which is there until the root is entered. */
void write_proc(const char *name, const char *text);

/* network.c: `network_raise` needs the stage, and `network_open_doors` the finished root.
 * `network_supply` answers one socket_order. */
void network_raise(struct init *init);
void network_open_doors(struct init *init);
void network_supply(const struct init *init);

/* taps.c: fills in an array by enum tap. */
void taps_open(int *taps, bool ipv6);

/* confine.c: forks, sheds every privilege and runs the program. */
pid_t start_confined(struct init *init);

/* watch.c: `watch_exceeded` returns the limit that is exceeded, or REPORT_READY if none is. */
void watch_begin(struct init *init);
enum report_kind watch_exceeded(const struct init *init);

/* usage.c: measures what no cgroup or tmpfs counts. Each may stop once it is past `enough`. */
int64_t usage_tasks(int64_t enough);
int64_t usage_memory(int64_t enough);
int64_t usage_folder(int folder, int64_t enough);
int64_t usage_unlinked(const char *prefix);

/* The text of a small kernel file, valid until the next call; "" if it cannot be read. */
const char *usage_text(int fd);

/* The number after `name` at the start of a line, or 0. */
int64_t usage_field(const char *text, const char *name);
