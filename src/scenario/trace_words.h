/* A `trace` query that looks for a word which no action can have holds by accident. */
#pragma once

#include "scenario/reading.h"

bool trace_words_check(const struct reading *reading, const struct node *query, GError **error);
