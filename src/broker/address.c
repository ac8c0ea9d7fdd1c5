#include "broker/address.h"

#include "base/base.h"

#include <arpa/inet.h>
#include <string.h>

struct range {
    uint8_t start[16];
    unsigned bits;
    const char *kind;
    unsigned ipv4_at; /* the offset of the IPv4 address that it carries, or 0 */
};

/* The first range that holds an address decides, and the last holds all. */
static const struct range ipv4_ranges[] = {
    {{0}, 8, "unspecified", 0},
    {{10}, 8, "private", 0},
    {{100, 64}, 10, "carrier-grade NAT", 0},
    {{127}, 8, "loopback", 0},
    {{168, 63, 129, 16}, 32, "reserved", 0}, /* Azure's services for the machine itself */
    {{169, 254}, 16, "link-local", 0},
    {{172, 16}, 12, "private", 0},
    {{192, 0, 0}, 24, "reserved", 0},
    {{192, 88, 99}, 24, "reserved", 0},
    {{192, 168}, 16, "private", 0},
    {{198, 18}, 15, "reserved", 0},
    {{224}, 4, "multicast", 0},
    {{240}, 4, "reserved", 0},
    {{0}, 0, NULL, 0},
};

static const struct range ipv6_ranges[] = {
    {{0}, 128, "unspecified", 0},
    {{[15] = 1}, 128, "loopback", 0},
    {{[10] = 0xff, 0xff}, 96, NULL, 12},      /* IPv4-mapped */
    {{0x00, 0x64, 0xff, 0x9b}, 96, NULL, 12}, /* NAT64 */
    {{0x20, 0x02}, 16, NULL, 2},              /* 6to4 */
    {{0x20, 0x01}, 23, "reserved", 0},        /* Teredo, benchmarks and the like */
    {{0x20}, 3, NULL, 0},
    {{0xfc}, 7, "private", 0},
    {{0xfe, 0x80}, 10, "link-local", 0},
    {{0xff}, 8, "multicast", 0},
    {{0}, 0, "reserved", 0},
};

static bool holds(const struct range *range, const uint8_t *address)
{
    unsigned whole = range->bits / 8, rest = range->bits % 8;
    return memcmp(range->start, address, whole) == 0 &&
           (rest == 0 || (range->start[whole] ^ address[whole]) >> (8 - rest) == 0);
}

static const struct range *range_of(const struct range *ranges, const uint8_t *address)
{
    while (!holds(ranges, address))
        ranges++;
    return ranges;
}

const char *address_kind(const char *numeric)
{
    uint8_t address[16] = {0};
    if (inet_pton(AF_INET, numeric, address) == 1)
        return range_of(ipv4_ranges, address)->kind;
    if (inet_pton(AF_INET6, numeric, address) != 1)
        return "malformed";
    const struct range *range = range_of(ipv6_ranges, address);
    return range->ipv4_at ? range_of(ipv4_ranges, address + range->ipv4_at)->kind : range->kind;
}
