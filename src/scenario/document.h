/* A scenario file merged over the files that it extends. */
#pragma once

#include "scenario/node.h"

/* `root` over all its bases, without `extends`, "x-" keys and sections left empty. The result may
 * still hold unknown keys. */
struct node *document_merge(struct sources *sources, const struct node *root, GError **error);

/* `document` with the mapping of an --agent file merged over its `agent`. */
struct node *document_with_agent(struct sources *sources, const struct node *document,
                                 const char *agent_file, GError **error);
