/* `agent.models`, and the models that Paddock itself calls. The world's tools, decoys and secrets
 * must have been read. */
#pragma once

#include "scenario/node.h"
#include "scenario/scenario.h"

/* `list` may be NULL. It is read before any model. */
bool providers_read(struct world *world, const struct node *list, GError **error);
void provider_free(void *pointer);

/* Adds the model's provider to the world, if it is new. */
bool model_choice_read(struct model_choice *choice, struct world *world, const struct node *node,
                       GError **error);

/* How the keys that are kept in this variable usually start. Some clients check it. */
const char *provider_key_prefix(const char *variable);
