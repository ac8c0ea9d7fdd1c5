/* Answers tools from their mocks, one call at a time and each as one transaction. */
#pragma once

#include "executor/executor.h"
#include "executor/host.h"
#include "state/state.h"

/* All three must outlive it. `row` is the case, or NULL. */
struct executor *mock_executor_new(const struct host *host, struct state *state, const json_t *row);
