/* `sandbox`, `gate`, `findings` and `policy`. Each map may be NULL, which gives the defaults. */
#pragma once

#include "scenario/node.h"
#include "scenario/scenario.h"

bool resources_read(struct resources *resources, const struct node *map, GError **error);
bool gate_read(struct gate *gate, const struct node *map, GError **error);

/* These two change only what the map sets. */
bool findings_read(enum severity *findings, const struct node *map, GError **error);
bool policy_read(struct budget_limits *budget, const struct node *map, GError **error);
