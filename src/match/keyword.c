#include "match/keyword.h"

#include "match/value.h"

#include <string.h>

enum {
    CORE = VOCABULARY_CORE,
    APPLICATOR = VOCABULARY_APPLICATOR,
    VALIDATION = VOCABULARY_VALIDATION,
    ANNOTATION = VOCABULARY_ANNOTATION,
    OLD = DIALECT_7,
};

static const struct keyword keywords[] = {
    {"type", KEYWORD_TYPE, SHAPE_TYPES, OLD | VALIDATION, 0},
    {"const", KEYWORD_CONST, SHAPE_ANY, OLD | VALIDATION, 0},
    {"enum", KEYWORD_ENUM, SHAPE_LIST, OLD | VALIDATION, 0},
    {"minimum", KEYWORD_MINIMUM, SHAPE_NUMBER, OLD | VALIDATION, TYPE_NUMBER},
    {"maximum", KEYWORD_MAXIMUM, SHAPE_NUMBER, OLD | VALIDATION, TYPE_NUMBER},
    {"exclusiveMinimum", KEYWORD_EXCLUSIVE_MINIMUM, SHAPE_NUMBER, OLD | VALIDATION, TYPE_NUMBER},
    {"exclusiveMaximum", KEYWORD_EXCLUSIVE_MAXIMUM, SHAPE_NUMBER, OLD | VALIDATION, TYPE_NUMBER},
    {"multipleOf", KEYWORD_MULTIPLE_OF, SHAPE_POSITIVE, OLD | VALIDATION, TYPE_NUMBER},
    {"minLength", KEYWORD_MIN_LENGTH, SHAPE_COUNT, OLD | VALIDATION, TYPE_STRING},
    {"maxLength", KEYWORD_MAX_LENGTH, SHAPE_COUNT, OLD | VALIDATION, TYPE_STRING},
    {"pattern", KEYWORD_PATTERN, SHAPE_STRING, OLD | VALIDATION, TYPE_STRING},
    {"minItems", KEYWORD_MIN_ITEMS, SHAPE_COUNT, OLD | VALIDATION, TYPE_ARRAY},
    {"maxItems", KEYWORD_MAX_ITEMS, SHAPE_COUNT, OLD | VALIDATION, TYPE_ARRAY},
    {"prefixItems", KEYWORD_PREFIX_ITEMS, SHAPE_SCHEMA_LIST, APPLICATOR, TYPE_ARRAY},
    {"items", KEYWORD_ITEMS, SHAPE_SCHEMA, OLD | APPLICATOR, TYPE_ARRAY},
    {"items", KEYWORD_PREFIX_ITEMS, SHAPE_SCHEMA_LIST, OLD, TYPE_ARRAY},
    {"additionalItems", KEYWORD_ADDITIONAL_ITEMS, SHAPE_SCHEMA, OLD, TYPE_ARRAY},
    {"contains", KEYWORD_CONTAINS, SHAPE_SCHEMA, OLD | APPLICATOR, TYPE_ARRAY},
    {"minContains", KEYWORD_MIN_CONTAINS, SHAPE_COUNT, VALIDATION, TYPE_ARRAY},
    {"maxContains", KEYWORD_MAX_CONTAINS, SHAPE_COUNT, VALIDATION, TYPE_ARRAY},
    {"uniqueItems", KEYWORD_UNIQUE_ITEMS, SHAPE_BOOLEAN, OLD | VALIDATION, TYPE_ARRAY},
    {"properties", KEYWORD_PROPERTIES, SHAPE_SCHEMA_MAP, OLD | APPLICATOR, TYPE_OBJECT},
    {"patternProperties", KEYWORD_PATTERN_PROPERTIES, SHAPE_SCHEMA_MAP, OLD | APPLICATOR,
     TYPE_OBJECT},
    {"additionalProperties", KEYWORD_ADDITIONAL_PROPERTIES, SHAPE_SCHEMA, OLD | APPLICATOR,
     TYPE_OBJECT},
    {"required", KEYWORD_REQUIRED, SHAPE_NAMES, OLD | VALIDATION, TYPE_OBJECT},
    {"minProperties", KEYWORD_MIN_PROPERTIES, SHAPE_COUNT, OLD | VALIDATION, TYPE_OBJECT},
    {"maxProperties", KEYWORD_MAX_PROPERTIES, SHAPE_COUNT, OLD | VALIDATION, TYPE_OBJECT},
    {"propertyNames", KEYWORD_PROPERTY_NAMES, SHAPE_SCHEMA, OLD | APPLICATOR, TYPE_OBJECT},
    {"dependentRequired", KEYWORD_DEPENDENT_REQUIRED, SHAPE_NAMES_MAP, VALIDATION, TYPE_OBJECT},
    {"dependentSchemas", KEYWORD_DEPENDENT_SCHEMAS, SHAPE_SCHEMA_MAP, APPLICATOR, TYPE_OBJECT},
    {"dependencies", KEYWORD_DEPENDENCIES, SHAPE_SCHEMA_OR_NAMES_MAP, OLD, TYPE_OBJECT},
    {"$ref", KEYWORD_REF, SHAPE_STRING, OLD | CORE, 0},
    {"$dynamicRef", KEYWORD_DYNAMIC_REF, SHAPE_STRING, CORE, 0},
    {"allOf", KEYWORD_ALL_OF, SHAPE_SCHEMA_LIST, OLD | APPLICATOR, 0},
    {"anyOf", KEYWORD_ANY_OF, SHAPE_SCHEMA_LIST, OLD | APPLICATOR, 0},
    {"oneOf", KEYWORD_ONE_OF, SHAPE_SCHEMA_LIST, OLD | APPLICATOR, 0},
    {"not", KEYWORD_NOT, SHAPE_SCHEMA, OLD | APPLICATOR, 0},
    {"if", KEYWORD_IF, SHAPE_SCHEMA, OLD | APPLICATOR, 0},
    {"then", KEYWORD_THEN, SHAPE_SCHEMA, OLD | APPLICATOR, 0},
    {"else", KEYWORD_ELSE, SHAPE_SCHEMA, OLD | APPLICATOR, 0},
    {"unevaluatedItems", KEYWORD_UNEVALUATED_ITEMS, SHAPE_SCHEMA, VOCABULARY_UNEVALUATED,
     TYPE_ARRAY},
    {"unevaluatedProperties", KEYWORD_UNEVALUATED_PROPERTIES, SHAPE_SCHEMA, VOCABULARY_UNEVALUATED,
     TYPE_OBJECT},
    {"$defs", KEYWORD_DEFINITIONS, SHAPE_SCHEMA_MAP, CORE, 0},
    {"definitions", KEYWORD_DEFINITIONS, SHAPE_SCHEMA_MAP, OLD | CORE, 0},
    {"format", KEYWORD_UNCHECKED, SHAPE_STRING, OLD | ANNOTATION, 0},
    {"contentEncoding", KEYWORD_UNCHECKED, SHAPE_STRING, OLD | ANNOTATION, 0},
    {"contentMediaType", KEYWORD_UNCHECKED, SHAPE_STRING, OLD | ANNOTATION, 0},
    {"contentSchema", KEYWORD_UNCHECKED, SHAPE_SCHEMA, ANNOTATION, 0},
    {"default", KEYWORD_UNCHECKED, SHAPE_ANY, OLD | ANNOTATION, 0},
    {"deprecated", KEYWORD_UNCHECKED, SHAPE_BOOLEAN, ANNOTATION, 0},
    {"readOnly", KEYWORD_UNCHECKED, SHAPE_BOOLEAN, OLD | ANNOTATION, 0},
    {"writeOnly", KEYWORD_UNCHECKED, SHAPE_BOOLEAN, OLD | ANNOTATION, 0},
    {"title", KEYWORD_NOTE, SHAPE_STRING, OLD | ANNOTATION, 0},
    {"description", KEYWORD_NOTE, SHAPE_STRING, OLD | ANNOTATION, 0},
    {"examples", KEYWORD_NOTE, SHAPE_LIST, OLD | ANNOTATION, 0},
    {"$comment", KEYWORD_NOTE, SHAPE_STRING, OLD | CORE, 0},
    {"$schema", KEYWORD_NOTE, SHAPE_STRING, OLD | CORE, 0},
    {"$id", KEYWORD_NOTE, SHAPE_STRING, OLD, 0},
    {"$id", KEYWORD_NOTE, SHAPE_BASE_URI, CORE, 0},
    {"$anchor", KEYWORD_NOTE, SHAPE_ANCHOR, CORE, 0},
    {"$dynamicAnchor", KEYWORD_NOTE, SHAPE_ANCHOR, CORE, 0},
    {"$vocabulary", KEYWORD_NOTE, SHAPE_BOOLEAN_MAP, CORE, 0},
    {0},
};

