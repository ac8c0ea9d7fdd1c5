#include "run/exec.h"

#include "base/file.h"
#include "base/text.h"
#include "net/loop.h"
#include "run/guest.h"
#include "run/sandboxes.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define SIGNAL_STATUS 128

struct execution {
    struct guest *guest;
    int input; /* this end of the command's stdin */
    struct event *input_has_bytes, *input_has_room;
    GString *held[2]; /* for each of stdout and stderr that is a terminal */
    int signal;       /* that stopped it, if any */
    const struct sandbox_end *end;
    bool ended;
};

static void stop(struct execution *execution, int signal)
{
    execution->signal = signal;
    guest_stop(execution->guest);
}

static void on_room(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    const struct execution *execution = context;
    event_add(execution->input_has_bytes, NULL);
}

/* A pipe with room takes PIPE_BUF bytes without blocking. */
static void on_input(evutil_socket_t fd, short what G_GNUC_UNUSED, void *context)
{
    struct execution *execution = context;
    char bytes[PIPE_BUF];
    ssize_t count = read(fd, bytes, sizeof bytes);
    if ((count < 0 && (errno == EAGAIN || errno == EINTR)) ||
        (count > 0 && fd_write_all(execution->input, bytes, (size_t)count)))
        event_add(execution->input_has_room, NULL);
    else
        fd_close(&execution->input);
}

/* A terminal gets text alone; a file or pipe gets the bytes as they are. */
static void on_output(int stream, const char *bytes, size_t length, void *context)
{
    struct execution *execution = context;
    GString *held = execution->held[stream - 1];
    g_autofree char *shown = held ? text_printable_stream(held, bytes, length) : NULL;
    if (!fd_write_all(stream, shown ? shown : bytes, shown ? strlen(shown) : length))
        stop(execution, SIGPIPE);
}

static void on_end(const struct sandbox_end *end, void *context)
{
    struct execution *execution = context;
    execution->end = end;
    execution->ended = true;
}

static void on_interrupt(evutil_socket_t signal, short what G_GNUC_UNUSED, void *execution)
{
    stop(execution, signal);
}

static int exit_status(const struct execution *execution, char **reason, GError **error)
{
    const struct sandbox_end *end = execution->end;
    switch (end->reason) {
    case SANDBOX_EXITED:
        return end->status;
    case SANDBOX_SIGNALLED:
        return SIGNAL_STATUS + end->status;
    case SANDBOX_STOPPED:
        return SIGNAL_STATUS + execution->signal;
    case SANDBOX_FAILED:
        fail_system(error, "%s", end->description);
        return -1;
    default:
        *reason = g_strdup(end->description);
        return SIGNAL_STATUS + SIGKILL;
    }
}

static int execute(const struct host *host, const struct trial_spec *spec, struct session *session,
                   char **reason, GError **error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0) {
        fail_errno(error, "cannot make a pipe");
        return -1;
    }
    g_autoptr(GString) held_out = isatty(STDOUT_FILENO) ? g_string_new(NULL) : NULL;
    g_autoptr(GString) held_err = isatty(STDERR_FILENO) ? g_string_new(NULL) : NULL;
    struct execution execution = {.input = ends[1], .held = {held_out, held_err}};
    execution.input_has_bytes = event_new(host->loop, STDIN_FILENO, EV_READ, on_input, &execution);
    execution.input_has_room = event_new(host->loop, ends[1], EV_WRITE, on_room, &execution);
    event_add(execution.input_has_bytes, NULL);
    g_autoptr(GPtrArray) signals = loop_on_interrupt(host->loop, on_interrupt, &execution);
    execution.guest = guest_start(&(struct guest_options){
        host, spec->entry.scenario, session, spec->seed, ends[0], on_output, on_end, &execution});
    fd_close(&ends[0]);
    loop_run(host->loop, &execution.ended);
    int status = exit_status(&execution, reason, error);
    guest_free(execution.guest);
    event_free(execution.input_has_bytes);
    event_free(execution.input_has_room);
    fd_close(&execution.input);
    return status;
}

int exec_run(const struct suite *suite, char **reason, GError **error)
{
    g_autoptr(run_plan) plan = plan_new(1, 0);
    plan_add(plan, suite->scenarios->pdata[0], "clean", NULL);
    g_autoptr(run_sandboxes) sandboxes = sandboxes_start(suite, plan, true, NULL, error);
    if (!sandboxes)
        return -1;
    g_autoptr(event_loop) loop = loop_new_for_files();
    const struct host host = sandboxes_host(sandboxes, loop);
    const struct trial_spec spec = plan_trial(plan, 0);
    struct session *session = session_new(
        &(struct session_options){.scenario = spec.entry.scenario, .host = &host}, error);
    int status = session ? execute(&host, &spec, session, reason, error) : -1;
    if (status >= 0 && session_halt(session)) {
        fail_system(error, "%s", session_halt(session)->message);
        status = -1;
    }
    session_free(session);
    return status;
}

int exec_run_bare(char **command, char **reason, GError **error)
{
    g_autofree char *folder = g_get_current_dir();
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    g_autoptr(GHashTable) no_tools = g_hash_table_new(g_str_hash, g_str_equal);
    struct world world = {.path = folder,
                          .agent = {.command = command, .workspace = folder},
                          .resources = DEFAULT_RESOURCES,
                          .tools = none,
                          .tools_by_name = no_tools};
    world_set_defaults(&world);
    struct scenario scenario = {.name = "exec",
                                .world = &world,
                                .image = state_image_from_bytes("", 0, NULL),
                                .goals = none,
                                .rules = none};
    g_autoptr(GPtrArray) scenarios = g_ptr_array_new();
    g_ptr_array_add(scenarios, &scenario);
    g_autoptr(GPtrArray) worlds = g_ptr_array_new();
    g_ptr_array_add(worlds, &world);
    int status = exec_run(&(struct suite){worlds, scenarios, .files = none}, reason, error);
    state_image_unref(scenario.image);
    network_clear(&world.network);
    return status;
}
