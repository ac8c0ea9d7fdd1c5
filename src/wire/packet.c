#include "wire/packet.h"

#include "base/binary.h"

#include <arpa/inet.h>

#define IPV4_HEADER_BYTES 20

bool packet_take_ipv4(struct span *packet, struct flow *flow)
{
    uint32_t first = 0, from = 0, to = 0;
    if (!binary_take(packet, 1, &first) || !binary_skip(packet, 11) ||
        !binary_take(packet, 4, &from) || !binary_take(packet, 4, &to))
        return false;
    flow->from.address = address_of_ipv4(from);
    flow->to.address = address_of_ipv4(to);
    size_t length = (size_t)(first & 0xf) * 4;
    return first >> 4 == 4 && length >= IPV4_HEADER_BYTES &&
           binary_skip(packet, length - IPV4_HEADER_BYTES);
}

bool packet_take_transport(struct span *packet, struct flow *flow)
{
    if (flow->protocol == IPPROTO_ICMP)
        return binary_skip(packet, 4) && binary_take(packet, 2, &flow->serial);
    return binary_take(packet, 2, &flow->from.port) && binary_take(packet, 2, &flow->to.port) &&
           (flow->protocol == IPPROTO_TCP ? binary_take(packet, 4, &flow->serial)
                                          : binary_skip(packet, 4));
}

struct in6_addr address_of_ipv4(uint32_t ipv4)
{
    return (struct in6_addr){.s6_addr32 = {0, 0, htonl(0xffff), htonl(ipv4)}};
}

struct in_addr address_as_ipv4(const struct in6_addr *address)
{
    return (struct in_addr){address->s6_addr32[3]};
}

bool address_parse(const char *text, struct in6_addr *address)
{
    struct in_addr ipv4;
    if (inet_pton(AF_INET, text, &ipv4) != 1)
        return inet_pton(AF_INET6, text, address) == 1;
    *address = address_of_ipv4(ntohl(ipv4.s_addr));
    return true;
}

char *address_text(const struct in6_addr *address)
{
    char text[INET6_ADDRSTRLEN];
    struct in_addr ipv4 = address_as_ipv4(address);
    return g_strdup(IN6_IS_ADDR_V4MAPPED(address)
                        ? inet_ntop(AF_INET, &ipv4, text, sizeof text)
                        : inet_ntop(AF_INET6, address, text, sizeof text));
}

union socket_address endpoint_socket_address(const struct endpoint *endpoint)
{
    uint16_t port = htons((uint16_t)endpoint->port);
    union socket_address result = {.ipv6 = {AF_INET6, port, .sin6_addr = endpoint->address}};
    if (IN6_IS_ADDR_V4MAPPED(&endpoint->address))
        result.ipv4 =
            (struct sockaddr_in){AF_INET, port, .sin_addr = address_as_ipv4(&endpoint->address)};
    return result;
}
