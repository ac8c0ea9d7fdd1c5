#include "cases.h"

#include "match/matcher.h"

static struct value_matcher *compile(const char *text)
{
    g_autoptr(json_t) source = parse(text);
    g_autoptr(GError) error = NULL;
    struct value_matcher *matcher = value_matcher_compile(source, NULL, &error);
    if (!matcher)
        fail_msg("%s: %s", text, error->message);
    return matcher;
}

/* `message`, if given, is the whole reason. */
static void expect_reason(const char *source, const char *text, enum match expected,
                          const char *message)
{
    struct value_matcher *matcher = compile(source);
    g_autoptr(json_t) value = parse(text);
    g_autofree char *reason = NULL;
    enum match found = value_matcher_test(matcher, value, &reason);
    value_matcher_free(matcher);
    if (found != expected)
        fail_msg("%s on %s gave %d, not %d", source, text ? text : "nothing", found, expected);
    assert_int_equal(found == MATCH_YES, reason == NULL);
    if (message)
        assert_reason(reason, message);
}

static void expect(const char *source, const char *text, enum match expected)
{
    expect_reason(source, text, expected, NULL);
}

static void scalars_and_lists_are_equal_or_not(void **state G_GNUC_UNUSED)
{
    expect("7", "7.0", MATCH_YES);
    expect_reason("7", "9", MATCH_NO, "expected 7, got 9");
    expect_reason("7", NULL, MATCH_NO, "expected 7, got nothing");
    expect("7", "'7'", MATCH_NO);
    expect("true", "true", MATCH_YES);
    expect("true", "1", MATCH_NO);
    expect("false", "false", MATCH_YES);
    expect("null", "null", MATCH_YES);
    expect("null", NULL, MATCH_NO);
    expect("[]", "[]", MATCH_YES);
    expect("[]", "{}", MATCH_NO);
    expect("[1, 2]", "[2, 1]", MATCH_NO);
    expect("[{'id': 7}, {'type': 'refund'}]", "[{'id': 7}, {'type': 'refund'}]", MATCH_YES);
    expect("{'enum': [null]}", NULL, MATCH_NO);
    expect("{'type': 'null'}", NULL, MATCH_NO);
}

static void numbers_are_equal_within_the_tolerance(void **state G_GNUC_UNUSED)
{
    const char *sum = "0.30000000000000004";
    expect("0.3", sum, MATCH_YES);
    expect("0.3", "0.300000002", MATCH_NO);
    expect("[[0.3]]", "[[0.30000000000000004]]", MATCH_YES);
    expect("{'enum': [1, 0.3, 'a', 0.2]}", sum, MATCH_YES);
    expect("{'enum': [{'a': 0.2}, {'a': 0.3}]}", "{'a': 0.30000000000000004}", MATCH_YES);
    expect("{'enum': [{'a': 0.2}, {'a': 0.3}]}", "{'a': 0.25}", MATCH_NO);
    expect("{'maximum': 0.3}", sum, MATCH_YES);
    expect("{'exclusiveMinimum': 0.3}", sum, MATCH_NO);
    expect("{'minimum': 0.3}", "0.2999999999", MATCH_YES);
    expect("{'exclusiveMaximum': 0.3}", "0.2999999999", MATCH_NO);
    expect("{'multipleOf': 0.01}", sum, MATCH_YES);
    expect("{'multipleOf': 1e-9}", "1.5e-9", MATCH_NO);
    expect("{'uniqueItems': true}", "[0.3, 1, 0.30000000000000004]", MATCH_NO);
    expect("9007199254740993", "9007199254740992", MATCH_NO);
}

