#include "match/value.h"
#include "starter/operation.h"
#include "starter/sample.h"

enum {
    STATUS_OK = 200,
    STATUS_FIRST_REDIRECT = 300,
    STATUS_LAST = 599,
};

/* The lowest status, where "2XX" and "default" come after the other successes. */
static json_t *choose_response(json_t *responses, int *status)
{
    json_t *best = NULL, *response;
    gint64 best_rank = G_MAXINT64;
    const char *key;
    json_object_foreach (responses, key, response) {
        gint64 code = STATUS_OK, rank = STATUS_FIRST_REDIRECT - 1 - (*key == '2');
        if (g_ascii_string_to_signed(key, 10, STATUS_OK, STATUS_LAST, &code, NULL))
            rank = code;
        else if (g_ascii_strcasecmp(key, "2XX") != 0 && !g_str_equal(key, "default"))
            continue;
        if (rank < best_rank) {
            best = response;
            best_rank = rank;
            *status = (int)code;
        }
    }
    return best;
}

static json_t *first_example(struct spec *spec, const json_t *media)
{
    json_t *example = json_object_get(media, "example"), *named;
    const char *name;
    json_object_foreach (json_object_get(media, "examples"), name, named)
        if (!example)
            example = json_object_get(spec_resolve(spec, named), "value");
    return example;
}

/* A new value, or NULL. Examples of JSON are often written as its text. */
static json_t *example_of(struct spec *spec, const json_t *media, bool is_json)
{
    json_t *example = first_example(spec, media);
    g_autoptr(json_t) parsed =
        is_json && json_is_string(example)
            ? json_parse(json_string_value(example), json_string_length(example), NULL)
            : NULL;
    if (json_is_object(parsed) || json_is_array(parsed))
        example = parsed;
    if (value_is_writable(example))
        return sample_escaped(example);
    if (example)
        spec_note(spec, "left out an example that a scenario cannot hold");
    return NULL;
}

/* So that GET /orders/7 answers with order 7. */
static void echo_path(json_t *result, const struct tool_input *input)
{
    const char *name;
    json_t *argument;
    json_object_foreach (input->path, name, argument) {
        const json_t *schema = json_object_get(json_object_get(input->schema, "properties"),
                                               json_string_value(argument));
        if (value_type(json_object_get(result, name)) &
            types_named(json_object_get(schema, "type")))
            json_object_set_new(result, name, json_sprintf("${%s}", json_string_value(argument)));
    }
}

static bool is_exact_type(const char *type)
{
    return g_regex_match_simple("^[\\w.+-]+/[\\w.+;= -]*\\w\\z", type, G_REGEX_RAW, 0);
}

json_t *mock_of(const struct operation *operation, const struct tool_input *input)
{
    struct spec *spec = operation->spec;
    int status = STATUS_OK;
    json_t *response = choose_response(json_object_get(operation->fields, "responses"), &status);
    json_t *content = json_object_get(spec_resolve(spec, response), "content");
    const char *type = spec_media_type(content);
    const json_t *media = json_object_get(content, type);
    bool is_json = !type || media_is_json(type);
    json_t *result = example_of(spec, media, is_json);
    if (!result) {
        g_autoptr(json_t) made = sample_of(spec, json_object_get(media, "schema"));
        result = sample_escaped(made);
        echo_path(result, input);
    }
    bool is_text = !is_json && json_is_string(result) && is_exact_type(type);
    if (!is_json && !is_text)
        spec_note(spec, "a mock answers in JSON, not in %s", type);
    return json_pack("{so*so*so}", "status", status == STATUS_OK ? NULL : json_integer(status),
                     "headers", is_text ? json_pack("{ss}", "Content-Type", type) : NULL, "result",
                     result);
}
