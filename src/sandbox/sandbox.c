#include "sandbox/sandbox.h"

#include "base/file.h"
#include "base/text.h"
#include "guest/channel.h"
#include "sandbox/paths.h"
#include "sandbox/sandbox_layers.h"
#include "sandbox/service.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/socket.h>
#include <unistd.h>

struct sandbox {
    struct event_base *loop;
    struct sandbox_request request; /* without its lists */
    int control;
    int handles[HANDLE_COUNT];
    struct sandbox_handles public_handles;
    struct event *reports;
    struct event *streams[2];
    GString *kept[2];
    bool flooded;
    char *description; /* set early if it could not even be asked for */
    struct sandbox_end end;
    /* A callback may free the sandbox, which is then put off until it returns. */
    bool in_callback;
    bool freed;
};

G_STATIC_ASSERT(HANDLE_COUNT <= CHANNEL_MAX_FDS);

/* It waits for room, since none may be lost: the init reads orders until it dies. */
static void send_order(const struct sandbox *sandbox, enum order order)
{
    char byte = (char)order;
    channel_send(sandbox->control, &byte, 1, NULL, 0);
}

static void keep_last(GString *text, size_t length)
{
    if (text->len > length)
        g_string_erase(text, 0, (gssize)(text->len - length));
}

static void keep_output(struct sandbox *sandbox, int stream, const char *bytes, size_t length)
{
    GString *kept = sandbox->kept[stream];
    if (stream == HANDLE_STDOUT && kept->len + length > LIMIT_STDOUT_BYTES) {
        length = LIMIT_STDOUT_BYTES - kept->len;
        if (!sandbox->flooded)
            sandbox_stop(sandbox);
        sandbox->flooded = true;
    }
    g_string_append_len(kept, bytes, (gssize)length);
    if (stream == HANDLE_STDERR && kept->len > 4 * LIMIT_STDERR_BYTES)
        keep_last(kept, LIMIT_STDERR_BYTES);
}

/* Returns whether there may be more. */
static bool read_output(struct sandbox *sandbox, int stream)
{
    char bytes[64 * KIB];
    ssize_t length = sandbox->freed ? 0 : read(sandbox->handles[stream], bytes, sizeof bytes);
    if (length == 0)
        event_del(sandbox->streams[stream]);
    if (length <= 0)
        return false;
    if (sandbox->request.output)
        sandbox->request.output(stream + 1, bytes, (size_t)length, sandbox->request.context);
    else
        keep_output(sandbox, stream, bytes, (size_t)length);
    return true;
}

static void leave_callback(struct sandbox *sandbox)
{
    sandbox->in_callback = false;
    if (sandbox->freed)
        sandbox_free(sandbox);
}

static void on_output(int fd, short events G_GNUC_UNUSED, void *context)
{
    struct sandbox *sandbox = context;
    sandbox->in_callback = true;
    read_output(sandbox, fd == sandbox->handles[HANDLE_STDOUT] ? HANDLE_STDOUT : HANDLE_STDERR);
    leave_callback(sandbox);
}

static char *past_limit(const char *words, char *limit)
{
    char *description = g_strconcat(words, " ", limit, NULL);
    g_free(limit);
    return description;
}

static char *describe(enum sandbox_reason reason, const struct report *report)
{
    const struct resources *limits = &report->resources;
    switch (reason) {
    case SANDBOX_EXITED:
        return g_strdup_printf("exited with status %d", report->status);
    case SANDBOX_SIGNALLED:
        return g_strdup_printf("was ended by signal %d (%s)", report->status,
                               g_strsignal(report->status));
    case SANDBOX_TIME:
        return past_limit("ran past its time limit of", text_duration(limits->time_ms));
    case SANDBOX_MEMORY:
        return past_limit("went past its memory limit of", text_size(limits->memory));
    case SANDBOX_PROCESSES:
        return g_strdup_printf("went past its limit of %" PRId64 " processes", limits->processes);
    case SANDBOX_DISK:
        return past_limit("went past its disk limit of", text_size(limits->disk));
    case SANDBOX_OUTPUT:
        return past_limit("went past its stdout limit of", text_size(LIMIT_STDOUT_BYTES));
    case SANDBOX_STOPPED:
        return g_strdup("was stopped");
    case SANDBOX_FAILED:
        break;
    }
    return g_utf8_make_valid(report->cause, -1);
}

