#include "guest/init.h"

#include "guest/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CONTROL (FIRST_INIT_FD + INIT_CONTROL)

void give_up(const char *step)
{
    struct report report = {.kind = REPORT_FAILED};
    (void)snprintf(report.cause, sizeof report.cause, "cannot %s: %s", step, strerror(errno));
    channel_send(CONTROL, &report, sizeof report, NULL, 0);
    _exit(EXIT_FAILURE);
}

long must(long result, const char *format, ...)
{
    if (result >= 0)
        return result;
    int cause = errno;
    char step[300];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(step, sizeof step, format, arguments);
    va_end(arguments);
    errno = cause;
    give_up(step);
}

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        give_up("allocate memory");
    return memory;
}

struct reader {
    char *at; /* a NUL follows the last byte */
    size_t left;
};

static struct reader read_whole(int fd)
{
    struct stat status;
    must(fstat(fd, &status), "read the sandbox's plan");
    errno = E2BIG;
    if (status.st_size > LIMIT_COMMAND_BYTES)
        give_up("start the program");
    char *bytes = allocate((size_t)status.st_size + 1, 1);
    long size = must(pread(fd, bytes, (size_t)status.st_size, 0), "read the sandbox's plan");
    return (struct reader){bytes, (size_t)size};
}

static char *take(struct reader *reader, size_t size)
{
    errno = EBADMSG;
    if (size > reader->left)
        give_up("read the sandbox's plan");
    reader->at += size;
    reader->left -= size;
    return reader->at - size;
}

static char **take_strings(struct reader *reader, size_t count, size_t spare)
{
    char **strings = allocate(count + spare + 1, sizeof *strings);
    for (size_t i = 0; i < count; i++)
        strings[i] = take(reader, strlen(reader->at) + 1);
    return strings;
}

/* `env` has room for it. */
static void add_default(char **env, char *variable)
{
    size_t length = strcspn(variable, "=") + 1;
    while (*env && strncmp(*env, variable, length) != 0)
        env++;
    if (!*env)
        *env = variable;
}

static void load(struct init *init)
{
    for (int i = 0; i < INIT_FD_COUNT; i++)
        init->fds[i] = fcntl(FIRST_INIT_FD + i, F_SETFD, FD_CLOEXEC) < 0 ? -1 : FIRST_INIT_FD + i;

    struct reader plan = read_whole(init->fds[INIT_PLAN]);
    memcpy(&init->plan, take(&plan, sizeof init->plan), sizeof init->plan);
    char **defaults = take_strings(&plan, init->plan.variables, 0);
    init->steps = take_strings(&plan, 2 * (size_t)init->plan.steps, 0);

    struct reader command = read_whole(init->fds[INIT_COMMAND]);
    struct command_head head;
    memcpy(&head, take(&command, sizeof head), sizeof head);
    init->hold = head.hold;
    init->argv = take_strings(&command, head.arguments, 0);
    init->env = take_strings(&command, head.variables, init->plan.variables);
    for (size_t i = 0; defaults[i]; i++)
        add_default(init->env, defaults[i]);
    free(defaults);

    struct reader filter = read_whole(init->fds[INIT_FILTER]);
    init->filter.len = (unsigned short)(filter.left / sizeof *init->filter.filter);
    init->filter.filter = (struct sock_filter *)filter.at;
}

static int64_t milliseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void pause_clock(struct init *init, bool paused)
{
    int64_t now = milliseconds(CLOCK_MONOTONIC);
    if (init->paused_at)
        init->deadline += now - init->paused_at;
    init->paused_at = paused ? now : 0;
}

/* What `attend` returns if the worker has ordered nothing that its caller has to act on. */
#define NO_ORDER (-1)

/* Serves the worker for one event, or until `children` is readable or `wait` is over. Returns an
 * order, or 0 once the worker has gone. */
static int attend(struct init *init, int children, int wait)
{
    struct pollfd events[] = {
        {CONTROL, POLLIN, 0}, {init->supply, POLLIN, 0}, {children, POLLIN, 0}};
    poll(events, 3, wait);
    if (events[1].revents)
        network_supply(init);
    struct signalfd_siginfo signal;
    if (events[2].revents)
        must(read(children, &signal, sizeof signal), "watch the program");
    unsigned char order = 0;
    if (!events[0].revents)
        return NO_ORDER;
    if (read(CONTROL, &order, 1) != 1 || (order != ORDER_PAUSE && order != ORDER_RESUME))
        return order;
    pause_clock(init, order == ORDER_PAUSE);
    return NO_ORDER;
}

