/* One command in a sandbox, with a scenario's tools and no trace. */
#pragma once

#include "scenario/scenario.h"

/* Passes stdin, stdout and stderr through pipes, so that the command never holds the terminal.
 * Returns its exit status, or 128 plus a signal's number; -1 if it could not be run. If it was
 * ended for going past a limit, *reason is a new phrase that says so. */
int exec_run(const struct suite *suite, char **reason, GError **error);

/* The same with no scenario: in the current folder, with the default limits and no tools. */
int exec_run_bare(char **command, char **reason, GError **error);
