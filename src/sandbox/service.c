#include "sandbox/service.h"

#include "base/file.h"
#include "guest/channel.h"
#include "sandbox/filter.h"
#include "sandbox/paths.h"
#include "sandbox/spawn.h"
#include "sandbox/template.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Programs take uid 0 for a promise of powers, and some refuse to run with it. */
#define ID_FOR_ROOT 1000

/* A place for one sandbox at a time. Its cgroups are slow to make and to remove, so they stay. */
struct slot {
    struct resources resources;
    int fds[INIT_FD_COUNT];
    pid_t init; /* 0 while it is free */
    char serial[24];
};

struct service {
    int channel;
    const GPtrArray *views;
    const GArray *profiles;
    struct cgroups cgroups;
    struct scratch scratch;
    struct plan common; /* what all plans share */
    int filter;
    struct template *templates;
    const struct template *entered;
    GArray *slots;
    uint64_t started;
};

/* Sandboxes inherit from this process, so it keeps nothing of the runner's. */
static bool detach(int *channel, GError **error)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    /* The C library refuses to reset the signals that it uses itself. */
    for (int number = 1; number < NSIG; number++)
        syscall(SYS_rt_sigaction, number, (const uint64_t[4]){0}, NULL, NSIG / 8);
    int kept = fcntl(*channel, F_DUPFD_CLOEXEC, FIRST_INIT_FD);
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (setsid() < 0 || kept < 0 || null < 0)
        return fail_errno(error, "cannot detach the launcher");
    *channel = kept;
    for (int stream = 0; stream < FIRST_INIT_FD; stream++)
        if (dup2(null, stream) < 0 || fcntl(stream, F_SETFD, 0) < 0)
            return fail_errno(error, "cannot detach the launcher");
    close_range(FIRST_INIT_FD, (unsigned)kept - 1, 0);
    close_range((unsigned)kept + 1, ~0U, 0);
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    prctl(PR_SET_NAME, "launcher");
    umask(0);
    return true;
}

static bool greet(const struct service *service, const GError *error)
{
    struct greeting greeting = {.failure = error ? error->code : 0,
                                .changes_on_disk = service->common.changes_on_disk};
    for (int i = 0; i < CONTROLLER_COUNT; i++)
        greeting.controllers[i] = cgroups_have(&service->cgroups, i);
    g_strlcpy(greeting.cause, error ? error->message : "", sizeof greeting.cause);
    return channel_send(service->channel, &greeting, sizeof greeting, NULL, 0);
}

static bool enter_user_namespace(const struct service *service, GError **error)
{
    /* Only root can shed its groups. */
    setgroups(0, NULL);
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0)
        return fail_errno(error, "cannot make a user namespace");
    char mapped = 0;
    if (!greet(service, NULL) || read(service->channel, &mapped, 1) != 1)
        return fail_system(error, "the launcher's ids were not mapped");
    return mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 ||
           fail_errno(error, "cannot mount in a user namespace");
}

static bool build_templates(struct service *service, GError **error)
{
    AUTO_FD int host = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
    service->templates = g_new0(struct template, service->views->len);
    FOR_EACH (struct view *, view, service->views) {
        if (service->scratch.path)
            g_hash_table_add(view->hidden, g_strdup(service->scratch.path));
        if (setns(host, CLONE_NEWNS) < 0)
            return fail_errno(error, "cannot enter a mount namespace");
        if (!template_build(&service->templates[view_index], view, &service->common,
                            service->scratch.path, error))
            return false;
    }
    return true;
}

static bool prepare(struct service *service, GError **error)
{
    service->common = (struct plan){
        .uid = geteuid() ? geteuid() : ID_FOR_ROOT,
        .gid = getegid() ? getegid() : ID_FOR_ROOT,
        .host_uid = geteuid(),
        .host_gid = getegid(),
        .cpu_cgroup = cgroups_have(&service->cgroups, CONTROLLER_CPU),
        .changes_on_disk = service->scratch.path != NULL,
    };
    service->filter = filter_compile(&service->common, error);
    return service->filter >= 0 && enter_user_namespace(service, error) &&
           build_templates(service, error);
}

static int write_plan(const struct service *service, const struct declared *profile, GError **error)
{
    const struct view *view = service->views->pdata[profile->view];
    const struct template *template = &service->templates[profile->view];
    struct plan plan = service->common;
    plan.resources = profile->resources;
    plan.doors = view->doors;
    plan.variables = view->env->len;
    plan.steps = template->step_count;
    g_autoptr(GString) bytes = g_string_new_len((const char *)&plan, sizeof plan);
    FOR_EACH (const char *, variable, view->env)
        g_string_append_len(bytes, variable, (gssize)strlen(variable) + 1);
    g_string_append_len(bytes, template->steps->str, (gssize) template->steps->len);
    return fd_from_bytes(bytes->str, bytes->len, error);
}

static bool same_caps(const struct resources *a, const struct resources *b)
{
    return a->memory == b->memory && a->cpus == b->cpus && a->processes == b->processes &&
           a->disk == b->disk;
}

