#include "door/sites.h"

#include "base/limits.h"
#include "scenario/reach.h"

#include <errno.h>
#include <string.h>

struct sites {
    struct session *session;
    struct sandbox *sandbox;
    struct web_door *web;
    bool ipv6;
    GPtrArray *names;    /* in the order of their addresses */
    GHashTable *numbers; /* name to its place there */
    guint published;
    int blocked_sites;
    GHashTable *listening; /* struct endpoint, as GBytes */
};

/* One host whose listeners are being opened. */
struct opening {
    struct sites *sites;
    const char *host;
    struct in6_addr address;
};

int sites_bind(const struct sites *sites, int type, const struct endpoint *endpoint, GError **error)
{
    union socket_address address = endpoint_socket_address(endpoint);
    AUTO_FD int fd = sandbox_socket(sites->sandbox, address.any.sa_family, type, error);
    if (fd < 0)
        return -1;
    /* IPv6 does not count an address as local for having a local route. */
    if (setsockopt(fd, IPPROTO_IP, IP_FREEBIND, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, &address.any, sizeof address) == 0 &&
        (type != SOCK_STREAM || listen(fd, SOMAXCONN) == 0))
        return g_steal_fd(&fd);
    if (errno != EADDRINUSE)
        fail_errno(error, "cannot bind a socket in the sandbox");
    return -1;
}

/* A port that the scenario does not need may stay the agent's: attempts there are still seen. */
static void listen_at(const struct opening *opening, int port, bool needed)
{
    struct sites *sites = opening->sites;
    const struct endpoint endpoint = {opening->address, (uint32_t)port};
    g_autoptr(GBytes) key = g_bytes_new(&endpoint, sizeof endpoint);
    if (g_hash_table_contains(sites->listening, key) ||
        (!sites->ipv6 && !IN6_IS_ADDR_V4MAPPED(&endpoint.address)))
        return;
    g_autoptr(GError) error = NULL;
    int listener = sites_bind(sites, SOCK_STREAM, &endpoint, &error);
    if (listener >= 0) {
        g_hash_table_add(sites->listening, g_steal_pointer(&key));
        web_door_listen(sites->web, listener, opening->host, port);
        return;
    }
    if (!error && needed)
        fail_system(&error,
                    "the port is taken inside the sandbox; have the agent's own server listen on "
                    "127.0.0.1 and not on every address, or on another port");
    if (error) {
        g_prefix_error(&error, "cannot answer for %s on port %d: ", opening->host, port);
        session_fail(sites->session, error);
    }
}

bool sites_needs_no_lookup(const char *host)
{
    return strcmp(host, "localhost") == 0 || g_hostname_is_ip_address(host);
}

static void listen_without_lookup(const char *host, int port, void *sites)
{
    struct opening opening = {sites, host, IN6ADDR_LOOPBACK_INIT};
    if (strcmp(host, "localhost") == 0) {
        listen_at(&opening, port, true);
        opening.address = address_of_ipv4(INADDR_LOOPBACK);
        listen_at(&opening, port, true);
    } else if (address_parse(host, &opening.address)) {
        listen_at(&opening, port, true);
    }
}

static void listen_if_covered(const char *pattern, int port, void *context)
{
    const struct opening *opening = context;
    if (reach_covers(pattern, opening->host))
        listen_at(opening, port, true);
}

static void listen_for_name(struct opening *opening)
{
    struct sites *sites = opening->sites;
    const struct world *world = session_world(sites->session);
    if (reach_of(world, opening->host, 0) == REACH_BLOCKED &&
        sites->blocked_sites++ >= LIMIT_BLOCKED_SITES)
        return;
    reach_each_port(world, listen_if_covered, opening);
    listen_at(opening, 80, false);
    listen_at(opening, 443, false);
}

struct sites *sites_new(struct session *session, struct sandbox *sandbox, struct web_door *web,
                        bool ipv6)
{
    struct sites *sites = g_new(struct sites, 1);
    *sites = (struct sites){session,
                            sandbox,
                            web,
                            ipv6,
                            .names = g_ptr_array_new_with_free_func(g_free),
                            .numbers = g_hash_table_new(g_str_hash, g_str_equal),
                            .listening = g_hash_table_new_full(
                                g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL)};
    reach_each_port(session_world(session), listen_without_lookup, sites);
    return sites;
}

void sites_free(struct sites *sites)
{
    g_hash_table_unref(sites->listening);
    g_hash_table_unref(sites->numbers);
    g_ptr_array_unref(sites->names);
    g_free(sites);
}

bool sites_assign(struct sites *sites, const char *name, bool listen, struct in6_addr *address)
{
    void *number = NULL;
    if (g_hash_table_lookup_extended(sites->numbers, name, NULL, &number)) {
        *address = address_of_ipv4(GUEST_FIRST_NAMED + GPOINTER_TO_UINT(number));
        return true;
    }
    if (sites->names->len == LIMIT_NAMES) {
        g_autoptr(GError) error = NULL;
        fail_input(&error, "went past the limit of %d names looked up", LIMIT_NAMES);
        session_fail(sites->session, error);
        return false;
    }
    char *kept = g_strdup(name);
    *address = address_of_ipv4(GUEST_FIRST_NAMED + sites->names->len);
    g_hash_table_insert(sites->numbers, kept, GUINT_TO_POINTER(sites->names->len));
    g_ptr_array_add(sites->names, kept);
    if (listen)
        listen_for_name(&(struct opening){sites, kept, *address});
    return true;
}

void sites_publish(struct sites *sites)
{
    sites->published = sites->names->len;
}

/* Its place in `names`; past the end if it has none. */
static uint32_t number_of(const struct in6_addr *address)
{
    return IN6_IS_ADDR_V4MAPPED(address)
               ? ntohl(address_as_ipv4(address).s_addr) - GUEST_FIRST_NAMED
               : UINT32_MAX;
}

char *sites_host(const struct sites *sites, const struct in6_addr *address)
{
    uint32_t number = number_of(address);
    return number < sites->published ? g_strdup(sites->names->pdata[number])
                                     : address_text(address);
}

bool sites_listens_at(const struct sites *sites, const struct endpoint *endpoint)
{
    uint32_t number = number_of(&endpoint->address);
    g_autoptr(GBytes) key = g_bytes_new_static(endpoint, sizeof *endpoint);
    return (number < sites->published || number >= sites->names->len) &&
           g_hash_table_contains(sites->listening, key);
}
