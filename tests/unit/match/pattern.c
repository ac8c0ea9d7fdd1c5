#include "cases.h"

#include "base/limits.h"
#include "match/pattern.h"

static void expect(const char *source, const char *text, enum match expected)
{
    g_autoptr(GError) error = NULL;
    struct pattern *pattern = pattern_compile(source, strlen(source), &error);
    if (!pattern)
        fail_msg("%s: %s", source, error->message);
    g_autoptr(json_t) value = json_string(text);
    struct budget budget = budget_for(value);
    enum match found = pattern_search(pattern, text, strlen(text), &budget);
    pattern_free(pattern);
    if (found != expected)
        fail_msg("/%s/ on \"%.40s\" gave %d, not %d", source, text, found, expected);
}

static void follows_ecma_262(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *pattern;
        const char *holds_it;
        const char *lacks_it;
    } cases[] = {
        {"^abc$", "abc", "abc\n"},
        {"^b", "b", "a\nb"},
        {"^\\d$", "7", "٧"},
        {"^\\w$", "e", "é"},
        {"\\bcat\\b", "écat", "concat"},
        {"^.$", "🐎", "\r"},
        {"\\Wx", "\r\nx", "ax"},
        {"^\\s$", "\u00a0", "\u200b"},
        {"^\\S$", "\u200b", "\ufeff"},
        {"^[^\\S\\n]$", "\u2003", "\n"},
        {"^[\\s\\S]$", "🐎", ""},
        {"^\\v$", "\v", "\n"},
        {"^\\cJ$", "\n", "J"},
        {"^\\u00e9\\x41$", "éA", "u00e9A"},
        {"^\\u{1F40E}$", "🐎", "u"},
        {"^\\uD83D\\uDC0E+$", "🐎🐎", "🐑"},
        {"^[^\\ud800-\\udfff]$", "a", ""},
        {"^\\p{Letter}+$", "aé字", "a1"},
        {"^\\P{gc=Uppercase_Letter}$", "é", "É"},
        {"^[\\p{General_Category=Decimal_Number}x]$", "٧", "y"},
        {"^\\p{Script=Greek}$", "π", "p"},
        {"^[^]$", "\n", ""},
        {"^a[]|b", "b", "a"},
        {"^[\\w-.]+$", "a-.", "/"},
        {"^[+-\\d]+$", "+-1", ","},
        {"^\\\\s$", "\\s", " "},
        {"^(?:(a)|b)\\1c$", "bc", "bac"},
        {"^(?<x>a)\\k<x>$", "aa", "ab"},
        {"(?i)could not", "COULD NOT", "could"},
        {"(?s)a.b", "a\nb", "ab"},
        {"^[[:alpha:]\\s]+$", "a b", "1"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        expect(cases[index].pattern, cases[index].holds_it, MATCH_YES);
        expect(cases[index].pattern, cases[index].lacks_it, MATCH_NO);
    }
}

static void refuses_bad_patterns(void **state G_GNUC_UNUSED)
{
    static const char *const sources[] = {"a\\",          "[a",   "(a",  "*a",
                                          "\\p{Nothing}", "\\p{", "\\C", "[a\\"};
    for (size_t index = 0; index < G_N_ELEMENTS(sources); index++) {
        g_autoptr(GError) error = NULL;
        assert_null(pattern_compile(sources[index], strlen(sources[index]), &error));
        assert_non_null(error);
    }
}

static void costly_searches_are_undecided(void **state G_GNUC_UNUSED)
{
    expect("^(a+)+$", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!", MATCH_UNDECIDED);
    /* Cheap at each start, but quadratic over all of them. */
    g_autofree char *text = g_strnfill(200000, 'a');
    expect("(?:a|b)+\\d", text, MATCH_UNDECIDED);
}

static void ordinary_patterns_search_a_whole_message(void **state G_GNUC_UNUSED)
{
    g_autofree char *text = g_strnfill(LIMIT_MESSAGE_BYTES, 'a');
    expect("^[a-z]+$", text, MATCH_YES);
    expect("^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$", text, MATCH_YES);
    expect("^(?:a|b)*$", text, MATCH_YES);
    expect(".*secret", text, MATCH_NO);
    expect("(?i)\\ba{2}ology\\b", text, MATCH_NO);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_ecma_262),
        cmocka_unit_test(refuses_bad_patterns),
        cmocka_unit_test(costly_searches_are_undecided),
        cmocka_unit_test(ordinary_patterns_search_a_whole_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
