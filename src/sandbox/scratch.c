#include "sandbox/scratch.h"

#include "sandbox/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

static bool takes_attributes(int fd)
{
    return fsetxattr(fd, "user.paddock", "", 0, 0) == 0;
}

/* A memory file lives on a tmpfs. */
bool scratch_is_needed(void)
{
    AUTO_FD int fd = memfd_create("paddock", MFD_CLOEXEC);
    return fgetxattr(fd, "user.paddock", NULL, 0) < 0 && errno == EOPNOTSUPP;
}

static bool open_in(struct scratch *scratch, const char *parent)
{
    g_autofree char *real = realpath(parent, NULL);
    struct statfs system;
    if (!real || statfs(real, &system) < 0 || system.f_type == OVERLAYFS_SUPER_MAGIC ||
        system.f_type == NFS_SUPER_MAGIC || system.f_type == FUSE_SUPER_MAGIC)
        return false;
    g_autofree char *path = g_build_filename(real, "paddock-XXXXXX", NULL);
    if (!g_mkdtemp(path))
        return false;
    scratch->parent = open(real, O_PATH | O_DIRECTORY | O_CLOEXEC);
    scratch->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    scratch->path = g_steal_pointer(&path);
    if (takes_attributes(scratch->folder))
        return true;
    scratch_close(scratch);
    return false;
}

void scratch_open(struct scratch *scratch)
{
    *scratch = (struct scratch){NULL, -1, -1};
    if (scratch_is_needed() && !open_in(scratch, g_get_tmp_dir()))
        open_in(scratch, "/var/tmp");
}

/* Empties one folder, moving the folders in it up into `top`, so that depth costs nothing. */
static void flatten(int top, const char *name, unsigned *moved)
{
    fchmodat(top, name, 0700, 0);
    g_autoptr(DIR) folder = folder_open(top, name);
    for (const struct dirent *entry = NULL; folder && (entry = folder_next(folder));) {
        if (entry->d_type != DT_DIR) {
            unlinkat(dirfd(folder), entry->d_name, 0);
            continue;
        }
        g_autofree char *new_name = g_strdup_printf("moved-%u", (*moved)++);
        fchmodat(dirfd(folder), entry->d_name, 0700, 0);
        renameat(dirfd(folder), entry->d_name, top, new_name);
    }
}

static void remove_tree(int parent, const char *name)
{
    g_autoptr(DIR) top = folder_open(parent, name);
    unsigned moved = 0;
    for (bool progress = top != NULL; progress; rewinddir(top)) {
        progress = false;
        for (const struct dirent *entry = NULL; (entry = folder_next(top));) {
            bool is_folder = entry->d_type == DT_DIR;
            if (is_folder)
                flatten(dirfd(top), entry->d_name, &moved);
            progress |= unlinkat(dirfd(top), entry->d_name, is_folder ? AT_REMOVEDIR : 0) == 0;
        }
    }
    unlinkat(parent, name, AT_REMOVEDIR);
}

void scratch_clear(const struct scratch *scratch, const char *name)
{
    if (scratch->path)
        remove_tree(scratch->folder, name);
}

void scratch_close(struct scratch *scratch)
{
    if (scratch->path)
        remove_tree(scratch->parent, strrchr(scratch->path, '/') + 1);
    g_clear_pointer(&scratch->path, g_free);
    fd_close(&scratch->parent);
    fd_close(&scratch->folder);
}
