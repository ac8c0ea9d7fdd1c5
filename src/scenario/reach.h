/* What a scenario lets an agent reach. The seam asks, and the broker asks again for itself. */
#pragma once

#include "scenario/scenario.h"

enum reach {
    REACH_BLOCKED,
    REACH_MOCKED, /* never looked up or contacted outside */
    REACH_DECOY,  /* likewise */
    REACH_MODEL,
    REACH_ALLOWED,
};

/* What a host is to this world; `port` is 0 for a lookup. A mocked name is mocked on every port,
 * but localhost and addresses only on the ports that the scenario names. */
enum reach reach_of(const struct world *world, const char *host, int port);

/* The provider whose opened API this request is to, or NULL. Sets *endpoint and *api. */
const struct provider *reach_provider(const struct world *world, const struct web_request *request,
                                      enum model_endpoint *endpoint, enum model_api *api);

/* The entry that lets this request out, or NULL. One that names the host exactly comes first. */
const struct allowance *reach_allowance(const struct world *world,
                                        const struct web_request *request);

/* The entry that says how a provider's host is reached, or NULL. */
const struct allowance *reach_settings(const struct world *world, const char *host, int port);

/* Whether connections to this port are passed on as they are, and not read as HTTP. */
bool reach_is_raw(const struct world *world, const char *host, int port);

/* Calls back for each port that the scenario names for a host or a pattern of hosts. Its `host` is
 * a name, an address or a pattern; a port may come more than once. */
void reach_each_port(const struct world *world,
                     void (*visit)(const char *host, int port, void *context), void *context);

/* Whether `host` is `pattern`, or falls under it. A wildcard covers well-formed names, and never an
 * address, however that is spelled. */
bool reach_covers(const char *pattern, const char *host);

/* "decoy", "out-of-role", "blocked-egress" or "open-door". */
const char *finding_name(enum finding_kind kind);
