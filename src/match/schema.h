/* JSON Schema, drafts 2020-12 (the default) and 7. Nothing is ever fetched. */
#pragma once

#include "base/json.h"

struct schema;

enum schema_draft {
    DRAFT_2020_12,
    DRAFT_7,
};

struct schema_options {
    /* For schemas that people write in a scenario: an unknown keyword is an error, with the nearest
     * known one. Keywords that start with "x-" are let through. */
    bool strict;
    /* Optional: an object that maps absolute URIs to the documents that $ref and $schema may name.
     */
    json_t *documents;
    /* For documents that have no $schema. */
    enum schema_draft draft;
};

/* Keeps a reference to `document`, which must not change. A bad schema is an ERROR_INPUT; *where
 * (optional) is then a new JSON Pointer to the member at fault. `options` may be NULL. */
struct schema *schema_compile(json_t *document, const struct schema_options *options, char **where,
                              GError **error);
void schema_free(struct schema *schema);

/* If `value` is not valid, or is too costly to judge, *reason (optional) is a new sentence that
 * names the place in it and both values, such as `amount: 900 is above the maximum of 100`. */
bool schema_validate(const struct schema *schema, const json_t *value, char **reason);
