/* YAML to nodes. */
#pragma once

#include "scenario/node.h"

/* The one document of `source`; an empty file is null. Aliases and "<<" are resolved. */
struct node *yaml_tree_parse(const struct source *source, GError **error);

/* Reads and parses a file. `named_at` is as for sources_read(). */
struct node *yaml_tree_load(struct sources *sources, const char *path, const struct place *named_at,
                            GError **error);

/* Whether the file's name says that it is YAML. */
bool path_is_yaml(const char *path);
