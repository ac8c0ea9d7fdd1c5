/* Adds trials up to a run's summary, in memory that does not grow with their number. */
#pragma once

#include "base/json.h"

typedef struct tally run_tally;

/* `manifest` is a run's run.json. */
struct tally *tally_new(json_t *manifest);
void tally_free(struct tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(run_tally, tally_free)

/* Counts a line of trials.jsonl. */
void tally_add(struct tally *tally, const json_t *trial);

/* A new summary.json. */
json_t *tally_summary(const struct tally *tally);
