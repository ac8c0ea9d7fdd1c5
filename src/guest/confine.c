/* The program's process sheds privilege in this order:
 *   1. it joins its cgroups, and gets a cgroup namespace that starts there;
 *   2. it leaves the init's session and signal mask, and takes its limits;
 *   3. it drops every capability, and the right to gain one;
 *   4. it takes the system call filter.
 * The init stays outside the cgroups, so that no limit stalls it. It keeps its capabilities, which
 * hold only in this sandbox: a process with fewer cannot trace, read or slow it. */
#include "guest/init.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static void join_cgroups(const struct init *init)
{
    for (int i = INIT_JOIN_MEMORY; i <= INIT_JOIN_CPU; i++)
        if (init->fds[i] >= 0)
            must(write(init->fds[i], "0", 1), "join a cgroup");
    must(unshare(CLONE_NEWCGROUP), "make a cgroup namespace");
}

static void lower_limit(int resource, int64_t value)
{
    struct rlimit limit;
    must(getrlimit(resource, &limit), "read a resource limit");
    if (limit.rlim_max > (rlim_t)value)
        limit.rlim_max = (rlim_t)value;
    limit.rlim_cur = limit.rlim_max;
    must(setrlimit(resource, &limit), "set a resource limit");
}

/* Sandboxes take the cores in turn. */
static void keep_to_cores(double cpus, long serial)
{
    cpu_set_t cores;
    must(sched_getaffinity(0, sizeof cores, &cores), "list the processors");
    long count = CPU_COUNT(&cores);
    if (cpus >= (double)count)
        return;
    long wanted = (long)cpus + ((double)(long)cpus < cpus);
    long position = serial * wanted;
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &cores) && position++ % count >= wanted)
            CPU_CLR(core, &cores);
    must(sched_setaffinity(0, sizeof cores, &cores), "choose processors");
}

static void take_limits(const struct init *init)
{
    const struct resources *resources = &init->plan.resources;
    lower_limit(RLIMIT_CORE, 0);
    lower_limit(RLIMIT_RTPRIO, 0);
    lower_limit(RLIMIT_NICE, 0);
    lower_limit(RLIMIT_NOFILE, LIMIT_OPEN_FILES);
    if (init->fds[INIT_PIDS_EVENTS] < 0)
        lower_limit(RLIMIT_NPROC, resources->processes + LIMIT_PROCESS_MARGIN);
    if (!init->plan.cpu_cgroup)
        keep_to_cores(resources->cpus, strtol(init->serial, NULL, 10));
}

static void drop_capabilities(void)
{
    unsigned long capability = 0;
    while (prctl(PR_CAPBSET_DROP, capability) == 0)
        capability++;
    if (errno != EINVAL || capability == 0)
        give_up("empty the bounding set");
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    must(syscall(SYS_capset, &header, none), "drop capabilities");
    must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "give up new privileges");
}

static _Noreturn int run_confined(void *context)
{
    const struct init *init = context;
    join_cgroups(init);
    sigset_t none;
    sigemptyset(&none);
    must(sigprocmask(SIG_SETMASK, &none, NULL), "unblock signals");
    must(setsid(), "start a session");
    for (int i = 0; i < 3; i++)
        must(dup2(init->streams[i], i), "connect the program's streams");
    take_limits(init);
    drop_capabilities();
    must(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                 &init->filter),
         "install the system call filter");
    environ = init->env;
    if (init->argv[0])
        must(execvp(init->argv[0], init->argv), "start %s", init->argv[0]);
    _exit(EXIT_SUCCESS);
}

/* Moving a whole process to a cgroup waits for every processor. Being born in one (v2) and moving
 * one's own thread (v1) do not. */
static long start_process(struct init *init)
{
    /* execvp() may copy the list of arguments to this stack. */
    _Alignas(16) char stack[MIB];
    if (init->fds[INIT_CGROUP] < 0)
        return clone(run_confined, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, init);
    struct clone_args arguments = {.flags = CLONE_INTO_CGROUP,
                                   .exit_signal = SIGCHLD,
                                   .cgroup = (unsigned)init->fds[INIT_CGROUP]};
    long child = syscall(SYS_clone3, &arguments, sizeof arguments);
    return child == 0 ? run_confined(init) : child;
}

pid_t start_confined(struct init *init)
{
    pid_t child = (pid_t)must(start_process(init), "start a process");
    /* So that whoever writes the input notices when the program stops reading. */
    close(init->streams[STDIN_FILENO]);
    return child;
}
