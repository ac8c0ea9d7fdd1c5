/* Hands the trials of a run to workers, and commits what they answer. */
#pragma once

#include "run/run.h"

/* Runs `jobs` trials at a time (0 for the default) until the plan is done or a signal stops it.
 * A worker that dies costs its one trial, which is recorded as an error. */
bool pool_run(struct run *run, int64_t jobs, GError **error);
