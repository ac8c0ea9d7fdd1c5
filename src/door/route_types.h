/* Gives what came over HTTP the types that a tool's input schema declares. What cannot be converted
 * stays as it came. Each function returns a new object of arguments. */
#pragma once

#include "scenario/scenario.h"

/* From a tree of texts, as form_nest() makes. Different texts for what is not a list are an
 * ERROR_INPUT. */
json_t *typed_from_texts(const struct tool *tool, json_t *tree, GError **error);

/* From JSON, in which only text that is declared as something else changes. GraphQL also lets an
 * integer stand for an ID's text, and one value for a list of it. */
json_t *typed_from_json(const struct tool *tool, json_t *args, bool is_graphql);

/* Whether two values that were given for one name are the same; if not, an ERROR_INPUT. */
bool typed_agree(const char *name, const json_t *first, const json_t *second, GError **error);
