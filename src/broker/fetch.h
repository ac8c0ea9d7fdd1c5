/* Carries one HTTP request to its host, and the reply back. */
#pragma once

#include "broker/outbound.h"

struct fetch;

struct fetch *fetch_start(const struct errand *errand);

/* The link has room again. */
void fetch_resume(struct fetch *fetch);

/* At any time. Accepts NULL. */
void fetch_free(struct fetch *fetch);
