/* What a scripted model answers at the endpoints that are not inference. */
#pragma once

#include "wire/model.h"

/* A new body for a 200 reply. A request that it cannot serve is an ERROR_INPUT. */
json_t *scripted_service_reply(const struct web_request *request, const char *base, GError **error);
