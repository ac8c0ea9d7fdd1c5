/* The door for all that an agent connects to by TCP: TLS, HTTP, and raw connections. */
#pragma once

#include "seam/network.h"

struct web_door;

struct web_door *web_door_new(struct session *session);

/* Takes over a non-blocking socket that listens for `host`, a name or an address, on `port`. It
 * records every connection that it accepts. */
void web_door_listen(struct web_door *door, int listener, const char *host, int port);

/* As server_drain() and server_free(). */
void web_door_drain(struct web_door *door, void (*emptied)(void *context), void *context);
void web_door_free(struct web_door *door);
