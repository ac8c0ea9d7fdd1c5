/* What a contact with a host amounts to, and what would have allowed it. */
#pragma once

#include "scenario/reach.h"

/* A new line of a scenario that would let `request` out, or NULL if none could. A lookup has no
 * port and no method. */
char *contact_remedy(const struct world *world, const struct web_request *request, bool is_private);

/* Whether the host was let out by a wildcard alone, and nothing else in the scenario names it. */
bool contact_is_open_door(const struct scenario *scenario, const struct allowance *entry,
                          const char *host);
