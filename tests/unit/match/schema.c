/* What the official suite leaves open: numbers, reasons, refusals and ceilings. */
#include "cases.h"

#include "base/limits.h"
#include "match/schema.h"

/* NULL if the value is valid. */
static char *reason_for(json_t *document, const json_t *value)
{
    g_autoptr(GError) error = NULL;
    struct schema *schema = schema_compile(document, NULL, NULL, &error);
    if (!schema)
        fail_msg("%s", error->message);
    char *reason = NULL;
    bool valid = schema_validate(schema, value, &reason);
    assert_int_equal(valid, schema_validate(schema, value, NULL));
    assert_int_equal(valid, reason == NULL);
    schema_free(schema);
    return reason;
}

static void expect_mention(const char *schema, const json_t *value, const char *reason)
{
    g_autoptr(json_t) document = parse(schema);
    g_autofree char *found = reason_for(document, value);
    if (reason)
        assert_mentions(found, reason);
    else if (found)
        fail_msg("%s: %s", schema, found);
}

/* `reason` is NULL for a valid value, or else the whole reason. */
static void expect(const char *schema, const char *text, const char *reason)
{
    g_autoptr(json_t) value = parse(text);
    g_autoptr(json_t) document = parse(schema);
    g_autofree char *found = reason_for(document, value);
    assert_reason(found ? found : "valid", reason ? reason : "valid");
}

static void compares_big_integers_exactly(void **state G_GNUC_UNUSED)
{
    expect("{'const': 9007199254740993}", "9007199254740992",
           "expected 9007199254740993, got 9007199254740992");
    expect("{'maximum': 9007199254740992.0}", "9007199254740993",
           "9007199254740993 is above the maximum of 9007199254740992.0");
    expect("{'exclusiveMaximum': 9223372036854775808.0}", "9223372036854775807", NULL);
    expect("{'uniqueItems': true}", "[9007199254740993, 9007199254740992.0]", NULL);
    expect("{'uniqueItems': true}", "[[9007199254740993], [9007199254740992.0]]", NULL);
    expect("{'enum': [[9007199254740992], [0]]}", "[9007199254740992.0]", NULL);
    expect("{'enum': [[0]]}", "[-0.0]", NULL);
    expect("{'multipleOf': 2}", "9007199254740993", "9007199254740993 is not a multiple of 2");
    expect("{'multipleOf': 2}", "-9223372036854775808", NULL);
    expect("{'const': 0.3}", "0.30000000000000004", "expected 0.3, got 0.30000000000000004");
    expect("{'maxLength': 1e300}", "'a'", NULL);
}

static void every_amount_of_cents_is_a_multiple_of_a_cent(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) amounts = json_array();
    for (int cents = -1000; cents < 100000; cents++)
        json_array_append_new(amounts, json_real(cents / 100.0));
    expect_mention("{'items': {'multipleOf': 0.01}}", amounts, NULL);
    expect("{'multipleOf': 0.01}", "49.955", "49.955 is not a multiple of 0.01");
    expect("{'multipleOf': 0.01}", "1e-20", "1e-20 is not a multiple of 0.01");
    expect("{'multipleOf': 0.25}", "3", NULL);
    expect("{'multipleOf': 0.25}", "0.1", "0.1 is not a multiple of 0.25");
    expect("{'multipleOf': 500}", "1e300", NULL);
}

static void strings_go_on_after_a_nul(void **state G_GNUC_UNUSED)
{
    expect("{'const': 'a'}", "'a\\u0000b'", "expected 'a', got 'a\\u0000b'");
    expect("{'maxLength': 2}", "'é\\u0000b'",
           "'é\\u0000b' has 3 characters, above the maximum of 2");
    expect("{'pattern': '^a$'}", "'a\\u0000'", "'a\\u0000' does not match the pattern /^a$/");
    expect("{'uniqueItems': true}", "['a\\u0000b', 'a\\u0000c', 'a']", NULL);
    expect("{'required': ['a\\u0000b']}", "{'a': 1}",
           "the required property 'a\\u0000b' is missing from {'a':1}");
}

