/* How a state differs from the image that it started as, in JSON objects called changes:
 *
 *   {"change": "removed"|"added", "table": NAME, "columns": [...], "rows": [[...]], "rowids":
 * [...]}
 *   {"change": "removed"|"added", "object": "table"|"index"|"view"|"trigger", "name", "sql"}
 *
 * An updated row is removed and added. A table without rowids has "key", its key's columns,
 * instead. Changes come in the order in which they can be applied. docs/formats.md has the rest. */
#pragma once

#include "state/state.h"

/* `emit` borrows each change, and may add members to it. The time taken follows the rows touched,
 * unless the schema changed or the contents were replaced. */
bool state_diff(const struct state *state,
                bool (*emit)(json_t *change, void *context, GError **error), void *context,
                GError **error);

/* The state that `image` and the array `changes` describe. It is for reading: triggers and foreign
 * keys are off. */
struct state *state_rebuild(struct state_image *image, const json_t *changes, GError **error);
