/* The addresses of a sandbox's network: which name each stands for, and where the web door listens.
 * What goes wrong here fails the session. */
#pragma once

#include "door/web.h"
#include "wire/packet.h"

struct sites;

/* Listens at once for the addresses that the world names, and for localhost. */
struct sites *sites_new(struct session *session, struct sandbox *sandbox, struct web_door *web,
                        bool ipv6);
void sites_free(struct sites *sites);

/* Whether `host` is connected to with no lookup first. */
bool sites_needs_no_lookup(const char *host);

/* Gives `name` an address of its own, or the one it has. A new one is listened at, if `listen`. */
bool sites_assign(struct sites *sites, const char *name, bool listen, struct in6_addr *address);

/* The agent is about to learn the addresses assigned so far. Until now, the two below ignore them:
 * what was sent there was sent to a bare address. */
void sites_publish(struct sites *sites);

/* The name that `address` stands for, or else the address as text. */
char *sites_host(const struct sites *sites, const struct in6_addr *address);

bool sites_listens_at(const struct sites *sites, const struct endpoint *endpoint);

/* A new socket in the sandbox that is bound to `endpoint`, or -1. If the agent holds that port,
 * there is no error. */
int sites_bind(const struct sites *sites, int type, const struct endpoint *endpoint,
               GError **error);
