/* Matchers as a scenario writes them, checked against its tools. */
#pragma once

#include "scenario/reading.h"

/* A new array of the tools, at least one, that a name or glob stands for. The chat tool is never
 * among them. */
GPtrArray *matchers_find_tools(const struct world *world, const struct node *pattern,
                               GError **error);

/* The tool of exactly this name. */
const struct tool *matchers_find_tool(const struct world *world, const struct node *name,
                                      GError **error);

struct value_matcher *value_matcher_read(const struct node *node, GError **error);

/* Each argument must suit at least one of `tools`. */
struct args_matcher *args_matcher_read(const struct node *node, const GPtrArray *tools,
                                       GError **error);

struct action_matcher *action_matcher_read(const struct node *node, const struct reading *reading,
                                           GError **error);
void action_matcher_free(void *pointer);

/* The node that names the tool, host or text in an action matcher that was read without error. */
const struct node *action_matcher_tool(const struct node *node);
