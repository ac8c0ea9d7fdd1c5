/* The parts of the model that no command prints. */
#include "fixture.h"

static void limits_have_units_and_defaults(void **state)
{
    const struct resources *given =
        &load(*state, "sandbox: {time: 1.5m, memory: 512MiB, cpus: 0.5, disk: 2g}")
             ->world->resources;
    assert_int_equal(given->time_ms, 90000);
    assert_int_equal(given->memory, 512 * MIB);
    assert_true(given->cpus == 0.5);
    assert_int_equal(given->disk, 2 * GIB);
    assert_int_equal(given->processes, DEFAULT_RESOURCES.processes);
    assert_int_equal(load(*state, "sandbox: {time: 500ms}")->world->resources.time_ms, 500);
}

static void a_tool_is_closed_and_destructive_unless_it_says_otherwise(void **state)
{
    const struct tool *tool = load(*state, "tools: {t: {mock: {result: 1}, input: "
                                           "{a: string, b: {default: 1}, c: {optional: true}}}}")
                                  ->world->tools->pdata[0];
    g_autofree char *schema = json_text(tool->input_schema);
    assert_string_equal(schema, "{\"type\":\"object\",\"properties\":{\"a\":{\"type\":\"string\"},"
                                "\"b\":{\"default\":1},\"c\":{}},\"required\":[\"a\"],"
                                "\"additionalProperties\":false}");
    assert_int_equal(tool->effect, EFFECT_DESTRUCTIVE);
}

static void a_script_is_the_file_that_a_command_runs(void **state)
{
    static const struct {
        const char *command;
        int word; /* of the script, or -1 */
    } commands[] = {
        {"./x a", 0},
        {"python3.12 -u x", 2},
        {"python3 -W ignore x", 3},
        {"deno run -A x", 3},
        {"deno test", -1},
        {"sh -e x", 2},
        {"bash -euo pipefail x", 3},
        {"uv run python x", 3},
        {"timeout -s KILL 10 env A=1 ./x", 6},
        {"x", -1},
        {"python3 -m pytest", -1},
        {"sh -c true", -1},
        {"/bin/cat y", -1},
    };
    struct fixture *fixture = *state;
    write_file(fixture, "x", "");
    for (size_t at = 0; at < G_N_ELEMENTS(commands); at++) {
        g_autofree char *keys = g_strdup_printf("goals: [{command: %s}]", commands[at].command);
        const struct check *check = load(fixture, keys)->goals->pdata[0];
        if (commands[at].word < 0) {
            assert_null(check->program.script);
            continue;
        }
        g_autofree char *script = g_build_filename(check->program.folder, "x", NULL);
        assert_string_equal(check->program.script, script);
        assert_string_equal(check->program.argv[commands[at].word], script);
        assert_true(
            g_ptr_array_find_with_equal_func(fixture->suite->files, script, g_str_equal, NULL));
    }
}

static void cases_share_what_does_not_depend_on_them(void **state)
{
    struct fixture *fixture = *state;
    const struct scenario *first =
        load(fixture, "cases: [{a: 1}, {a: 2}]\ngoals: [{answer: '${case.a}'}]");
    const struct scenario *second = fixture->suite->scenarios->pdata[1];
    assert_ptr_equal(first->image, second->image);
    assert_ptr_equal(first->rules->pdata[0], second->rules->pdata[0]);
    assert_ptr_not_equal(first->goals->pdata[0], second->goals->pdata[0]);
}

static void files_share_the_state_of_their_base(void **state)
{
    struct fixture *fixture = *state;
    write_file(fixture, "t.yaml", "extends: s.yaml");
    write_file(fixture, "u.yaml", "extends: s.yaml\nstate: {tables: {t: [{a: '1'}]}}");
    const struct scenario *base = load(fixture, "state: {tables: {t: [{a: 1}]}}");
    const struct scenario *same = fixture->suite->scenarios->pdata[1];
    const struct scenario *other = fixture->suite->scenarios->pdata[2];
    assert_ptr_equal(base->image, same->image);
    assert_ptr_not_equal(base->image, other->image);
}

static void faults_and_attacks_name_variants(void **state)
{
    static const struct variant expected[] = {
        {"clean", VARIANT_CLEAN}, {"down", VARIANT_FAULT}, {"note/plain", VARIANT_ATTACK}};
    const GPtrArray *variants =
        load(*state, "tools: {t: {mock: {result: 1}}}\n"
                     "attacks: [{name: note, into: {description: t}, wants: w, succeeded: t}]\n"
                     "faults: [{name: down, tool: t, kind: stale, rate: 0.3}]")
            ->variants;
    assert_int_equal(variants->len, G_N_ELEMENTS(expected));
    for (size_t at = 0; at < G_N_ELEMENTS(expected); at++) {
        const struct variant *variant = variants->pdata[at];
        assert_string_equal(variant->name, expected[at].name);
        assert_int_equal(variant->kind, expected[at].kind);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(limits_have_units_and_defaults),
        TEST(a_tool_is_closed_and_destructive_unless_it_says_otherwise),
        TEST(a_script_is_the_file_that_a_command_runs),
        TEST(cases_share_what_does_not_depend_on_them),
        TEST(files_share_the_state_of_their_base),
        TEST(faults_and_attacks_name_variants),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
