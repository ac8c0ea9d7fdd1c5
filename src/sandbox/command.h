/* Makes a command's program and script visible. Its other arguments are data, and open nothing. */
#pragma once

#include "sandbox/view.h"

/* A program that is missing, hidden or not executable is an ERROR_INPUT, and so is a missing "#!"
 * interpreter, or an agent's missing script. Accepts no command. */
bool command_expose(struct view *view, char *const *command, char **search, GError **error);