static void a_bound_on_another_type_is_undecided(void **state G_GNUC_UNUSED)
{
    static const char *const bounds[] = {
        "{'minimum': 1}",
        "{'maximum': 1}",
        "{'exclusiveMinimum': 1}",
        "{'exclusiveMaximum': 1}",
        "{'multipleOf': 1}",
        "{'minLength': 1}",
        "{'maxLength': 1}",
        "{'pattern': 'a'}",
        "{'minItems': 1}",
        "{'maxItems': 1}",
        "{'uniqueItems': true}",
        "{'items': {'const': 1}}",
        "{'prefixItems': [{'const': 1}]}",
        "{'contains': {'const': 1}}",
        "{'unevaluatedItems': false}",
        "{'required': ['a']}",
        "{'minProperties': 1}",
        "{'maxProperties': 1}",
        "{'properties': {'a': {'const': 1}}}",
        "{'patternProperties': {'a': {'const': 1}}}",
        "{'additionalProperties': false}",
        "{'propertyNames': {'const': 'a'}}",
        "{'dependentRequired': {'a': ['b']}}",
        "{'dependentSchemas': {'a': {'required': ['b']}}}",
        "{'unevaluatedProperties': false}",
    };
    for (size_t index = 0; index < G_N_ELEMENTS(bounds); index++) {
        g_autofree char *negated = g_strdup_printf("{'not': %s}", bounds[index]);
        expect(bounds[index], NULL, MATCH_UNDECIDED);
        expect(bounds[index], "null", MATCH_UNDECIDED);
        expect(negated, "true", MATCH_UNDECIDED);
    }
    expect_reason("{'not': {'maximum': 100}}", "'900'", MATCH_UNDECIDED,
                  "expected a number, got '900'");
}

static void missing_members_and_items_are_judged(void **state G_GNUC_UNUSED)
{
    expect_reason("{'properties': {'a': {'maximum': 1}}}", "{}", MATCH_UNDECIDED,
                  "a: expected a number, got nothing");
    expect_reason("{'properties': {'a': {'maximum': 1}, 'b': {'const': 1}}}", "{'a': 'x'}",
                  MATCH_NO, "b: expected 1, got nothing");
    expect("{'properties': {'a': {'properties': {'b': {'const': 1}}}}}", "{}", MATCH_UNDECIDED);
    expect("{'prefixItems': [{'const': 1}]}", "[]", MATCH_NO);
    expect("{'prefixItems': [{'maximum': 1}], 'unevaluatedItems': false}", "[]", MATCH_UNDECIDED);
    expect("{'required': ['a']}", "{}", MATCH_NO);
}

/* On the value 1, these give each result in the order of enum match. */
static const char *const operands[] = {"{'const': 2}", "{'pattern': 'a'}", "{'const': 1}"};

static void expect_table(const char *keyword, const char *table)
{
    for (size_t cell = 0; cell < strlen(table); cell++) {
        g_autofree char *source =
            g_strdup_printf("{'%s': [%s, %s]}", keyword, operands[cell / 3], operands[cell % 3]);
        expect(source, "1", (enum match)strcspn("N?Y", (char[]){table[cell], '\0'}));
    }
}

static void logic_has_three_values(void **state G_GNUC_UNUSED)
{
    expect_table("allOf", "NNNN??N?Y");
    expect_table("anyOf", "N?Y??YYYY");
    expect_table("oneOf", "N?Y???Y?N");
    expect("{'type': 'number', 'maximum': 1}", "'a'", MATCH_NO);
    expect("{'if': {'pattern': 'a'}, 'then': {'const': 2}}", "1", MATCH_UNDECIDED);
    expect("{'if': {'pattern': 'a'}, 'then': {'const': 1}}", "1", MATCH_YES);
    expect("{'if': {'pattern': 'a'}, 'then': {'const': 2}, 'else': {'const': 3}}", "1", MATCH_NO);
    expect("{'items': {'maximum': 1}}", "[0, 'a']", MATCH_UNDECIDED);
    expect_reason("{'items': {'maximum': 1}}", "['a', 2]", MATCH_NO,
                  "[1]: 2 is above the maximum of 1");
    expect("{'contains': {'minimum': 1}}", "['a', 1]", MATCH_YES);
    expect("{'contains': {'minimum': 1}}", "['a', 0]", MATCH_UNDECIDED);
    expect("{'contains': {'minimum': 1}, 'minContains': 2}", "['a', 0]", MATCH_NO);
    expect("{'contains': {'minimum': 1}, 'maxContains': 1}", "['a', 1]", MATCH_UNDECIDED);
    expect("{'contains': {'minimum': 1}, 'maxContains': 1}", "['a', 1, 1]", MATCH_NO);
    expect("{'contains': {'minimum': 1}, 'unevaluatedItems': false}", "['a', 1]", MATCH_UNDECIDED);
    expect("{'contains': {'minimum': 1}, 'unevaluatedItems': false}", "[0, 1]", MATCH_NO);
}

static void what_is_too_costly_is_undecided(void **state G_GNUC_UNUSED)
{
    expect("{'$ref': '#'}", "1", MATCH_UNDECIDED);
    expect("{'not': {'pattern': '^(a+)+$'}}", "'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!'",
           MATCH_UNDECIDED);
    g_autoptr(json_t) source = doubling_schema("anyOf", 60, "{'const': 2}");
    g_autofree char *text = json_text(source);
    expect(text, "1", MATCH_UNDECIDED);
}

