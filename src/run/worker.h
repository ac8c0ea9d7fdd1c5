/* A process that runs trials, one at a time, each with its own agent. */
#pragma once

#include "run/run.h"

/* Reads positions in the plan (int64_t) from the socket, and answers each with a line: the trial's
 * for trials.jsonl, or "null" if it has no verdict. The end of its input interrupts the trial in
 * hand. Returns the exit status. */
int worker_main(const struct run *run, int socket);
