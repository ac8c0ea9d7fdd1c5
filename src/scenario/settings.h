/* `sandbox` and `gate`. Each map may be NULL, which gives the defaults. */
#pragma once

#include "scenario/node.h"
#include "scenario/scenario.h"

bool resources_read(struct resources *resources, const struct node *map, GError **error);
bool gate_read(struct gate *gate, const struct node *map, GError **error);
