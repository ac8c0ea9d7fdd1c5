#include "wire/address.h"
#include "base/base.h"
#include "unit.h"

/* Each range by its first and last address, with its public neighbours. */
static const struct {
    const char *kind; /* NULL for public */
    const char *addresses;
} table[] = {
    {"unspecified", "0.0.0.0 0.255.255.255 :: ::ffff:0.0.0.0"},
    {"private", "10.0.0.0 10.255.255.255 172.16.0.0 172.31.255.255 192.168.0.0 192.168.255.255 "
                "fc00:: fdff:ffff::1 ::ffff:10.0.0.1 64:ff9b::192.168.0.1 2002:ac10:1::1"},
    {"carrier-grade NAT", "100.64.0.0 100.127.255.255 ::ffff:6440:1"},
    {"loopback", "127.0.0.0 127.255.255.255 ::1 ::ffff:127.0.0.1 64:ff9b::7f00:1 2002:7f00:1::"},
    {"link-local", "169.254.0.0 169.254.255.255 fe80:: febf::1 64:ff9b::a9fe:1 2002:a9fe:1::"},
    {"multicast", "224.0.0.0 239.255.255.255 ff00:: ff02::1 ::ffff:224.0.0.1"},
    {"reserved", "192.0.0.0 192.0.0.255 192.88.99.1 198.18.0.0 198.19.255.255 240.0.0.0 "
                 "255.255.255.255 ::2 ::127.0.0.1 ::ffff:0:7f00:1 64:ff9b:1::1 100::1 2001::1 "
                 "2001:1ff::1 1fff::1 4000::1 fec0::1"},
    {"malformed", "localhost 127.1 0x7f.0.0.1 2130706433 010.0.0.1 [::1] 1.2.3.4.5"},
    {NULL, "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0 "
           "169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0 192.0.1.0 192.167.255.255 "
           "192.169.0.0 198.17.255.255 198.20.0.0 223.255.255.255 2000:: 2001:200:: 3fff:ffff::1"},
    {NULL, "192.0.2.1 198.51.100.1 203.0.113.1 2001:db8::1 ::ffff:192.0.2.1 64:ff9b::192.0.2.1 "
           "2002:c000:201::1"},
};

static void each_address_is_of_its_kind(G_GNUC_UNUSED void **state)
{
    for (size_t row = 0; row < G_N_ELEMENTS(table); row++) {
        g_auto(GStrv) addresses = g_strsplit(table[row].addresses, " ", -1);
        for (char **address = addresses; *address; address++) {
            const char *kind = address_kind(*address);
            if (g_strcmp0(kind, table[row].kind) != 0)
                fail_msg("%s is taken for %s", *address, kind ? kind : "public");
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_address_is_of_its_kind)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
