/* Where a replayed trial leaves its recording. */
#pragma once

#include "trace/difference.h"
#include "trace/evidence.h"

/* A new sentence on the first point of divergence, or NULL if there is none. *step is the replay's
 * action at that point, or NULL. Actions may come in another order, as parallel calls do; lookups,
 * bare connections and blocked requests, which depend on timing, are passed over. */
char *divergence_find(const struct evidence *recording, const struct evidence *replay,
                      const struct action **step);
