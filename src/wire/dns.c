#include "wire/dns.h"

#include "base/binary.h"

#include <arpa/inet.h>
#include <arpa/nameser.h>

#define FLAG_REPLY 0x8000
#define FLAG_OPCODE 0x7800
#define FLAG_RECURSION_WANTED 0x0100
#define FLAG_RECURSION_OFFERED 0x0080
/* The name of the question, which follows the header. */
#define POINTER_TO_QUESTION (0xc000 | NS_HFIXEDSZ)
/* A name keeps its address for the whole trial. */
#define LIFETIME_SECONDS 86400

static void name_type(struct dns_query *query, uint32_t type)
{
    static const char *const names[] = {
        [1] = "A",    [2] = "NS",    [5] = "CNAME", [6] = "SOA",   [12] = "PTR",   [15] = "MX",
        [16] = "TXT", [28] = "AAAA", [33] = "SRV",  [64] = "SVCB", [65] = "HTTPS", [255] = "ANY"};
    if (type < G_N_ELEMENTS(names) && names[type])
        g_strlcpy(query->type, names[type], sizeof query->type);
    else
        g_snprintf(query->type, sizeof query->type, "TYPE%u", type);
}

static void append_label(GString *name, struct span label)
{
    if (name->len > 0)
        g_string_append_c(name, '.');
    for (uint32_t byte = 0; binary_take(&label, 1, &byte);) {
        if (g_ascii_isalnum(byte) || byte == '-' || byte == '_')
            g_string_append_c(name, g_ascii_tolower((char)byte));
        else
            g_string_append_printf(name, "\\%03u", byte);
    }
}

/* A query has nothing earlier for a compressed name to point to. */
static bool read_name(struct span *message, struct dns_query *query)
{
    g_autoptr(GString) name = g_string_new(NULL);
    uint32_t length = 0;
    for (size_t total = 1;; total += 1 + length) {
        if (total > NS_MAXCDNAME || !binary_take(message, 1, &length) || length > NS_MAXLABEL ||
            length > message->length)
            return false;
        if (length == 0)
            break;
        append_label(name, span_take(message, length));
    }
    query->is_host =
        name->len > 0 && !strchr(name->str, '\\') && !inet_aton(name->str, &(struct in_addr){0});
    g_strlcpy(query->name, name->len > 0 ? name->str : ".", sizeof query->name);
    return true;
}

/* EDNS (RFC 6891) is passed over: no reply is large enough to need it. */
static bool is_edns_record(struct span record)
{
    uint32_t root = 0, type = 0, length = 0;
    return binary_take(&record, 1, &root) && root == 0 && binary_take(&record, 2, &type) &&
           type == ns_t_opt && binary_skip(&record, 6) && binary_take(&record, 2, &length) &&
           length == record.length;
}

bool dns_read_query(struct span message, struct dns_query *query)
{
    uint32_t id = 0, flags = 0, questions = 0, records = 0, additions = 0, type = 0, class = 0;
    if (!binary_take(&message, 2, &id) || !binary_take(&message, 2, &flags) ||
        !binary_take(&message, 2, &questions) || !binary_take(&message, 4, &records) ||
        !binary_take(&message, 2, &additions) || flags & (FLAG_REPLY | FLAG_OPCODE) ||
        questions != 1 || records != 0)
        return false;
    struct span question = message;
    if (!read_name(&message, query) || !binary_take(&message, 2, &type) ||
        !binary_take(&message, 2, &class))
        return false;
    name_type(query, type);
    query->wants_address = type == ns_t_a && class == ns_c_in;
    query->id = id;
    query->recursion = flags & FLAG_RECURSION_WANTED;
    query->question = span_take(&question, question.length - message.length);
    return additions == 0 ? message.length == 0 : additions == 1 && is_edns_record(message);
}

void dns_write_reply(GString *out, const struct dns_query *query, const struct in_addr *address)
{
    binary_append(out, 2, query->id);
    binary_append(out, 2,
                  FLAG_REPLY | FLAG_RECURSION_OFFERED |
                      (query->recursion ? FLAG_RECURSION_WANTED : 0) |
                      (query->is_host ? ns_r_noerror : ns_r_nxdomain));
    binary_append(out, 2, 1);
    binary_append(out, 2, address ? 1 : 0);
    binary_append(out, 4, 0);
    span_append_to(query->question, out);
    if (!address)
        return;
    binary_append(out, 2, POINTER_TO_QUESTION);
    binary_append(out, 2, ns_t_a);
    binary_append(out, 2, ns_c_in);
    binary_append(out, 4, LIFETIME_SECONDS);
    binary_append(out, 2, sizeof *address);
    binary_append(out, 4, ntohl(address->s_addr));
}