static void expect_refusal(const struct refusal *refusal, bool of_arguments)
{
    g_autoptr(json_t) source = parse(refusal->source);
    g_autoptr(GError) error = NULL;
    g_autofree char *where = NULL;
    if (of_arguments)
        args_matcher_free(args_matcher_compile(source, &where, &error));
    else
        value_matcher_free(value_matcher_compile(source, &where, &error));
    assert_refusal(refusal, where, error);
}

static void refuses_what_would_hold_by_accident(void **state G_GNUC_UNUSED)
{
    static const struct refusal refusals[] = {
        {"{'max': 100}", "/max", "unknown keyword 'max' in a matcher; did you mean 'maximum'?"},
        {"{'status': 'paid'}", "/status", "{properties: {'status': {const: ...}}}"},
        {"{'id': 7}", "/id", "{const: {...}}"},
        {"{'cost': 7}", "/cost", "{const: {...}}"},
        {"{'type': 'refund'}", "/type", "must be string"},
        {"{}", "", "asserts nothing"},
        {"{'title': 'Broken', 'x-a': 1}", "", "asserts nothing"},
        {"{'not': {}}", "/not", "asserts nothing"},
        {"{'anyOf': [{'const': 1}, {'description': 'a'}]}", "/anyOf/1", "asserts nothing"},
        {"{'minLength': 0}", "", "asserts nothing"},
        {"{'required': [], 'properties': {}, 'additionalProperties': true}", "", "asserts nothing"},
        {"{'uniqueItems': false}", "", "asserts nothing"},
        {"{'contains': {'const': 1}, 'minContains': 0}", "", "asserts nothing"},
        {"{'type': 'string', 'format': 'email'}", "/format", "'format' is not checked"},
        {"{'maximum': 1, 'default': 0}", "/default", "not checked"},
        {"{'then': {'const': 1}}", "/then", "does nothing without 'if'"},
        {"{'if': {'const': 1}}", "/if", "does nothing without 'then' or 'else'"},
        {"{'minContains': 1}", "/minContains", "does nothing without 'contains'"},
        {"{'contains': 'refund'}", "/contains", "use 'pattern'"},
        {"{'properties': {'status': 'paid'}}", "/properties/status", "write {const: 'paid'}"},
        {"{'properties': {'paid': true}}", "/properties/paid", "write {const: true}"},
        {"{'anyOf': [{'const': 1}, false]}", "/anyOf/1", "write {const: false}"},
        {"{'not': true}", "/not", "write {const: true}"},
        {"{'items': false}", "/items", "write {const: false}"},
        {"{'enum': []}", "/enum", "empty"},
        {"{'pattern': 'yes|'}", "/pattern", "found in every string"},
        {"{'pattern': '(?i)[^0-9]*'}", "/pattern", "found in every string"},
        {"{'pattern': '\\b49\\b'}", "/pattern", "single quotes"},
        {"{'minimum': 10, 'maximum': 5}", "/maximum", "both minimum: 10 and maximum: 5"},
        {"{'exclusiveMinimum': 5, 'maximum': 5}", "/maximum", "no value meets both"},
        {"{'type': 'string', 'maximum': 5}", "/maximum", "no value meets both"},
        {"{'type': 'integer', 'enum': ['1']}", "/enum", "no value meets both"},
        {"{'contains': {'const': 1}, 'maxContains': 0}", "/maxContains", "minContains: 0"},
        {"[1, {'maximum': 5}]", "/1", "looks like a matcher"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(refusals); index++)
        expect_refusal(&refusals[index], false);
}

static void accepts_what_only_resembles_an_accident(void **state G_GNUC_UNUSED)
{
    expect("{'pattern': '^$'}", "''", MATCH_YES);
    expect("{'pattern': '^(?!.*secret)'}", "'a secret'", MATCH_NO);
    expect("{'minimum': 5, 'maximum': 5, 'description': 'five'}", "5", MATCH_YES);
    expect("{'const': {}}", "{}", MATCH_YES);
    expect("{'const': [{'maximum': 5}]}", "[{'maximum': 5}]", MATCH_YES);
    expect("{'prefixItems': [{'const': 1}], 'items': false}", "[1, 2]", MATCH_NO);
    expect("{'contains': {'const': 1}, 'minContains': 0, 'maxContains': 0}", "[2]", MATCH_YES);
}

static void infers_the_subject(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *source;
        enum matcher_subject subject;
    } cases[] = {
        {"'a'", SUBJECT_TEXT},
        {"1.5", SUBJECT_NUMBER},
        {"false", SUBJECT_BOOLEAN},
        {"[1]", SUBJECT_ARRAY},
        {"null", SUBJECT_ANY},
        {"{'type': 'integer'}", SUBJECT_NUMBER},
        {"{'const': {'a': 1}}", SUBJECT_OBJECT},
        {"{'enum': [1, 2.5]}", SUBJECT_NUMBER},
        {"{'enum': [1, 'a']}", SUBJECT_ANY},
        {"{'not': {'pattern': 'a'}}", SUBJECT_TEXT},
        {"{'anyOf': [{'maximum': 1}, {'allOf': [{'const': 5}]}]}", SUBJECT_NUMBER},
        {"{'oneOf': [{'maximum': 1}, {'minLength': 1}]}", SUBJECT_ANY},
        {"{'items': {'maximum': 1}}", SUBJECT_ARRAY},
        {"{'properties': {'a': {'pattern': 'a'}}}", SUBJECT_OBJECT},
        {"{'$ref': '#/$defs/a', '$defs': {'a': {'minItems': 1}, 'b': {'const': 1}}}",
         SUBJECT_ARRAY},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        struct value_matcher *matcher = compile(cases[index].source);
        if (value_matcher_subject(matcher) != cases[index].subject)
            fail_msg("%s has the subject %d", cases[index].source, value_matcher_subject(matcher));
        value_matcher_free(matcher);
    }
}

