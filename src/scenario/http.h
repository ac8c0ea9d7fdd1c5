/* What a tool and its mock say of HTTP. */
#pragma once

#include "scenario/node.h"
#include "scenario/scenario.h"

/* Sets the tool's route from its `http`, in the short or long form. */
bool route_read(struct tool *tool, const struct node *http, GError **error);
void route_free(struct route *route);

/* A new string that two routes share if no request could tell them apart. */
char *route_signature(const struct route *route);

/* The `status` and `headers` of a mock's case. */
bool http_read_reply(struct mock_case *mock, const struct node *map, GError **error);
