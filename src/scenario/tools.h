/* `tools`. */
#pragma once

#include "scenario/reading.h"

/* Fills the world's tools and tools_by_name, which it makes. `tools` may be NULL. */
bool tools_read(struct world *world, const struct reading *reading, const struct node *tools,
                GError **error);

/* Appends the tool of `chat: tool`, which stands at `place`. */
bool tools_add_chat(struct world *world, struct place place, GError **error);
