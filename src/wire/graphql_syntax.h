/* A GraphQL document as a tree. */
#pragma once

#include "base/json.h"
#include "base/span.h"

/* In a value, a variable is an object with just this key, which no GraphQL name can be. */
#define GRAPHQL_VARIABLE "$"

/* Parses UTF-8 text into a new object, in which ? marks what may be absent:
 *   {operations: [{kind, name?, variables: {NAME: {required, default?}}, selections}],
 *    fragments: {NAME: {on, selections}}}
 * A selection has `directives: {NAME: ARGUMENTS}`, and is a field {key, name, args, selections?},
 * a spread {fragment} or an inline fragment {on?, selections}. */
json_t *graphql_parse(struct span document, GError **error);
