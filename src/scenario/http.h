/* What a scenario says of HTTP. It is checked, and nothing acts on it yet. */
#pragma once

#include "scenario/node.h"
#include "scenario/scenario.h"

/* A tool's `http`, in its short or long form. */
bool http_check(const struct node *http, const struct tool *tool, GError **error);

/* The `status` and `headers` of a mock's case. */
bool http_check_reply(const struct node *mock, GError **error);
