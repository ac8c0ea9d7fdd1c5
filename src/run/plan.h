/* Which trials a run has. Each is worked out from its position, so a plan's size costs nothing. */
#pragma once

#include "run/recording.h"
#include "scenario/scenario.h"

#define TRIAL_ID_LENGTH 12

/* One variant of one scenario. */
struct plan_entry {
    const struct scenario *scenario;
    const char *variant;
    const GPtrArray *script; /* the steps that stand in for the agent's command, or NULL */
};

struct trial_spec {
    struct plan_entry entry;
    int64_t index; /* among its variant's trials, from 0 */
    char id[TRIAL_ID_LENGTH + 1];
    int32_t seed;
    const struct recording *replay; /* or NULL */
};

typedef struct plan {
    GArray *entries; /* struct plan_entry; those of one scenario stand together */
    int64_t trials;  /* for each entry */
    int64_t seed;
    int64_t unselected;
    int64_t first_index;
    const struct recording *replay; /* where model replies come from, or NULL */
} run_plan;

struct plan *plan_new(int64_t trials, int64_t seed);
void plan_free(struct plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(run_plan, plan_free)

void plan_add(struct plan *plan, const struct scenario *scenario, const char *variant,
              const GPtrArray *script);

/* Adds the variants that the glob `only` selects, or all if it is NULL. None is an error. */
bool plan_select(struct plan *plan, const struct suite *suite, const char *only, GError **error);

/* Takes model replies from `recording`, which must have each trial. */
bool plan_replay(struct plan *plan, const struct recording *recording, GError **error);

int64_t plan_size(const struct plan *plan);

/* Variants take turns, so that a run which is cut short has some trials of each. */
struct trial_spec plan_trial(const struct plan *plan, int64_t position);

/* A new object that names a trial: the start of its line in trials.jsonl. */
json_t *trial_identity(const struct trial_spec *spec);
