/* The two sides of a sandbox's workspace, for finding its changes. */
#pragma once

#include "sandbox/sandbox.h"

/* Owned by the sandbox; -1 if it was never made. */
struct workspace_layers {
    int original; /* as the program found it */
    int upper;    /* what overlayfs keeps of the changes */
};

struct workspace_layers sandbox_layers(const struct sandbox *sandbox);
