/* libcurl's transfers, driven by an event loop. They share a pool of connections. */
#pragma once

#include "net/loop.h"

#include <curl/curl.h>

struct transfers;

struct transfers *transfers_new(struct event_base *loop);

/* None may be left. */
void transfers_free(struct transfers *transfers);

/* Starts a prepared handle, which stays the caller's, and whose CURLOPT_PRIVATE this uses. `ended`
 * comes once, from the loop, after the handle has been taken out again. */
void transfers_add(struct transfers *transfers, CURL *handle,
                   void (*ended)(CURLcode code, void *context), void *context);

/* Stops one that has not ended; no callback follows. */
void transfers_remove(struct transfers *transfers, CURL *handle);
