/* The one process of a run that can make sandboxes. It holds their cgroups and deadlines, and it
 * and all of them end when the process that started it does, however that ends. */
#pragma once

#include "sandbox/profile.h"

struct launcher;

struct launcher *launcher_new(void);

/* Works out what the profile shows and hides, and returns its number for sandbox_start(). Copies
 * what it needs. Profiles that differ only in command or resources share the walk of their folders.
 * A refused workspace, a missing mount or a program that is not found is an ERROR_INPUT. */
int launcher_declare(struct launcher *launcher, const struct sandbox_profile *profile,
                     GError **error);

#define NO_SANDBOX_PREFIX "no sandbox can be made here: "
#define NO_SANDBOX_SUFFIX "; `paddock doctor` says how to fix it"

/* Forks the launcher and waits until it is ready. Where no sandbox can be made, this is an
 * ERROR_SYSTEM that gives the cause and points to `paddock doctor`. The launcher and its sandboxes
 * are out of reach of the terminal's signals. */
bool launcher_start(struct launcher *launcher, GError **error);

/* Runs `command` in a sandbox of the first profile, waits, and fails unless it exits 0. For NULL it
 * takes every step but the running of a program. */
bool launcher_try(const struct launcher *launcher, char *const *command, GError **error);

/* The descriptor on which sandbox_start() asks. A forked worker keeps it and may close all others;
 * any number of processes can use it at once. */
int launcher_fd(const struct launcher *launcher);

/* How each limit is enforced, once started: "cgroup", "rlimit", "watchdog", "affinity", "tmpfs"...
 */
struct enforcement {
    const char *time, *memory, *cpus, *processes, *disk;
};
const struct enforcement *launcher_enforcement(const struct launcher *launcher);

/* Ends every sandbox and the launcher, and waits until nothing of them is left. Only for the
 * process that started it. Accepts NULL, and a launcher that was never started. */
void launcher_free(struct launcher *launcher);

/* What the profile hides. The launcher owns it. Only before launcher_start(). */
const struct survey *launcher_survey(struct launcher *launcher,
                                     const struct sandbox_profile *profile, GError **error);
