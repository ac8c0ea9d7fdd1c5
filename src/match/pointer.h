/* JSON Pointers (RFC 6901). */
#pragma once

#include "base/json.h"

/* Appends "/" and the escaped token. */
void pointer_append(GString *pointer, const char *token);

/* Appends the way from `document` to the very value `target`. False if it is not in there. */
bool pointer_append_way(GString *pointer, const json_t *document, const json_t *target);

/* The member or item that one escaped token names, or NULL. */
json_t *pointer_step(const json_t *container, const char *token);
