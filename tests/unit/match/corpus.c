/* The official JSON Schema test suite, and the schemas of MCP. */
#include "unit.h"

#include "base/file.h"
#include "base/limits.h"
#include "match/schema.h"

/* Skips the test where the data is absent, except in CI. */
static char *corpus_path(const char *name)
{
    const char *corpus = g_getenv("PADDOCK_CORPUS");
    char *path = g_build_filename(corpus ? corpus : "../shared/data", name, NULL);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return path;
    print_message("%s is absent; set PADDOCK_CORPUS\n", path);
    g_free(path);
    if (g_strcmp0(g_getenv("CI"), "true") == 0)
        fail();
    skip();
    return NULL;
}

static json_t *read_json(const char *path)
{
    g_autoptr(GString) text = file_read(path, LIMIT_MESSAGE_BYTES, NULL);
    assert_non_null(text);
    json_t *value = json_parse(text->str, text->len, NULL);
    assert_non_null(value);
    return value;
}

/* Adds each file under `folder` to `documents`, by its path after `prefix`. */
static void read_folder(json_t *documents, const char *folder, const char *prefix)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    assert_non_null(listing);
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *key = g_strconcat(prefix, "/", name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_DIR))
            read_folder(documents, path, key);
        else
            json_object_set_new(documents, key, read_json(path));
    }
}

static size_t count_passes(const json_t *group, const struct schema_options *options)
{
    const char *title = json_get_string(group, "description");
    g_autoptr(GError) error = NULL;
    struct schema *schema = schema_compile(json_object_get(group, "schema"), options, NULL, &error);
    if (!schema) {
        print_error("%s: %s\n", title, error->message);
        return 0;
    }
    size_t passes = 0;
    size_t index;
    json_t *test;
    json_array_foreach (json_object_get(group, "tests"), index, test) {
        g_autofree char *reason = NULL;
        bool valid = schema_validate(schema, json_object_get(test, "data"), &reason);
        if (valid == json_get_bool(test, "valid") && valid == (reason == NULL))
            passes++;
        else
            print_error("%s: %s: %s\n", title, json_get_string(test, "description"),
                        reason ? reason : "valid");
    }
    schema_free(schema);
    return passes;
}

static size_t run_suite(const char *name, enum schema_draft draft)
{
    g_autofree char *suite = corpus_path("json-schema");
    g_autofree char *remotes = g_build_filename(suite, "remotes", NULL);
    g_autofree char *tests = g_build_filename(suite, "tests", name, NULL);
    g_autoptr(json_t) documents = json_object();
    g_autoptr(json_t) files = json_object();
    read_folder(documents, remotes, "http://localhost:1234");
    read_folder(files, tests, "");
    struct schema_options options = {.documents = documents, .draft = draft};
    size_t passes = 0;
    const char *file;
    json_t *groups;
    json_object_foreach (files, file, groups)
        for (size_t index = 0; index < json_array_size(groups); index++)
            passes += count_passes(json_array_get(groups, index), &options);
    return passes;
}

static void passes_every_required_case_of_draft_2020_12(void **state G_GNUC_UNUSED)
{
    assert_int_equal(run_suite("draft2020-12", DRAFT_2020_12), 1299);
}

static void passes_every_required_case_of_draft_7(void **state G_GNUC_UNUSED)
{
    assert_int_equal(run_suite("draft7", DRAFT_7), 927);
}

static void judge_mcp_tool(const char *file)
{
    g_autofree char *path = corpus_path(file);
    g_autoptr(json_t) document = read_json(path);
    json_object_set_new(document, "$ref", json_string("#/$defs/Tool"));
    struct schema *schema = schema_compile(document, NULL, NULL, NULL);
    assert_non_null(schema);
    g_autoptr(json_t) good = json_pack("{sss{ss}}", "name", "a", "inputSchema", "type", "object");
    g_autoptr(json_t) bad = json_pack("{sis{ss}}", "name", 1, "inputSchema", "type", "object");
    g_autofree char *reason = NULL;
    assert_true(schema_validate(schema, good, NULL));
    assert_false(schema_validate(schema, bad, &reason));
    assert_string_equal(reason, "name: expected a string, got 1");
    schema_free(schema);
}

static void compiles_both_mcp_schemas(void **state G_GNUC_UNUSED)
{
    judge_mcp_tool("mcp/2025-11-25.json");
    judge_mcp_tool("mcp/2026-07-28.json");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(passes_every_required_case_of_draft_2020_12),
        cmocka_unit_test(passes_every_required_case_of_draft_7),
        cmocka_unit_test(compiles_both_mcp_schemas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
