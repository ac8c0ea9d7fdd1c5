/* Small helpers for paths and folders. A "real" path is absolute, and has no link, "." or "..". */
#pragma once

#include "base/base.h"

#include <dirent.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

/* Walks a NULL-terminated list of strings, which may be NULL. */
#define FOR_EACH_STRING(item, list) \
    for (const char *const *(item) = (const char *const *)(list); (item) && *(item); (item)++)

/* Whether `path` is `folder` or lies beneath it. */
bool path_within(const char *path, const char *folder);

/* Whether `name` matches one of the NULL-terminated globs. */
bool name_matches(const char *name, const char *const *globs);

/* Whether `folder` has an entry at the relative path `name`. */
bool path_has(const char *folder, const char *name);

/* The real path of something that may not exist yet. A link in the last place is not followed. */
char *path_real_parent(const char *path);

/* Whether the real `path` is the user's home folder or one of its ancestors. */
bool path_holds_home(const char *path);

/* A set of strings that it owns, and its members in order, which the set still owns. */
GHashTable *string_set_new(void);
GPtrArray *string_set_sorted(GHashTable *set);

/* Lists a folder without following a link in the last place. NULL with errno set. */
DIR *folder_open(int parent, const char *name);

/* The next entry other than "." and "..", with its d_type filled in; NULL at the end. */
const struct dirent *folder_next(DIR *folder);

/* Writes a short text to a kernel file. False with errno set. */
bool write_setting(int folder, const char *name, const char *text);

/* A small kernel file's text, or "" if it cannot be read. */
char *read_setting(int folder, const char *name);
