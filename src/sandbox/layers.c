#include "sandbox/layers.h"

#include "base/file.h"
#include "base/text.h"
#include "guest/protocol.h"
#include "sandbox/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/fsuid.h>
#include <sys/mount.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define NOBODY 65534

/* A mount costs something in every sandbox, and a copy only once. */
#define SMALL_FILE_BYTES (256 * KIB)

bool bind_read_only(const char *source, const char *target, GError **error)
{
    struct mount_attr attributes = {.attr_set = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID};
    return (mount(source, target, NULL, MS_BIND, NULL) == 0 &&
            mount_setattr(AT_FDCWD, target, 0, &attributes, sizeof attributes) == 0) ||
           fail_errno(error, "cannot mount %s", source);
}

bool write_new_file(const char *path, const char *bytes, size_t length, unsigned mode,
                    GError **error)
{
    AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    return (fd >= 0 && fd_write_all(fd, bytes, length)) ||
           fail_errno(error, "cannot write %s", path);
}

static void copy_times(const char *target, const struct stat *status)
{
    struct timespec times[] = {status->st_atim, status->st_mtim};
    utimensat(AT_FDCWD, target, times, AT_SYMLINK_NOFOLLOW);
}

static bool copy_file(struct layers *layers, const char *path, const char *target,
                      const struct stat *status, GError **error)
{
    /* What the user cannot read, the sandbox could not have read either. */
    AUTO_FD int from = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (from < 0)
        return errno == EACCES || errno == ENOENT || fail_errno(error, "cannot read %s", path);
    layers->copied += status->st_size;
    if (layers->copied > LIMIT_COPIED_BYTES) {
        g_autofree char *limit = text_size(LIMIT_COPIED_BYTES);
        return fail_input(
            error,
            "%s: its folder holds a mount or is on a file system that overlayfs "
            "refuses, and is too large to copy (over %s); list large parts in agent.hide",
            path, limit);
    }
    AUTO_FD int to = open(target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status->st_mode & 0777);
    ssize_t count = to < 0 ? -1 : 1;
    while (count > 0)
        count = sendfile(to, from, NULL, GIB);
    return count == 0 || fail_errno(error, "cannot copy %s", path);
}

/* Copies one entry, without a folder's contents. Sockets, FIFOs and devices are passed over. */
static bool copy_entry(struct layers *layers, const char *path, const char *target,
                       const struct stat *status, GError **error)
{
    g_autofree char *link = S_ISLNK(status->st_mode) ? g_file_read_link(path, NULL) : NULL;
    if ((link && symlink(link, target) < 0) ||
        (S_ISDIR(status->st_mode) && mkdir(target, status->st_mode & 0777) < 0 && errno != EEXIST))
        return fail_errno(error, "cannot copy %s", path);
    if (S_ISREG(status->st_mode) && !copy_file(layers, path, target, status, error))
        return false;
    copy_times(target, status);
    return true;
}

/* Makes in `mask` the folders that lead to `path`, as they are under `root`. Returns the place of
 * `path` there, or of its first part that does not exist; NULL if that is under a whiteout. */
static char *reach(const char *mask, const char *root, const char *path)
{
    g_autofree char *part = g_strdup(path);
    for (char *slash = part + strlen(root);; *slash = '/') {
        slash = strchr(slash + 1, '/');
        if (slash)
            *slash = '\0';
        g_autofree char *place = g_strconcat(mask, part + strlen(root), NULL);
        struct stat status;
        if (lstat(place, &status) == 0 && !S_ISDIR(status.st_mode))
            return NULL;
        if (!slash || lstat(part, &status) < 0)
            return g_steal_pointer(&place);
        if (!S_ISDIR(status.st_mode))
            return NULL;
        mkdir(place, status.st_mode & 0777);
    }
}

static bool write_substitute(const char *target, const GString *contents, GError **error)
{
    return write_new_file(target, contents->str, contents->len, 0644, error);
}

static bool mask_substitutes(const struct layers *layers, const char *root, const char *mask,
                             GError **error)
{
    g_autoptr(GPtrArray) paths = string_set_sorted(layers->substitutes);
    FOR_EACH (const char *, path, paths) {
        g_autofree char *target = path_within(path, root) ? reach(mask, root, path) : NULL;
        if (target &&
            !write_substitute(target, g_hash_table_lookup(layers->substitutes, path), error))
            return false;
    }
    return true;
}

static bool make_mask(const struct layers *layers, const char *root, const char *mask,
                      GError **error)
{
    struct stat status;
    if (stat(root, &status) < 0 || mkdir(mask, (status.st_mode & 0777) | 0700) < 0)
        return fail_errno(error, "cannot show %s", root);
    FOR_EACH (const char *, path, layers->hidden) {
        if (!path_within(path, root) || strcmp(path, root) == 0)
            continue;
        g_autofree char *whiteout = reach(mask, root, path);
        if (whiteout && mknod(whiteout, S_IFCHR, 0) < 0)
            return fail_errno(error, "cannot hide %s", path);
    }
    return mask_substitutes(layers, root, mask, error);
}

/* An overlay reads its layers with the rights of whoever mounted it. Mounting as nobody therefore
 * closes root's own files to a sandbox that root started. For other users it changes nothing. */
