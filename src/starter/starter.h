/* The text of a first scenario. */
#pragma once

#include "base/json.h"

/* A small example to edit. */
const char *starter_example(void);

/* A new scenario with a tool for each operation of an OpenAPI 3 file. Adds to the object `notes`
 * what was left out or assumed: each sentence maps to an object whose keys are the operations that
 * it is about. A file that cannot be used is an ERROR_INPUT. Nothing is ever fetched. */
char *starter_from_openapi(const char *path, json_t *notes, GError **error);
