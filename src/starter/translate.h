/* OpenAPI's schemas as JSON Schema that a scenario accepts. */
#pragma once

#include "starter/spec.h"

/* A new schema for what a client sends, with no references. What it cannot express, it allows. */
json_t *translate_schema(struct spec *spec, json_t *schema);

/* Whether a scenario accepts `schema`, and `value`, unless that is NULL, is valid by it. */
bool schema_admits(json_t *schema, const json_t *value);
