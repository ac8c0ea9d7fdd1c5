/* Makes a stored change again. Its path and the links on the way are an agent's work. */
#include "sandbox/changes.h"

#include "base/file.h"
#include "sandbox/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool remove_entry(int parent, const char *name, int depth)
{
    if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
        return true;
    if (errno != EISDIR || depth > LIMIT_FOLDER_DEPTH)
        return false;
    g_autoptr(DIR) folder = fchmodat(parent, name, 0700, 0) < 0 ? NULL : folder_open(parent, name);
    for (const struct dirent *entry = NULL; folder && (entry = folder_next(folder));)
        if (!remove_entry(dirfd(folder), entry->d_name, depth + 1))
            return false;
    return unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

static bool make_entry(int parent, const char *name, const struct file_change *change)
{
    mode_t mode = change->mode & ACCESSPERMS;
    struct stat status;
    bool stays = S_ISDIR(change->mode) &&
                 fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                 S_ISDIR(status.st_mode);
    if (!stays && !remove_entry(parent, name, 0))
        return false;
    /* Its entries are still to come, so a folder stays open to its owner. */
    if (S_ISDIR(change->mode))
        return (stays || mkdirat(parent, name, 0700) == 0) &&
               fchmodat(parent, name, mode | 0700, 0) == 0;
    if (S_ISLNK(change->mode))
        return symlinkat(change->contents->str, parent, name) == 0;
    if (!S_ISREG(change->mode))
        return mknodat(parent, name, (S_ISSOCK(change->mode) ? S_IFSOCK : S_IFIFO) | mode, 0) == 0;
    AUTO_FD int fd = open_beneath(parent, name, O_WRONLY | O_CREAT | O_EXCL, 0600);
    return fd >= 0 && fd_write_all(fd, change->contents->str, change->contents->len) &&
           fchmod(fd, mode) == 0;
}

bool change_apply(int workspace, const struct file_change *change, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(change->path);
    g_autofree char *name = g_path_get_basename(change->path);
    bool deleted = change->kind == CHANGE_DELETED;
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || *name == '/')
        return fail_input(error, "%s: not a path in the workspace", change->path);
    if (!deleted && !change->contents && (S_ISREG(change->mode) || S_ISLNK(change->mode)))
        return fail_input(error, "%s: its contents were too large to be stored", change->path);
    AUTO_FD int parent = open_beneath(workspace, folder, O_RDONLY | O_DIRECTORY, 0);
    /* A check may hide what the agent saw. */
    if (parent < 0 && deleted && errno == ENOENT)
        return true;
    struct stat status;
    if (parent >= 0 && fstat(parent, &status) == 0 && !(status.st_mode & S_IWUSR))
        fchmod(parent, (status.st_mode & ALLPERMS) | S_IWUSR);
    return (parent >= 0 &&
            (deleted ? remove_entry(parent, name, 0) : make_entry(parent, name, change))) ||
           fail_errno(error, "cannot change %s in the workspace", change->path);
}
