#include "base/file.h"

#include "base/limits.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static GString *refuse_size(int64_t limit, GError **error)
{
    g_autofree char *size = text_size(limit);
    fail_input(error, "larger than the limit of %s", size);
    return NULL;
}

GString *fd_read_all(int fd, int64_t limit, GError **error)
{
    struct stat status = {0};
    if (fstat(fd, &status) == 0 && status.st_size > limit)
        return refuse_size(limit, error);
    g_autoptr(GString) bytes = g_string_new(NULL);
    for (size_t room = (size_t)status.st_size + 1;; room = 4 * KIB + bytes->len / 8) {
        size_t filled = bytes->len;
        g_string_set_size(bytes, filled + room);
        ssize_t count = TEMP_FAILURE_RETRY(read(fd, bytes->str + filled, room));
        if (count < 0) {
            fail_errno(error, "cannot read");
            return NULL;
        }
        g_string_truncate(bytes, filled + (size_t)count);
        if ((int64_t)bytes->len > limit)
            return refuse_size(limit, error);
        if (count == 0)
            return g_steal_pointer(&bytes);
    }
}

GString *file_read(const char *path, int64_t limit, GError **error)
{
    g_autoptr(GError) cause = NULL;
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    GString *bytes = fd < 0 ? NULL : fd_read_all(fd, limit, &cause);
    if (!bytes)
        fail_input(error, "%s: %s", path, cause ? cause->message : g_strerror(errno));
    return bytes;
}

bool fd_write_all(int fd, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t count = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, length - done));
        if (count < 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

int fd_from_bytes(const void *bytes, size_t length, GError **error)
{
    AUTO_FD int fd = memfd_create("paddock", MFD_CLOEXEC);
    if (fd < 0 || !fd_write_all(fd, bytes, length) || lseek(fd, 0, SEEK_SET) < 0) {
        fail_errno(error, "cannot make a file in memory");
        return -1;
    }
    return g_steal_fd(&fd);
}

int open_beneath(int root, const char *path, int flags, unsigned mode)
{
    struct open_how how = {
        .flags = (unsigned)(flags | O_CLOEXEC | (flags & O_PATH ? 0 : O_NONBLOCK | O_NOCTTY)),
        .mode = flags & O_CREAT ? mode : 0,
        .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS,
    };
    /* EAGAIN means that a mount or rename anywhere on the machine raced with a "..". */
    for (int tries = 0;; tries++) {
        int fd = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
        if (fd >= 0 || errno != EAGAIN || tries == 100)
            return fd;
    }
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *position G_GNUC_UNUSED)
{
    return remove(path);
}

void folder_remove(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
