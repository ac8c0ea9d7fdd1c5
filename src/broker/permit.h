/* The broker's own judgement of a request, made before anything is looked up. No I/O. */
#pragma once

#include "scenario/scenario.h"

struct permit {
    const struct world *world;
    const struct provider *provider; /* or NULL */
    const struct allowance *entry;   /* says how the host is reached; may be NULL for a provider */
    bool may_be_private;
};

/* A request that is malformed, or that the world does not let out, is an ERROR_INPUT. Only a
 * model call is given a provider, and with that its key. */
bool permit_request(const struct world *world, const struct web_request *request, bool model_call,
                    struct permit *permit, GError **error);

/* Whether each can stand in an HTTP message without changing how the rest of that is read. */
bool is_header_name(struct span name);
bool is_header_value(struct span value);
