#include "sandbox/cgroups.h"

#include "sandbox/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define CPU_PERIOD_US 100000
/* The kernel's least quota, and its most processes. */
#define CPU_LEAST_US 1000
#define MOST_PIDS 4194304

/* On v2, where Paddock's own processes wait while the run has controllers. */
#define LEAF "self"

static const char *const controller_names[CONTROLLER_COUNT] = {"memory", "pids", "cpu"};

static bool lists(const char *list, const char *separator, const char *word)
{
    g_auto(GStrv) words = g_strsplit(list, separator, -1);
    return g_strv_contains((const char *const *)words, word);
}

/* This process's cgroup in the v1 hierarchy of `controller`, or for NULL in the v2 one. */
static char *own_cgroup(char **memberships, const char *controller)
{
    FOR_EACH_STRING (line, memberships) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        if (g_strv_length(fields) == 3 &&
            (controller ? lists(fields[1], ",", controller) : !*fields[1]))
            return g_strdup(fields[2]);
    }
    return NULL;
}

static int open_own(char **memberships, char **mounts, const char *controller)
{
    g_autofree char *own = own_cgroup(memberships, controller);
    FOR_EACH_STRING (line, own ? mounts : NULL) {
        const char *type = strstr(*line, controller ? " - cgroup " : " - cgroup2 ");
        if (!type || (controller && !lists(strrchr(type, ' ') + 1, ",", controller)))
            continue;
        /* The fourth field is the cgroup that the mount shows, and the fifth is where. */
        g_auto(GStrv) fields = g_strsplit(*line, " ", 6);
        if (g_strv_length(fields) < 6 || !path_within(own, fields[3]) || strstr(own, "/.."))
            continue;
        g_autofree char *path = g_build_filename(fields[4], own + strlen(fields[3]), NULL);
        return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    }
    return -1;
}

