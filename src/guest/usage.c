/* Measures a sandbox through its own /proc, which lists its processes and no others. */
#include "guest/init.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCK_BYTES 512

const char *usage_text(int fd)
{
    static char text[16 * KIB];
    ssize_t length = fd < 0 ? 0 : pread(fd, text, sizeof text - 1, 0);
    text[length > 0 ? length : 0] = '\0';
    return text;
}

int64_t usage_field(const char *text, const char *name)
{
    for (const char *at = text; (at = strstr(at, name)); at++)
        if (at == text || at[-1] == '\n')
            return strtoll(at + strlen(name), NULL, 10);
    return 0;
}

static const char *text_at(int folder, const char *name)
{
    int fd = openat(folder, name, O_RDONLY | O_CLOEXEC);
    const char *text = usage_text(fd);
    if (fd >= 0)
        close(fd);
    return text;
}

static DIR *list(int parent, const char *name)
{
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return fd < 0 ? NULL : fdopendir(fd);
}

static const char *next_name(DIR *folder)
{
    for (struct dirent *entry = NULL; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry->d_name;
    return NULL;
}

/* A process whose first thread has ended shows its memory and files only through the others. */
static int open_living_thread(int processes, const char *pid)
{
    int process = openat(processes, pid, O_PATH | O_CLOEXEC);
    char target = 0;
    if (process < 0 || readlinkat(process, "exe", &target, 1) > 0)
        return process;
    DIR *threads = list(process, "task");
    for (const char *name = NULL; threads && (name = next_name(threads));) {
        if (strcmp(name, pid) != 0) {
            close(process);
            process = openat(dirfd(threads), name, O_PATH | O_CLOEXEC);
            break;
        }
    }
    if (threads)
        closedir(threads);
    return process;
}

/* Calls `visit` with the folder of each process but the init, until it returns false. */
static void each_process(bool (*visit)(int process, void *context), void *context)
{
    DIR *processes = list(AT_FDCWD, "/proc");
    if (!processes)
        give_up("list the sandbox's processes");
    bool more = true;
    for (const char *name = NULL; more && (name = next_name(processes));) {
        int process = strtol(name, NULL, 10) > 1 ? open_living_thread(dirfd(processes), name) : -1;
        if (process >= 0) {
            more = visit(process, context);
            close(process);
        }
    }
    closedir(processes);
}

static bool take_tasks(int process, void *context)
{
    int64_t *left = context;
    *left -= usage_field(text_at(process, "status"), "Threads:");
    return *left >= 0;
}

int64_t usage_tasks(int64_t enough)
{
    int64_t left = enough;
    each_process(take_tasks, &left);
    return enough - left;
}

/* Open files that have no name left, and whose former path starts with `prefix`. */
struct nameless {
    const char *prefix;
    int64_t bytes;
    size_t count;
    ino_t seen[1024]; /* past these, a file that is open twice counts twice */
};

static void add_nameless(struct nameless *files, const struct stat *status)
{
    for (size_t i = 0; i < files->count; i++)
        if (files->seen[i] == status->st_ino)
            return;
    if (files->count < sizeof files->seen / sizeof *files->seen)
        files->seen[files->count++] = status->st_ino;
    files->bytes += status->st_blocks * BLOCK_BYTES;
}

static bool find_nameless(int process, void *context)
{
    struct nameless *files = context;
    size_t length = strlen(files->prefix);
    DIR *fds = list(process, "fd");
    for (const char *name = NULL; fds && (name = next_name(fds));) {
        char path[PATH_MAX];
        struct stat status;
        if (readlinkat(dirfd(fds), name, path, sizeof path) >= (ssize_t)length &&
            memcmp(path, files->prefix, length) == 0 &&
            fstatat(dirfd(fds), name, &status, 0) == 0 && status.st_nlink == 0)
            add_nameless(files, &status);
    }
    if (fds)
        closedir(fds);
    return true;
}

int64_t usage_unlinked(const char *prefix)
{
    struct nameless files = {.prefix = prefix};
    each_process(find_nameless, &files);
    return files.bytes;
}

struct mapped {
    int64_t private;
    int64_t shared;
};

/* Quick, but counts a page once for each process that maps it. */
static bool add_resident(int process, void *context)
{
    struct mapped *mapped = context;
    const char *text = text_at(process, "status");
    mapped->private += KIB * (usage_field(text, "RssAnon:") + usage_field(text, "VmSwap:") +
                              usage_field(text, "VmPTE:"));
    mapped->shared += KIB * usage_field(text, "RssShmem:");
    return true;
}

static bool add_proportional(int process, void *context)
{
    struct mapped *mapped = context;
    mapped->private += KIB * usage_field(text_at(process, "status"), "VmPTE:");
    const char *text = text_at(process, "smaps_rollup");
    mapped->private += KIB * (usage_field(text, "Pss_Anon:") + usage_field(text, "SwapPss:"));
    mapped->shared += KIB * usage_field(text, "Pss_Shmem:");
    return true;
}

/* Memory files may be mapped too, so only the larger of the two shared sums counts. */
static int64_t total_memory(bool (*add)(int process, void *context), int64_t in_files)
{
    struct mapped mapped = {0};
    each_process(add, &mapped);
    return mapped.private + (mapped.shared > in_files ? mapped.shared : in_files);
}

int64_t usage_memory(int64_t enough)
{
    struct shm_info segments = {0};
    shmctl(0, SHM_INFO, (struct shmid_ds *)&segments);
    int64_t in_files =
        usage_unlinked("/memfd:") + (int64_t)(segments.shm_rss + segments.shm_swp) * getpagesize();
    int64_t at_most = total_memory(add_resident, in_files);
    return at_most <= enough ? at_most : total_memory(add_proportional, in_files);
}

/* A tree too deep to measure counts as too large. */
static void take_folder(int parent, const char *path, int depth, int64_t *left)
{
    if (depth > LIMIT_FOLDER_DEPTH + 1)
        *left = -1;
    DIR *folder = list(parent, path);
    for (const char *name = NULL; folder && *left >= 0 && (name = next_name(folder));) {
        struct stat status;
        if (fstatat(dirfd(folder), name, &status, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        *left -= LIMIT_INODE_BYTES;
        if (S_ISDIR(status.st_mode))
            take_folder(dirfd(folder), name, depth + 1, left);
        else if (status.st_nlink > 0)
            *left -= status.st_blocks * BLOCK_BYTES / (int64_t)status.st_nlink;
    }
    if (folder)
        closedir(folder);
}

int64_t usage_folder(int folder, int64_t enough)
{
    int64_t left = enough;
    take_folder(folder, ".", 0, &left);
    return enough - left;
}
