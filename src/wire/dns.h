/* DNS queries and their replies (RFC 1035), as far as a resolver of addresses needs them. */
#pragma once

#include "base/span.h"

#include <netinet/in.h>

struct dns_query {
    /* In lower case with no final dot; the root is ".". A byte that is no letter, digit, "-" or "_"
     * is written \DDD, as in a zone file. */
    char name[4 * 255];
    bool is_host; /* the name has no such byte, and cannot be taken for an address */
    char type[sizeof "TYPE65535"];
    bool wants_address; /* of IPv4 */

    /* For the reply. */
    unsigned id;
    bool recursion;
    struct span question;
};

/* False unless `message` is exactly one plain query for one name. *query borrows from it. */
bool dns_read_query(struct span message, struct dns_query *query);

/* Appends the reply: `address`, or no record if that is NULL. Only a host is said to exist. */
void dns_write_reply(GString *out, const struct dns_query *query, const struct in_addr *address);
