/* ${NAME} in a mock's literal. */
#pragma once

#include "base/json.h"

/* A new value: `literal` with each ${ARGUMENT} and ${case.COLUMN} in its strings filled in, once.
 * A string that is just one placeholder keeps the value's type (null if it is absent); elsewhere
 * the value becomes text. "$${" is a plain "${". `args` and `row` are objects or NULL. */
json_t *template_fill(json_t *literal, const json_t *args, const json_t *row);
