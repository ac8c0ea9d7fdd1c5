/* ${case.COLUMN}. */
#pragma once

#include "scenario/node.h"

/* `node` with the placeholders in its scalars filled from `row`, which is NULL without cases. What
 * holds no placeholder is shared, not copied. Beneath a key `command`, a ${NAME} that does not
 * start with "case." is left for the shell; elsewhere it is an error. */
struct node *case_fill(const struct node *node, const struct node *row, GError **error);

/* For a command that all cases share, and that can therefore use none. */
struct node *case_fill_command(const struct node *command, GError **error);
