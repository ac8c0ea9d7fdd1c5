/* Brings the host's files into a template. Folders come through overlayfs, never through a bind:
 * whiteouts make hidden files absent, and the host's sockets and FIFOs lead nowhere. */
#pragma once

#include "sandbox/view.h"

/* Where a template is put together, in the launcher's own mount namespace. It covers a folder that
 * every system has and no view shows. */
#define BUILD_SITE "/dev/pts"

struct layers {
    const struct view *view;
    GPtrArray *hidden;       /* the view's and its survey's, in order */
    GHashTable *substitutes; /* real paths to the GString that is shown there, if the folder is */
    unsigned masks;
    int64_t copied;
};

/* Shows the host's `path` at `target`, which must not exist yet. */
bool layers_place(struct layers *layers, const char *path, const char *target,
                  enum exposure exposure, GError **error);

/* Fills STAGE_LOWER, STAGE_MASK and STAGE_ORIGINAL. */
bool layers_stage_workspace(struct layers *layers, GError **error);

/* `target` must exist. */
bool bind_read_only(const char *source, const char *target, GError **error);

bool write_new_file(const char *path, const char *bytes, size_t length, unsigned mode,
                    GError **error);
