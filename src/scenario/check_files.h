/* The program of a `command` check, and whose each file is that it names. */
#pragma once

#include "scenario/node.h"
#include "scenario/scenario.h"

/* `check` is the check's mapping. The `reference` and the `file` checks of `scenario` show what is
 * the agent's. After an error, `program->trusted` still lists what was found, or is NULL. */
bool check_files_read(struct program *program, const struct node *check,
                      const struct node *scenario, const char *workspace, GError **error);
