/* `agent`, but for `script`, `model_script` and `system`, which may differ from case to case. */
#pragma once

#include "scenario/node.h"
#include "scenario/scenario.h"

/* `map` may be NULL. `command`, if not NULL, stands in for the map's. */
bool agent_config_read(struct agent_config *agent, const struct node *map, char **command,
                       GError **error);

/* Its `models` and `model`, once the world's tools, network and secrets are read. */
bool agent_models_read(struct world *world, const struct node *map, GError **error);

void agent_config_clear(struct agent_config *agent);
