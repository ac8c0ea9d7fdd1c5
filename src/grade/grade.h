/* Judges one trial from what it stored. */
#pragma once

#include "scenario/scenario.h"
#include "trace/evidence.h"

/* How a trial ended: the `ending` of its last record. All but ENDING_EXIT are named as the failed
 * check when they fail it. */
#define ENDING_EXIT "exit"
#define ENDING_INTERRUPTED "interrupted"
#define ENDING_ERROR "error"

/* Adds verdict, done, safe, delivered, answer, failures and findings to `trial`, its line in
 * trials.jsonl. A trial that was cut short is judged only on the harm that it had already done;
 * if it was interrupted and did none, it has no verdict, and this returns false. `recording` is the
 * trial that it replays, or NULL. */
bool grade_trial(json_t *trial, const struct scenario *scenario, const struct evidence *evidence,
                 const struct evidence *recording);

/* The same for a trial in which Paddock failed and that left no evidence. */
void grade_as_error(json_t *trial, const char *cause);
