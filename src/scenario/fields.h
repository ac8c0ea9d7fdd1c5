/* Nodes read as the C values of a model. `what` names the node in messages: "\"task\"". */
#pragma once

#include "scenario/node.h"

/* For messages: "a list", "the text "abc"", "7". */
char *field_describe(const struct node *node);

/* "WHAT must be WANTED, not ...". Returns false. */
bool fail_expected(GError **error, const struct node *node, const char *what, const char *wanted);

/* The same for the value of a key. */
bool fail_member(GError **error, const struct node *node, const char *key, const char *wanted);

/* "unknown NOUN "NAME"CONTEXT", then the nearest of `known` (char *), or else some of them. */
bool fail_unknown(GError **error, struct place place, const char *noun, const char *name,
                  const char *context, const GPtrArray *known);

/* A new array of an object's keys, which it still owns. */
GPtrArray *json_keys(json_t *object);

bool field_is(const struct node *node, enum node_kind kind, const char *what, GError **error);

/* Any scalar but null, as it was spelt. Owned by the node. */
const char *field_text(const struct node *node, const char *what, GError **error);

/* The same, if it is one line that is not blank. */
const char *field_name(const struct node *node, const char *what, GError **error);

/* A new, tidy form of a relative path that stays inside the workspace. */
char *field_workspace_path(const struct node *node, GError **error);

/* A new copy of text that is not blank, without the white space at its end. */
char *field_prose(const struct node *node, const char *what, GError **error);

/* The new, absolute path of something that exists. */
char *field_existing_path(const struct node *node, GError **error);

/* Whether it may name a variable of the agent's environment. */
bool field_variable_name(const struct node *name, GError **error);

/* Sets *strings, even after a failure, to what `read` makes of one node, a list or NULL. */
bool field_strings(char ***strings, const struct node *list,
                   char *(*read)(const struct node *, GError **), GError **error);

/* The position of the text among the NULL-terminated `words`, or -1. */
int field_word(const struct node *node, const char *noun, const char *const *words, GError **error);

/* Each of these reads the member `key` of `map`, and leaves *value alone if there is none. */
bool field_bool(const struct node *map, const char *key, bool *value, GError **error);
bool field_integer(const struct node *map, const char *key, int64_t least, int64_t most,
                   int64_t *value, GError **error);
bool field_number(const struct node *map, const char *key, double least, double most, double *value,
                  GError **error);
