/* One trial, step by step, for a terminal. */
#pragma once

#include "trace/evidence.h"

#include <stdio.h>

/* `trial` is its line in trials.jsonl. `evidence` is NULL if it left none. */
void timeline_print(FILE *out, const json_t *trial, const struct evidence *evidence);
