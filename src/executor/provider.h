/* Calls a real model provider, and keeps its troubles from counting against the agent. */
#pragma once

#include "executor/executor.h"
#include "executor/host.h"

/* Its name is "provider". It sends each job through `forward`, which must outlive it. An outage or
 * a rate limit is waited out, between `waiting` events, before any head is given. After
 * LIMIT_OUTAGE_SECONDS, at once for a bad key, a spent quota or inference by an unknown model, and
 * if a reply breaks off, the job finishes with an ERROR_SYSTEM. Any other error status is passed on
 * as the reply. A cancelled job is OUTCOME_UNKNOWN, with no error; if it was waiting, its result
 * names the outage. */
struct executor *provider_executor_new(const struct host *host, struct executor *forward);
