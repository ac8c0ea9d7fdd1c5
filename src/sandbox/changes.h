/* What a program changed in its workspace. */
#pragma once

#include "sandbox/sandbox.h"

enum change_kind {
    CHANGE_ADDED,
    CHANGE_MODIFIED,
    CHANGE_DELETED,
};

struct file_change {
    const char *path; /* relative to the workspace; any bytes */
    enum change_kind kind;
    unsigned mode; /* type and permissions, as in st_mode; 0 if deleted */
    int64_t size;
    /* A regular file's contents or a link's target. NULL for anything else, and for files past
     * LIMIT_CHANGED_BYTES in all. */
    const GString *contents;
};

/* Visits the changes of a sandbox that has ended, in an order in which they can be applied. A file
 * that was opened for writing and left as it was is no change. A deleted folder is one change.
 * Stops when `visit` fails. More than LIMIT_CHANGED_FILES, or a tree too deep to name, is an
 * ERROR_INPUT: the program's doing, not Paddock's. */
bool sandbox_changes(const struct sandbox *sandbox,
                     bool (*visit)(const struct file_change *change, void *context, GError **error),
                     void *context, GError **error);

/* Makes one change in `workspace`, the handle of a sandbox that is held. Never leaves it. */
bool change_apply(int workspace, const struct file_change *change, GError **error);