static void finish(struct sandbox *sandbox, const struct report *report)
{
    static const enum sandbox_reason reasons[] = {
        [REPORT_EXITED] = SANDBOX_EXITED,       [REPORT_SIGNALLED] = SANDBOX_SIGNALLED,
        [REPORT_TIME] = SANDBOX_TIME,           [REPORT_MEMORY] = SANDBOX_MEMORY,
        [REPORT_PROCESSES] = SANDBOX_PROCESSES, [REPORT_DISK] = SANDBOX_DISK,
        [REPORT_STOPPED] = SANDBOX_STOPPED,     [REPORT_FAILED] = SANDBOX_FAILED,
    };
    event_del(sandbox->reports);
    /* No writer is left, but the pipes have no end yet: the init holds them. */
    for (int stream = 0; stream < 2 && sandbox->streams[stream]; stream++) {
        while (read_output(sandbox, stream))
            continue;
        event_del(sandbox->streams[stream]);
    }
    keep_last(sandbox->kept[HANDLE_STDERR], LIMIT_STDERR_BYTES);
    enum sandbox_reason reason = sandbox->flooded ? SANDBOX_OUTPUT : reasons[report->kind];
    if (!sandbox->description)
        sandbox->description = describe(reason, report);
    sandbox->end = (struct sandbox_end){reason, report->status, sandbox->description,
                                        sandbox->kept[HANDLE_STDOUT], sandbox->kept[HANDLE_STDERR]};
    if (!sandbox->freed)
        sandbox->request.ended(&sandbox->end, sandbox->request.context);
}

static struct event *watch(struct sandbox *sandbox, int fd, event_callback_fn callback)
{
    struct event *event = event_new(sandbox->loop, fd, EV_READ | EV_PERSIST, callback, sandbox);
    if (!event || (fd >= 0 && event_add(event, NULL) < 0))
        g_error("cannot watch a sandbox");
    return event;
}

static void become_ready(struct sandbox *sandbox, const int *handles)
{
    memcpy(sandbox->handles, handles, sizeof sandbox->handles);
    for (int stream = 0; stream < 2; stream++)
        sandbox->streams[stream] = watch(sandbox, handles[stream], on_output);
    sandbox->public_handles = (struct sandbox_handles){.http_listener = handles[HANDLE_HTTP],
                                                       .line_listener = handles[HANDLE_LINE],
                                                       .exchange = handles[HANDLE_EXCHANGE],
                                                       .workspace = handles[HANDLE_WORKSPACE],
                                                       .dns_socket = handles[HANDLE_DNS_UDP],
                                                       .dns_listener = handles[HANDLE_DNS_TCP]};
    memcpy(sandbox->public_handles.taps, &handles[HANDLE_TAPS],
           sizeof sandbox->public_handles.taps);
    if (sandbox->request.ready)
        sandbox->request.ready(&sandbox->public_handles, sandbox->request.context);
    if (sandbox->request.hold && !sandbox->freed)
        send_order(sandbox, ORDER_GO);
}

static void on_report(int fd, short events G_GNUC_UNUSED, void *context)
{
    static const struct report lost = {.kind = REPORT_FAILED,
                                       .cause = "the sandbox was ended from outside"};
    struct sandbox *sandbox = context;
    struct report report;
    int handles[HANDLE_COUNT];
    bool whole =
        channel_receive(fd, &report, sizeof report, handles, HANDLE_COUNT) == sizeof report;
    sandbox->in_callback = true;
    if (whole && report.kind == REPORT_READY)
        become_ready(sandbox, handles);
    else
        finish(sandbox, whole ? &report : &lost);
    leave_callback(sandbox);
}

