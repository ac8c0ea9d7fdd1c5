#include "sandbox/survey.h"

#include "sandbox/paths.h"
#include "sandbox/secrets.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct walk {
    struct survey *survey;
    const struct sandbox_profile *profile;
    uid_t uid;
    gid_t gid;
    GString *path;
    GPtrArray *private_paths;
    GHashTable *linked; /* inodes of hidden files that have another name */
    bool only_links;    /* the second walk, which looks for those names */
};

static bool globs_match(char **globs, const char *path)
{
    FOR_EACH_STRING (glob, globs) {
        bool whole = **glob == '/';
        /* With "**", a wildcard may cross a "/". */
        int flags = whole && !strstr(*glob, "**") ? FNM_PATHNAME : 0;
        if (fnmatch(*glob, whole ? path : strrchr(path, '/') + 1, flags) == 0)
            return true;
    }
    return false;
}

/* Whether `show` names something beneath `folder` by its path. */
static bool shows_beneath(const struct survey *survey, const char *folder)
{
    FOR_EACH_STRING (glob, survey->show) {
        for (const char *slash = *glob; **glob == '/' && (slash = strchr(slash + 1, '/'));) {
            g_autofree char *start = g_strndup(*glob, (size_t)(slash - *glob));
            if (!strstr(start, "**") && fnmatch(start, folder, FNM_PATHNAME) == 0)
                return true;
        }
    }
    return false;
}

static bool is_shown(const struct survey *survey, const char *path)
{
    g_autofree char *part = g_strdup(path);
    for (char *slash = NULL; (slash = strrchr(part, '/')); *slash = '\0') {
        if (path_within(survey->workspace, part))
            break;
        if (globs_match(survey->show, part))
            return true;
    }
    return false;
}

static bool hidden_by_name(const struct survey *survey, const char *path, bool among_packages)
{
    return globs_match(survey->hide, path) ||
           secret_by_default(path, strrchr(path, '/') + 1, among_packages);
}

bool survey_hides(const struct survey *survey, const char *path)
{
    if (is_shown(survey, path))
        return false;
    g_autofree char *part = g_strdup(path);
    for (char *slash = NULL; (slash = strrchr(part, '/')); *slash = '\0') {
        if (path_within(survey->workspace, part))
            break;
        if (g_hash_table_contains(survey->hidden, part) || hidden_by_name(survey, part, false))
            return true;
    }
    return false;
}

/* The contents of a hidden file must not be reached by another name. */
static void note_hard_links(struct walk *walk, const char *path, int *budget)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return;
    if (S_ISREG(status.st_mode) && status.st_nlink > 1 && status.st_size > 0)
        g_hash_table_insert(walk->linked, GSIZE_TO_POINTER(status.st_ino),
                            GSIZE_TO_POINTER(status.st_dev));
    /* These two are large, and their files are not linked to by hand. */
    if (!S_ISDIR(status.st_mode) || g_str_has_suffix(path, "/.git") ||
        g_str_has_suffix(path, "/.paddock"))
        return;
    g_autoptr(DIR) folder = folder_open(AT_FDCWD, path);
    for (const struct dirent *entry = NULL;
         folder && --*budget > 0 && (entry = folder_next(folder));) {
        g_autofree char *child = g_build_filename(path, entry->d_name, NULL);
        note_hard_links(walk, child, budget);
    }
}

static void hide(struct walk *walk, const char *path)
{
    struct survey *survey = walk->survey;
    if (path_within(survey->workspace, path) || is_shown(survey, path))
        return;
    g_autoptr(DIR) folder = shows_beneath(survey, path) ? folder_open(AT_FDCWD, path) : NULL;
    for (const struct dirent *entry = NULL; folder && (entry = folder_next(folder));) {
        g_autofree char *child = g_build_filename(path, entry->d_name, NULL);
        hide(walk, child);
    }
    if (folder || !g_hash_table_add(survey->hidden, g_strdup(path)))
        return;
    int budget = LIMIT_LINK_SEARCH;
    note_hard_links(walk, path, &budget);
    g_autofree char *target =
        g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? realpath(path, NULL) : NULL;
    if (target)
        hide(walk, target);
}

static void note_owner(struct walk *walk, int folder, const char *name)
{
    struct stat status;
    if (!path_within(walk->path->str, walk->survey->workspace) ||
        fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        (status.st_uid == walk->uid && status.st_gid == walk->gid))
        return;
    g_ptr_array_add(walk->survey->foreign, g_strdup(walk->path->str));
    if (S_ISDIR(status.st_mode) && walk->uid == 0 && (status.st_mode & 05) != 05)
        walk->survey->closed_to_sandbox = true;
}

