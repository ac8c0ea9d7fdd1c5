/* A run's results, for a terminal. */
#pragma once

#include "base/json.h"

#include <stdio.h>

/* `summary` is a summary.json; `run` is its folder, as the user would type it. */
void summary_print(FILE *out, const json_t *summary, const char *run);

/* One entry of a trial's `failures`, after `margin`: what failed, the step, and both values. */
void failure_print(FILE *out, const char *margin, const json_t *failure);
