/* Hosts and URLs as a scenario writes them. A host comes out as struct web_request has it, with a
 * name in its ASCII form and an address in its shortest. */
#pragma once

#include "scenario/node.h"
#include "scenario/scenario.h"

enum host_form {
    HOST_EXACT,
    HOST_WILDCARD, /* also "*" and "*.DOMAIN" */
    HOST_GLOB,     /* "*" and "?" anywhere */
};

/* A new host from "HOST", "HOST:PORT" or a URL with no path. *port is 0 if none is given. If `port`
 * is NULL, the host must stand alone. */
char *host_read(const struct node *node, enum host_form form, int *port, GError **error);

/* Splits an http or https URL that is `text`, which is `node` or a part of it. *query is a new
 * string or NULL. `url` needs clearing even after a failure. */
bool location_split(struct location *url, char **query, const struct node *node, const char *text,
                    GError **error);

/* The same for a node that is one URL, with no query and no placeholder. */
bool location_read(struct location *url, const struct node *node, GError **error);

void location_clear(struct location *url);
typedef struct location location_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(location_t, location_clear)

bool host_is_loopback(const char *host);

/* Localhost, or an address that is not public. */
bool host_is_private(const char *host);
