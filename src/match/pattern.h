/* Regular expressions with the meaning that ECMA-262 gives them, and a bound on their work. */
#pragma once

#include "match/budget.h"
#include "match/matcher.h"

struct pattern;

/* `text` is UTF-8 with a NUL after it. The error is only the cause. */
struct pattern *pattern_compile(const char *text, size_t length, GError **error);
void pattern_free(struct pattern *pattern);

/* Whether the pattern is found anywhere in `text`; undecided if that is too costly to learn. */
enum match pattern_search(const struct pattern *pattern, const char *text, size_t length,
                          struct budget *budget);

/* True only if it is found in every text, as `.*` and `yes|` are. */
bool pattern_is_always_found(const struct pattern *pattern);
