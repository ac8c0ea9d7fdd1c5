/* The keywords of JSON Schema, declared once. */
#pragma once

#include "match/schema.h"

/* In the order of evaluation: what is cheap or gives the clearest reason comes first, and the
 * unevaluated pair, which reads what the others did, last. */
enum keyword_id {
    KEYWORD_TYPE,
    KEYWORD_CONST,
    KEYWORD_ENUM,
    KEYWORD_MINIMUM,
    KEYWORD_MAXIMUM,
    KEYWORD_EXCLUSIVE_MINIMUM,
    KEYWORD_EXCLUSIVE_MAXIMUM,
    KEYWORD_MULTIPLE_OF,
    KEYWORD_MIN_LENGTH,
    KEYWORD_MAX_LENGTH,
    KEYWORD_PATTERN,
    KEYWORD_MIN_ITEMS,
    KEYWORD_MAX_ITEMS,
    KEYWORD_PREFIX_ITEMS,
    KEYWORD_ITEMS,
    KEYWORD_ADDITIONAL_ITEMS,
    KEYWORD_CONTAINS,
    KEYWORD_UNIQUE_ITEMS,
    KEYWORD_PROPERTIES,
    KEYWORD_PATTERN_PROPERTIES,
    KEYWORD_ADDITIONAL_PROPERTIES,
    KEYWORD_REQUIRED,
    KEYWORD_MIN_PROPERTIES,
    KEYWORD_MAX_PROPERTIES,
    KEYWORD_PROPERTY_NAMES,
    KEYWORD_DEPENDENT_REQUIRED,
    KEYWORD_DEPENDENT_SCHEMAS,
    KEYWORD_DEPENDENCIES,
    KEYWORD_REF,
    KEYWORD_DYNAMIC_REF,
    KEYWORD_ALL_OF,
    KEYWORD_ANY_OF,
    KEYWORD_ONE_OF,
    KEYWORD_NOT,
    KEYWORD_IF,
    KEYWORD_UNEVALUATED_ITEMS,
    KEYWORD_UNEVALUATED_PROPERTIES,
    /* The rest assert nothing by themselves. */
    KEYWORD_FIRST_PASSIVE,
    KEYWORD_THEN = KEYWORD_FIRST_PASSIVE,
    KEYWORD_ELSE,
    KEYWORD_MIN_CONTAINS,
    KEYWORD_MAX_CONTAINS,
    KEYWORD_DEFINITIONS, /* holds schemas for references to name */
    KEYWORD_UNCHECKED,   /* reads like a condition, but is only an annotation */
    KEYWORD_NOTE,        /* names or describes a schema */
};

/* What a keyword's value must be. */
enum shape {
    SHAPE_ANY,
    SHAPE_BOOLEAN,
    SHAPE_STRING,
    SHAPE_NUMBER,
    SHAPE_POSITIVE,
    SHAPE_COUNT,
    SHAPE_LIST,
    SHAPE_NAMES,
    SHAPE_TYPES,
    SHAPE_ANCHOR,
    SHAPE_BASE_URI,
    SHAPE_BOOLEAN_MAP,
    SHAPE_NAMES_MAP,
    /* The rest may hold schemas. */
    SHAPE_SCHEMA,
    SHAPE_SCHEMA_LIST,
    SHAPE_SCHEMA_MAP,
    SHAPE_SCHEMA_OR_NAMES_MAP,
};

/* Bits: draft 7 as a whole, and the vocabularies of draft 2020-12. A dialect is a set of them. */
enum {
    DIALECT_7 = 1 << 0,
    VOCABULARY_CORE = 1 << 1,
    VOCABULARY_APPLICATOR = 1 << 2,
    VOCABULARY_UNEVALUATED = 1 << 3,
    VOCABULARY_VALIDATION = 1 << 4,
    VOCABULARY_ANNOTATION = 1 << 5,
    DIALECT_2020_12 = (1 << 6) - 1 - DIALECT_7,
};

struct keyword {
    const char *name;
    enum keyword_id id;
    enum shape shape;
    unsigned dialects;
    unsigned bounds; /* the types that it says something about, or 0 if it is for all */
};

/* The keyword that a member of a schema is, or NULL. Its value tells the two meanings of draft 7's
 * `items` apart. */
const struct keyword *keyword_find(const char *name, size_t length, const json_t *value,
                                   unsigned dialect);

/* Every keyword, up to one with no name. */
const struct keyword *keyword_table(void);

/* The dialect of an official meta-schema's URI, or 0. */
unsigned dialect_of_meta_schema(const char *uri);

/* The dialect that a $schema of `uri` selects, or 0 with an error. */
unsigned dialect_find(const char *uri, const json_t *documents, GError **error);
