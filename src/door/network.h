/* An agent's whole network: it answers DNS, has the web door listen wherever that may lead, and
 * records every other attempt. */
#pragma once

#include "seam/network.h"

struct network_door;

/* Call it from the sandbox's `ready`. Both must outlive it. */
struct network_door *network_door_open(struct session *session, struct sandbox *sandbox,
                                       const struct sandbox_handles *handles);

/* Whether the program must be held until the door is open: the world names an address or
 * localhost, which is connected to with no lookup first. */
bool network_door_needs_hold(const struct world *world);

/* For when the agent is gone: records all that it sent, and then calls back, from the loop. */
void network_door_drain(struct network_door *door, void (*emptied)(void *context), void *context);

/* Close the session first. Accepts NULL. */
void network_door_free(struct network_door *door);
