/* Builds the conversations that Paddock puts to a model: see wire/model.h. */
#pragma once

#include "base/json.h"

/* A new one with no messages. `system` may be NULL. */
json_t *messages_new(const char *system);

/* `role` is "user" or "assistant". */
void messages_add(json_t *conversation, const char *role, const char *text);
