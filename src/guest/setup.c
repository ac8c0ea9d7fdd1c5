/* Turns a copy of the launcher's template into one sandbox. */
#include "guest/init.h"

#include "guest/places.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

void write_proc(const char *name, const char *text)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, STAGE_PROC "/%s", name);
    int fd = (int)must(open(path, O_WRONLY | O_CLOEXEC), "open %s", name);
    must(write(fd, text, strlen(text)), "write %s", name);
    close(fd);
}

static void map_id(const char *name, unsigned inside, unsigned outside)
{
    char line[64];
    (void)snprintf(line, sizeof line, "%u %u 1", inside, outside);
    write_proc(name, line);
}

static void enter_namespaces(const struct plan *plan)
{
    write_proc("self/setgroups", "deny");
    map_id("self/uid_map", plan->uid, plan->host_uid);
    map_id("self/gid_map", plan->gid, plan->host_gid);
    /* Inherited: when the machine runs out of memory, sandboxes go first. */
    write_proc("self/oom_score_adj", "1000");
    must(prctl(PR_SET_DUMPABLE, 0), "close the init to the program");
    must(unshare(CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS), "make namespaces");
    must(sethostname(GUEST_HOSTNAME, strlen(GUEST_HOSTNAME)), "set the host name");
}

static int open_folder(const char *path)
{
    return (int)must(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), "open %s", path);
}

static void bind_over(const char *source, const char *target)
{
    must(mount(source, target, NULL, MS_BIND | MS_REC, NULL), "mount %s", target);
}

/* One tmpfs holds all that the program can write, so that one limit covers it. */
static void mount_writable(struct init *init)
{
    static const struct {
        const char *source, *target;
        mode_t mode;
    } places[] = {
        {STAGE_OWN "/tmp", TEMPLATE_ROOT "/tmp", 01777},
        {STAGE_OWN "/var", TEMPLATE_ROOT "/var/tmp", 01777},
        {STAGE_OWN "/shm", TEMPLATE_ROOT "/dev/shm", 01777},
        {STAGE_OWN "/home", TEMPLATE_ROOT GUEST_HOME, 0700},
        {STAGE_OWN "/io", TEMPLATE_ROOT GUEST_EXCHANGE, 0700},
    };
    char options[128];
    int64_t cap = disk_cap(&init->plan.resources);
    (void)snprintf(options, sizeof options, "size=%" PRId64 ",nr_inodes=%" PRId64, cap,
                   (int64_t)(cap / LIMIT_INODE_BYTES));
    must(mount("tmpfs", STAGE_OWN, "tmpfs", MS_NOSUID | MS_NODEV, options), "mount a tmpfs");
    init->own = open_folder(STAGE_OWN);
    for (size_t i = 0; i < COUNT(places); i++) {
        must(mkdir(places[i].source, places[i].mode), "make %s", places[i].target);
        bind_over(places[i].source, places[i].target);
    }
    init->handles[HANDLE_EXCHANGE] = open_folder(STAGE_OWN "/io");
}

static void mount_workspace(struct init *init, const char *target)
{
    must(chdir(init->plan.changes_on_disk ? STAGE_SCRATCH : STAGE_OWN), "enter the stage");
    must(mkdir(init->serial, 0700), "make a folder for changes");
    must(chdir(init->serial), "enter the folder for changes");
    struct stat status;
    init->handles[HANDLE_ORIGINAL] = open_folder(STAGE_ORIGINAL);
    must(fstat(init->handles[HANDLE_ORIGINAL], &status), "read the workspace");
    must(mkdir("upper", (status.st_mode & 0777) | 0700), "make a folder for changes");
    must(mkdir("work", 0700), "make a folder for changes");
    must(mount("overlay", target, "overlay", MS_NOSUID | MS_NODEV,
               "lowerdir=" STAGE_MASK ":" STAGE_LOWER
               ",upperdir=upper,workdir=work,userxattr,volatile,index=off,xino=off"),
         "mount the workspace as an overlay");
    init->handles[HANDLE_UPPER] = open_folder("upper");
    init->handles[HANDLE_WORKSPACE] = open_folder(target);
}

/* A failure shows in the step that needs the folder. */
static void make_parents(char *path)
{
    for (char *slash = path + strlen(TEMPLATE_ROOT); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0755);
        *slash = '/';
    }
}

static void take_step(struct init *init, enum step_kind kind, const char *source, const char *place)
{
    char target[PATH_MAX + sizeof TEMPLATE_ROOT];
    (void)snprintf(target, sizeof target, TEMPLATE_ROOT "%s", place);
    if (kind == STEP_COVER) {
        if (mount(source, target, NULL, MS_BIND, NULL) < 0 && errno != ENOENT)
            must(-1, "cover %s", place);
        return;
    }
    make_parents(target);
    if (kind == STEP_LINK) {
        /* On the host, /tmp itself may be a link. */
        must(symlink(source, target) == 0 || errno == EEXIST ? 0 : -1, "make the link %s", place);
        return;
    }
    if (kind == STEP_FILE)
        mknod(target, S_IFREG | 0444, 0);
    else
        mkdir(target, 0755);
    if (kind == STEP_WORKSPACE) {
        init->workspace = place;
        mount_workspace(init, target);
    } else {
        bind_over(source, target);
    }
}

/* Root owns the kernel's settings even with no capability, so /proc is read-only. */
static void mount_kernel_folders(void)
{
    must(mount("devpts", TEMPLATE_ROOT "/dev/pts", "devpts", MS_NOSUID | MS_NOEXEC,
               "ptmxmode=0666,mode=0620,max=128"),
         "mount /dev/pts");
    must(mount("proc", TEMPLATE_ROOT "/proc", "proc", MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC,
               NULL),
         "mount /proc");
}

/* pivot_root would need an unmount, which waits for every processor. The host's tree is already
 * gone from the template, and the stage is covered, so there is nothing outside this root. */
static void enter_root(const char *workspace)
{
    bind_over(STAGE_EMPTY, STAGE);
    must(chroot(TEMPLATE_ROOT), "change the root");
    must(chdir(workspace), "enter %s", workspace);
}

static void open_streams(struct init *init)
{
    init->streams[STDIN_FILENO] = init->fds[INIT_INPUT];
    if (init->fds[INIT_INPUT] < 0)
        init->streams[STDIN_FILENO] =
            (int)must(open("/dev/null", O_RDONLY | O_CLOEXEC), "open /dev/null");
    for (int i = 0; i < 2; i++) {
        int ends[2];
        must(pipe2(ends, O_CLOEXEC), "make a pipe");
        must(fcntl(ends[0], F_SETFL, O_NONBLOCK), "make a pipe");
        init->handles[HANDLE_STDOUT + i] = ends[0];
        init->streams[STDOUT_FILENO + i] = ends[1];
    }
}

void setup_sandbox(struct init *init)
{
    enter_namespaces(&init->plan);
    network_raise(init);
    umask(0);
    mount_writable(init);
    mount_kernel_folders();
    for (char **step = init->steps; *step; step += 2)
        take_step(init, (enum step_kind)step[0][0], step[0] + 1, step[1]);
    enter_root(init->workspace);
    umask(022);
    init->supply = -1;
    for (int i = HANDLE_HTTP; i < HANDLE_COUNT; i++)
        init->handles[i] = -1;
    if (init->plan.doors)
        network_open_doors(init);
    open_streams(init);
}
