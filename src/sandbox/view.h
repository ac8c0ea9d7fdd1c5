/* All that one kind of sandbox sees of the host, worked out before the launcher starts. */
#pragma once

#include "sandbox/survey.h"

enum exposure {
    EXPOSE_SYSTEM = 1, /* a file or folder, as far as every user may read it */
    EXPOSE_PLAIN,      /* a file or folder */
    EXPOSE_LINK,       /* a symbolic link, and not what it leads to */
    EXPOSE_MOUNT,      /* a file or folder, even over the workspace */
};

/* Paths are real, but for a link in the last place. */
struct view {
    const struct survey *survey;
    bool doors;
    GHashTable *exposed;       /* path to enum exposure; each is read-only at its own path */
    GHashTable *hidden;        /* on top of the survey's */
    GHashTable *installations; /* those of interpreters that are dealt with */
    GPtrArray *env;            /* NAME=VALUE */
    char *certificate;         /* to be trusted, or NULL */
};

/* `survey` must outlive it. */
struct view *view_new(const struct survey *survey, const struct sandbox_profile *profile,
                      GError **error);
void view_free(struct view *view);

/* Equal for views that are the same. */
char *view_key(const struct view *view);

void view_expose(struct view *view, const char *path, enum exposure exposure);

/* Exposes the links on the way to the absolute `path`, so that it resolves as on the host. */
void view_expose_links(struct view *view, const char *path);

/* Hides each of the NULL-terminated `names` that `folder` has. */
void view_hide(struct view *view, const char *folder, const char *const *names);

/* The nearest exposed folder above `path`, or the workspace; NULL if there is none. */
const char *view_enclosing(const struct view *view, const char *path);

/* Whether `path` is exposed, or lies in the workspace or an exposed folder. */
bool view_covers(const struct view *view, const char *path);

/* Whether exactly this path is left out. */
bool view_omits(const struct view *view, const char *path);

void view_set(struct view *view, const char *name, const char *value);
