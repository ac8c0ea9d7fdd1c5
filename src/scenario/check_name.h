/* A short reading of a check, for when it has no `name`. */
#pragma once

#include "scenario/node.h"
#include "scenario/scenario.h"

/* `check` was read without error from `map`, in which `head` says its kind. */
char *check_default_name(const struct check *check, const struct node *map,
                         const struct member *head);
