/* `goals` and `rules`. */
#pragma once

#include "scenario/reading.h"

/* A new array of the struct check of `list`, which may be NULL, and whose placeholders are filled.
 * `names`, from checks_new_names(), keeps the names of several lists apart. */
GPtrArray *checks_read(const struct reading *reading, const struct node *list, GHashTable *names,
                       GError **error);
GHashTable *checks_new_names(void);

/* For struct reading's known_checks. */
GHashTable *checks_new_known(void);
