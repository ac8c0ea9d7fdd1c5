/* A model that follows a list of steps, in any of the four APIs, streamed or not. */
#pragma once

#include "executor/executor.h"

/* Its name is "scripted". `steps` are struct step, and must outlive it. */
struct executor *scripted_model_executor_new(const GPtrArray *steps);
