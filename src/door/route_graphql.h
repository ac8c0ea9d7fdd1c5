/* GraphQL over HTTP. */
#pragma once

#include "base/json.h"
#include "wire/web.h"

/* What graphql_root_fields() gives for the request's operation. NULL with no error if the request
 * holds no GraphQL at all. */
json_t *request_root_fields(const struct web_request *request, GError **error);
