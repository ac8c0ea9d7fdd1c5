/* An entry of network.allow. */
#pragma once

#include "scenario/node.h"
#include "scenario/scenario.h"

/* `entry` starts as zeros. */
bool allowance_read(struct allowance *entry, const struct node *node, GError **error);
void allowance_free(void *pointer);
