/* A mount namespace that holds all of a view that its sandboxes share. See guest/protocol.h. */
#pragma once

#include "guest/protocol.h"
#include "sandbox/view.h"

struct template
{
    int mounts;     /* the namespace */
    GString *steps; /* what is left for each sandbox's init to do */
    unsigned step_count;
};

/* Moves the calling process from the host's tree into a new template. `scratch` is the folder for
 * STAGE_SCRATCH, or NULL. `identity` gives the ids that the sandboxes will have. */
bool template_build(struct template *template, const struct view *view, const struct plan *identity,
                    const char *scratch, GError **error);
