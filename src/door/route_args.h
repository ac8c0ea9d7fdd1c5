/* The arguments that a request carries for a tool. What cannot be read for sure is an ERROR_INPUT.
 */
#pragma once

#include "scenario/scenario.h"
#include "wire/web.h"

/* The text after the target's "?". */
struct span request_query(const struct web_request *request);

/* A new copy of its Content-Type in lower case and with no parameters; "" if it has none. */
char *request_media_type(const struct web_request *request);

/* A new object from the path, query, headers and body. For a GraphQL tool, `field_args` stand in
 * for the body; else they are NULL. */
json_t *route_arguments(const struct tool *tool, const struct web_request *request,
                        json_t *field_args, GError **error);
