/* The net effect of a state's changes, whatever the order of rows: a row that was deleted and put
 * back counts as no change. Numbers are the same if they are to nine decimal places. */
#pragma once

#include "base/json.h"

/* A new array of {"table", "count", and "row" (an object) or "sql" (the table's definition)}: what
 * the state after `changes` has more of (a positive count) or less of than the state after
 * `baseline`. Both are arrays as from state_diff(); `baseline` may be NULL, for the start. */
json_t *state_balance(const json_t *changes, const json_t *baseline);

/* A new object of one row of a change, keyed by column. */
json_t *state_change_row(const json_t *change, size_t index);
