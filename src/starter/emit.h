/* JSON values as YAML that is easy to edit. */
#pragma once

#include "base/json.h"

/* Appends a mapping of one key. Text reads back as the same text. False if `out` would be larger
 * than a scenario may be. */
bool emit_section(GString *out, const char *key, json_t *value);
