#include "starter/sample.h"

#include "base/limits.h"
#include "match/value.h"

#include <math.h>
#include <string.h>

static json_t *sample(struct spec *spec, json_t *schema, int depth);

static unsigned types_of(const json_t *flat)
{
    unsigned types = types_named(json_object_get(flat, "type"));
    if (types == 0 && json_object_get(flat, "properties"))
        return TYPE_OBJECT;
    return types == 0 && json_object_get(flat, "items") ? TYPE_ARRAY : types;
}

/* A value that the schema itself offers, or NULL. */
static json_t *offered(const json_t *flat)
{
    json_t *offers[] = {json_object_get(flat, "const"), json_object_get(flat, "example"),
                        json_array_get(json_object_get(flat, "examples"), 0),
                        json_object_get(flat, "default"),
                        json_array_get(json_object_get(flat, "enum"), 0)};
    unsigned types = types_of(flat);
    for (size_t at = 0; at < G_N_ELEMENTS(offers); at++)
        if (value_is_writable(offers[at]) && (types == 0 || (types & value_type(offers[at]))))
            return offers[at];
    return NULL;
}

static json_t *sample_text(const json_t *flat)
{
    static const char *const formats[][2] = {
        {"date-time", "2030-01-01T12:00:00Z"},
        {"date", "2030-01-01"},
        {"time", "12:00:00Z"},
        {"duration", "PT1H"},
        {"email", "user@mail.example"},
        {"hostname", "host.example"},
        {"uri", "https://host.example/"},
        {"url", "https://host.example/"},
        {"uuid", "00000000-0000-4000-8000-000000000001"},
        {"ipv4", "192.0.2.1"},
        {"ipv6", "2001:db8::1"},
    };
    for (size_t at = 0; at < G_N_ELEMENTS(formats); at++)
        if (json_is_text(json_object_get(flat, "format"), formats[at][0]))
            return json_string(formats[at][1]);
    g_autoptr(GString) text = g_string_new("text");
    while ((int64_t)text->len < MIN(json_get_integer(flat, "minLength"), LIMIT_OPENAPI_PARTS))
        g_string_append_c(text, 'x');
    if (json_is_integer(json_object_get(flat, "maxLength")))
        g_string_truncate(text, (size_t)json_get_integer(flat, "maxLength"));
    return json_string(text->str);
}

static double bound(const json_t *flat, const char *inclusive, const char *exclusive, double none)
{
    const json_t *value = json_object_get(flat, exclusive);
    if (!json_is_number(value))
        value = json_object_get(flat, inclusive);
    return json_is_number(value) ? json_number_value(value) : none;
}

/* 1 if that is well within its bounds, or else a number that is. */
static json_t *sample_number(const json_t *flat, bool whole)
{
    double least = bound(flat, "minimum", "exclusiveMinimum", -INFINITY);
    double most = bound(flat, "maximum", "exclusiveMaximum", INFINITY);
    double number = 1;
    if (least >= number || most <= number)
        number = most - least <= 2 ? least / 2 + most / 2 : least >= number ? least + 1 : most - 1;
    if (whole)
        number = floor(number);
    return number == floor(number) && fabs(number) < (double)INT64_MAX
               ? json_integer((json_int_t)number)
               : json_real(number);
}

static json_t *sample_object(struct spec *spec, const json_t *flat, int depth)
{
    json_t *object = json_object(), *inner;
    const char *name;
    json_object_foreach (json_object_get(flat, "properties"), name, inner) {
        if (depth == 0 || spec->parts < 0)
            break;
        if (g_str_equal(name, "<<") || json_get_bool(spec_resolve(spec, inner), "writeOnly"))
            continue;
        json_t *value = sample(spec, inner, depth - 1);
        if (value || list_has_text(json_object_get(flat, "required"), name))
            json_object_set_new(object, name, value ? value : json_null());
    }
    return object;
}

static json_t *sample_list(struct spec *spec, const json_t *flat, int depth)
{
    json_t *list = json_array();
    int64_t count = MAX(json_get_integer(flat, "minItems"), 1);
    while (depth > 0 && spec->parts >= 0 && count-- > 0)
        json_array_append_new(list, sample(spec, json_object_get(flat, "items"), depth - 1));
    return list;
}

/* The first branch that gives something, together with what stands beside the branches. */
static json_t *sample_branch(struct spec *spec, const json_t *flat, int depth)
{
    size_t index;
    json_t *branch;
    json_array_foreach (json_object_get(flat, "anyOf"), index, branch) {
        g_autoptr(json_t) both = json_copy((json_t *)flat);
        json_object_del(both, "anyOf");
        json_object_set_new(both, "allOf", json_pack("[O]", branch));
        json_t *value = depth > 0 && spec->parts >= 0 ? sample(spec, both, depth - 1) : NULL;
        if (value && !json_is_null(value))
            return value;
    }
    return NULL;
}

static json_t *sample_flat(struct spec *spec, const json_t *flat, int depth)
{
    unsigned types = types_of(flat);
    if (offered(flat))
        return json_incref(offered(flat));
    if (json_object_get(flat, "anyOf"))
        return sample_branch(spec, flat, depth);
    if (types == 0 || (types & TYPE_OBJECT))
        return sample_object(spec, flat, depth);
    if (types & TYPE_ARRAY)
        return sample_list(spec, flat, depth);
    if (types & TYPE_STRING)
        return sample_text(flat);
    if (types & TYPE_NUMBER)
        return sample_number(flat, !(types & TYPE_FRACTION));
    return types & TYPE_BOOLEAN ? json_false() : json_null();
}

/* NULL where a schema has nothing but itself inside it. */
static json_t *sample(struct spec *spec, json_t *schema, int depth)
{
    int outer = (int)spec->trail->len;
    bool recurs = false;
    g_autoptr(json_t) flat = spec_flatten(spec, schema, &recurs);
    json_t *value =
        recurs && !json_object_get(flat, "properties") ? NULL : sample_flat(spec, flat, depth);
    g_ptr_array_set_size(spec->trail, outer);
    return value;
}

json_t *sample_of(struct spec *spec, json_t *schema)
{
    json_t *value = spec_bounded(spec, schema, sample);
    return value ? value : json_object();
}

json_t *sample_escaped(json_t *value)
{
    if (json_is_string(value)) {
        g_auto(GStrv) pieces = g_strsplit(json_string_value(value), "${", -1);
        g_autofree char *text = g_strjoinv("$${", pieces);
        return json_string(text);
    }
    json_t *copy = json_copy(value), *inner;
    const char *key;
    size_t index;
    json_object_foreach (value, key, inner)
        json_object_set_new(copy, key, sample_escaped(inner));
    json_array_foreach (value, index, inner)
        json_array_set_new(copy, index, sample_escaped(inner));
    return copy;
}
