/* HTTP requests to a service in a sandbox, one at a time. Its sockets belong to that sandbox's
 * network, so no URL and no reply can lead it anywhere else. */
#pragma once

#include "run/guest.h"

struct chat_client;

/* `body` is that of a 2xx reply. If it is NULL there is an error: an ERROR_SYSTEM if Paddock could
 * not ask, as when the sandbox is ending, and otherwise what the service did. */
typedef void chat_client_callback(const GString *body, const GError *error, void *context);

struct chat_client *chat_client_new(struct event_base *loop, struct guest *guest);

/* A POST of `json`, or a GET if that is NULL, whose body is dropped. The callback comes from the
 * loop, and may ask again. */
void chat_client_ask(struct chat_client *client, const char *url, const json_t *json,
                     chat_client_callback *callback, void *context);

bool chat_client_is_busy(const struct chat_client *client);

/* No callback follows. */
void chat_client_cancel(struct chat_client *client);

void chat_client_free(struct chat_client *client);
