/* libcurl's transfers, driven by an event loop. They share a pool of connections. */
#pragma once

#include "net/loop.h"

#include <curl/curl.h>

struct transfers;

struct transfers *transfers_new(struct event_base *loop);

/* None may be left. Not for use inside `ended`. Accepts NULL. */
void transfers_free(struct transfers *transfers);

/* Starts a prepared handle, which stays the caller's, and whose CURLOPT_PRIVATE this uses. `ended`
 * comes once, from the loop, after the handle has been taken out again. */
void transfers_add(struct transfers *transfers, CURL *handle,
                   void (*ended)(CURLcode code, void *context), void *context);

/* Likewise, but it only connects, for curl_easy_send() and curl_easy_recv(). The connection lasts
 * while the handle is in, so it stays in, whatever the code, until transfers_remove(). */
void transfers_connect(struct transfers *transfers, CURL *handle,
                       void (*connected)(CURLcode code, void *context), void *context);

/* Stops one that has not ended; no callback follows. As with transfers_add(), libcurl forbids it
 * inside its own callbacks, such as a handle's write function. */
void transfers_remove(struct transfers *transfers, CURL *handle);
