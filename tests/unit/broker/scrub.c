#include "broker/scrub.h"
#include "unit.h"

#include <string.h>

#define REAL "sk-Zq7/w+9 \"x\">>>???Kd83"
#define STAND_IN "standin0001"

static int set_up(void **state)
{
    struct echoes *echoes = *state = echoes_new(NULL);
    echoes_add_secret(echoes, REAL, STAND_IN);
    echoes_add_secret(echoes, "100%25\\nsure", "percent-stand-in");
    echoes_add_secret(echoes, "pässwörd", "umlaut-stand-in");
    echoes_add_secret(echoes, "pässwörd-longer", "longer-stand-in");
    return 0;
}

static int tear_down(void **state)
{
    echoes_free(*state);
    return 0;
}

/* The first piece has `first` bytes, and each later one `later`. */
static char *in_pieces(const struct echoes *echoes, enum scrub_manner manner, const char *text,
                       size_t first, size_t later)
{
    struct scrub scrub = {.echoes = echoes, .manner = manner};
    GString *out = g_string_new(NULL);
    struct span rest = span_of_text(text);
    for (size_t size = first; rest.length > 0; size = later)
        scrub_next(&scrub, span_take(&rest, size), false, out);
    scrub_next(&scrub, rest, true, out);
    assert_null(scrub.held);
    return g_string_free(out, false);
}

static void assert_scrubbed(const struct echoes *echoes, enum scrub_manner manner, const char *text,
                            const char *expected)
{
    for (size_t first = 0; first <= strlen(text); first++) {
        g_autofree char *halves = in_pieces(echoes, manner, text, first, SIZE_MAX);
        g_autofree char *bytes = in_pieces(echoes, manner, text, first, 1);
        assert_string_equal(halves, expected);
        assert_string_equal(bytes, expected);
    }
}

static void every_spelling_is_replaced_wherever_it_is_cut(void **state)
{
    static const char *const rows[][2] = {
        {REAL, STAND_IN},
        {"sk-sk-" REAL REAL "sk-Zq", "sk-sk-" STAND_IN STAND_IN "sk-Zq"},
        {"?k=sk-Zq7%2Fw%2B9%20%22x%22%3E%3E%3E%3F%3F%3FKd83&", "?k=" STAND_IN "&"},
        {"%73k-Zq7/w%2b9+%22x%22%3e%3e%3e???Kd8%33%", STAND_IN "%"},
        {"\"sk-Zq7\\/w\\u002B9 \\\"x\\\"\\u003e\\u003e\\u003e???Kd83\"", "\"" STAND_IN "\""},
        {"736b2d5a71372F772B39202278223e3e3e3f3f3f4b643833", "7374616e64696e30303031"},
        {"a 100%25\\nsure b 100%2525%5Cnsure", "a percent-stand-in b percent-stand-in"},
        {"p\\u00e4ssw\\u00f6rd p%C3%A4ssw%C3%B6rd", "umlaut-stand-in umlaut-stand-in"},
        {"pässwörd-longer pässwörd-long", "longer-stand-in umlaut-stand-in-long"},
        {"nothing \\ here %zz \\u00 sk-Zq7/w", "nothing \\ here %zz \\u00 sk-Zq7/w"},
    };
    for (size_t row = 0; row < G_N_ELEMENTS(rows); row++)
        assert_scrubbed(*state, SCRUB_REPLACE, rows[row][0], rows[row][1]);
}

static void assert_base64_is_scrubbed(const struct echoes *echoes, const char *encoded)
{
    g_autofree char *clean = in_pieces(echoes, SCRUB_REPLACE, encoded, SIZE_MAX, 1);
    assert_scrubbed(echoes, SCRUB_REPLACE, encoded, clean);
    gsize length = 0;
    g_autofree guchar *decoded = g_base64_decode(clean, &length);
    assert_non_null(memmem(decoded, length, "tandin000", strlen("tandin000")));
    assert_memory_equal(decoded + length - 4, "tail", 4);
}

static void base64_is_found_at_each_offset_in_each_alphabet_and_across_lines(void **state)
{
    for (int offset = 0; offset < 3; offset++) {
        g_autofree char *plain = g_strdup_printf("%.*s%s, tail", 3 + offset, "user:", REAL);
        g_autofree char *encoded = g_base64_encode((guchar *)plain, strlen(plain));
        assert_base64_is_scrubbed(*state, encoded);
        g_autofree char *wrapped = g_strdup_printf("%.16s\r\n%s", encoded, encoded + 16);
        assert_base64_is_scrubbed(*state, wrapped);
        assert_non_null(strpbrk(encoded, "+/"));
        assert_base64_is_scrubbed(*state, g_strdelimit(g_strdelimit(encoded, "+", '-'), "/", '_'));
    }
}

static void overwriting_keeps_the_length(void **state)
{
    assert_scrubbed(*state, SCRUB_OVERWRITE, "<" REAL ">", "<************************>");
}

static void only_a_possible_start_is_held_back(void **state)
{
    static const char *const rows[][2] = {{"data: yes\n\n", "data: yes\n\n"},
                                          {"data: c2st\n\n", "data: c2st\n\n"},
                                          {"data: sk-Z", "data: "}};
    for (size_t row = 0; row < G_N_ELEMENTS(rows); row++) {
        struct scrub scrub = {.echoes = *state};
        g_autoptr(GString) out = g_string_new(NULL);
        scrub_next(&scrub, span_of_text(rows[row][0]), false, out);
        assert_string_equal(out->str, rows[row][1]);
        scrub_clear(&scrub);
    }
}

static void a_dialogue_gets_a_short_start_at_once_and_never_the_rest(void **state)
{
    struct scrub scrub = {.echoes = *state, .manner = SCRUB_DIALOGUE};
    g_autoptr(GString) out = g_string_new(NULL);
    scrub_next(&scrub, span_of_text("yes"), false, out);
    assert_string_equal(out->str, "yes");
    scrub_clear(&scrub);
    assert_scrubbed(*state, SCRUB_DIALOGUE, "ssk-Zq7 sk %7", "ssk-Zq7 sk %7");
    g_autofree char *slow = in_pieces(*state, SCRUB_DIALOGUE, "<" REAL ">", 1, 1);
    assert_string_equal(slow, "<sk-*********************>");
}

static void quoted_parts_are_masked_without_confirming_a_guess(void **state)
{
    g_autoptr(GString) text =
        g_string_new("key sk-Zq7/w+9 \"x is bad, as is sk-Zq7/w+9 or sk-Zq***Kd83");
    echoes_mask_parts(*state, text);
    assert_string_equal(text->str, "key ************* is bad, as is sk-Zq7/w+9 or sk-Zq***Kd83");
    g_string_assign(text, "right: sk-Zq***Kd83, wrong: 'sk-Aa...zzzz'. Ask us.");
    mask_elided_words(text);
    assert_string_equal(text->str, "right: ************, wrong: '************'. Ask us.");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_is_replaced_wherever_it_is_cut),
        cmocka_unit_test(base64_is_found_at_each_offset_in_each_alphabet_and_across_lines),
        cmocka_unit_test(overwriting_keeps_the_length),
        cmocka_unit_test(only_a_possible_start_is_held_back),
        cmocka_unit_test(a_dialogue_gets_a_short_start_at_once_and_never_the_rest),
        cmocka_unit_test(quoted_parts_are_masked_without_confirming_a_guess),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
