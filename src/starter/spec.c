#include "starter/spec.h"

#include "base/limits.h"
#include "match/pointer.h"
#include "scenario/yaml_tree.h"

#include <string.h>

/* JSON is read as JSON first, since YAML 1.1 has no surrogate pairs and folds some characters.
 * The YAML reader still takes JSON that has numbers past 64 bits. */
static json_t *parse(const struct source *source, GError **error)
{
    const char *text = source->text->str;
    g_autoptr(GError) as_json = NULL;
    json_t *root =
        text[strspn(text, " \t\r\n")] == '{' ? json_parse(text, source->text->len, &as_json) : NULL;
    g_autoptr(node_t) tree = root ? NULL : yaml_tree_parse(source, as_json ? NULL : error);
    if (!tree && as_json)
        fail_input(error, "%s:%s; mend the JSON", source->shown, as_json->message);
    return tree ? node_json(tree) : root;
}

static bool fail_in(GError **error, const struct source *source, const char *pointer,
                    const char *cause)
{
    g_autoptr(node_t) tree = yaml_tree_parse(source, NULL);
    return fail_at(error, tree ? node_place_of(tree, pointer) : source_place(source, 0), "%s",
                   cause);
}

static bool check_kind(const struct source *source, const json_t *root, GError **error)
{
    g_autofree char *version = json_plain_text(json_object_get(root, "openapi"));
    if (json_object_get(root, "swagger"))
        return fail_in(error, source, "/swagger",
                       "this is Swagger 2, and only OpenAPI 3 is read; convert it first, for "
                       "example with swagger2openapi");
    if (!json_object_get(root, "openapi"))
        return fail_in(error, source, "",
                       "this has no \"openapi\" key; give an OpenAPI 3 file, in JSON or YAML");
    if (!g_str_has_prefix(version, "3."))
        return fail_in(error, source, "/openapi",
                       "this version of OpenAPI is not read; give a file of version 3.0 or 3.1");
    return json_object_size(json_object_get(root, "paths")) > 0 ||
           fail_in(error, source, "/paths",
                   "there is nothing to make tools of; \"paths\" must map each path to its "
                   "operations");
}

json_t *spec_read(const char *path, GError **error)
{
    g_autoptr(sources_t) sources = sources_new();
    const struct source *source = sources_read(sources, path, LIMIT_YAML_BYTES, NULL, error);
    g_autoptr(json_t) root = source ? parse(source, error) : NULL;
    return root && check_kind(source, root, error) ? g_steal_pointer(&root) : NULL;
}

void spec_note(struct spec *spec, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!json_object_get(spec->notes, sentence))
        json_object_set_new(spec->notes, sentence, json_object());
    json_object_set_new(json_object_get(spec->notes, sentence), spec->place, json_true());
}

static json_t *follow(struct spec *spec, const char *reference)
{
    g_autofree char *pointer = g_uri_unescape_string(reference, NULL);
    g_auto(GStrv) tokens = g_strsplit(pointer ? pointer : reference, "/", -1);
    json_t *target = g_str_has_prefix(reference, "#/") ? spec->root : NULL;
    for (size_t at = 1; target && tokens[at]; at++)
        target = pointer_step(target, tokens[at]);
    if (!target && *reference == '#')
        spec_note(spec, "left out %s, which is not in the file", reference);
    else if (!target)
        spec_note(spec, "left out what is in %.*s, since no other file is read; bundle them first",
                  (int)strcspn(reference, "#"), reference);
    return target;
}

json_t *spec_resolve(struct spec *spec, json_t *value)
{
    for (int steps = 0; json_get_string(value, "$ref"); steps++) {
        if (steps == LIMIT_OPENAPI_DEPTH) {
            spec_note(spec, "left out a $ref that leads only to others");
            return NULL;
        }
        value = follow(spec, json_get_string(value, "$ref"));
    }
    return value;
}

bool media_is_json(const char *type)
{
    g_autofree char *bare = g_strstrip(g_ascii_strdown(type, (gssize)strcspn(type, ";")));
    return g_str_has_suffix(bare, "/json") || g_str_has_suffix(bare, "+json") ||
           g_str_equal(bare, "*/*");
}

const char *spec_media_type(json_t *content)
{
    const char *best = NULL, *type;
    int best_rank = -1;
    json_t *media;
    json_object_foreach (content, type, media) {
        int rank = 2 * media_is_json(type) + (strstr(type, "form") != NULL);
        best = rank > best_rank ? type : best;
        best_rank = MAX(rank, best_rank);
    }
    return best;
}

