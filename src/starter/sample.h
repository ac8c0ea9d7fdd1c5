/* Values made from schemas. */
#pragma once

#include "starter/spec.h"

/* A new value of the schema's form, with its examples where it has any. It heeds types, formats and
 * simple bounds, but not patterns. */
json_t *sample_of(struct spec *spec, json_t *schema);

/* A new copy for a place in a scenario where "${" would start a placeholder. */
json_t *sample_escaped(json_t *value);
