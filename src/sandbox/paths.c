#include "sandbox/paths.h"

#include "base/file.h"
#include "base/limits.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool path_within(const char *path, const char *folder)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

bool name_matches(const char *name, const char *const *globs)
{
    FOR_EACH_STRING (glob, globs) {
        /* Spares the call for most names: this runs for every file of a workspace. */
        bool may_match = **glob == *name || strchr("*?[\\", **glob);
        if (may_match && fnmatch(*glob, name, 0) == 0)
            return true;
    }
    return false;
}

bool path_has(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

char *path_real_parent(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *real = realpath(parent, NULL);
    if (!real)
        real = strcmp(parent, path) == 0 ? g_strdup("/") : path_real_parent(parent);
    return g_canonicalize_filename(name, real);
}

static bool holds(const char *folder, const char *home)
{
    g_autofree char *real = home && *home == '/' ? realpath(home, NULL) : NULL;
    return real && path_within(real, folder);
}

bool path_holds_home(const char *path)
{
    if (strcmp(path, "/") == 0 || holds(path, g_getenv("HOME")))
        return true;
    const struct passwd *user = getpwuid(geteuid());
    return user && holds(path, user->pw_dir);
}

GHashTable *string_set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static int compare_strings(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

GPtrArray *string_set_sorted(GHashTable *set)
{
    GPtrArray *members = g_ptr_array_new();
    GHashTableIter position;
    g_hash_table_iter_init(&position, set);
    for (void *member = NULL; g_hash_table_iter_next(&position, &member, NULL);)
        g_ptr_array_add(members, member);
    g_ptr_array_sort(members, compare_strings);
    return members;
}

DIR *folder_open(int parent, const char *name)
{
    AUTO_FD int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (folder)
        g_steal_fd(&fd);
    return folder;
}

const struct dirent *folder_next(DIR *folder)
{
    for (struct dirent *entry = NULL; (entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        struct stat status;
        if (entry->d_type == DT_UNKNOWN &&
            fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            entry->d_type = IFTODT(status.st_mode);
        return entry;
    }
    return NULL;
}

bool write_setting(int folder, const char *name, const char *text)
{
    AUTO_FD int fd = openat(folder, name, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && fd_write_all(fd, text, strlen(text));
}

char *read_setting(int folder, const char *name)
{
    AUTO_FD int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    GString *text = fd < 0 ? NULL : fd_read_all(fd, 16 * MIB, NULL);
    return text ? g_strchomp(g_string_free(text, false)) : g_strdup("");
}
