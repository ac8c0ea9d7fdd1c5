/* Model calls that no trial's clock bounds: those of a simulated user or a judge. */
#pragma once

#include "seam/talk.h"

/* session_ask(), but with no answer in LIMIT_ASIDE_SECONDS the session fails as an ERROR_SYSTEM. */
void aside_ask(struct session *session, enum asker asker, const struct model_choice *model,
               const json_t *conversation, turn_callback *callback, void *context);