static int next_order(struct init *init)
{
    int order = NO_ORDER;
    while (order == NO_ORDER)
        order = attend(init, -1, -1);
    return order;
}

/* Reaps orphans, but none once the program has ended: what it leaves is still to be counted. */
static bool has_ended(pid_t program, siginfo_t *end)
{
    /* Bounded, so that orphans that keep coming do not keep the limits from being measured. */
    for (int reaped = 0; reaped < LIMIT_PROCESS_MARGIN; reaped++) {
        siginfo_t orphan = {0};
        end->si_pid = 0;
        waitid(P_ALL, 0, &orphan, WEXITED | WNOHANG | WNOWAIT | __WALL);
        waitid(P_PID, (id_t)program, end, WEXITED | WNOHANG | WNOWAIT);
        /* A child that asks to be traced reports its stops here too. */
        if (end->si_pid != 0 && end->si_code != CLD_TRAPPED)
            return true;
        if (orphan.si_pid == 0)
            return false;
        if (orphan.si_code == CLD_TRAPPED)
            kill(orphan.si_pid, SIGKILL);
        if (orphan.si_pid == program)
            return false;
        waitpid(orphan.si_pid, NULL, __WALL);
    }
    return false;
}

static int watch_children(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    must(sigprocmask(SIG_SETMASK, &signals, NULL), "watch the program");
    return (int)must(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "watch the program");
}

/* Measuring takes at most a tenth of a core, however much there is to measure. */
static enum report_kind measure(const struct init *init, int64_t *next)
{
    int64_t before = milliseconds(CLOCK_THREAD_CPUTIME_ID);
    enum report_kind exceeded = watch_exceeded(init);
    int64_t pause = 10 * (milliseconds(CLOCK_THREAD_CPUTIME_ID) - before);
    *next = milliseconds(CLOCK_MONOTONIC) + (pause > LIMIT_WATCH_MS ? pause : LIMIT_WATCH_MS);
    return exceeded;
}

static enum report_kind run(struct init *init, int *status)
{
    int children = watch_children();
    watch_begin(init);
    pid_t program = start_confined(init);
    int64_t now = milliseconds(CLOCK_MONOTONIC);
    init->deadline = (init->paused_at ? init->paused_at : now) + init->plan.resources.time_ms;
    int64_t next = now + LIMIT_WATCH_MS;
    for (;;) {
        int64_t until = init->paused_at || next < init->deadline ? next : init->deadline;
        int64_t wait = until - milliseconds(CLOCK_MONOTONIC);
        bool stopped = attend(init, children, wait > 0 ? (int)wait : 0) != NO_ORDER;
        siginfo_t end;
        bool ended = has_ended(program, &end);
        now = milliseconds(CLOCK_MONOTONIC);
        bool over = ended || stopped || (init->paused_at ? init->paused_at : now) >= init->deadline;
        enum report_kind exceeded = over || now >= next ? measure(init, &next) : REPORT_READY;
        if (exceeded != REPORT_READY)
            return exceeded;
        if (ended) {
            *status = end.si_status;
            return end.si_code == CLD_EXITED ? REPORT_EXITED : REPORT_SIGNALLED;
        }
        if (over)
            return stopped ? REPORT_STOPPED : REPORT_TIME;
    }
}

int main(int argc, char **argv)
{
    static struct init init;
    must(prctl(PR_SET_PDEATHSIG, SIGKILL), "tie the sandbox to the launcher");
    init.serial = argv[argc - 1];
    load(&init);
    setup_sandbox(&init);

    struct report report = {.kind = REPORT_READY, .resources = init.plan.resources};
    if (!channel_send(CONTROL, &report, sizeof report, init.handles, HANDLE_COUNT))
        give_up("hand over the sandbox");
    bool go = !init.hold || next_order(&init) == ORDER_GO;
    report.kind = go ? run(&init, &report.status) : REPORT_STOPPED;

    /* For process 1 of a namespace, -1 means all the others in it. */
    if (getpid() == 1)
        kill(-1, SIGKILL);
    while (waitpid(-1, NULL, __WALL) > 0)
        continue;
    channel_send(CONTROL, &report, sizeof report, NULL, 0);

    /* Unmounting waits for the kernel. By letting go last, this process waits and not the worker.
     */
    while (next_order(&init))
        continue;
    _exit(EXIT_SUCCESS);
}
