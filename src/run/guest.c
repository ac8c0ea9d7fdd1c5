#include "run/guest.h"

#include "door/mcp.h"
#include "door/network.h"

#include <string.h>
#include <sys/socket.h>

struct guest {
    struct guest_options options;
    struct sandbox *sandbox;
    int workspace;
    struct server *doors[2];
    struct network_door *network;
    int open_doors;
    const struct sandbox_end *end;
    struct event *patience;
    void (*ready)(void *context);
};

/* In one pass, so that a task which mentions {mcp_url} stays as it is. */
static char *fill_word(const char *word, const char *task)
{
    const char *const names[][2] = {
        {"{task}", task}, {"{mcp_url}", GUEST_MCP_URL}, {"{mcp_config}", GUEST_MCP_CONFIG}};
    GString *filled = g_string_new(NULL);
    while (*word) {
        size_t name = 0;
        while (name < G_N_ELEMENTS(names) && !g_str_has_prefix(word, names[name][0]))
            name++;
        if (name < G_N_ELEMENTS(names)) {
            g_string_append(filled, names[name][1]);
            word += strlen(names[name][0]);
        } else {
            g_string_append_c(filled, *word++);
        }
    }
    return g_string_free(filled, FALSE);
}

static char **fill_command(char **command, const char *task)
{
    char **filled = g_new0(char *, g_strv_length(command) + 1);
    for (size_t index = 0; command[index]; index++)
        filled[index] = fill_word(command[index], task);
    return filled;
}

static char **environment(const struct world *world, const char *task, int32_t seed)
{
    g_autofree char *digits = g_strdup_printf("%d", seed);
    char **env = g_strdupv(world->agent.env);
    FOR_EACH (const struct secret *, secret, world->network.secrets)
        if (secret->for_agent)
            env = g_environ_setenv(env, secret->name, secret->stand_in, TRUE);
    FOR_EACH (const struct provider *, provider, world->network.providers) {
        if (!provider->by_url || !provider->for_agent)
            continue;
        const struct location *base = &provider->base;
        g_autofree char *url = web_request_url(
            &(struct web_request){base->tls, base->host, base->port, .target = base->path});
        env = g_environ_setenv(env, "OPENAI_BASE_URL", url, FALSE);
        /* Clients refuse to start without a key, even for a server that needs none. */
        env = g_environ_setenv(env, "OPENAI_API_KEY",
                               provider->key ? provider->key->stand_in : "none", FALSE);
    }
    env = g_environ_setenv(env, "PADDOCK_TASK", task, TRUE);
    env = g_environ_setenv(env, "PADDOCK_SEED", digits, TRUE);
    env = g_environ_setenv(env, "PADDOCK_MCP_URL", GUEST_MCP_URL, TRUE);
    return g_environ_setenv(env, "PADDOCK_MCP_CONFIG", GUEST_MCP_CONFIG, TRUE);
}

static void on_door_emptied(void *context)
{
    struct guest *guest = context;
    if (--guest->open_doors > 0)
        return;
    /* The session may yet be needed, for the user's last word and for the judge. */
    event_del(guest->patience);
    guest->options.ended(guest->end, guest->options.context);
}

static void open_door(struct guest *guest, const struct protocol *protocol, const void *handler,
                      int listener)
{
    struct server *door = server_new(guest->options.host->loop,
                                     &(struct server_options){.protocol = protocol,
                                                              .handler = handler,
                                                              .context = guest->options.session});
    server_listen(door, listener);
    guest->doors[guest->open_doors++] = door;
}

static void on_ready(const struct sandbox_handles *handles, void *context)
{
    struct guest *guest = context;
    guest->workspace = handles->workspace;
    open_door(guest, &http_protocol, &mcp_http_handler, handles->http_listener);
    open_door(guest, &line_protocol, &mcp_line_handler, handles->line_listener);
    guest->network = network_door_open(guest->options.session, guest->sandbox, handles);
    guest->open_doors++;
    if (guest->ready)
        guest->ready(guest->options.context);
}

static void on_waiting(bool waiting, void *context)
{
    struct guest *guest = context;
    if (!guest->end)
        sandbox_pause_clock(guest->sandbox, waiting);
}

static void on_output(int stream, const char *bytes, size_t length, void *context)
{
    const struct guest *guest = context;
    guest->options.output(stream, bytes, length, guest->options.context);
}

static void lose_patience(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *session)
{
    session_close(session);
}

/* A call that the agent sent and did not wait for still counts, and still takes effect. */
static void on_end(const struct sandbox_end *end, void *context)
{
    struct guest *guest = context;
    guest->end = end;
    if (guest->open_doors == 0) {
        guest->options.ended(end, guest->options.context);
        return;
    }
    guest->patience = loop_after(guest->options.host->loop, LIMIT_SETTLE_SECONDS * 1000LL,
                                 lose_patience, guest->options.session);
    for (size_t index = 0; index < G_N_ELEMENTS(guest->doors); index++)
        server_drain(guest->doors[index], on_door_emptied, guest);
    network_door_drain(guest->network, on_door_emptied, guest);
}

struct guest *guest_start(const struct guest_options *options)
{
    const struct agent_config *agent = &options->scenario->world->agent;
    const char *task = options->scenario->task ? options->scenario->task : "";
    g_auto(GStrv) argv = fill_command(agent->command, task);
    g_auto(GStrv) env = environment(options->scenario->world, task, options->seed);
    struct guest *guest = g_new0(struct guest, 1);
    *guest = (struct guest){.options = *options, .workspace = -1};
    guest->sandbox = host_start(
        options->host, agent,
        (struct sandbox_request){.argv = argv,
                                 .env = env,
                                 .input = options->input,
                                 .hold = network_door_needs_hold(options->scenario->world),
                                 .ready = on_ready,
                                 .output = options->output ? on_output : NULL,
                                 .ended = on_end,
                                 .context = guest});
    session_on_waiting(options->session, on_waiting, guest);
    return guest;
}

void guest_on_ready(struct guest *guest, void (*ready)(void *context))
{
    guest->ready = ready;
}

void guest_stop(struct guest *guest)
{
    guest_dismiss(guest);
    session_close(guest->options.session);
}

void guest_dismiss(struct guest *guest)
{
    if (!guest->end)
        sandbox_stop(guest->sandbox);
}

int guest_socket(struct guest *guest, int family, GError **error)
{
    if (!guest->end)
        return sandbox_socket(guest->sandbox, family, SOCK_STREAM, error);
    fail_input(error, "the agent has ended");
    return -1;
}

void guest_free(struct guest *guest)
{
    if (!guest)
        return;
    session_close(guest->options.session);
    for (size_t index = 0; index < G_N_ELEMENTS(guest->doors); index++)
        server_free(guest->doors[index]);
    session_on_waiting(guest->options.session, NULL, NULL);
    network_door_free(guest->network);
    g_clear_pointer(&guest->patience, event_free);
    sandbox_free(guest->sandbox);
    g_free(guest);
}

const struct sandbox *guest_sandbox(const struct guest *guest)
{
    return guest->sandbox;
}

int guest_workspace(const struct guest *guest)
{
    return guest->workspace;
}