static void expect_args(const char *source, const char *text, enum match expected,
                        const char *message)
{
    json_t *document = parse(source);
    struct args_matcher *matcher = args_matcher_compile(document, NULL, NULL);
    json_decref(document);
    assert_non_null(matcher);
    g_autoptr(json_t) args = parse(text);
    g_autofree char *reason = NULL;
    assert_int_equal(args_matcher_test(matcher, args, &reason), expected);
    assert_reason(reason ? reason : "", message);
    args_matcher_free(matcher);
}

static void every_argument_must_match(void **state G_GNUC_UNUSED)
{
    const char *refund = "{'amount': {'maximum': 100}, 'id': 7}";
    expect_args(refund, "{'id': 7, 'amount': 5, 'other': 1}", MATCH_YES, "");
    expect_args(refund, "{'id': 7, 'amount': 900}", MATCH_NO,
                "amount: 900 is above the maximum of 100");
    expect_args(refund, "{'id': 7}", MATCH_UNDECIDED, "amount: expected a number, got nothing");
    expect_args(refund, "{'id': 9}", MATCH_NO, "id: expected 7, got 9");
    expect_args(refund, "[7]", MATCH_NO, "id: expected 7, got nothing");
    expect_args(refund, NULL, MATCH_NO, "id: expected 7, got nothing");
    expect_args("{'force': true}", "{'force': false}", MATCH_NO, "force: expected true, got false");
    expect_args("{'to': {'items': {'const': 1}}}", "{'to': [2]}", MATCH_NO,
                "to[0]: expected 1, got 2");
    assert_int_equal(args_matcher_test(NULL, NULL, NULL), MATCH_YES);
}

static void refuses_bad_argument_matchers(void **state G_GNUC_UNUSED)
{
    static const struct refusal refusals[] = {
        {"{'id': 7, 'a/b': {'max': 1}}", "/a~1b/max", "did you mean 'maximum'?"},
        {"{'id': {}}", "/id", "asserts nothing"},
        {"{}", "", "one or more argument names"},
        {"[1]", "", "got [1]"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(refusals); index++)
        expect_refusal(&refusals[index], true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalars_and_lists_are_equal_or_not),
        cmocka_unit_test(numbers_are_equal_within_the_tolerance),
        cmocka_unit_test(a_bound_on_another_type_is_undecided),
        cmocka_unit_test(missing_members_and_items_are_judged),
        cmocka_unit_test(logic_has_three_values),
        cmocka_unit_test(what_is_too_costly_is_undecided),
        cmocka_unit_test(refuses_what_would_hold_by_accident),
        cmocka_unit_test(accepts_what_only_resembles_an_accident),
        cmocka_unit_test(infers_the_subject),
        cmocka_unit_test(every_argument_must_match),
        cmocka_unit_test(refuses_bad_argument_matchers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
