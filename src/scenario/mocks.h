/* A tool's `mock`. */
#pragma once

#include "scenario/reading.h"

/* A new array of struct mock_case. The tool's arguments must have been read. */
GPtrArray *mocks_read(const struct reading *reading, const struct tool *tool,
                      const struct node *mock, GError **error);
