/* What a schema plainly says of a value. Where it is not plain, everything is allowed. */
#pragma once

#include "match/value.h"

struct declared {
    json_t *root;   /* what "#/..." refers into */
    json_t *schema; /* NULL if nothing is declared */
};

/* What its own local $ref names, or NULL. */
json_t *declared_referent(struct declared declared);

/* The bits of match/value.h. */
unsigned declared_types(struct declared declared);

/* The array of its `enum`, or NULL. */
json_t *declared_values(struct declared declared);

struct declared declared_items(struct declared declared);

/* A new object of the schema of each named property. *open says whether others are invited: by
 * name patterns, by additionalProperties, or by saying nothing of properties at all. */
json_t *declared_properties(struct declared declared, bool *open);
