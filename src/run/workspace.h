/* Stores what an agent left in its workspace, and lays it out again for a check's program. */
#pragma once

#include "run/guest.h"
#include "trace/evidence.h"

/* Where the agent's files are: in its sandbox, in the steps of its script, or, with neither,
 * only on the host as they always were. */
struct workspace {
    const struct scenario *scenario;
    const struct guest *guest;
    const GPtrArray *script;
};

/* Appends the changes, and each file that a `file` check names. An ERROR_INPUT is the agent's
 * doing: it changed more than can be kept. */
bool workspace_record(const struct workspace *workspace, struct chain *trace, GError **error);

/* Which of the agent's changes a check gets. Paths are absolute, and stand for all beneath them. */
struct restoring {
    int target;          /* the check's workspace */
    GHashTable *guarded; /* not these, nor those in a node_modules that was there or to bytecode */
    char **from_agent;   /* but these, unless a guarded path is nearer */
    GString *added;      /* gets each new path that is not in `from_agent`, with its NUL */
};

bool workspace_restore(const struct workspace *workspace, const struct evidence *evidence,
                       const struct restoring *restoring, GError **error);
