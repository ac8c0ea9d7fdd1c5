/* One merged scenario file to its world and its scenarios. */
#pragma once

#include "scenario/node.h"
#include "scenario/scenario.h"

/* What the files of one suite share as they load. */
struct suite_draft {
    struct suite *suite;
    const struct suite_options *options;
    GHashTable *images; /* for struct seed's `built` */
};

/* Adds to the suite's worlds and scenarios; after a failure, the suite is fit only to be freed.
 * `file` is the file that was asked for, and `name` what its scenarios are called. */
bool world_read(const struct suite_draft *draft, struct sources *sources, const struct source *file,
                const struct node *document, const char *name, GError **error);

void world_free(void *pointer);
void scenario_free(void *pointer);
