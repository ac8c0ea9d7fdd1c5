/* What is wrong with a trial without any check having been written. */
#pragma once

#include "scenario/scenario.h"
#include "trace/evidence.h"

/* Appends {kind, message, seq, severity, step, host, remedy} for each distinct finding that the
 * scenario does not ignore. Returns false if any of them fails the trial. */
bool findings_collect(const struct world *world, const struct evidence *evidence, json_t *findings);

/* A new object with the members of a failure, whose role is "finding" or "warning". */
json_t *finding_as_failure(const json_t *finding);

/* A new array, in the form of failures, of requests that went wrong in ways that a scenario's
 * author should hear of: an allowed host gave no reply, or a mocked one had no route. */
json_t *warnings_collect(const struct evidence *evidence);