static struct slot *free_slot(struct service *service, const struct resources *resources,
                              GError **error)
{
    for (guint i = 0; i < service->slots->len; i++) {
        struct slot *slot = &g_array_index(service->slots, struct slot, i);
        if (!slot->init && same_caps(&slot->resources, resources))
            return slot;
    }
    struct slot slot = {.resources = *resources};
    for (int i = 0; i < INIT_FD_COUNT; i++)
        slot.fds[i] = -1;
    if (!cgroups_add(&service->cgroups, service->slots->len, resources, slot.fds, error)) {
        for (int i = 0; i < INIT_FD_COUNT; i++)
            fd_close(&slot.fds[i]);
        return NULL;
    }
    g_array_append_val(service->slots, slot);
    return &g_array_index(service->slots, struct slot, service->slots->len - 1);
}

static bool launch(struct service *service, unsigned number, const int *given, GError **error)
{
    if (number >= service->profiles->len || given[INIT_COMMAND] < 0)
        return fail_system(error, "no such sandbox was declared");
    const struct declared *profile = &g_array_index(service->profiles, struct declared, number);
    const struct template *template = &service->templates[profile->view];
    if (service->entered != template && setns(template->mounts, CLONE_NEWNS) < 0)
        return fail_errno(error, "cannot enter a mount namespace");
    service->entered = template;
    struct slot *slot = free_slot(service, &profile->resources, error);
    AUTO_FD int plan = slot ? write_plan(service, profile, error) : -1;
    if (plan < 0)
        return false;
    int fds[INIT_FD_COUNT];
    memcpy(fds, slot->fds, sizeof fds);
    memcpy(fds, given, REQUEST_FD_COUNT * sizeof *fds);
    fds[INIT_PLAN] = plan;
    fds[INIT_FILTER] = service->filter;
    g_snprintf(slot->serial, sizeof slot->serial, "%" G_GUINT64_FORMAT, service->started++);
    pid_t init = spawn_init(fds, slot->serial, error);
    slot->init = MAX(init, 0);
    return init > 0;
}

/* Returns false once the runner has shut the channel. */
static bool answer(struct service *service)
{
    unsigned number = UINT_MAX;
    int fds[REQUEST_FD_COUNT];
    ssize_t length =
        channel_receive(service->channel, &number, sizeof number, fds, REQUEST_FD_COUNT);
    g_autoptr(GError) error = NULL;
    if (fds[INIT_CONTROL] >= 0 && !launch(service, number, fds, &error)) {
        struct report report = {.kind = REPORT_FAILED};
        g_strlcpy(report.cause, error->message, sizeof report.cause);
        fcntl(fds[INIT_CONTROL], F_SETFL, O_NONBLOCK);
        channel_send(fds[INIT_CONTROL], &report, sizeof report, NULL, 0);
    }
    for (int i = 0; i < REQUEST_FD_COUNT; i++)
        fd_close(&fds[i]);
    return length > 0;
}

/* An init is reaped only when every process of its namespace is gone. */
static void reap(struct service *service, int options)
{
    for (pid_t init = 0; (init = waitpid(-1, NULL, options)) > 0;) {
        for (guint i = 0; i < service->slots->len; i++) {
            struct slot *slot = &g_array_index(service->slots, struct slot, i);
            if (slot->init == init) {
                slot->init = 0;
                scratch_clear(&service->scratch, slot->serial);
            }
        }
    }
}

static void serve(struct service *service, int runner)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    AUTO_FD int signalled = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    struct pollfd events[] = {
        {runner, POLLIN, 0}, {signalled, POLLIN, 0}, {service->channel, POLLIN | POLLRDHUP, 0}};
    while (poll(events, G_N_ELEMENTS(events), -1) > 0 && !events[0].revents &&
           !(events[2].revents & POLLRDHUP)) {
        struct signalfd_siginfo signal;
        if (events[1].revents && read(signalled, &signal, sizeof signal) > 0) {
            if (signal.ssi_signo == SIGTERM)
                return;
            reap(service, WNOHANG);
        }
        if (events[2].revents && !answer(service))
            return;
    }
}

static void end_all(struct service *service)
{
    for (guint i = 0; i < service->slots->len; i++) {
        pid_t init = g_array_index(service->slots, struct slot, i).init;
        if (init)
            kill(init, SIGKILL);
    }
    reap(service, 0);
    cgroups_close(&service->cgroups);
    scratch_close(&service->scratch);
}

void service_run(int channel, pid_t runner, const GPtrArray *views, const GArray *profiles)
{
    struct service service = {.channel = channel,
                              .views = views,
                              .profiles = profiles,
                              .slots = g_array_new(false, false, sizeof(struct slot))};
    GError *error = NULL;
    bool detached = detach(&service.channel, &error);
    /* Workers hold the channel open too, so only this tells of the runner's death. */
    int runner_fd = (int)syscall(SYS_pidfd_open, runner, 0);
    if (detached && runner_fd < 0)
        fail_errno(&error, "cannot watch the runner");
    if (getppid() != runner)
        _exit(EXIT_FAILURE);
    cgroups_open(&service.cgroups, runner);
    scratch_open(&service.scratch);
    bool ready = !error && prepare(&service, &error);
    if (greet(&service, error) && ready)
        serve(&service, runner_fd);
    end_all(&service);
    _exit(EXIT_SUCCESS);
}
