/* Declares every sandbox that a run may need, and starts the launcher if there is any. */
#pragma once

#include "executor/host.h"
#include "run/plan.h"

typedef struct sandboxes run_sandboxes;

/* With `agents`, each entry that has no script must have an agent's command. `run_folder` is
 * hidden from all of them, and may be NULL. */
struct sandboxes *sandboxes_start(const struct suite *suite, const struct plan *plan, bool agents,
                                  const char *run_folder, GError **error);

/* Waits until nothing is left of them. */
void sandboxes_free(struct sandboxes *sandboxes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(run_sandboxes, sandboxes_free)

struct host sandboxes_host(const struct sandboxes *sandboxes, struct event_base *loop);

/* The set of absolute paths that the program of a check gets as they are on the host: what it
 * trusts, what it sees and the agent did not, and the workspace's venvs. */
GHashTable *sandboxes_guarded(const struct host *host, const struct program *check);

/* A new object that says how each limit is enforced, or JSON null if nothing needs a sandbox. */
json_t *sandboxes_describe(const struct sandboxes *sandboxes);
