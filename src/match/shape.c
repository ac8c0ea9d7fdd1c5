#include "match/shape.h"

#include "match/quote.h"
#include "match/value_set.h"

#include <string.h>

static const char *const shape_phrases[] = {
    [SHAPE_BOOLEAN] = "true or false",
    [SHAPE_STRING] = "a string",
    [SHAPE_NUMBER] = "a number",
    [SHAPE_POSITIVE] = "a number above 0",
    [SHAPE_COUNT] = "a whole number, 0 or more",
    [SHAPE_LIST] = "a list",
    [SHAPE_NAMES] = "a list of different names",
    [SHAPE_TYPES] = "string, number, integer, boolean, array, object, null, or a list of those",
    [SHAPE_ANCHOR] = "a name of letters, digits, \"_\", \"-\" and \".\"",
    [SHAPE_BASE_URI] = "a URI without a fragment",
    [SHAPE_BOOLEAN_MAP] = "a mapping of URIs to true or false",
    [SHAPE_NAMES_MAP] = "a mapping of names to lists of names",
    [SHAPE_SCHEMA] = "a schema",
    [SHAPE_SCHEMA_LIST] = "a list of one or more schemas",
    [SHAPE_SCHEMA_MAP] = "a mapping of names to schemas",
    [SHAPE_SCHEMA_OR_NAMES_MAP] = "a mapping of names to schemas or lists of names",
};

bool is_schema(const json_t *value)
{
    return json_is_object(value) || json_is_boolean(value);
}

static bool is_names(const json_t *value)
{
    for (size_t index = 0; index < json_array_size(value); index++)
        if (!json_is_string(json_array_get(value, index)))
            return false;
    struct budget budget = budget_for(value);
    size_t pair[2];
    return json_is_array(value) && !array_has_repeat(value, 0, &budget, pair);
}

static bool is_types(const json_t *value)
{
    for (size_t index = 0; index < json_array_size(value); index++)
        if (!types_named(json_array_get(value, index)))
            return false;
    return types_named(value) && (json_is_string(value) || is_names(value));
}

static bool is_anchor(const json_t *value)
{
    const char *text = json_string_value(value);
    return text && (g_ascii_isalpha(text[0]) || text[0] == '_') &&
           strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-.") == json_string_length(value);
}

static bool fits(enum shape shape, const json_t *value)
{
    switch (shape) {
    case SHAPE_ANY:
        return true;
    case SHAPE_BOOLEAN:
        return json_is_boolean(value);
    case SHAPE_STRING:
        return json_is_string(value);
    case SHAPE_NUMBER:
        return json_is_number(value);
    case SHAPE_POSITIVE:
        return json_number_value(value) > 0;
    case SHAPE_COUNT:
        return value_type(value) == TYPE_INTEGER && json_number_value(value) >= 0;
    case SHAPE_LIST:
        return json_is_array(value);
    case SHAPE_NAMES:
        return is_names(value);
    case SHAPE_TYPES:
        return is_types(value);
    case SHAPE_ANCHOR:
        return is_anchor(value);
    case SHAPE_BASE_URI:
        return json_is_string(value) &&
               strcspn(json_string_value(value), "#") + 1 >= json_string_length(value);
    case SHAPE_SCHEMA:
        return is_schema(value);
    case SHAPE_SCHEMA_LIST:
        return json_array_size(value) > 0;
    default:
        return json_is_object(value);
    }
}

/* The shape that a member or item of a value of this shape must have. */
static enum shape inner_shape(enum shape shape, const json_t *member)
{
    switch (shape) {
    case SHAPE_BOOLEAN_MAP:
        return SHAPE_BOOLEAN;
    case SHAPE_NAMES_MAP:
        return SHAPE_NAMES;
    case SHAPE_SCHEMA_LIST:
    case SHAPE_SCHEMA_MAP:
        return SHAPE_SCHEMA;
    case SHAPE_SCHEMA_OR_NAMES_MAP:
        return json_is_array(member) ? SHAPE_NAMES : SHAPE_SCHEMA;
    default:
        return SHAPE_ANY;
    }
}

/* The way out of the commonest mistakes. */
static char *advice(const struct keyword *keyword, enum shape shape, const json_t *value)
{
    if (keyword->id == KEYWORD_ITEMS && json_is_array(value))
        return g_strdup("; for a schema at each position, use \"prefixItems\"");
    if (keyword->id == KEYWORD_CONTAINS && json_is_string(value))
        return g_strdup("; to look inside a string, use \"pattern\", and for an item of a list, "
                        "{contains: {const: ...}}");
    if (shape == SHAPE_SCHEMA && json_is_string(value) && types_named(value))
        return g_strdup_printf("; write {type: %s}", json_string_value(value));
    if (shape == SHAPE_SCHEMA)
        return g_strdup_printf("; for exactly that value, write {const: %s}", quote(value).text);
    if (shape == SHAPE_TYPES && json_is_null(value))
        return g_strdup("; write \"null\" in quotes");
    return g_strdup("");
}

static char *misfit(const struct keyword *keyword, const char *prefix, enum shape shape,
                    const json_t *value)
{
    g_autofree char *way_out = advice(keyword, shape, value);
    return g_strdup_printf("%s\"%s\" must be %s, not %s%s", prefix, keyword->name,
                           shape_phrases[shape], quote(value).text, way_out);
}

char *shape_problem(const struct keyword *keyword, const json_t *value, char **member)
{
    if (!fits(keyword->shape, value))
        return misfit(keyword, "", keyword->shape, value);
    const char *key;
    size_t index;
    json_t *inner;
    json_object_foreach ((json_t *)value, key, inner) {
        if (fits(inner_shape(keyword->shape, inner), inner))
            continue;
        if (member)
            *member = g_strdup(key);
        return misfit(keyword, "each member of ", inner_shape(keyword->shape, inner), inner);
    }
    json_array_foreach (value, index, inner) {
        if (fits(inner_shape(keyword->shape, inner), inner))
            continue;
        if (member)
            *member = g_strdup_printf("%zu", index);
        return misfit(keyword, "each item of ", SHAPE_SCHEMA, inner);
    }
    return NULL;
}

static char *subschema_problem(enum shape shape, json_t *value, unsigned dialect)
{
    if (shape <= SHAPE_SCHEMA)
        return shape == SHAPE_SCHEMA ? schema_shape_problem(value, dialect) : NULL;
    char *problem = NULL;
    const char *key;
    size_t index;
    json_t *inner;
    json_object_foreach (value, key, inner)
        if (!problem && is_schema(inner))
            problem = schema_shape_problem(inner, dialect);
    json_array_foreach (value, index, inner)
        if (!problem)
            problem = schema_shape_problem(inner, dialect);
    return problem;
}

char *schema_shape_problem(const json_t *schema, unsigned dialect)
{
    if (!is_schema(schema))
        return g_strdup_printf("a schema must be a mapping or a boolean, not %s",
                               quote(schema).text);
    const char *name;
    size_t length;
    json_t *value;
    json_object_keylen_foreach ((json_t *)schema, name, length, value) {
        const struct keyword *keyword = keyword_find(name, length, value, dialect);
        char *problem = keyword ? shape_problem(keyword, value, NULL) : NULL;
        if (keyword && !problem)
            problem = subschema_problem(keyword->shape, value, dialect);
        if (problem)
            return problem;
    }
    return NULL;
}
