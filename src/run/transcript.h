/* A trial as a judge reads it. */
#pragma once

#include "scenario/scenario.h"
#include "trace/evidence.h"

/* One JSON object a line, so that no text inside can pass for a line of its own. It has no times or
 * step numbers, so that a replay gives the same text. More than LIMIT_JUDGED_BYTES is an error. */
GString *transcript_write(const struct scenario *scenario, const struct evidence *evidence,
                          GError **error);