static void hide_if_linked(struct walk *walk, const struct dirent *entry)
{
    void *device = NULL;
    struct stat status;
    if (g_hash_table_lookup_extended(walk->linked, GSIZE_TO_POINTER(entry->d_ino), NULL, &device) &&
        lstat(walk->path->str, &status) == 0 && status.st_dev == GPOINTER_TO_SIZE(device))
        g_ptr_array_add(walk->private_paths, g_strdup(walk->path->str));
}

/* Returns whether the entry stays in view. */
static bool judge(struct walk *walk, int folder, const struct dirent *entry, bool packages)
{
    struct survey *survey = walk->survey;
    const char *path = walk->path->str;
    /* A mount may hold the workspace, which has had its own walk. */
    if (strcmp(path, survey->workspace) == 0)
        return false;
    if (walk->only_links) {
        hide_if_linked(walk, entry);
        return !g_hash_table_contains(survey->hidden, path);
    }
    if (entry->d_type == DT_REG && walk->profile->find_private)
        walk->profile->find_private(path, walk->private_paths);
    if (hidden_by_name(survey, path, packages)) {
        hide(walk, path);
        if (g_hash_table_contains(survey->hidden, path))
            return false;
    }
    if (!packages)
        note_owner(walk, folder, entry->d_name);
    if ((strcmp(entry->d_name, "pyvenv.cfg") == 0 || strcmp(entry->d_name, "conda-meta") == 0) &&
        path_within(path, survey->workspace))
        g_ptr_array_add(survey->environments, g_path_get_dirname(path));
    return true;
}

static bool walk_folder(struct walk *walk, int parent, const char *name, int depth, bool packages,
                        GError **error)
{
    if (depth > LIMIT_FOLDER_DEPTH)
        return fail_input(error,
                          "%s: more than %d folders deep; list a folder above it in agent.hide",
                          walk->path->str, LIMIT_FOLDER_DEPTH);
    g_autoptr(DIR) folder = folder_open(parent, name);
    if (!folder && depth == 0)
        return errno == ENOTDIR || fail_input(error, "%s: %s", name, g_strerror(errno));
    /* What cannot be searched for secrets is not shown. */
    if (!folder)
        g_hash_table_add(walk->survey->hidden, g_strdup(walk->path->str));
    size_t length = walk->path->len;
    for (const struct dirent *entry = NULL; folder && (entry = folder_next(folder));) {
        g_string_append(g_string_append_c(walk->path, '/'), entry->d_name);
        if (judge(walk, dirfd(folder), entry, packages) && entry->d_type == DT_DIR &&
            !walk_folder(walk, dirfd(folder), entry->d_name, depth + 1,
                         packages || holds_packages(entry->d_name), error))
            return false;
        g_string_truncate(walk->path, length);
    }
    return true;
}

static void hide_private_paths(struct walk *walk)
{
    FOR_EACH (const char *, path, walk->private_paths) {
        g_autofree char *real = path_real_parent(path);
        hide(walk, real);
    }
    g_ptr_array_set_size(walk->private_paths, 0);
}

static bool walk_all(struct walk *walk, GError **error)
{
    const struct survey *survey = walk->survey;
    g_string_assign(walk->path, survey->workspace);
    if (!walk->only_links)
        note_owner(walk, AT_FDCWD, survey->workspace);
    if (!walk_folder(walk, AT_FDCWD, survey->workspace, 0, false, error))
        return false;
    FOR_EACH (const char *, mount, survey->mounts) {
        g_string_assign(walk->path, mount);
        if (walk->profile->find_private && !walk->only_links &&
            g_file_test(mount, G_FILE_TEST_IS_REGULAR))
            walk->profile->find_private(mount, walk->private_paths);
        if (!path_within(mount, survey->workspace) &&
            !walk_folder(walk, AT_FDCWD, mount, 0, holds_packages(strrchr(mount, '/') + 1), error))
            return false;
    }
    hide_private_paths(walk);
    return true;
}

