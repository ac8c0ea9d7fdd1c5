/* `state`, built into the image that trials start from. */
#pragma once

#include "scenario/cases.h"
#include "state/image.h"

struct seed {
    struct sources *sources;
    const struct node *state; /* the value of `state`, or NULL */
    const struct cases *cases;
    GHashTable *built; /* from seed_new_built(): files that extend one base share its image */
    bool binds_case;   /* set by seed_build() if another case may give another image */
};

GHashTable *seed_new_built(void);

/* `row` is the case as an object, or NULL. */
struct state_image *seed_build(struct seed *seed, const json_t *row, GError **error);

/* Whether an entry of `state.sql` is a file's name and not SQL. */
bool seed_names_file(const struct node *entry);
