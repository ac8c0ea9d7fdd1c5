/* GraphQL without a schema: what an operation asks for, and a result cut to that. */
#pragma once

#include "base/json.h"
#include "base/span.h"

#define GRAPHQL_TYPENAME "__typename"

/* The root fields of the operation called `name` (NULL for the only one), as a new array of
 *   {kind: "query" | "mutation" | "subscription", key, name, args, fields?}
 * with fragments, variables, @skip and @include resolved. `key` is the alias, or else the name.
 * Inner `fields` are {key, name, on?, fields?}, `on` being the type that their fragment names.
 * `document` is UTF-8 and `variables` may be NULL. What is wrong is an ERROR_INPUT. */
json_t *graphql_root_fields(struct span document, const char *name, const json_t *variables,
                            GError **error);

/* A new copy of `result` with just what `field` selects, under its aliases. NULL if that is larger
 * than the bytes in *room, which it lessens. */
json_t *graphql_select(const json_t *field, json_t *result, int64_t *room);