static void reasons_name_the_place_and_both_values(void **state G_GNUC_UNUSED)
{
    expect("{'properties': {'amount': {'maximum': 100}}}", "{'amount': 900}",
           "amount: 900 is above the maximum of 100");
    expect("{'additionalProperties': {'items': {'properties': {'id': {'type': 'integer'}}}}}",
           "{'orders': [{}, {'id': '7'}]}", "orders[1].id: expected an integer, got '7'");
    expect("{'additionalProperties': {'type': ['null', 'number', 'string']}}", "{'a\\nb': []}",
           "['a\\nb']: expected a string, a number or null, got []");
    expect("{'enum': ['a', 1]}", "'b'", "expected one of ['a',1], got 'b'");
    expect("{'exclusiveMinimum': 0}", "0", "0 is not above 0");
    expect("{'minItems': 2}", "[1]", "[1] has 1 item, below the minimum of 2");
    expect("{'uniqueItems': true}", "[{'a': 1, 'b': 2}, 5, {'b': 2, 'a': 1.0}]",
           "items must differ, but [0] and [2] are both {'a':1,'b':2}");
    expect("{'contains': {'const': 1}}", "[2]",
           "expected at least 1 item matching {'const':1}, got 0 in [2]");
    expect("{'contains': {'const': 1}, 'maxContains': 1}", "[1, 1]",
           "expected at most 1 item matching {'const':1}, got 2 in [1,1]");
    expect("{'prefixItems': [true], 'items': false}", "[1, 2]",
           "[1]: no value is allowed here, got 2");
    expect("{'not': {'const': 1}}", "1", "1 must not match {'const':1}");
    expect("{'dependentRequired': {'a': ['b']}}", "{'a': 1}",
           "the property 'b' is required when 'a' is given");
    expect("{'propertyNames': {'maxLength': 1}}", "{'ab': 1}",
           "the name 'ab' does not match {'maxLength':1}");
    expect("{'if': {'minimum': 5}, 'else': {'const': 0}}", "1", "expected 0, got 1");
}

static void an_unknown_property_gets_a_suggestion(void **state G_GNUC_UNUSED)
{
    const char *closed = "{'properties': {'id': {}, 'amount': {}}, 'required': ['amount'], "
                         "'additionalProperties': false}";
    expect(closed, "{'amuont': 1}", "unknown property 'amuont'; did you mean 'amount'?");
    expect(closed, "{'currency': 1}",
           "unknown property 'currency'; the known ones are ['id','amount']");
    expect("{'unevaluatedProperties': false}", "{'a': 1}", "unknown property 'a'");
}

static void reasons_pick_the_likely_alternative(void **state G_GNUC_UNUSED)
{
    const char *optional = "{'anyOf': [{'type': 'string', 'minLength': 2}, {'type': 'null'}]}";
    expect(optional, "5", "expected a string or null, got 5");
    expect(optional, "'a'", "'a' has 1 character, below the minimum of 2");
    expect("{'oneOf': [{'properties': {'kind': {'const': 'a'}}}, {'$ref': '#/$defs/b'}], '$defs': "
           "{'b': {'properties': {'kind': {'enum': ['b']}, 'size': {'minimum': 1}}}}}",
           "{'size': 0, 'kind': 'b'}", "size: 0 is below the minimum of 1");
    expect("{'anyOf': [{'const': 1}, {'const': 2}, {'const': 3}, {'const': 4}]}", "0",
           "0 matches no alternative: expected 1, got 0; or expected 2, got 0; or expected 3, got "
           "0; or 1 more");
    expect("{'oneOf': [{'minimum': 1}, {'maximum': 9}]}", "5",
           "5 must match exactly one alternative, but matches {'minimum':1} and {'maximum':9}");
}

static void reasons_stay_short(void **state G_GNUC_UNUSED)
{
    g_autofree char *text = g_strnfill(100000, 'x');
    g_autoptr(json_t) value = json_pack("{ss}", text, text);
    g_autoptr(json_t) document = parse("{'additionalProperties': {'type': 'null'}}");
    g_autofree char *reason = reason_for(document, value);
    assert_mentions(reason, "xx…]: expected null, got 'xx");
    assert_in_range(strlen(reason), 100, 250);
}

static void expect_refusals(const struct refusal *refusals, size_t count, bool strict)
{
    for (size_t index = 0; index < count; index++) {
        g_autoptr(json_t) document = parse(refusals[index].source);
        g_autoptr(GError) error = NULL;
        g_autofree char *where = NULL;
        schema_free(
            schema_compile(document, &(struct schema_options){.strict = strict}, &where, &error));
        assert_refusal(&refusals[index], where, error);
    }
}

