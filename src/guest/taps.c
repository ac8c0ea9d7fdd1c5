/* Raw sockets that get a copy of what the program sends to any address but its own. One packet
 * socket could do for all six, but closing it waits for every processor. */
#include "guest/init.h"

#include "guest/places.h"

#include <netinet/icmp6.h>
#include <netinet/in.h>
#include <netinet/ip_icmp.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>

/* From linux/icmp.h and linux/icmpv6.h, which cannot be included beside the C library's headers. */
#define ICMP_FILTER 1
#define ICMPV6_EXT_ECHO_REQUEST 160

#define LOAD(size, offset) BPF_STMT(BPF_LD | (size) | BPF_ABS, (unsigned)(offset))
#define IF_EQUAL(value, skip_if, skip_else) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, skip_if, skip_else)
#define DROP BPF_STMT(BPF_RET | BPF_K, 0)
#define KEEP BPF_STMT(BPF_RET | BPF_K, LIMIT_PACKET_BYTES)

/* An IPv4 tap sees a packet from its IP header on, and an IPv6 tap from the header after that. */
#define DROP_OWN_IPV4 \
    LOAD(BPF_W, 16), IF_EQUAL(GUEST_ADDRESS, 2, 0), BPF_STMT(BPF_ALU | BPF_RSH | BPF_K, 24), \
        IF_EQUAL(IN_LOOPBACKNET, 0, 1), DROP
#define DROP_OWN_IPV6 \
    LOAD(BPF_W, SKF_NET_OFF + 24), IF_EQUAL(0, 0, 7), LOAD(BPF_W, SKF_NET_OFF + 28), \
        IF_EQUAL(0, 0, 5), LOAD(BPF_W, SKF_NET_OFF + 32), IF_EQUAL(0, 0, 3), \
        LOAD(BPF_W, SKF_NET_OFF + 36), IF_EQUAL(1, 0, 1), DROP
/* With the TCP header at the index register. */
#define DROP_ALL_BUT_SYN \
    BPF_STMT(BPF_LD | BPF_B | BPF_IND, 13), BPF_STMT(BPF_ALU | BPF_AND | BPF_K, TH_SYN | TH_ACK), \
        IF_EQUAL(TH_SYN, 1, 0), DROP

static const struct sock_filter tcp4[] = {DROP_OWN_IPV4, BPF_STMT(BPF_LDX | BPF_B | BPF_MSH, 0),
                                          DROP_ALL_BUT_SYN, KEEP};
static const struct sock_filter udp4[] = {DROP_OWN_IPV4, KEEP};
static const struct sock_filter tcp6[] = {BPF_STMT(BPF_LDX | BPF_IMM, 0), DROP_ALL_BUT_SYN,
                                          DROP_OWN_IPV6, KEEP};
static const struct sock_filter udp6[] = {DROP_OWN_IPV6, KEEP};

#define PROGRAM(code) \
    { \
        sizeof(code) / sizeof *(code), (struct sock_filter *)(code) \
    }

static void set_option(int tap, int level, int name, const void *value, socklen_t size)
{
    must(setsockopt(tap, level, name, value, size), "set up a raw socket");
}

static int open_tap(int family, int protocol)
{
    int tap = (int)must(socket(family, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, protocol),
                        "make a raw socket");
    set_option(tap, SOL_SOCKET, SO_RCVBUF, &(int){LIMIT_TAP_BYTES}, sizeof(int));
    if (family == AF_INET6)
        set_option(tap, IPPROTO_IPV6, IPV6_RECVPKTINFO, &(int){1}, sizeof(int));
    return tap;
}

static int open_filtered(int family, int protocol, struct sock_fprog program)
{
    int tap = open_tap(family, protocol);
    set_option(tap, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof program);
    return tap;
}

/* Compiling a program is most of what a tap costs, and pings are few: they are sifted by type. */
void taps_open(int *taps, bool ipv6)
{
    taps[TAP_TCP4] = open_filtered(AF_INET, IPPROTO_TCP, (struct sock_fprog)PROGRAM(tcp4));
    taps[TAP_UDP4] = open_filtered(AF_INET, IPPROTO_UDP, (struct sock_fprog)PROGRAM(udp4));
    taps[TAP_ICMP4] = open_tap(AF_INET, IPPROTO_ICMP);
    /* The kernel lets the types above 31 through, and with them the extended echo request. */
    const uint32_t unwanted = ~(1U << ICMP_ECHO);
    set_option(taps[TAP_ICMP4], SOL_RAW, ICMP_FILTER, &unwanted, sizeof unwanted);
    if (!ipv6)
        return;
    taps[TAP_TCP6] = open_filtered(AF_INET6, IPPROTO_TCP, (struct sock_fprog)PROGRAM(tcp6));
    taps[TAP_UDP6] = open_filtered(AF_INET6, IPPROTO_UDP, (struct sock_fprog)PROGRAM(udp6));
    taps[TAP_ICMP6] = open_tap(AF_INET6, IPPROTO_ICMPV6);
    struct icmp6_filter types;
    ICMP6_FILTER_SETBLOCKALL(&types);
    ICMP6_FILTER_SETPASS(ICMP6_ECHO_REQUEST, &types);
    ICMP6_FILTER_SETPASS(ICMPV6_EXT_ECHO_REQUEST, &types);
    set_option(taps[TAP_ICMP6], IPPROTO_ICMPV6, ICMP6_FILTER, &types, sizeof types);
}
