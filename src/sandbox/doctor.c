#include "sandbox/doctor.h"

#include "base/file.h"
#include "sandbox/paths.h"
#include "sandbox/sandbox.h"
#include "sandbox/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define DOCKER_FIX \
    "In a container, start it with:\n" \
    "  --security-opt seccomp=unconfined --security-opt apparmor=unconfined " \
    "--security-opt systempaths=unconfined"

#define CGROUP_FIX \
    "Give Paddock a cgroup of its own:\n" \
    "  systemd-run --user --scope -p Delegate=yes paddock ...\n" \
    "As root, leave out --user. On cgroup v1 only root has cgroups."

struct doctor {
    void (*tell)(const struct diagnosis *diagnosis, void *context);
    void *context;
};

static bool say(const struct doctor *doctor, const char *subject, enum health health,
                const char *detail, const char *fix)
{
    doctor->tell(&(struct diagnosis){subject, health, detail, health == HEALTH_OK ? NULL : fix},
                 doctor->context);
    return health != HEALTH_BROKEN;
}

/* Each runs in a process of its own, and leaves errno set if it fails. */
static bool try_namespaces(void)
{
    g_autofree char *users = g_strdup_printf("0 %u 1", geteuid());
    g_autofree char *groups = g_strdup_printf("0 %u 1", getegid());
    return unshare(CLONE_NEWUSER) == 0 && write_setting(AT_FDCWD, "/proc/self/setgroups", "deny") &&
           write_setting(AT_FDCWD, "/proc/self/uid_map", users) &&
           write_setting(AT_FDCWD, "/proc/self/gid_map", groups) &&
           unshare(CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS |
                   CLONE_NEWCGROUP) == 0 &&
           mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0;
}

/* Returns 0, or the errno that `attempt` failed with. */
static int in_child(bool (*attempt)(void))
{
    pid_t child = fork();
    if (child == 0)
        _exit(attempt() ? 0 : errno);
    int status = 0;
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        return errno;
    return WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
}

static bool mount_proc(void)
{
    return mount("proc", "/proc", "proc", MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) == 0;
}

static bool try_proc(void)
{
    if (try_namespaces())
        errno = in_child(mount_proc);
    return errno == 0;
}

static bool try_overlay(void)
{
    return try_namespaces() && mount("tmpfs", "/tmp", "tmpfs", 0, NULL) == 0 &&
           mkdir("/tmp/a", 0700) == 0 && mkdir("/tmp/b", 0700) == 0 &&
           mount("overlay", "/tmp", "overlay", MS_RDONLY, "lowerdir=/tmp/a:/tmp/b,userxattr") == 0;
}

static bool setting_is(const char *path, const char *value)
{
    g_autofree char *text = read_setting(AT_FDCWD, path);
    return strcmp(text, value) == 0;
}

static char *namespace_fix(int failure)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    if (failure == ENOSPC)
        return g_strdup("The limit on namespaces is used up or 0. Raise it:\n"
                        "  sudo sysctl -w user.max_user_namespaces=16384\n"
                        "`sysctl user` lists the limits on the other kinds.");
    if (setting_is("/proc/sys/kernel/unprivileged_userns_clone", "0"))
        return g_strdup(
            "Allow them for ordinary users:\n  sudo sysctl -w kernel.unprivileged_userns_clone=1");
    if (prctl(PR_GET_SECCOMP) <= 0 &&
        setting_is("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1"))
        return g_strdup_printf(
            "AppArmor limits them to programs with a profile. Give Paddock one:\n"
            "  echo 'abi <abi/4.0>, profile paddock \"%s\" flags=(unconfined) { userns, }' |\n"
            "    sudo tee /etc/apparmor.d/paddock\n"
            "  sudo apparmor_parser -r /etc/apparmor.d/paddock",
            program ? program : "/usr/bin/paddock");
    return g_strdup(
        "A system call filter, a security module or a chroot forbids them.\n" DOCKER_FIX);
}

static bool check(const struct doctor *doctor, const char *subject, int failure, const char *fix)
{
    return say(doctor, subject, failure ? HEALTH_BROKEN : HEALTH_OK,
               failure ? g_strerror(failure) : "available", fix);
}

static void check_kernel(const struct doctor *doctor)
{
    int failure = in_child(try_namespaces);
    g_autofree char *fix = namespace_fix(failure);
    if (!check(doctor, "user namespaces", failure, fix))
        return;
    check(doctor, "a private /proc", in_child(try_proc),
          "Parts of /proc are covered, so the kernel gives no new one.\n" DOCKER_FIX);
    check(doctor, "overlayfs", in_child(try_overlay),
          "Paddock needs Linux 6.1 or later, with overlayfs:\n  sudo modprobe overlay");
}

static void check_limit(const struct doctor *doctor, const char *subject, const char *means,
                        const char *weakness)
{
    bool full = strcmp(means, "cgroup") == 0;
    g_autofree char *detail = full ? g_strdup(means) : g_strdup_printf("%s: %s", means, weakness);
    say(doctor, subject, full ? HEALTH_OK : HEALTH_WEAKER, detail, CGROUP_FIX);
}

static void check_limits(const struct doctor *doctor, const struct enforcement *means)
{
    check_limit(doctor, "memory limit", means->memory, "measured often, but with no hard cap");
    check_limit(doctor, "process limit", means->processes, "a brief excess can go unnoticed");
    check_limit(doctor, "CPU limit", means->cpus, "rounded up to whole cores");
    if (!scratch_is_needed())
        say(doctor, "disk limit", HEALTH_OK, means->disk, NULL);
    else if (strcmp(means->disk, "tmpfs") != 0)
        say(doctor, "disk limit", HEALTH_WEAKER, "watchdog: the workspace has no hard cap",
            "Use Linux 6.6 or later.");
    else
        say(doctor, "workspace", HEALTH_WEAKER,
            "an agent cannot remove the folders that it finds there",
            "Use Linux 6.6 or later, or set TMPDIR to a folder on ext4, XFS or Btrfs.");
}

static bool check_sandbox(const struct doctor *doctor)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = g_dir_make_tmp("paddock-XXXXXX", &error);
    char *const command[] = {(char *)"/bin/sh", (char *)"-c", (char *)": > file", NULL};
    struct sandbox_profile profile = {
        .workspace = folder, .command = command, .resources = DEFAULT_RESOURCES, .doors = true};
    struct launcher *launcher = launcher_new();
    if (folder && launcher_declare(launcher, &profile, &error) == 0 &&
        launcher_start(launcher, &error)) {
        check_limits(doctor, launcher_enforcement(launcher));
        launcher_try(launcher, command, &error);
    }
    launcher_free(launcher);
    if (folder)
        folder_remove(folder);
    g_autoptr(GString) detail =
        g_string_new(error ? error->message : "made one, and ran a program in it");
    g_string_replace(detail, NO_SANDBOX_PREFIX, "", 1);
    g_string_replace(detail, NO_SANDBOX_SUFFIX, "", 1);
    return say(doctor, "sandbox", error ? HEALTH_BROKEN : HEALTH_OK, detail->str,
               "Fix what is listed above. If nothing is, `sudo dmesg` may name the cause.");
}

bool sandbox_diagnose(void (*tell)(const struct diagnosis *diagnosis, void *context), void *context)
{
    struct doctor doctor = {tell, context};
    check_kernel(&doctor);
    return check_sandbox(&doctor);
}
