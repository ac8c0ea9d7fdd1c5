/* Queries over UDP are read from the taps, like any other packet, so that one is seen whichever
 * resolver it was meant for. A socket at a resolver's address only sends the replies, and keeps the
 * kernel from refusing the queries. */
#include "door/network.h"

#include "door/dns_stream.h"
#include "door/sites.h"
#include "door/taps.h"
#include "scenario/reach.h"
#include "wire/dns.h"

#include <string.h>

#define NO_QUERY "what was sent is not a DNS query"

struct network_door {
    struct session *session;
    struct web_door *web;
    struct server *dns;
    struct sites *sites;
    struct taps *taps;
    int dns_socket;
    struct {
        struct in6_addr address;
        int socket; /* -1 if it could not be bound */
    } other_resolvers[LIMIT_RESOLVERS];
    size_t other_resolver_count;
    int draining; /* servers that have yet to empty */
    void (*emptied)(void *context);
    void *emptied_context;
};

static bool is_resolver(const struct endpoint *endpoint)
{
    const struct endpoint resolver = {address_of_ipv4(GUEST_RESOLVER), DNS_PORT};
    return memcmp(endpoint, &resolver, sizeof resolver) == 0;
}

static bool is_own(const struct in6_addr *address)
{
    uint32_t ipv4 = ntohl(address_as_ipv4(address).s_addr);
    if (!IN6_IS_ADDR_V4MAPPED(address))
        return IN6_IS_ADDR_LOOPBACK(address);
    return ipv4 == GUEST_ADDRESS || ipv4 >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

/* Sets *address if it returns true. */
static bool look_up(struct network_door *door, const struct dns_query *query,
                    struct in6_addr *address)
{
    /* These are in /etc/hosts, which some resolvers do not read, and which has no IPv6 for them. */
    if (strcmp(query->name, "localhost") == 0 || strcmp(query->name, GUEST_HOSTNAME) == 0) {
        *address = address_of_ipv4(INADDR_LOOPBACK);
        return query->wants_address;
    }
    bool found = query->is_host && query->wants_address &&
                 sites_assign(door->sites, query->name, !door->emptied, address);
    taps_collect(door->taps);
    sites_publish(door->sites);
    g_autofree char *text = found ? address_text(address) : NULL;
    session_lookup(door->session, query->name, query->type, text);
    return found;
}

static bool answer_query(struct span message, GString *reply, void *door)
{
    struct dns_query query;
    if (!dns_read_query(message, &query))
        return false;
    struct in6_addr address = IN6ADDR_ANY_INIT;
    bool found = look_up(door, &query, &address);
    const struct in_addr ipv4 = address_as_ipv4(&address);
    dns_write_reply(reply, &query, found ? &ipv4 : NULL);
    return true;
}

static void on_misused(void *context)
{
    const struct network_door *door = context;
    session_attempt(door->session, "tcp", GUEST_RESOLVER_TEXT, DNS_PORT, NO_QUERY);
}

/* Returns -1 if there is none. Binding every address ahead would take the port from the agent. */
static int resolver_socket(struct network_door *door, const struct endpoint *resolver)
{
    if (is_resolver(resolver))
        return door->dns_socket;
    size_t index = 0;
    while (index < door->other_resolver_count &&
           !IN6_ARE_ADDR_EQUAL(&door->other_resolvers[index].address, &resolver->address))
        index++;
    if (index == LIMIT_RESOLVERS)
        return -1;
    if (index == door->other_resolver_count) {
        door->other_resolver_count++;
        door->other_resolvers[index].address = resolver->address;
        door->other_resolvers[index].socket = sites_bind(door->sites, SOCK_DGRAM, resolver, NULL);
    }
    return door->other_resolvers[index].socket;
}

static bool answer_datagram(struct network_door *door, const struct flow *flow, struct span message)
{
    g_autoptr(GString) reply = g_string_new(NULL);
    if (!answer_query(message, reply, door))
        return false;
    /* A reply to any other address would come back through the taps. */
    int fd = is_own(&flow->from.address) ? resolver_socket(door, &flow->to) : -1;
    const union socket_address asker = endpoint_socket_address(&flow->from);
    if (fd >= 0)
        sendto(fd, reply->str, reply->len, 0, &asker.any, sizeof asker);
    return true;
}

/* A connection that is accepted is recorded by the door that accepts it. */
static char *address_packet(const struct flow *flow, void *context)
{
    const struct network_door *door = context;
    bool accepted = flow->protocol == IPPROTO_TCP &&
                    (is_resolver(&flow->to) || sites_listens_at(door->sites, &flow->to));
    return accepted || is_own(&flow->to.address) ? NULL
                                                 : sites_host(door->sites, &flow->to.address);
}

static void handle_packet(const struct flow *flow, const char *host, bool first,
                          struct span payload, void *context)
{
    struct network_door *door = context;
    int port = (int)flow->to.port;
    if (flow->protocol == IPPROTO_TCP) {
        session_attempt(door->session, "tcp", host, port, "connection refused");
    } else if (flow->protocol == IPPROTO_ICMP) {
        session_attempt(door->session, "icmp", host, 0, "the ping did not leave the sandbox");
    } else if (port == DNS_PORT && !answer_datagram(door, flow, payload)) {
        session_attempt(door->session, "udp", host, port, NO_QUERY);
    } else if (first && !is_resolver(&flow->to)) {
        session_attempt(door->session, "udp", host, port, "the packet did not leave the sandbox");
    }
}

struct network_door *network_door_open(struct session *session, struct sandbox *sandbox,
                                       const struct sandbox_handles *handles)
{
    static const struct dns_handler handler = {answer_query, on_misused};
    struct network_door *door = g_new0(struct network_door, 1);
    door->session = session;
    door->web = web_door_new(session);
    door->sites = sites_new(session, sandbox, door->web, handles->taps[TAP_TCP6] >= 0);
    door->taps =
        taps_new(session, handles->taps, &(struct tap_reader){address_packet, handle_packet, door});
    door->dns_socket = handles->dns_socket;
    door->dns = server_new(
        session_host(session)->loop,
        &(struct server_options){.protocol = &dns_protocol, .handler = &handler, .context = door});
    server_listen(door->dns, handles->dns_listener);
    return door;
}

static void note_direct(const char *host, int port G_GNUC_UNUSED, void *context)
{
    bool *any = context;
    *any = *any || sites_needs_no_lookup(host);
}

bool network_door_needs_hold(const struct world *world)
{
    bool any = false;
    reach_each_port(world, note_direct, &any);
    return any;
}

static void on_emptied(void *context)
{
    struct network_door *door = context;
    if (--door->draining == 0)
        door->emptied(door->emptied_context);
}

void network_door_drain(struct network_door *door, void (*emptied)(void *context), void *context)
{
    door->emptied = emptied;
    door->emptied_context = context;
    door->draining = 2;
    taps_drain(door->taps);
    server_drain(door->dns, on_emptied, door);
    web_door_drain(door->web, on_emptied, door);
}

void network_door_free(struct network_door *door)
{
    if (!door)
        return;
    server_free(door->dns);
    web_door_free(door->web);
    taps_free(door->taps);
    sites_free(door->sites);
    for (size_t index = 0; index < door->other_resolver_count; index++)
        fd_close(&door->other_resolvers[index].socket);
    g_free(door);
}