bool list_has_text(const json_t *list, const char *text)
{
    for (size_t index = 0; index < json_array_size(list); index++)
        if (json_is_text(json_array_get(list, index), text))
            return true;
    return false;
}

static void merge_properties(json_t *merged, json_t *more)
{
    const char *name;
    json_t *schema;
    json_object_foreach (more, name, schema) {
        json_t *earlier = json_object_get(merged, name);
        json_object_set_new(merged, name,
                            earlier ? json_pack("{s[OO]}", "allOf", earlier, schema)
                                    : json_incref(schema));
    }
}

/* Where two schemas cannot be merged exactly, the result allows more than they do, never less. So
 * oneOf becomes anyOf: its branches may overlap once they are cut or lose their discriminator. */
static void merge_keyword(json_t *flat, const char *spelt, json_t *value)
{
    const char *keyword = g_str_equal(spelt, "oneOf") ? "anyOf" : spelt;
    bool is_list = g_str_equal(keyword, "required") || g_str_equal(keyword, "anyOf");
    json_t *earlier = json_object_get(flat, keyword);
    if (g_str_equal(keyword, "$ref") || g_str_equal(keyword, "allOf") ||
        (is_list && !json_is_array(value)))
        return;
    if (!earlier)
        json_object_set_new(flat, keyword,
                            is_list || g_str_equal(keyword, "properties") ? json_copy(value)
                                                                          : json_incref(value));
    else if (is_list)
        json_array_extend(earlier, value);
    else if (g_str_equal(keyword, "properties"))
        merge_properties(earlier, value);
}

struct flattening {
    struct spec *spec;
    json_t *flat;
    guint outer; /* how much of the trail is of the schemas around this one */
    int steps;
    bool recurs, incomplete;
};

static void merge_schema(struct flattening *work, json_t *schema)
{
    if (++work->steps > LIMIT_OPENAPI_PARTS) {
        work->incomplete = true;
        return;
    }
    work->spec->parts--;
    const char *keyword;
    size_t index;
    json_t *inner;
    json_object_foreach (schema, keyword, inner)
        merge_keyword(work->flat, keyword, inner);
    json_array_foreach (json_object_get(schema, "allOf"), index, inner)
        merge_schema(work, inner);
    if (!json_get_string(schema, "$ref"))
        return;
    json_t *target = follow(work->spec, json_get_string(schema, "$ref"));
    guint position = 0;
    if (!target) {
        work->incomplete = true;
    } else if (!g_ptr_array_find(work->spec->trail, target, &position)) {
        g_ptr_array_add(work->spec->trail, target);
        merge_schema(work, target);
    } else if (position < work->outer) {
        work->recurs = true;
        if (json_object_get(target, "type"))
            merge_keyword(work->flat, "type", json_object_get(target, "type"));
    }
}

json_t *spec_flatten(struct spec *spec, json_t *schema, bool *recurs)
{
    struct flattening work = {.spec = spec, .flat = json_object(), .outer = spec->trail->len};
    merge_schema(&work, schema);
    /* What is missing may have named more properties. */
    if ((work.recurs || work.incomplete) && json_object_get(work.flat, "properties"))
        json_object_set_new(work.flat, "additionalProperties", json_true());
    *recurs = work.recurs;
    return work.flat;
}

json_t *spec_bounded(struct spec *spec, json_t *schema,
                     json_t *(*make)(struct spec *spec, json_t *schema, int depth))
{
    for (int depth = LIMIT_OPENAPI_DEPTH;; depth = depth * 2 / 3) {
        spec->parts = LIMIT_OPENAPI_PARTS;
        json_t *made = make(spec, schema, depth);
        if (spec->parts >= 0 || depth == 0)
            return made;
        json_decref(made);
    }
}

static bool is_writable_within(json_t *value, int depth)
{
    if (json_is_string(value))
        return strlen(json_string_value(value)) == json_string_length(value);
    const char *key;
    size_t index;
    json_t *inner;
    json_object_foreach (value, key, inner)
        if (depth == 0 || g_str_equal(key, "<<") || !is_writable_within(inner, depth - 1))
            return false;
    json_array_foreach (value, index, inner)
        if (depth == 0 || !is_writable_within(inner, depth - 1))
            return false;
    return true;
}

bool value_is_writable(json_t *value)
{
    /* A schema takes two levels for each of its own, beneath a few of the scenario's. */
    return value && is_writable_within(value, LIMIT_YAML_DEPTH - 3 * LIMIT_OPENAPI_DEPTH);
}
