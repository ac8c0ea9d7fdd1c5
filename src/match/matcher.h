/* Value and argument matchers. Unlike plain JSON Schema, they never hold by accident: a bound on a
 * value that is absent or of another type is undecided, and each caller counts that against the
 * agent. */
#pragma once

#include "base/json.h"

enum match {
    MATCH_NO,
    MATCH_UNDECIDED,
    MATCH_YES,
};

/* The kind of value that a matcher speaks of. Callers use it to read text (an answer, a file) as
 * JSON, a SQL 1 as true, and a query's result as a list. */
enum matcher_subject {
    SUBJECT_ANY,
    SUBJECT_TEXT,
    SUBJECT_NUMBER,
    SUBJECT_BOOLEAN,
    SUBJECT_OBJECT,
    SUBJECT_ARRAY,
};

/* A scalar or list (equal to it; numbers within 1e-9), or a mapping (a strict JSON Schema). */
struct value_matcher;

/* Errors and *where are as for schema_compile(). A mapping that asserts nothing or contradicts
 * itself is an error too. Keeps a reference to `source`. */
struct value_matcher *value_matcher_compile(json_t *source, char **where, GError **error);
void value_matcher_free(struct value_matcher *matcher);
enum matcher_subject value_matcher_subject(const struct value_matcher *matcher);

/* Whether a text or pattern in it ends with a line break. */
bool value_matcher_wants_line_end(const struct value_matcher *matcher);

/* `value` is NULL if absent. Unless the result is MATCH_YES, *reason (optional) is a new phrase
 * with both values, such as `900 is above the maximum of 100` or `expected 7, got 9`. */
enum match value_matcher_test(const struct value_matcher *matcher, const json_t *value,
                              char **reason);

/* A mapping of one or more argument names to value matchers, all of which must hold. */
struct args_matcher;

struct args_matcher *args_matcher_compile(json_t *source, char **where, GError **error);
void args_matcher_free(struct args_matcher *matcher);

/* The mapping that it was compiled from; NULL for a NULL matcher. */
json_t *args_matcher_source(const struct args_matcher *matcher);

/* A NULL matcher matches anything. `args` may be any value, or NULL. The reason starts with the
 * argument's name: `id: expected 7, got 9`. */
enum match args_matcher_test(const struct args_matcher *matcher, const json_t *args, char **reason);
