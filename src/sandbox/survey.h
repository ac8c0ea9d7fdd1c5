/* One walk of a profile's workspace and mounts, which decides what is hidden. */
#pragma once

#include "sandbox/profile.h"

/* All paths are real. */
struct survey {
    char *workspace;
    GPtrArray *mounts;
    GHashTable *hidden;      /* some may not exist yet */
    GPtrArray *environments; /* the workspace's venvs and conda environments */
    GPtrArray *foreign;     /* in the workspace, but another owner's: overlayfs cannot write them */
    bool closed_to_sandbox; /* holds another owner's folder that only root's privilege opens */
    char **show, **hide;    /* globs, absolute if they have a "/" */
};

struct survey *survey_new(const struct sandbox_profile *profile, GError **error);
void survey_free(struct survey *survey);

/* Whether the real `path` is hidden, wherever it lies. */
bool survey_hides(const struct survey *survey, const char *path);