static bool find_hidden(struct survey *survey, const struct sandbox_profile *profile,
                        GError **error)
{
    g_autoptr(GString) path = g_string_new(NULL);
    g_autoptr(GPtrArray) private_paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) linked = g_hash_table_new(NULL, NULL);
    struct walk walk = {survey, profile, geteuid(), getegid(), path, private_paths, linked, false};
    FOR_EACH_STRING (private_path, profile->private_paths)
        g_ptr_array_add(private_paths, g_strdup(*private_path));
    /* A plain path can be hidden where nothing is walked. */
    FOR_EACH_STRING (glob, survey->hide)
        if (**glob == '/' && !strpbrk(*glob, "*?[\\"))
            g_ptr_array_add(private_paths, g_strdup(*glob));
    /* It may be made after the walk. */
    g_ptr_array_add(private_paths, g_build_filename(survey->workspace, ".paddock", NULL));
    if (!walk_all(&walk, error))
        return false;
    walk.only_links = true;
    if (g_hash_table_size(linked) > 0 && !walk_all(&walk, error))
        return false;
    FOR_EACH (const char *, mount, survey->mounts)
        if (survey_hides(survey, mount))
            return fail_input(error, "mount %s: it is hidden from the agent; list it in agent.show",
                              mount);
    return true;
}

static char *shared_path(const char *role, const char *path, GError **error)
{
    static const char *const reserved[] = {"/proc", "/sys", "/dev/pts", "/run/paddock", NULL};
    static const char *const above_reserved[] = {"/dev", "/etc", "/run", "/home", NULL};
    g_autofree char *real = realpath(path, NULL);
    if (!real) {
        fail_input(error, "%s %s: %s", role, path, g_strerror(errno));
        return NULL;
    }
    if (path_holds_home(real)) {
        fail_input(error,
                   "%s %s: it would show the agent your whole home folder; use a project's folder",
                   role, path);
        return NULL;
    }
    bool taken = g_strv_contains(above_reserved, real);
    FOR_EACH_STRING (folder, reserved)
        taken = taken || path_within(real, *folder);
    if (taken) {
        fail_input(error, "%s %s: the sandbox has its own; use a project's folder", role, path);
        return NULL;
    }
    return g_steal_pointer(&real);
}

static bool find_roots(struct survey *survey, const struct sandbox_profile *profile, GError **error)
{
    survey->workspace = shared_path("workspace", profile->workspace, error);
    if (!survey->workspace)
        return false;
    if (!g_file_test(survey->workspace, G_FILE_TEST_IS_DIR))
        return fail_input(error, "workspace %s: not a folder", profile->workspace);
    FOR_EACH_STRING (mount, profile->mounts) {
        char *real = shared_path("mount", *mount, error);
        if (!real)
            return false;
        g_ptr_array_add(survey->mounts, real);
        if (!g_file_test(real, G_FILE_TEST_IS_DIR | G_FILE_TEST_IS_REGULAR))
            return fail_input(error, "mount %s: only files and folders can be mounted", *mount);
    }
    return true;
}

static char **anchor_globs(char *const *globs, const char *workspace)
{
    g_autoptr(GString) base = g_string_new(NULL);
    for (const char *at = workspace; *at; at++)
        g_string_append_printf(base, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    g_autoptr(GStrvBuilder) anchored = g_strv_builder_new();
    FOR_EACH_STRING (given, globs) {
        g_autoptr(GString) glob = g_string_new(*given);
        while (g_str_has_suffix(glob->str, "/"))
            g_string_truncate(glob, glob->len - 1);
        g_autofree char *whole = g_canonicalize_filename(glob->str, base->str);
        if (strchr(glob->str, '/'))
            g_string_assign(glob, whole);
        g_strv_builder_add(anchored, glob->str);
        /* Two stars between slashes also stand for no folder at all. */
        if (g_string_replace(glob, "/**/", "/", 0) > 0)
            g_strv_builder_add(anchored, glob->str);
    }
    return g_strv_builder_end(anchored);
}

struct survey *survey_new(const struct sandbox_profile *profile, GError **error)
{
    struct survey *survey = g_new0(struct survey, 1);
    survey->mounts = g_ptr_array_new_with_free_func(g_free);
    survey->hidden = string_set_new();
    survey->environments = g_ptr_array_new_with_free_func(g_free);
    survey->foreign = g_ptr_array_new_with_free_func(g_free);
    if (find_roots(survey, profile, error)) {
        survey->show = anchor_globs(profile->show, survey->workspace);
        survey->hide = anchor_globs(profile->hide, survey->workspace);
        if (find_hidden(survey, profile, error))
            return survey;
    }
    survey_free(survey);
    return NULL;
}

void survey_free(struct survey *survey)
{
    g_free(survey->workspace);
    g_ptr_array_unref(survey->mounts);
    g_hash_table_unref(survey->hidden);
    g_ptr_array_unref(survey->environments);
    g_ptr_array_unref(survey->foreign);
    g_strfreev(survey->show);
    g_strfreev(survey->hide);
    g_free(survey);
}
