/* A tool's `input` or `input_schema`, and what it declares of each argument. */
#pragma once

#include "scenario/node.h"
#include "scenario/scenario.h"

/* Sets the tool's input_schema, input, arguments, open_arguments and defaults from its map. */
bool arguments_read(struct tool *tool, const struct node *map, GError **error);

/* Whether a call may carry an argument of this name. */
bool tool_takes(const struct tool *tool, const char *argument);

/* The error for a name that the tool does not take. Returns false. */
bool fail_no_argument(GError **error, struct place place, const struct tool *tool,
                      const char *argument);
