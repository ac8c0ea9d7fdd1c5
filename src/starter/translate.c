#include "starter/translate.h"

#include "match/schema.h"

static json_t *translate(struct spec *spec, json_t *schema, int depth);

bool schema_admits(json_t *schema, const json_t *value)
{
    struct schema *compiled =
        schema_compile(schema, &(struct schema_options){.strict = true}, NULL, NULL);
    bool admits = compiled && (!value || schema_validate(compiled, value, NULL));
    g_clear_pointer(&compiled, schema_free);
    return admits;
}

static void keep(struct spec *spec, json_t *out, const char *keyword, json_t *value)
{
    if (!value)
        return;
    g_autoptr(json_t) alone = json_pack("{sO}", keyword, value);
    if (value_is_writable(value) && schema_admits(alone, NULL))
        json_object_set(out, keyword, value);
    else
        spec_note(spec, "left out a schema's \"%s\", which is not valid JSON Schema", keyword);
}

/* In 3.0, the exclusive keyword is a flag on the other. */
static void keep_bound(struct spec *spec, json_t *out, const json_t *flat, const char *inclusive,
                       const char *exclusive)
{
    json_t *flag = json_object_get(flat, exclusive);
    keep(spec, out, json_is_true(flag) ? exclusive : inclusive, json_object_get(flat, inclusive));
    if (!json_is_boolean(flag))
        keep(spec, out, exclusive, flag);
}

/* YAML reads the 1 of `{type: string, enum: [1]}` as a number, which no text would equal. */
static json_t *enum_values(const json_t *flat)
{
    json_t *values = json_copy(json_object_get(flat, "enum")), *value;
    size_t index;
    json_array_foreach (values, index, value) {
        if (json_is_text(json_object_get(flat, "type"), "string") &&
            (json_is_number(value) || json_is_boolean(value))) {
            g_autofree char *text = json_text(value);
            json_array_set_new(values, index, json_string(text));
        }
    }
    return values;
}

static void keep_plain_keywords(struct spec *spec, json_t *out, const json_t *flat)
{
    static const char *const kept[] = {"type",         "description", "format",    "const",
                                       "multipleOf",   "minLength",   "maxLength", "pattern",
                                       "minItems",     "uniqueItems", "maxItems",  "minProperties",
                                       "maxProperties"};
    static const char *const dropped[] = {"not",
                                          "if",
                                          "contains",
                                          "propertyNames",
                                          "patternProperties",
                                          "prefixItems",
                                          "dependentRequired",
                                          "dependentSchemas",
                                          "unevaluatedItems",
                                          "unevaluatedProperties"};
    for (size_t at = 0; at < G_N_ELEMENTS(kept); at++)
        keep(spec, out, kept[at], json_object_get(flat, kept[at]));
    g_autoptr(json_t) values = enum_values(flat);
    keep(spec, out, "enum", values);
    keep_bound(spec, out, flat, "minimum", "exclusiveMinimum");
    keep_bound(spec, out, flat, "maximum", "exclusiveMaximum");
    for (size_t at = 0; at < G_N_ELEMENTS(dropped); at++)
        if (json_object_get(flat, dropped[at]))
            spec_note(spec, "left out a schema's \"%s\", so it allows more", dropped[at]);
}

static void allow_null(json_t *out)
{
    json_t *type = json_object_get(out, "type"), *values = json_object_get(out, "enum");
    if (json_is_string(type) && !json_is_text(type, "null"))
        json_object_set_new(out, "type", json_pack("[Os]", type, "null"));
    bool listed = false;
    for (size_t index = 0; index < json_array_size(values); index++)
        listed |= json_is_null(json_array_get(values, index));
    if (!listed)
        json_array_append_new(values, json_null());
    json_array_append_new(json_object_get(out, "anyOf"), json_pack("{ss}", "type", "null"));
}

/* A client does not send what is read-only. */
static void translate_properties(struct spec *spec, json_t *out, const json_t *flat, int depth)
{
    g_autoptr(json_t) properties = json_object();
    g_autoptr(json_t) passed = json_object();
    const char *name;
    size_t index;
    json_t *inner;
    json_object_foreach (json_object_get(flat, "properties"), name, inner) {
        if (spec->parts < 0)
            return;
        g_autoptr(json_t) property = translate(spec, inner, depth - 1);
        bool unsent = json_get_bool(property, "readOnly") || g_str_equal(name, "<<");
        json_object_set(unsent ? passed : properties, name, property);
    }
    g_autoptr(json_t) required = json_array();
    json_array_foreach (json_object_get(flat, "required"), index, inner) {
        if (json_is_string(inner) && !json_object_get(passed, json_string_value(inner))) {
            json_object_set(passed, json_string_value(inner), inner);
            json_array_append(required, inner);
        }
    }
    if (json_object_get(flat, "properties"))
        json_object_set(out, "properties", properties);
    if (json_array_size(required) > 0)
        keep(spec, out, "required", required);
}

static void translate_parts(struct spec *spec, json_t *out, const json_t *flat, int depth)
{
    translate_properties(spec, out, flat, depth);
    json_t *others = json_object_get(flat, "additionalProperties");
    if (json_object_get(flat, "patternProperties"))
        others = json_true();
    if (others)
        json_object_set_new(out, "additionalProperties",
                            json_is_boolean(others) ? others : translate(spec, others, depth - 1));
    json_t *items = json_object_get(flat, "items"), *branch;
    if (json_is_object(items) && !json_object_get(flat, "prefixItems"))
        json_object_set_new(out, "items", translate(spec, items, depth - 1));
    g_autoptr(json_t) branches = json_array();
    size_t index;
    json_array_foreach (json_object_get(flat, "anyOf"), index, branch)
        if (spec->parts >= 0)
            json_array_append_new(branches, translate(spec, branch, depth - 1));
    if (json_array_size(branches) > 0)
        json_object_set(out, "anyOf", branches);
}

static bool has_parts(const json_t *flat)
{
    return json_object_get(flat, "properties") || json_object_get(flat, "items") ||
           json_object_get(flat, "anyOf");
}

static json_t *translate(struct spec *spec, json_t *schema, int depth)
{
    int outer = (int)spec->trail->len;
    bool recurs = false;
    g_autoptr(json_t) flat = spec_flatten(spec, schema, &recurs);
    json_t *out = json_object();
    keep_plain_keywords(spec, out, flat);
    if (depth > 0)
        translate_parts(spec, out, flat, depth);
    else if (has_parts(flat))
        spec_note(spec, "left out the inner parts of a very large or deep schema");
    if (recurs)
        spec_note(spec, "left out the inner parts of a schema where it contains itself");
    if (json_get_bool(flat, "nullable"))
        allow_null(out);
    json_t *fallback = json_object_get(flat, "default");
    if (value_is_writable(fallback) && schema_admits(out, fallback))
        json_object_set(out, "default", fallback);
    else if (fallback && !json_is_null(fallback))
        spec_note(spec, "left out a default that does not fit its schema");
    if (json_get_bool(flat, "readOnly"))
        json_object_set_new(out, "readOnly", json_true());
    g_ptr_array_set_size(spec->trail, outer);
    return out;
}

json_t *translate_schema(struct spec *spec, json_t *schema)
{
    return spec_bounded(spec, schema, translate);
}
