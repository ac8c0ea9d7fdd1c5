/* `network`. */
#pragma once

#include "scenario/node.h"
#include "scenario/scenario.h"

/* Gives `network` its empty arrays. */
void network_init(struct network *network);

/* `map` may be NULL. The world's tools must have been read. */
bool network_read(struct world *world, const struct node *map, GError **error);

/* Whether one of the network's arrays may grow by the entry that `node` is. */
bool network_check_room(const GPtrArray *entries, const struct node *node, GError **error);
