/* A `command`: its words, and the script that they run. */
#pragma once

#include "scenario/node.h"
#include "scenario/scenario.h"

/* A list of words, or one string that is split as a shell would. */
bool program_read(struct program *program, const struct node *command, GError **error);
void program_clear(struct program *program);

/* Refuses a program whose script, as far as one can tell, is missing. */
bool program_check_present(const struct program *program, const struct node *command,
                           GError **error);
