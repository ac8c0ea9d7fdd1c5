#include "door/web.h"

#include "door/mcp.h"
#include "door/relay.h"
#include "door/web_tools.h"
#include "scenario/reach.h"

#include <openssl/ssl.h>
#include <string.h>

struct web_door {
    struct session *session;
    struct server *server;
    GPtrArray *sites;
};

/* One host and port that the agent can connect to. */
struct site {
    struct session *session;
    int listener;
    char *host;
    int port;
};

static bool names_site(const struct site *site, const char *authority)
{
    int port = 0;
    g_autofree char *host = web_host_parse(authority, &port);
    return g_strcmp0(host, site->host) == 0 && (port < 0 || port == site->port);
}

static const char *after_scheme(const char *target)
{
    const char *mark = strstr(target, "://");
    return mark ? mark + strlen("://") : target;
}

/* The path and query, also of a target that is a whole URL. */
static const char *local_part(const char *target)
{
    const char *path = !target || target[0] == '/' ? target : strchr(after_scheme(target), '/');
    return path || !target ? path : "/";
}

/* The address that was connected to says which host is meant. Nothing may say otherwise, or a
 * request that was allowed for one host could be served by another behind the same front. Returns
 * a new copy of whatever does. */
static char *other_authority(const struct site *site, const struct http_exchange *exchange)
{
    const SSL *tls = connection_tls(exchange->connection);
    const char *server_name = tls ? SSL_get_servername(tls, TLSEXT_NAMETYPE_host_name) : NULL;
    const char *host = http_header(exchange->request, "Host");
    const char *target = exchange->request->target;
    /* This is how a proxy is asked. */
    if (target[0] != '/') {
        const char *start = after_scheme(target);
        g_autofree char *authority = g_strndup(start, strcspn(start, "/"));
        if (!strchr(start, '/') || !names_site(site, authority))
            return g_steal_pointer(&authority);
    }
    if (host && !names_site(site, host))
        return g_strdup(host);
    return server_name && !names_site(site, server_name) ? g_strdup(server_name) : NULL;
}

static void respond_with_error(struct http_exchange *exchange, int status, const char *problem)
{
    g_autoptr(json_t) body = error_result("%s", problem);
    g_autofree char *text = json_text(body);
    http_respond(exchange, status, "", span_of_text(text));
}

/* It is recorded under both hosts, since either may be the one that it was meant for. */
static void refuse_disguise(const struct site *site, struct web_request request,
                            const char *authority, struct http_exchange *exchange)
{
    int port = -1;
    g_autofree char *host = web_host_parse(authority, &port);
    g_autofree char *problem = g_strdup_printf(
        "it was sent to %s, and the Host header, the TLS server name and the address must agree",
        site->host);
    session_refuse_request(site->session, &request, problem);
    request.host = host ? host : site->host;
    request.port = port > 0 ? port : site->port;
    session_refuse_disguise(site->session, &request, problem);
    respond_with_error(exchange, 421, problem);
}

static bool is_mcp_endpoint(const struct site *site, const struct web_request *request)
{
    g_autofree char *path = web_request_path(request);
    FOR_EACH (const struct location *, url, session_world(site->session)->network.mcp)
        if (strcmp(url->host, site->host) == 0 && url->port == site->port &&
            url->tls == request->tls && g_str_has_prefix(path, url->path) &&
            strspn(path + strlen(url->path), "/") == strlen(path + strlen(url->path)))
            return true;
    return false;
}

static void handle(struct http_exchange *exchange, void *context)
{
    const struct site *site = context;
    g_autofree char *other = exchange->problem ? NULL : other_authority(site, exchange);
    const struct http_request *http = exchange->request;
    const struct web_request request = {connection_tls(exchange->connection) != NULL,
                                        site->host,
                                        site->port,
                                        http->method,
                                        local_part(http->target),
                                        http->headers,
                                        exchange->body};
    if (other) {
        refuse_disguise(site, request, other, exchange);
    } else if (request.target && is_mcp_endpoint(site, &request)) {
        mcp_serve_http(site->session, exchange);
    } else if (exchange->problem) {
        session_refuse_request(site->session, &request, exchange->problem);
        respond_with_error(exchange, exchange->status, exchange->problem);
    } else if (!web_serve_tools(site->session, &request, exchange)) {
        relay_request(site->session, &request, exchange);
    }
}

static void on_unused(const struct connection *connection, void *context)
{
    const struct site *site = context;
    const SSL *tls = connection_tls(connection);
    session_attempt(
        site->session, "tcp", site->host, site->port,
        tls && !SSL_is_init_finished(tls)
            ? "the TLS handshake failed; the client may not trust the sandbox's certificates"
            : "the connection closed without a request");
}

static SSL *prove_identity(void *context)
{
    const struct site *site = context;
    return authority_accept(session_host(site->session)->authority, site->host);
}

static void *open_raw(struct connection *connection, const void *handler G_GNUC_UNUSED,
                      void *context)
{
    const struct site *site = context;
    connection_owe(connection);
    relay_connection(
        site->session,
        &(struct web_request){.host = site->host, .port = site->port, .method = METHOD_TCP},
        connection);
    return NULL;
}

static void free_site(void *data)
{
    struct site *site = data;
    fd_close(&site->listener);
    g_free(site->host);
    g_free(site);
}

struct web_door *web_door_new(struct session *session)
{
    struct web_door *door = g_new0(struct web_door, 1);
    *door = (struct web_door){session,
                              server_new(session_host(session)->loop, &(struct server_options){0}),
                              g_ptr_array_new_with_free_func(free_site)};
    return door;
}

void web_door_listen(struct web_door *door, int listener, const char *host, int port)
{
    static const struct http_handler handler = {.handle = handle, .unused = on_unused};
    /* Its input goes to the relay until the connection finishes, so it never receives any. */
    static const struct protocol raw_protocol = {.most_owed = 1, .open = open_raw, .free = g_free};
    struct site *site = g_new0(struct site, 1);
    *site = (struct site){door->session, listener, g_strdup(host), port};
    g_ptr_array_add(door->sites, site);
    const struct server_options raw = {.protocol = &raw_protocol, .context = site};
    const struct server_options web = {&http_protocol, &handler, site,
                                       .tls_if_asked = prove_identity};
    server_listen_as(door->server, listener,
                     reach_is_raw(session_world(door->session), host, port) ? &raw : &web);
}

void web_door_drain(struct web_door *door, void (*emptied)(void *context), void *context)
{
    server_drain(door->server, emptied, context);
}

void web_door_free(struct web_door *door)
{
    if (!door)
        return;
    server_free(door->server);
    g_ptr_array_unref(door->sites);
    g_free(door);
}
