/* Values and matchers, read as JSON for an argument of a declared type. A CSV cell takes the type
 * that suits, and a case's value in a `pattern` is escaped. */
#pragma once

#include "scenario/declared.h"
#include "scenario/node.h"

/* A plain value, which need not fit. */
json_t *fit_value(const struct node *node, struct declared declared);

/* A value matcher. One that no value of the declared type could satisfy is an error, in which
 * `subject` names the argument. */
json_t *fit_matcher(const struct node *node, struct declared declared, const char *subject,
                    GError **error);
