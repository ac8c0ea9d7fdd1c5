/* Whether keywords have values of the right form. This is what the official meta-schemas say, so it
 * serves both to refuse a bad schema and to answer a $ref to one of them. */
#pragma once

#include "match/keyword.h"

bool is_schema(const json_t *value);

/* NULL if `value` suits the keyword, or else a new sentence. It does not look inside subschemas.
 * If one member or item is at fault, *member (optional) is its new name or index. */
char *shape_problem(const struct keyword *keyword, const json_t *value, char **member);

/* The same for all of a schema, subschemas included. */
char *schema_shape_problem(const json_t *schema, unsigned dialect);
