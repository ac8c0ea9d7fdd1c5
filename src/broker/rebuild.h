/* Turns an agent's request into the one that a real host gets. No I/O. */
#pragma once

#include "broker/permit.h"
#include "broker/vault.h"

/* A new request, for web_request_free(), with real values for the stand-ins that this host may
 * have. It has no Host and no framing; an upgrade keeps its Upgrade. Credentials that it makes from
 * a secret are added to `echoes`. A secret that cannot be put in is an ERROR_SYSTEM. */
struct web_request *rebuild_request(const struct web_request *request, const struct permit *permit,
                                    const struct vault *vault, struct echoes *echoes,
                                    GError **error);
