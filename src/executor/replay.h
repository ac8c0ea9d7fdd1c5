/* Answers model calls with what the same requests were answered in a recorded trial. */
#pragma once

#include "executor/executor.h"
#include "trace/difference.h"
#include "trace/evidence.h"

/* `recording` must outlive it. A request that it does not have finishes with an ERROR_INPUT. */
struct executor *replay_executor_new(const struct evidence *recording);
