#include "unit.h"

#include "base/json.h"

#include <math.h>
#include <string.h>

static void values_are_written_as_they_were_read(void **unused G_GNUC_UNUSED)
{
    static const char *const texts[] = {
        "[129.95,0.30000000000000004,12.0,-0.0,1e+100,9223372036854775807]",
        "{\"a\\\"b\":\"\\u0000\\n\\t\\\\é\\u001f\",\"\":[{},[],null,true,false]}",
    };
    for (size_t index = 0; index < G_N_ELEMENTS(texts); index++) {
        g_autoptr(json_t) value = json_parse(texts[index], strlen(texts[index]), NULL);
        g_autofree char *text = json_text(value);
        assert_string_equal(text, texts[index]);
    }
}

static void any_real_reads_back_exactly(void **unused G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 20000; round++) {
        g_autoptr(json_t) number = json_real(
            ldexp(g_rand_double_range(random, -1, 1), g_rand_int_range(random, -1000, 1000)));
        g_autofree char *text = json_text(number);
        g_autoptr(json_t) again = json_parse(text, strlen(text), NULL);
        assert_true(json_equal(number, again));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_written_as_they_were_read),
        cmocka_unit_test(any_real_reads_back_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
