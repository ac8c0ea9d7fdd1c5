/* The work left for judging one value. It is counted in steps, not in time, so a verdict is the
 * same on every machine. */
#pragma once

#include "base/json.h"

/* Reading this much text counts as one step. */
#define BYTES_PER_STEP 8

struct budget {
    int64_t steps;
    const json_t *unweighed; /* the value, until its size has been added to `steps` */
};

struct budget budget_for(const json_t *value);

/* Adds what the value's size earns, once. Returns whether steps are left. */
bool budget_extend(struct budget *budget);

/* Returns false once the budget has run out, and from then on. */
static inline bool budget_spend(struct budget *budget, size_t steps)
{
    budget->steps -= (int64_t)steps;
    return budget->steps >= 0 || budget_extend(budget);
}

static inline bool budget_is_spent(const struct budget *budget)
{
    return budget->steps < 0;
}

/* The steps that it takes to read all of `value` once. */
size_t budget_weight(const json_t *value);