/* Controllers can share a hierarchy, so the folder may be there already. */
static int make_child(int parent, const char *name)
{
    if (parent < 0 || (mkdirat(parent, name, 0755) < 0 && errno != EEXIST))
        return -1;
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static bool switch_controller(int folder, char sign, enum controller controller)
{
    g_autofree char *change = g_strdup_printf("%c%s", sign, controller_names[controller]);
    return write_setting(folder, "cgroup.subtree_control", change);
}

static void move_processes(int folder, const char *from, const char *to)
{
    g_autofree char *text = read_setting(folder, from);
    g_auto(GStrv) pids = g_strsplit(text, "\n", -1);
    FOR_EACH_STRING (pid, pids)
        write_setting(folder, to, *pid);
}

static bool holds_only(int folder, pid_t one, pid_t other)
{
    g_autofree char *text = read_setting(folder, "cgroup.procs");
    g_auto(GStrv) pids = g_strsplit(text, "\n", -1);
    FOR_EACH_STRING (word, pids) {
        gint64 pid = g_ascii_strtoll(*word, NULL, 10);
        if (pid != one && pid != other)
            return false;
    }
    return true;
}

/* Except at the root, a v2 cgroup hands controllers down only while no process is in it. So this
 * works where Paddock has a cgroup to itself, and no other program's processes are ever moved. */
static void open_unified(struct cgroups *cgroups, int own, pid_t other)
{
    bool at_root = faccessat(own, "cgroup.type", F_OK, 0) < 0;
    g_autofree char *offered =
        read_setting(own, at_root ? "cgroup.subtree_control" : "cgroup.controllers");
    if (!*offered || !(at_root || holds_only(own, getpid(), other)))
        return;
    AUTO_FD int run = make_child(own, cgroups->name);
    AUTO_FD int leaf = at_root ? -1 : make_child(run, LEAF);
    if (run < 0)
        return;
    cgroups->unified = true;
    cgroups->moved = leaf >= 0;
    g_autofree char *leaf_processes = g_build_filename(cgroups->name, LEAF, "cgroup.procs", NULL);
    if (cgroups->moved)
        move_processes(own, "cgroup.procs", leaf_processes);
    for (int i = 0; i < CONTROLLER_COUNT; i++) {
        cgroups->own[i] = fcntl(own, F_DUPFD_CLOEXEC, 0);
        if ((at_root || switch_controller(own, '+', i)) && switch_controller(run, '+', i))
            cgroups->run[i] = fcntl(run, F_DUPFD_CLOEXEC, 0);
    }
}

void cgroups_open(struct cgroups *cgroups, pid_t other)
{
    g_autofree char *membership_text = read_setting(AT_FDCWD, "/proc/self/cgroup");
    g_autofree char *mount_text = read_setting(AT_FDCWD, "/proc/self/mountinfo");
    g_auto(GStrv) memberships = g_strsplit(membership_text, "\n", -1);
    g_auto(GStrv) mounts = g_strsplit(mount_text, "\n", -1);
    *cgroups = (struct cgroups){0};
    g_snprintf(cgroups->name, sizeof cgroups->name, "paddock-%d-%08x", other, g_random_int());
    bool legacy = false;
    for (int i = 0; i < CONTROLLER_COUNT; i++) {
        cgroups->own[i] = open_own(memberships, mounts, controller_names[i]);
        cgroups->run[i] = make_child(cgroups->own[i], cgroups->name);
        legacy = legacy || cgroups->own[i] >= 0;
    }
    AUTO_FD int unified = legacy ? -1 : open_own(memberships, mounts, NULL);
    if (unified >= 0)
        open_unified(cgroups, unified, other);
}

bool cgroups_have(const struct cgroups *cgroups, enum controller controller)
{
    return cgroups->run[controller] >= 0;
}

static bool set_number(int folder, const char *name, int64_t value)
{
    g_autofree char *text = g_strdup_printf("%" PRId64, value);
    return write_setting(folder, name, text);
}

static bool open_file(int *fd, int folder, const char *name, int flags)
{
    *fd = openat(folder, name, flags | O_CLOEXEC);
    return *fd >= 0;
}

/* The cap leaves room for the tmpfs, whose pages count here too; the init tells the two apart. A
 * kernel that does not account for swap lacks its file. */
static bool limit_memory(int folder, bool unified, const struct resources *resources, int *fds)
{
    int64_t cap = resources->memory + disk_cap(resources);
    return set_number(folder, unified ? "memory.max" : "memory.limit_in_bytes", cap) &&
           (set_number(folder, unified ? "memory.swap.max" : "memory.memsw.limit_in_bytes",
                       unified ? 0 : cap) ||
            errno == ENOENT) &&
           open_file(&fds[INIT_MEMORY_STAT], folder, "memory.stat", O_RDONLY) &&
           open_file(&fds[INIT_MEMORY_EVENTS], folder,
                     unified ? "memory.events" : "memory.oom_control", O_RDONLY);
}

static bool limit_pids(int folder, const struct resources *resources, int *fds)
{
    return set_number(folder, "pids.max", MIN(resources->processes, MOST_PIDS)) &&
           open_file(&fds[INIT_PIDS_EVENTS], folder, "pids.events", O_RDONLY);
}

/* v1 refuses a quota above that of an ancestor, which then is the tighter limit anyway. */
static bool limit_cpu(int folder, bool unified, const struct resources *resources)
{
    if (resources->cpus >= g_get_num_processors())
        return true;
    int64_t quota = MAX((int64_t)(resources->cpus * CPU_PERIOD_US), CPU_LEAST_US);
    return set_number(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", quota) ||
           (!unified && errno == EINVAL);
}

bool cgroups_add(const struct cgroups *cgroups, unsigned number, const struct resources *resources,
                 int fds[INIT_FD_COUNT], GError **error)
{
    g_autofree char *name = g_strdup_printf("%u", number);
    bool unified = cgroups->unified;
    for (int i = 0; i < CONTROLLER_COUNT; i++) {
        if (!cgroups_have(cgroups, i))
            continue;
        AUTO_FD int folder = make_child(cgroups->run[i], name);
        bool limited =
            folder >= 0 && (i == CONTROLLER_MEMORY ? limit_memory(folder, unified, resources, fds)
                            : i == CONTROLLER_PIDS ? limit_pids(folder, resources, fds)
                                                   : limit_cpu(folder, unified, resources));
        if (!limited ||
            (!unified && !open_file(&fds[INIT_JOIN_MEMORY + i], folder, "tasks", O_WRONLY)))
            return fail_errno(error, "cannot set up the %s cgroup", controller_names[i]);
        if (unified && fds[INIT_CGROUP] < 0)
            fds[INIT_CGROUP] = g_steal_fd(&folder);
    }
    return true;
}

static void move_back(const struct cgroups *cgroups)
{
    int own = cgroups->own[0];
    AUTO_FD int run = openat(own, cgroups->name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int i = 0; run >= 0 && i < CONTROLLER_COUNT; i++) {
        switch_controller(run, '-', i);
        switch_controller(own, '-', i);
    }
    g_autofree char *leaf_processes = g_build_filename(cgroups->name, LEAF, "cgroup.procs", NULL);
    move_processes(own, leaf_processes, "cgroup.procs");
}

/* Processes that were killed a moment ago may not have left yet. */
static void remove_cgroup(int parent, const char *name)
{
    for (int tries = 0; unlinkat(parent, name, AT_REMOVEDIR) < 0 && errno == EBUSY && tries < 500;
         tries++)
        g_usleep(10 * G_TIME_SPAN_MILLISECOND);
}

void cgroups_close(struct cgroups *cgroups)
{
    if (cgroups->moved)
        move_back(cgroups);
    for (int i = 0; i < CONTROLLER_COUNT; i++) {
        g_autoptr(DIR) run =
            cgroups->own[i] < 0 ? NULL : folder_open(cgroups->own[i], cgroups->name);
        for (const struct dirent *entry = NULL; run && (entry = folder_next(run));)
            if (entry->d_type == DT_DIR)
                remove_cgroup(dirfd(run), entry->d_name);
        if (run)
            remove_cgroup(cgroups->own[i], cgroups->name);
        fd_close(&cgroups->run[i]);
        fd_close(&cgroups->own[i]);
    }
}
