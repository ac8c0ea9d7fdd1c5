/* What a sandbox may see and use. Profiles are declared before the launcher starts, so that a
 * worker can ask for nothing else. */
#pragma once

#include "base/base.h"
#include "base/resources.h"

/* Fixed places inside every sandbox. */
#include "guest/places.h"

/* Paths are absolute. Lists are NULL-terminated, or NULL for none. */
struct sandbox_profile {
    /* Seen copy-on-write at its own path, and the working folder. The home folder and its ancestors
     * are refused. */
    const char *workspace;
    /* The command that will run, so that its program and that program's runtime can be made
     * visible: a venv, or an interpreter under the home folder. */
    char *const *command;
    /* Files or folders seen read-only at their own paths, also over the workspace. */
    char *const *mounts;
    /* Globs. One without a "/" matches a name at any depth; a relative one with a "/" starts at the
     * workspace. `hide` adds to .git, .env*, .paddock, and key and credential files. `show` wins
     * over everything that hides. */
    char *const *show;
    char *const *hide;
    /* Exact paths to hide, wherever they would be visible. */
    char *const *private_paths;
    /* Optional. Called for each regular file of the workspace and the mounts; it may append new
     * strings to `paths`, which are then hidden like `private_paths`. */
    void (*find_private)(const char *path, GPtrArray *paths);
    struct resources resources;
    /* Whether it has the MCP listeners, paddock-mcp and the MCP configuration file. */
    bool doors;
    /* With `doors`: a certificate in PEM that its programs are made to trust. */
    const char *trusted_certificate;
};
