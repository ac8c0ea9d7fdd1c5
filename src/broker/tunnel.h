/* Carries bytes both ways: on a raw connection, or on one that an HTTP request upgrades. */
#pragma once

#include "broker/outbound.h"

struct tunnel;

struct tunnel *tunnel_start(const struct errand *errand);

/* Bytes for the host; none mean that no more will come. They wait until the connection is open
 * and, for an upgrade, until the host has agreed: before that it would read them as a request. */
void tunnel_send(struct tunnel *tunnel, struct span bytes);

/* The link has room again. */
void tunnel_resume(struct tunnel *tunnel);

/* At any time. Accepts NULL. */
void tunnel_free(struct tunnel *tunnel);