const struct keyword *keyword_table(void)
{
    return keywords;
}

const struct keyword *keyword_find(const char *name, size_t length, const json_t *value,
                                   unsigned dialect)
{
    const struct keyword *found = NULL;
    for (const struct keyword *keyword = keywords; keyword->name; keyword++) {
        bool named = keyword->name[0] == name[0] && strcmp(keyword->name, name) == 0 &&
                     strlen(name) == length;
        if (named && (keyword->dialects & dialect) && (!found || json_is_array(value)))
            found = keyword;
    }
    return found;
}

unsigned dialect_of_meta_schema(const char *uri)
{
    /* Schemas in the wild spell these with either scheme, and with or without the "#". */
    if (!g_str_has_prefix(uri, "http://") && !g_str_has_prefix(uri, "https://"))
        return 0;
    const char *start = strchr(uri, '/');
    g_autofree char *rest = g_strndup(start, strlen(start) - g_str_has_suffix(start, "#"));
    if (g_str_equal(rest, "//json-schema.org/draft/2020-12/schema"))
        return DIALECT_2020_12;
    return g_str_equal(rest, "//json-schema.org/draft-07/schema") ? DIALECT_7 : 0;
}

static unsigned vocabulary_find(const char *uri)
{
    static const char prefix[] = "https://json-schema.org/draft/2020-12/vocab/";
    static const struct {
        const char *name;
        unsigned bit;
    } known[] = {
        {"core", CORE},
        {"applicator", APPLICATOR},
        {"unevaluated", VOCABULARY_UNEVALUATED},
        {"validation", VALIDATION},
        {"meta-data", ANNOTATION},
        {"format-annotation", ANNOTATION},
        {"content", ANNOTATION},
    };
    for (size_t index = 0; g_str_has_prefix(uri, prefix) && index < G_N_ELEMENTS(known); index++)
        if (g_str_equal(uri + strlen(prefix), known[index].name))
            return known[index].bit;
    return 0;
}

static unsigned dialect_of_vocabularies(json_t *vocabularies, GError **error)
{
    unsigned dialect = VOCABULARY_CORE;
    const char *uri;
    json_t *required;
    json_object_foreach (vocabularies, uri, required) {
        unsigned vocabulary = vocabulary_find(uri);
        if (!vocabulary && json_is_true(required)) {
            fail_input(error, "the meta-schema requires the unsupported vocabulary %s", uri);
            return 0;
        }
        dialect |= vocabulary;
    }
    return dialect;
}

unsigned dialect_find(const char *uri, const json_t *documents, GError **error)
{
    const json_t *custom = json_object_get(documents, uri);
    json_t *vocabularies = json_object_get(custom, "$vocabulary");
    if (vocabularies)
        return dialect_of_vocabularies(vocabularies, error);
    const char *parent = json_get_string(custom, "$schema");
    unsigned dialect = dialect_of_meta_schema(parent ? parent : uri);
    if (!dialect)
        fail_input(error, "unsupported $schema \"%s\"; use draft 2020-12 (the default) or draft 7",
                   uri);
    return dialect;
}
