/* `secrets`, and the keys of providers. */
#pragma once

#include "scenario/node.h"
#include "scenario/scenario.h"

/* `map` may be NULL. */
bool secrets_read(struct network *network, const struct node *map, GError **error);

/* The secret that `name` names, which is added if it is new. Call secrets_read() first. */
const struct secret *secrets_add_key(struct network *network, const struct node *name,
                                     bool for_agent, GError **error);

/* Refuses a variable of `env` (agent.env, or NULL) that is to hold a stand-in. */
bool secrets_check_env(const struct network *network, const struct node *env, GError **error);

void secret_free(void *pointer);
