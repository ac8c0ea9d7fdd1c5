/* The built-in agent that is a model with the scenario's tools. It runs no code, so it needs no
 * sandbox. */
#pragma once

#include "agent/dialogue.h"

struct model_agent;

/* `dialogue` is NULL unless it is in a conversation. `ended` comes once, from the loop, also after
 * the session has closed. `problem` is NULL, or why its model gave no turn; `answer` is its last
 * text, or NULL. */
struct model_agent *model_agent_start(struct session *session, struct dialogue *dialogue,
                                      void (*ended)(const char *answer, const char *problem,
                                                    void *context),
                                      void *context);

/* It must have ended. */
void model_agent_free(struct model_agent *agent);
