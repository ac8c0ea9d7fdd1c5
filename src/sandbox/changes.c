/* Reads overlayfs's upper folder. It holds each file that was opened for writing, a whiteout for
 * each that was removed, and a mark on each folder that replaces the one below ("opaque"). */
#include "sandbox/changes.h"

#include "base/file.h"
#include "sandbox/paths.h"
#include "sandbox/sandbox_layers.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

struct comparison {
    bool (*visit)(const struct file_change *change, void *context, GError **error);
    void *context;
    GString *path;
    int64_t changes;
    int64_t stored_bytes;
};

/* One folder on both sides. */
struct level {
    int upper;
    int original; /* -1 if the folder is new */
    bool opaque;
    int depth;
};

static bool tell(struct comparison *comparison, struct file_change change, GError **error)
{
    if (++comparison->changes > LIMIT_CHANGED_FILES)
        return fail_input(error, "changed more than %d files", LIMIT_CHANGED_FILES);
    change.path = comparison->path->str;
    return comparison->visit(&change, comparison->context, error);
}

/* The program may have taken its own rights away. They are lent back while the entry is read. */
static bool lend_rights(int folder, const char *name, const struct stat *status)
{
    mode_t needed = S_ISDIR(status->st_mode) ? S_IRUSR | S_IXUSR : S_IRUSR;
    return !S_ISLNK(status->st_mode) && (status->st_mode & needed) != needed &&
           fchmodat(folder, name, (status->st_mode & ALLPERMS) | needed, 0) == 0;
}

static int open_file(int folder, const char *name)
{
    return openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

static GString *read_link(int folder, const char *name)
{
    char target[PATH_MAX];
    ssize_t length = readlinkat(folder, name, target, sizeof target);
    return length < 0 ? NULL : g_string_new_len(target, length);
}

static bool same_bytes(const struct level *level, const char *name)
{
    AUTO_FD int upper = open_file(level->upper, name);
    AUTO_FD int original = open_file(level->original, name);
    for (;;) {
        char ours[32 * KIB];
        char theirs[sizeof ours];
        ssize_t length = read(upper, ours, sizeof ours);
        if (length < 0 || read(original, theirs, sizeof theirs) != length ||
            memcmp(ours, theirs, (size_t)length) != 0)
            return false;
        if (length == 0)
            return true;
    }
}

static bool is_unchanged(const struct level *level, const char *name, const struct stat *now,
                         const struct stat *before)
{
    if (now->st_mode != before->st_mode)
        return false;
    if (S_ISREG(now->st_mode))
        return now->st_size == before->st_size && same_bytes(level, name);
    if (!S_ISLNK(now->st_mode))
        return true;
    g_autoptr(GString) ours = read_link(level->upper, name);
    g_autoptr(GString) theirs = read_link(level->original, name);
    return ours && theirs && g_string_equal(ours, theirs);
}

static bool tell_entry(struct comparison *comparison, int folder, const char *name,
                       const struct stat *status, enum change_kind kind, GError **error)
{
    g_autoptr(GString) contents = NULL;
    bool has_contents = S_ISREG(status->st_mode) || S_ISLNK(status->st_mode);
    int64_t size = has_contents ? status->st_size : 0;
    if (has_contents && size <= LIMIT_CHANGED_BYTES - comparison->stored_bytes) {
        comparison->stored_bytes += size;
        AUTO_FD int fd = S_ISREG(status->st_mode) ? open_file(folder, name) : -1;
        contents = fd >= 0 ? fd_read_all(fd, size, NULL) : read_link(folder, name);
        if (!contents)
            return fail_errno(error, "cannot read a changed file");
    }
    return tell(comparison, (struct file_change){NULL, kind, status->st_mode, size, contents},
                error);
}

static bool compare_folder(struct comparison *comparison, const struct level *parent,
                           const char *name, GError **error);

static bool compare_entry(struct comparison *comparison, const struct level *level,
                          const char *name, GError **error)
{
    struct stat now;
    struct stat before;
    bool existed =
        level->original >= 0 && fstatat(level->original, name, &before, AT_SYMLINK_NOFOLLOW) == 0;
    bool exists = fstatat(level->upper, name, &now, AT_SYMLINK_NOFOLLOW) == 0;
    if (!exists && errno != ENOENT)
        return fail_errno(error, "cannot read a changed file");
    if (!exists || S_ISCHR(now.st_mode))
        return !existed || tell(comparison, (struct file_change){.kind = CHANGE_DELETED}, error);
    bool lent = lend_rights(level->upper, name, &now);
    bool done = (existed && is_unchanged(level, name, &now, &before)) ||
                tell_entry(comparison, level->upper, name, &now,
                           existed ? CHANGE_MODIFIED : CHANGE_ADDED, error);
    done = done && (!S_ISDIR(now.st_mode) || compare_folder(comparison, level, name, error));
    if (lent)
        fchmodat(level->upper, name, now.st_mode & ALLPERMS, 0);
    return done;
}

static void add_names(GHashTable *names, DIR *folder)
{
    for (const struct dirent *entry = NULL; folder && (entry = folder_next(folder));)
        g_hash_table_add(names, g_strdup(entry->d_name));
}

static bool compare_folder(struct comparison *comparison, const struct level *parent,
                           const char *name, GError **error)
{
    if (parent->depth > LIMIT_FOLDER_DEPTH || comparison->path->len >= PATH_MAX - NAME_MAX - 2)
        return fail_input(error, "made folders too deep to name");
    g_autoptr(DIR) upper = folder_open(parent->upper, name);
    if (!upper)
        return fail_errno(error, "cannot read a changed folder");
    g_autoptr(DIR) original = parent->original < 0 ? NULL : folder_open(parent->original, name);
    char mark = 0;
    fgetxattr(dirfd(upper), "user.overlay.opaque", &mark, 1);
    struct level level = {dirfd(upper), original ? dirfd(original) : -1,
                          parent->opaque || mark == 'y', parent->depth + 1};
    g_autoptr(GHashTable) names = string_set_new();
    add_names(names, upper);
    add_names(names, level.opaque ? original : NULL);
    g_autoptr(GPtrArray) in_order = string_set_sorted(names);
    size_t length = comparison->path->len;
    FOR_EACH (const char *, child, in_order) {
        g_string_append_printf(comparison->path, "%s%s", length ? "/" : "", child);
        if (!compare_entry(comparison, &level, child, error))
            return false;
        g_string_truncate(comparison->path, length);
    }
    return true;
}

bool sandbox_changes(const struct sandbox *sandbox,
                     bool (*visit)(const struct file_change *change, void *context, GError **error),
                     void *context, GError **error)
{
    struct workspace_layers layers = sandbox_layers(sandbox);
    if (layers.upper < 0)
        return true;
    fchmod(layers.upper, 0700);
    g_autoptr(GString) path = g_string_new(NULL);
    struct comparison comparison = {.visit = visit, .context = context, .path = path};
    struct level top = {.upper = layers.upper, .original = layers.original};
    return compare_folder(&comparison, &top, ".", error);
}