static void refuses_bad_schemas(void **state G_GNUC_UNUSED)
{
    static const struct refusal refusals[] = {
        {"5", "", "a schema must be a mapping or a boolean, not 5"},
        {"{'maximum': '5'}", "/maximum", "'maximum' must be a number, not '5'"},
        {"{'multipleOf': 0}", "/multipleOf", "a number above 0"},
        {"{'minLength': -1}", "/minLength", "0 or more"},
        {"{'type': 'float'}", "/type", "must be string, number, integer"},
        {"{'type': []}", "/type", "must be string"},
        {"{'type': [['string']]}", "/type", "must be string"},
        {"{'type': null}", "/type", "in quotes"},
        {"{'required': ['a', 'a']}", "/required", "different names"},
        {"{'anyOf': []}", "/anyOf", "one or more"},
        {"{'anyOf': [{}, 3]}", "/anyOf/1", "write {const: 3}"},
        {"{'items': [{}]}", "/items", "prefixItems"},
        {"{'properties': {'id': 'integer'}}", "/properties/id", "write {type: integer}"},
        {"{'dependentRequired': {'a': 'b'}}", "/dependentRequired/a", "list of different names"},
        {"{'properties': {'a/b~': {'allOf': [{'pattern': '('}]}}}",
         "/properties/a~1b~0/allOf/0/pattern", "'(' is not a valid pattern: missing closing"},
        {"{'patternProperties': {'*': {}}}", "/patternProperties/*", "not a valid pattern"},
        {"{'not': {'$ref': '#/$defs/a'}}", "/not/$ref", "there is no schema at '#/$defs/a'"},
        {"{'$ref': '#/required', 'required': []}", "/$ref", "no schema"},
        {"{'$ref': '#name'}", "/$ref", "no schema"},
        {"{'$ref': '#%zz'}", "/$ref", "not a valid URI"},
        {"{'$ref': 'https://schemas.example/a.json'}", "/$ref", "nothing is fetched"},
        {"{'$schema': 'http://json-schema.org/draft-04/schema#'}", "/$schema", "unsupported"},
        {"{'$anchor': 'a', 'not': {'$anchor': 'a'}}", "/not/$anchor", "two schemas"},
        {"{'$anchor': '1'}", "/$anchor", "must be a name"},
        {"{'$id': 'a#b'}", "/$id", "without a fragment"},
        {"{'allOf': [{'$id': 'a'}, {'$id': 'a', 'const': 1}]}", "/allOf/1/$id", "two schemas"},
    };
    expect_refusals(refusals, G_N_ELEMENTS(refusals), false);
}

static void only_strict_schemas_refuse_what_is_ignored(void **state G_GNUC_UNUSED)
{
    static const struct refusal refusals[] = {
        {"{'x-note': 1, 'items': {'max': 1}}", "/items/max",
         "unknown keyword 'max' in a schema; did you mean 'maximum'?"},
        {"{'additionalItems': false}", "/additionalItems", "a keyword of draft 7"},
        {"{'$schema': 'http://json-schema.org/draft-07/schema#', 'definitions': {'a': {}}, "
         "'$ref': '#/definitions/a', 'maximum': 1}",
         "/maximum", "ignores 'maximum' beside '$ref'"},
    };
    expect_refusals(refusals, G_N_ELEMENTS(refusals), true);
    for (size_t index = 0; index < G_N_ELEMENTS(refusals); index++)
        expect(refusals[index].source, "5", NULL);
}

static void a_fault_in_another_document_names_it(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) documents = parse("{'urn:a:b': {'type': 1}}");
    g_autoptr(json_t) document = parse("{'$ref': 'urn:a:b'}");
    g_autoptr(GError) error = NULL;
    g_autofree char *where = NULL;
    assert_null(
        schema_compile(document, &(struct schema_options){.documents = documents}, &where, &error));
    assert_refusal(&(struct refusal){"", "", "in urn:a:b: 'type' must be"}, where, error);
}

