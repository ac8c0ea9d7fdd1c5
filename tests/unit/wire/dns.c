#include "unit.h"

#include "wire/dns.h"
#include "wire/packet.h"

#define BYTES(text) ((struct span){text, sizeof(text) - 1})
#define HEAD(additions) "\x12\x34\1\0\0\1\0\0\0\0\0" additions
#define QUESTION "\4Shop\7example\0\0\1\0\1"
#define EDNS "\0\0\x29\4\xd0\0\0\0\0\0\4\0\x0a\0\0"

static void a_reply_repeats_the_question_as_it_was_spelled(void **state G_GNUC_UNUSED)
{
    struct dns_query query;
    assert_true(dns_read_query(BYTES(HEAD("\1") QUESTION EDNS), &query));
    assert_string_equal(query.name, "shop.example");
    assert_string_equal(query.type, "A");
    assert_true(query.is_host && query.wants_address);
    g_autoptr(GString) reply = g_string_new(NULL);
    dns_write_reply(reply, &query, &(struct in_addr){htonl(0xc0000201)});
    const struct span expected = BYTES("\x12\x34\x81\x80\0\1\0\1\0\0\0\0" QUESTION
                                       "\xc0\x0c\0\1\0\1\0\1\x51\x80\0\4\xc0\0\2\1");
    assert_int_equal(reply->len, expected.length);
    assert_memory_equal(reply->str, expected.bytes, expected.length);
}

static void anything_but_one_plain_query_is_refused(void **state G_GNUC_UNUSED)
{
    const struct span refused[] = {
        BYTES(HEAD("\0") QUESTION "x"),
        BYTES(HEAD("\1") QUESTION),
        BYTES(HEAD("\2") QUESTION EDNS EDNS),
        BYTES(HEAD("\0") "\xc0\x0c\0\1\0\1"),
        BYTES("\x12\x34\x81\0\0\1\0\0\0\0\0\0" QUESTION),
        BYTES("\x12\x34\x28\0\0\1\0\0\0\0\0\0" QUESTION),
        BYTES("\x12\x34\1\0\0\2\0\0\0\0\0\0" QUESTION QUESTION),
        BYTES("\x12\x34\1\0\0\1\0\1\0\0\0\0" QUESTION),
    };
    struct dns_query query;
    for (size_t index = 0; index < G_N_ELEMENTS(refused); index++)
        assert_false(dns_read_query(refused[index], &query));
    const struct span whole = BYTES(HEAD("\1") QUESTION EDNS);
    for (size_t length = 0; length < whole.length; length++) {
        g_autofree char *cut = g_memdup2(whole.bytes, length);
        assert_false(dns_read_query((struct span){cut ? cut : "", length}, &query));
    }
}

static bool read_odd_name(int last_label, struct dns_query *query)
{
    g_autoptr(GString) message = g_string_new(NULL);
    span_append_to(BYTES(HEAD("\0")), message);
    for (int label = 0; label < 4; label++) {
        int length = label < 3 ? 63 : last_label;
        g_autofree char *bytes = g_strnfill((gsize)length, '\xff');
        g_string_append(g_string_append_c(message, (char)length), bytes);
    }
    span_append_to(BYTES("\0\xff\xff\0\1"), message);
    return dns_read_query(span_of_string(message), query);
}

static void the_longest_name_is_kept_whole(void **state G_GNUC_UNUSED)
{
    struct dns_query query;
    assert_true(read_odd_name(61, &query));
    assert_int_equal(strlen(query.name), 250 * strlen("\\255") + 3);
    assert_string_equal(query.type, "TYPE65535");
    assert_false(query.is_host || query.wants_address);
    assert_false(read_odd_name(62, &query));
}

static void the_options_of_an_ipv4_header_are_passed_over(void **state G_GNUC_UNUSED)
{
    const struct span whole =
        BYTES("\x46\0\0\x22\0\0\0\0\x40\x11\0\0\xc0\0\2\1\xcb\0\x71\x09\1\1\1\0"
              "\x80\0\0\x35\0\x0a\0\0hi");
    struct span packet = whole;
    struct flow flow = {.protocol = IPPROTO_UDP};
    assert_true(packet_take_ipv4(&packet, &flow) && packet_take_transport(&packet, &flow));
    g_autofree char *to = address_text(&flow.to.address);
    assert_string_equal(to, "203.0.113.9");
    assert_int_equal(flow.from.port, 32768);
    assert_int_equal(flow.to.port, 53);
    assert_true(span_is(packet, "hi"));
    for (size_t length = 0; length < whole.length - 2; length++) {
        packet = (struct span){whole.bytes, length};
        assert_false(packet_take_ipv4(&packet, &flow) && packet_take_transport(&packet, &flow));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reply_repeats_the_question_as_it_was_spelled),
        cmocka_unit_test(anything_but_one_plain_query_is_refused),
        cmocka_unit_test(the_longest_name_is_kept_whole),
        cmocka_unit_test(the_options_of_an_ipv4_header_are_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
