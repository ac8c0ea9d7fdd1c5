/* Carries out requests on real systems, through the broker. */
#pragma once

#include "executor/executor.h"
#include "executor/host.h"

/* Its name is "broker", and it has `hold` and `send`. A request that gets no reply finishes with
 * an error_result() that says why: OUTCOME_FAILED if nothing was sent, else OUTCOME_UNKNOWN. Its
 * `status` is then 403 if the broker refused it (a private address, say), or 502. `error` is set if
 * the broker is lost, or if a secret that the request needs is not in Paddock's environment. */
struct executor *forward_executor_new(const struct host *host, const struct world *world);
