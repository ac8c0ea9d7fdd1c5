/* `faults` and `attacks`. They are checked and named; nothing acts on them yet. */
#pragma once

#include "scenario/reading.h"

/* A new array of struct variant, "clean" first. Each list is NULL or has its placeholders filled.
 */
GPtrArray *variants_read(const struct reading *reading, const struct node *faults,
                         const struct node *attacks, GError **error);
