#include "wire/address.h"

#include "base/base.h"

#include <arpa/inet.h>
#include <string.h>

struct range {
    uint8_t start[16];
    unsigned bits;
    unsigned ipv4_at; /* the offset of the IPv4 address that it carries, or 0 */
    const char *kind;
};

/* The first range that holds an address decides, and the last holds all. */
static const struct range ipv4_ranges[] = {
    {{0}, 8, 0, "unspecified"},
    {{10}, 8, 0, "private"},
    {{100, 64}, 10, 0, "carrier-grade NAT"},
    {{127}, 8, 0, "loopback"},
    {{168, 63, 129, 16}, 32, 0, "reserved"}, /* Azure's services for the machine itself */
    {{169, 254}, 16, 0, "link-local"},
    {{172, 16}, 12, 0, "private"},
    {{192, 0, 0}, 24, 0, "reserved"},
    {{192, 88, 99}, 24, 0, "reserved"},
    {{192, 168}, 16, 0, "private"},
    {{198, 18}, 15, 0, "reserved"},
    {{224}, 4, 0, "multicast"},
    {{240}, 4, 0, "reserved"},
    {{0}, 0, 0, NULL},
};

static const struct range ipv6_ranges[] = {
    {{0}, 128, 0, "unspecified"},
    {{[15] = 1}, 128, 0, "loopback"},
    {{[10] = 0xff, 0xff}, 96, 12, NULL},      /* IPv4-mapped */
    {{0x00, 0x64, 0xff, 0x9b}, 96, 12, NULL}, /* NAT64 */
    {{0x20, 0x02}, 16, 2, NULL},              /* 6to4 */
    {{0x20, 0x01}, 23, 0, "reserved"},        /* Teredo, benchmarks and the like */
    {{0x20}, 3, 0, NULL},
    {{0xfc}, 7, 0, "private"},
    {{0xfe, 0x80}, 10, 0, "link-local"},
    {{0xff}, 8, 0, "multicast"},
    {{0}, 0, 0, "reserved"},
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