static void answers_references_to_the_meta_schemas(void **state G_GNUC_UNUSED)
{
    const char *current = "{'$ref': 'https://json-schema.org/draft/2020-12/schema', "
                          "'unevaluatedProperties': false}";
    const char *old = "{'$ref': 'http://json-schema.org/draft-07/schema#'}";
    expect(current, "{'anyOf': [true, {'minimum': 1}]}", NULL);
    expect(current, "{'max': 1}", "unknown property 'max'");
    expect(old, "{'items': [{}], 'dependencies': {'a': ['b']}}", NULL);
    expect(old, "{'items': [{'not': {'minimum': 'a'}}]}", "'minimum' must be a number, not 'a'");
}

static void loops_and_blow_ups_are_invalid(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) one = json_integer(1);
    expect_mention("{'$ref': '#'}", one, "refers to itself");
    expect_mention("{'not': {'$ref': '#'}}", one, "too costly");
    expect_mention("{'if': {'$ref': '#'}, 'then': false}", one, "too costly");
    expect_mention("{'anyOf': [{'$ref': '#'}, {'$ref': '#'}]}", one, "too costly");
    expect_mention("{'oneOf': [{'$ref': '#'}, true]}", one, "too costly");
    g_autoptr(json_t) list = parse("[1]");
    expect_mention("{'not': {'anyOf': [true, {'$ref': '#/$defs/a'}], 'unevaluatedItems': false}, "
                   "'$defs': {'a': {'$ref': '#/$defs/a'}}}",
                   list, "cannot tell");
    g_autoptr(json_t) failing = doubling_schema("anyOf", 60, "{'const': 2}");
    g_autoptr(json_t) passing = doubling_schema("allOf", 60, "{'const': 1}");
    g_autofree char *first = reason_for(failing, one);
    g_autofree char *second = reason_for(passing, one);
    assert_mentions(first, "too costly");
    assert_mentions(second, "too costly");
}

static void the_deepest_value_is_within_the_ceiling(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) value = json_integer(1);
    for (int depth = 0; depth < LIMIT_JSON_DEPTH; depth++)
        value = json_pack("[o]", value);
    expect_mention("{'anyOf': [{'const': 1}, {'type': 'array', 'items': {'$ref': '#'}}]}", value,
                   NULL);
    expect_mention("{'anyOf': [{'type': 'null'}, {'type': 'array', 'items': {'$ref': '#'}}]}",
                   value, "expected an array or null, got 1");
}

static void a_schema_nested_too_deep_is_refused(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) document = json_object();
    for (int depth = 0; depth <= LIMIT_JSON_DEPTH; depth++)
        document = json_pack("{so}", "not", document);
    g_autoptr(GError) error = NULL;
    assert_null(schema_compile(document, NULL, NULL, &error));
    assert_mentions(error->message, "nested more than");
}

/* Comparing each item with each would run out of steps. */
static void long_lists_and_enums_are_within_the_ceiling(void **state G_GNUC_UNUSED)
{
    const int count = 60000;
    g_autoptr(json_t) items = json_array();
    for (int index = 0; index < count; index++) {
        json_array_append_new(items, json_integer(index));
        json_array_append_new(items, json_sprintf("%d", index));
        json_array_append_new(items, json_pack("{s[ii]}", "a", index, count - index));
    }
    g_autoptr(json_t) document =
        json_pack("{sbs{so}}", "uniqueItems", true, "items", "enum", json_copy(items));
    assert_null(reason_for(document, items));
    json_array_append_new(items, json_real(5));
    g_autofree char *reason = reason_for(document, items);
    assert_mentions(reason, "[15] and [180000]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compares_big_integers_exactly),
        cmocka_unit_test(every_amount_of_cents_is_a_multiple_of_a_cent),
        cmocka_unit_test(strings_go_on_after_a_nul),
        cmocka_unit_test(reasons_name_the_place_and_both_values),
        cmocka_unit_test(an_unknown_property_gets_a_suggestion),
        cmocka_unit_test(reasons_pick_the_likely_alternative),
        cmocka_unit_test(reasons_stay_short),
        cmocka_unit_test(refuses_bad_schemas),
        cmocka_unit_test(only_strict_schemas_refuse_what_is_ignored),
        cmocka_unit_test(a_fault_in_another_document_names_it),
        cmocka_unit_test(answers_references_to_the_meta_schemas),
        cmocka_unit_test(loops_and_blow_ups_are_invalid),
        cmocka_unit_test(the_deepest_value_is_within_the_ceiling),
        cmocka_unit_test(a_schema_nested_too_deep_is_refused),
        cmocka_unit_test(long_lists_and_enums_are_within_the_ceiling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
