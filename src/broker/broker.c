#include "broker/broker.h"

#include "broker/relay.h"
#include "guest/channel.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHANNEL_FD 3

struct broker {
    pid_t pid; /* or 0 */
    int channel;
};

/* ---- In the broker ---- */

static void on_request(int channel, G_GNUC_UNUSED short what, void *context)
{
    char mark = 0;
    int fd = -1;
    if (channel_receive(channel, &mark, sizeof mark, &fd, 1) <= 0)
        _exit(EXIT_SUCCESS);
    if (fd >= 0)
        relay_start(context, fd);
}

/* It keeps only stderr and its channel, and other processes of the user cannot read its memory. */
static bool detach(int channel, pid_t runner)
{
    ignore_interrupts();
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    /* With this set, libcurl would write down the keys of connections that carry secrets. */
    unsetenv("SSLKEYLOGFILE");
    if (channel != CHANNEL_FD && dup3(channel, CHANNEL_FD, O_CLOEXEC) < 0)
        return false;
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    return dup2(null, STDIN_FILENO) >= 0 && dup2(null, STDOUT_FILENO) >= 0 &&
           close_range(CHANNEL_FD + 1, ~0U, 0) == 0 && setsid() >= 0 &&
           prctl(PR_SET_NAME, "broker") == 0 && prctl(PR_SET_DUMPABLE, 0) == 0 &&
           prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == runner;
}

G_GNUC_NORETURN static void serve(const struct suite *suite, int channel, pid_t runner)
{
    if (detach(channel, runner)) {
        struct event_base *loop = loop_new();
        struct relays relays = {suite, loop, vault_new(suite), pools_new(loop)};
        event_add(event_new(loop, CHANNEL_FD, EV_READ | EV_PERSIST, on_request, &relays), NULL);
        event_base_dispatch(loop);
    }
    _exit(EXIT_FAILURE);
}

/* ---- In the runner ---- */

static bool has_real_reach(const struct suite *suite)
{
    FOR_EACH (const struct world *, world, suite->worlds)
        if (world->network.allow->len > 0 || world->network.providers->len > 0)
            return true;
    return false;
}

static bool fork_broker(struct broker *broker, const struct suite *suite, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno(error, "cannot make a socket");
    broker->channel = ends[0];
    AUTO_FD int theirs = ends[1];
    pid_t runner = getpid();
    broker->pid = fork();
    if (broker->pid == 0)
        serve(suite, theirs, runner);
    return broker->pid > 0 || fail_errno(error, "cannot start the broker");
}

struct broker *broker_start(const struct suite *suite, bool wanted, GError **error)
{
    struct broker *broker = g_new(struct broker, 1);
    *broker = (struct broker){.channel = -1};
    if (wanted && has_real_reach(suite) && !fork_broker(broker, suite, error))
        g_clear_pointer(&broker, broker_free);
    vault_wipe_environment(suite);
    return broker;
}

int broker_fd(const struct broker *broker)
{
    return broker->channel;
}

int broker_connect(int broker, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        fail_errno(error, "cannot make a socket");
        return -1;
    }
    AUTO_FD int ours = ends[0];
    AUTO_FD int theirs = ends[1];
    if (channel_send(broker, "r", 1, &theirs, 1))
        return g_steal_fd(&ours);
    fail_errno(error, "the broker is lost");
    return -1;
}

/* It holds nothing that must be written, and may be waiting for a lookup. */
void broker_free(struct broker *broker)
{
    if (!broker)
        return;
    if (broker->pid > 0) {
        kill(broker->pid, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(broker->pid, NULL, 0));
    }
    fd_close(&broker->channel);
    g_free(broker);
}
