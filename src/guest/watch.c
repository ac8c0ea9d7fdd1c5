/* Decides whether a sandbox is past a limit. The kernel's caps only make calls fail, which a
 * program can ignore, so the counters are read often and once more at the end. */
#include "guest/init.h"

#include <sys/vfs.h>

static int64_t kills(const struct init *init)
{
    return usage_field(usage_text(init->fds[INIT_MEMORY_EVENTS]), "oom_kill ");
}

static int64_t refusals(const struct init *init)
{
    return usage_field(usage_text(init->fds[INIT_PIDS_EVENTS]), "max ");
}

struct stored {
    int64_t bytes;
    int64_t inodes;
};

static struct stored stored_in_tmpfs(const struct init *init)
{
    struct statfs status;
    must(fstatfs(init->own, &status), "measure the sandbox's files");
    return (struct stored){(int64_t)(status.f_blocks - status.f_bfree) * status.f_bsize,
                           (int64_t)(status.f_files - status.f_ffree)};
}

void watch_begin(struct init *init)
{
    init->earlier_kills = kills(init);
    init->earlier_refusals = refusals(init);
    init->own_inodes = stored_in_tmpfs(init).inodes;
}

static bool past_disk(const struct init *init)
{
    struct stored stored = stored_in_tmpfs(init);
    int64_t left = init->plan.resources.disk - stored.bytes -
                   (stored.inodes - init->own_inodes) * LIMIT_INODE_BYTES;
    if (init->plan.changes_on_disk)
        left -= usage_folder(init->handles[HANDLE_UPPER], left) + usage_unlinked(init->workspace);
    return left < 0;
}

/* A cgroup counts the tmpfs as memory, but that has its own limit. Files come and go while the two
 * are read, so the larger of two readings is taken off. */
static int64_t memory_in_cgroup(const struct init *init)
{
    int64_t before = stored_in_tmpfs(init).bytes;
    const char *text = usage_text(init->fds[INIT_MEMORY_STAT]);
    int64_t after = stored_in_tmpfs(init).bytes;
    int64_t shared = usage_field(text, "shmem ") - (before > after ? before : after);
    return usage_field(text, init->fds[INIT_CGROUP] < 0 ? "rss " : "anon ") +
           (shared > 0 ? shared : 0);
}

static bool past_memory(const struct init *init)
{
    int64_t limit = init->plan.resources.memory;
    if (init->fds[INIT_MEMORY_STAT] < 0)
        return usage_memory(limit) > limit;
    return kills(init) > init->earlier_kills || memory_in_cgroup(init) > limit;
}

static bool past_processes(const struct init *init)
{
    int64_t limit = init->plan.resources.processes;
    if (init->fds[INIT_PIDS_EVENTS] < 0)
        return usage_tasks(limit) > limit;
    return refusals(init) > init->earlier_refusals;
}

/* Memory comes last, since too many files or processes use it up as well. */
enum report_kind watch_exceeded(const struct init *init)
{
    if (past_disk(init))
        return REPORT_DISK;
    if (past_processes(init))
        return REPORT_PROCESSES;
    return past_memory(init) ? REPORT_MEMORY : REPORT_READY;
}
