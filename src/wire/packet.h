/* The headers of IP packets, as raw sockets give them, and the addresses in them. */
#pragma once

#include "base/span.h"

#include <netinet/in.h>

/* It has no padding, so it can be compared as bytes. */
struct endpoint {
    struct in6_addr address; /* IPv4 is mapped into it */
    uint32_t port;
};

union socket_address {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
};

/* What the packets of one attempt have in common. It has no padding either. */
struct flow {
    uint32_t protocol; /* IPPROTO_TCP, IPPROTO_UDP, or IPPROTO_ICMP for both versions */
    struct endpoint from, to;
    uint32_t serial; /* TCP's first sequence number, or a ping's identifier */
};

/* Takes an IPv4 header off `packet`, and sets the flow's addresses. */
bool packet_take_ipv4(struct span *packet, struct flow *flow);

/* Takes the start of the header of the flow's protocol off `packet`, and sets the rest of the flow.
 * For UDP, what is left is the payload. */
bool packet_take_transport(struct span *packet, struct flow *flow);

/* `ipv4` is a number, in host order. */
struct in6_addr address_of_ipv4(uint32_t ipv4);
struct in_addr address_as_ipv4(const struct in6_addr *address);
bool address_parse(const char *text, struct in6_addr *address);
char *address_text(const struct in6_addr *address);

union socket_address endpoint_socket_address(const struct endpoint *endpoint);
