/* `user` and `agent.chat`. */
#pragma once

#include "scenario/node.h"
#include "scenario/scenario.h"

/* `node` may be NULL. `chat` starts as zeros, and needs clearing even after a failure. */
bool chat_read(struct chat *chat, const struct node *node, GError **error);
void chat_clear(struct chat *chat);

/* `map` has its placeholders filled. If it is NULL, the user says nothing after the task. `user`
 * starts as zeros. */
bool user_read(struct user *user, struct world *world, const struct node *map, GError **error);
void user_free(struct user *user);
