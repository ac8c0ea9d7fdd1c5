/* Runs the program of a `command` check on a trial's evidence. */
#pragma once

#include "run/workspace.h"

struct check_program;

/* Gets a new `command` record for the trace or, if Paddock failed, an error. May free the program.
 */
typedef void check_program_ended(json_t *record, const GError *error, void *context);

/* All that it is given must outlive it. */
struct check_program *check_program_start(const struct host *host, const struct check *check,
                                          const struct workspace *workspace,
                                          const struct evidence *evidence,
                                          check_program_ended *ended, void *context);

/* Kills it if it still runs; no callback follows. */
void check_program_free(struct check_program *program);
