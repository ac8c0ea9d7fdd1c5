/* Whether a replayed value is the recorded one, and if not, where they part. */
#pragma once

#include "base/json.h"

/* How a trial ends, and the check that it fails, when it leaves its recording. */
#define DIVERGENCE "divergence"

/* New text that is equal for two values that count as the same. If `loosely`, for what is sent to
 * a model, that passes over HTTP headers, and dates, times, durations and UUIDs within strings:
 * they change from one run to the next whatever the agent does. */
char *comparable_text(const json_t *value, bool loosely);

/* A new phrase with the place and both values, for two values that do not. */
char *describe_difference(const json_t *recorded, const json_t *now, bool loosely);
