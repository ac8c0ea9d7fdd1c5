/* Finding equal values among many, without comparing each with each. */
#pragma once

#include "match/value.h"

struct value_set;

/* Borrows `array`. */
struct value_set *value_set_new(const json_t *array, double tolerance);
void value_set_free(struct value_set *set);

/* False also if the budget runs out. */
bool value_set_contains(const struct value_set *set, const json_t *value, struct budget *budget);

/* Whether two items of `array` are equal; `pair` is then their indexes, in order. The tolerance is
 * for items that are numbers. False also if the budget runs out. */
bool array_has_repeat(const json_t *array, double tolerance, struct budget *budget, size_t pair[2]);
