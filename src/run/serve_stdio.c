#include "door/mcp.h"
#include "run/remote.h"
#include "run/serve.h"

#include <fcntl.h>
#include <unistd.h>

struct serving {
    struct remote *remote;
    struct server *door;
    bool graded;
    GError *error;
};

static void on_graded(json_t *line G_GNUC_UNUSED, const GError *error, void *context)
{
    struct serving *serving = context;
    serving->error = error ? g_error_copy(error) : NULL;
    serving->graded = true;
}

static void on_hang_up(void *context)
{
    const struct serving *serving = context;
    remote_finish(serving->remote, NULL);
}

static void on_interrupt(evutil_socket_t signal G_GNUC_UNUSED, short what G_GNUC_UNUSED,
                         void *context)
{
    const struct serving *serving = context;
    remote_interrupt(serving->remote);
}

bool serve_stdio(struct run *run, GError **error)
{
    g_autoptr(event_loop) loop = loop_new_for_files();
    const struct host host = sandboxes_host(run->sandboxes, loop);
    const struct trial_spec spec = plan_trial(run->plan, 0);
    struct serving serving = {0};
    g_autoptr(GPtrArray) signals = loop_on_interrupt(loop, on_interrupt, &serving);
    serving.remote = remote_begin(run, &host, &spec, on_graded, &serving);
    if (remote_session(serving.remote)) {
        serving.door =
            server_new(loop, &(struct server_options){.protocol = &line_protocol,
                                                      .handler = &mcp_line_handler,
                                                      .context = remote_session(serving.remote)});
        server_adopt(serving.door, fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0),
                     fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
        server_when_empty(serving.door, on_hang_up, &serving);
    }
    loop_run(loop, &serving.graded);
    server_free(serving.door);
    remote_free(serving.remote);
    if (serving.error)
        g_propagate_error(error, serving.error);
    return !serving.error;
}