static unsigned append_strings(GString *bytes, char *const *strings)
{
    unsigned count = 0;
    FOR_EACH_STRING (string, strings) {
        g_string_append_len(bytes, *string, (gssize)strlen(*string) + 1);
        count++;
    }
    return count;
}

static int write_command(const struct sandbox_request *request, GError **error)
{
    struct command_head head = {.hold = request->hold};
    g_autoptr(GString) bytes = g_string_set_size(g_string_new(NULL), sizeof head);
    head.arguments = append_strings(bytes, request->argv);
    head.variables = append_strings(bytes, request->env);
    memcpy(bytes->str, &head, sizeof head);
    return fd_from_bytes(bytes->str, bytes->len, error);
}

static int ask_launcher(int launcher, const struct sandbox_request *request, GError **error)
{
    AUTO_FD int command = write_command(request, error);
    if (command < 0)
        return -1;
    int ends[2] = {-1, -1};
    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends);
    AUTO_FD int ours = ends[0];
    AUTO_FD int theirs = ends[1];
    int fds[REQUEST_FD_COUNT] = {theirs, command, request->input};
    unsigned profile = (unsigned)request->profile;
    if (ours < 0 || !channel_send(launcher, &profile, sizeof profile, fds, REQUEST_FD_COUNT)) {
        fail_errno(error, "cannot reach the launcher");
        return -1;
    }
    return g_steal_fd(&ours);
}

struct sandbox *sandbox_start(struct event_base *loop, int launcher_fd,
                              const struct sandbox_request *request)
{
    struct sandbox *sandbox = g_new(struct sandbox, 1);
    *sandbox = (struct sandbox){
        .loop = loop, .request = *request, .kept = {g_string_new(NULL), g_string_new(NULL)}};
    sandbox->request.argv = sandbox->request.env = NULL;
    for (int i = 0; i < HANDLE_COUNT; i++)
        sandbox->handles[i] = -1;
    g_autoptr(GError) error = NULL;
    sandbox->control = ask_launcher(launcher_fd, request, &error);
    sandbox->reports = watch(sandbox, sandbox->control, on_report);
    if (error) {
        sandbox->description = g_strdup(error->message);
        event_active(sandbox->reports, EV_READ, 0);
    }
    return sandbox;
}

int sandbox_socket(struct sandbox *sandbox, int family, int type, GError **error)
{
    int supply = sandbox->handles[HANDLE_SUPPLY];
    const struct socket_order order = {family, type};
    int failure = EPIPE;
    int fd = -1;
    if (channel_send(supply, &order, sizeof order, NULL, 0))
        channel_receive(supply, &failure, sizeof failure, &fd, 1);
    /* The kernel drops a descriptor that there is no room for. */
    if (fd < 0)
        fail_system(error, "cannot make a socket in the sandbox: %s",
                    g_strerror(failure ? failure : EMFILE));
    return fd;
}

void sandbox_pause_clock(struct sandbox *sandbox, bool paused)
{
    send_order(sandbox, paused ? ORDER_PAUSE : ORDER_RESUME);
}

void sandbox_stop(struct sandbox *sandbox)
{
    send_order(sandbox, ORDER_STOP);
}

struct workspace_layers sandbox_layers(const struct sandbox *sandbox)
{
    return (struct workspace_layers){sandbox->handles[HANDLE_ORIGINAL],
                                     sandbox->handles[HANDLE_UPPER]};
}

void sandbox_free(struct sandbox *sandbox)
{
    if (!sandbox)
        return;
    sandbox->freed = true;
    if (sandbox->in_callback)
        return;
    event_free(sandbox->reports);
    for (int stream = 0; stream < 2; stream++) {
        g_clear_pointer(&sandbox->streams[stream], event_free);
        g_string_free(sandbox->kept[stream], true);
    }
    for (int i = 0; i < HANDLE_COUNT; i++)
        fd_close(&sandbox->handles[i]);
    /* Last, so that the init is the one who waits for the unmounting. */
    fd_close(&sandbox->control);
    g_free(sandbox->description);
    g_free(sandbox);
}