static bool mount_overlay(const char *mask, const char *lower, const char *target, bool as_nobody)
{
    /* A descriptor spares quoting the path. */
    AUTO_FD int fd = open(lower, O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_autofree char *options =
        g_strdup_printf("lowerdir=%s:/proc/self/fd/%d,userxattr,xino=off", mask, fd);
    if (as_nobody) {
        setfsgid(NOBODY);
        setfsuid(NOBODY);
    }
    int result = mount("overlay", target, "overlay", MS_RDONLY | MS_NOSUID | MS_NODEV, options);
    int cause = errno;
    setfsuid(geteuid());
    setfsgid(getegid());
    errno = cause;
    return result == 0;
}

/* After a refusal: is it that folder, or overlayfs as such? */
static bool overlays_work(GError **error)
{
    if (!mount_overlay(BUILD_SITE STAGE_EMPTY, BUILD_SITE STAGE_OWN, BUILD_SITE STAGE_SCRATCH,
                       false))
        return fail_errno(error, "cannot mount an overlay");
    return umount(BUILD_SITE STAGE_SCRATCH) == 0 || fail_errno(error, "cannot unmount an overlay");
}

enum manner {
    AS_SYSTEM, /* only what every user may read */
    AS_USER,
    AS_COPY, /* no mounts, since it will be a layer itself */
};

static bool place(struct layers *layers, const char *path, const char *target, enum manner manner,
                  int depth, GError **error);

static bool place_children(struct layers *layers, const char *path, const char *target,
                           enum manner manner, int depth, GError **error)
{
    g_autoptr(DIR) folder = depth > LIMIT_FOLDER_DEPTH ? NULL : folder_open(AT_FDCWD, path);
    for (const struct dirent *entry = NULL; folder && (entry = folder_next(folder));) {
        g_autofree char *from = g_build_filename(path, entry->d_name, NULL);
        g_autofree char *to = g_build_filename(target, entry->d_name, NULL);
        if (!place(layers, from, to, manner, depth + 1, error))
            return false;
    }
    return true;
}

/* overlayfs refuses a folder that holds a mount, so such a folder is put together from its parts.
 */
static bool place_folder(struct layers *layers, const char *path, const char *target,
                         enum manner manner, int depth, GError **error)
{
    if (manner != AS_COPY) {
        g_autofree char *mask = g_strdup_printf(BUILD_SITE STAGE "/mask-%u", layers->masks++);
        if (!make_mask(layers, path, mask, error))
            return false;
        if (mount_overlay(mask, path, target, manner == AS_SYSTEM))
            return true;
        if (depth == 0 && !overlays_work(error))
            return false;
    }
    return place_children(layers, path, target, manner, depth, error);
}

static bool place(struct layers *layers, const char *path, const char *target, enum manner manner,
                  int depth, GError **error)
{
    struct stat status;
    if (view_omits(layers->view, path) || lstat(path, &status) < 0 ||
        (manner == AS_SYSTEM && !(status.st_mode & S_IROTH)))
        return true;
    const GString *substitute = g_hash_table_lookup(layers->substitutes, path);
    if (substitute)
        return write_substitute(target, substitute, error);
    if (S_ISREG(status.st_mode) && status.st_size > SMALL_FILE_BYTES && manner != AS_COPY)
        return write_new_file(target, "", 0, 0, error) && bind_read_only(path, target, error);
    return copy_entry(layers, path, target, &status, error) &&
           (!S_ISDIR(status.st_mode) || place_folder(layers, path, target, manner, depth, error));
}

bool layers_place(struct layers *layers, const char *path, const char *target,
                  enum exposure exposure, GError **error)
{
    return place(layers, path, target, exposure == EXPOSE_SYSTEM ? AS_SYSTEM : AS_USER, 0, error);
}

/* A sandbox has one user and one group, and overlayfs cannot copy up a file of any other. Copies
 * in the mask are the user's own. Those that do not fit stay read-only. */
static bool adopt_foreign(struct layers *layers, GError **error)
{
    const struct survey *survey = layers->view->survey;
    FOR_EACH (const char *, path, survey->foreign) {
        struct stat status;
        if (strcmp(path, survey->workspace) == 0 || lstat(path, &status) < 0 ||
            layers->copied + status.st_size > LIMIT_COPIED_BYTES / 4)
            continue;
        g_autofree char *target = reach(BUILD_SITE STAGE_MASK, survey->workspace, path);
        if (target && !copy_entry(layers, path, target, &status, error))
            return false;
    }
    return true;
}

bool layers_stage_workspace(struct layers *layers, GError **error)
{
    const struct survey *survey = layers->view->survey;
    const char *mask = BUILD_SITE STAGE_MASK;
    const char *lower = BUILD_SITE STAGE_LOWER;
    const char *original = BUILD_SITE STAGE_ORIGINAL;
    if (!make_mask(layers, survey->workspace, mask, error))
        return false;
    if (!survey->closed_to_sandbox && mount_overlay(mask, survey->workspace, lower, false)) {
        /* That was a trial: a layer must not change while an overlay is on it. */
        if (umount(lower) < 0)
            return fail_errno(error, "cannot unmount an overlay");
        if (!adopt_foreign(layers, error) || !bind_read_only(survey->workspace, lower, error))
            return false;
    } else if (!overlays_work(error) ||
               !place_children(layers, survey->workspace, lower, AS_COPY, 0, error)) {
        return false;
    }
    return mount_overlay(mask, lower, original, false) ||
           fail_errno(error, "cannot mount %s as an overlay", survey->workspace);
}
