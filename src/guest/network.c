/* A sandbox's network has no link. With `doors`, every address is local to it, so that whatever the
 * program sends comes back in, where the worker's sockets see it. */
#include "guest/init.h"

#include "guest/channel.h"
#include "guest/places.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/un.h>
#include <unistd.h>

#define LOOPBACK_INDEX 1

static int new_socket(int family, int type, int protocol)
{
    return socket(family, type | SOCK_CLOEXEC | SOCK_NONBLOCK, protocol);
}

struct attribute {
    struct rtattr head;
    uint32_t value;
};

static struct attribute attribute(unsigned short type, uint32_t value)
{
    return (struct attribute){{sizeof(struct attribute), type}, value};
}

/* The kernel answers at once, and only if it refuses. Returns -1 with errno set if it does. */
static int create(int netlink, unsigned short type, struct nlmsghdr *head, size_t size)
{
    *head = (struct nlmsghdr){(unsigned)size, type, .nlmsg_flags = NLM_F_REQUEST | NLM_F_CREATE};
    struct {
        struct nlmsghdr head;
        struct nlmsgerr error;
    } refusal;
    if (send(netlink, head, size, 0) < 0)
        return -1;
    if (recv(netlink, &refusal, sizeof refusal, 0) < 0)
        return errno == EAGAIN ? 0 : -1;
    errno = -refusal.error.error;
    return -1;
}

/* Without an address beside 127.0.0.1, getaddrinfo() takes the machine to be offline. */
static int add_own_address(int netlink)
{
    struct {
        struct nlmsghdr head;
        struct ifaddrmsg address;
        struct attribute local;
    } message = {
        .address = {.ifa_family = AF_INET, .ifa_prefixlen = 32, .ifa_index = LOOPBACK_INDEX},
        .local = attribute(IFA_LOCAL, htonl(GUEST_ADDRESS))};
    return create(netlink, RTM_NEWADDR, &message.head, sizeof message);
}

/* Packets come from the sandbox's own address, or ::1, so that replies are not taken for attempts.
 */
static int make_all_local(int netlink, unsigned char family)
{
    struct {
        struct nlmsghdr head;
        struct rtmsg route;
        struct attribute device, source;
    } message = {.route = {.rtm_family = family,
                           .rtm_table = RT_TABLE_LOCAL,
                           .rtm_protocol = RTPROT_BOOT,
                           .rtm_scope = RT_SCOPE_HOST,
                           .rtm_type = RTN_LOCAL},
                 .device = attribute(RTA_OIF, LOOPBACK_INDEX),
                 .source = attribute(RTA_PREFSRC, htonl(GUEST_ADDRESS))};
    return create(netlink, RTM_NEWROUTE, &message.head,
                  sizeof message - (family == AF_INET ? 0 : sizeof message.source));
}

static bool has_ipv6_sockets(void)
{
    int fd = new_socket(AF_INET6, SOCK_DGRAM, 0);
    return fd >= 0 && close(fd) == 0;
}

void network_raise(struct init *init)
{
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
    int netlink = (int)must(new_socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE), "make a socket");
    must(ioctl(netlink, SIOCSIFFLAGS, &request), "bring up the loopback device");
    if (init->plan.doors) {
        char groups[32];
        (void)snprintf(groups, sizeof groups, "%u %u", init->plan.gid, init->plan.gid);
        write_proc("sys/net/ipv4/ping_group_range", groups);
        write_proc("sys/net/ipv4/ip_unprivileged_port_start", "0");
        must(add_own_address(netlink), "give the sandbox an address");
        must(make_all_local(netlink, AF_INET), "add a route");
        /* Where IPv6 is absent or turned off there is no route, so nothing can be sent unseen. */
        init->ipv6 = has_ipv6_sockets() && make_all_local(netlink, AF_INET6) == 0;
    }
    close(netlink);
}

static int bind_socket(int type, const void *address, socklen_t size)
{
    const struct sockaddr *generic = address;
    int fd = (int)must(new_socket(generic->sa_family, type, 0), "make a socket");
    must(bind(fd, generic, size), "bind one of the sandbox's doors");
    if (type == SOCK_STREAM)
        must(listen(fd, SOMAXCONN), "listen at one of the sandbox's doors");
    return fd;
}

static int bind_port(int type, uint32_t host, uint16_t port)
{
    struct sockaddr_in address = {AF_INET, htons(port), .sin_addr = {htonl(host)}};
    return bind_socket(type, &address, sizeof address);
}

void network_open_doors(struct init *init)
{
    int *handles = init->handles;
    struct sockaddr_un line = {.sun_family = AF_UNIX, .sun_path = GUEST_MCP_SOCKET};
    handles[HANDLE_HTTP] = bind_port(SOCK_STREAM, INADDR_LOOPBACK, GUEST_MCP_PORT);
    handles[HANDLE_LINE] = bind_socket(SOCK_STREAM, &line, sizeof line);
    handles[HANDLE_DNS_UDP] = bind_port(SOCK_DGRAM, GUEST_RESOLVER, DNS_PORT);
    handles[HANDLE_DNS_TCP] = bind_port(SOCK_STREAM, GUEST_RESOLVER, DNS_PORT);
    int ends[2];
    must(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends), "make a socket");
    handles[HANDLE_SUPPLY] = ends[0];
    init->supply = ends[1];
    taps_open(&handles[HANDLE_TAPS], init->ipv6);
}

void network_supply(const struct init *init)
{
    struct socket_order order;
    if (recv(init->supply, &order, sizeof order, MSG_DONTWAIT) != sizeof order)
        return;
    bool plain = (order.family == AF_INET || (order.family == AF_INET6 && init->ipv6)) &&
                 (order.type == SOCK_STREAM || order.type == SOCK_DGRAM);
    errno = EAFNOSUPPORT;
    int fd = plain ? new_socket(order.family, order.type, 0) : -1;
    int failure = fd < 0 ? errno : 0;
    if (!channel_send(init->supply, &failure, sizeof failure, &fd, 1))
        give_up("hand over a socket");
    if (fd >= 0)
        close(fd);
}
