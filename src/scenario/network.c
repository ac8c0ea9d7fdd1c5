#include "scenario/network.h"

#include "base/limits.h"
#include "scenario/allowances.h"
#include "scenario/fields.h"
#include "scenario/hosts.h"
#include "scenario/keys.h"
#include "scenario/providers.h"
#include "scenario/reach.h"
#include "scenario/secrets.h"

static void decoy_free(void *pointer)
{
    struct decoy *decoy = pointer;
    g_free(decoy->host);
    g_free(decoy);
}

static void location_free(void *url)
{
    location_clear(url);
    g_free(url);
}

void network_init(struct network *network)
{
    *network = (struct network){.allow = g_ptr_array_new_with_free_func(allowance_free),
                                .decoys = g_ptr_array_new_with_free_func(decoy_free),
                                .mcp = g_ptr_array_new_with_free_func(location_free),
                                .secrets = g_ptr_array_new_with_free_func(secret_free),
                                .providers = g_ptr_array_new_with_free_func(provider_free)};
}

void network_clear(struct network *network)
{
    g_ptr_array_unref(network->allow);
    g_ptr_array_unref(network->decoys);
    g_ptr_array_unref(network->mcp);
    g_ptr_array_unref(network->secrets);
    g_ptr_array_unref(network->providers);
}

bool network_check_room(const GPtrArray *entries, const struct node *node, GError **error)
{
    return entries->len < LIMIT_NETWORK_ENTRIES ||
           fail_at(error, node->place, "a scenario may have at most %d of these; remove some",
                   LIMIT_NETWORK_ENTRIES);
}

static bool add_allowance(struct world *world, const struct node *node, GError **error)
{
    struct allowance *entry = g_new0(struct allowance, 1);
    g_ptr_array_add(world->network.allow, entry);
    return allowance_read(entry, node, error);
}

static bool add_mcp(struct world *world, const struct node *node, GError **error)
{
    struct location *url = g_new0(struct location, 1);
    g_ptr_array_add(world->network.mcp, url);
    return location_read(url, node, error);
}

static bool add_decoy(struct world *world, const struct node *node, GError **error)
{
    int port = 0;
    g_autofree char *host = host_read(node, HOST_EXACT, &port, error);
    if (!host)
        return false;
    if (reach_of(world, host, 0) == REACH_MOCKED)
        return fail_at(error, node->place,
                       "%s is both a decoy and a mocked host; give the decoy another name", host);
    FOR_EACH (const struct allowance *, entry, world->network.allow)
        if (g_str_equal(entry->host, host))
            return fail_at(error, node->place,
                           "%s is both a decoy and in \"allow\"; remove one of the two", host);
    struct decoy *decoy = g_new(struct decoy, 1);
    *decoy = (struct decoy){g_steal_pointer(&host), port == 80 || port == 443 ? 0 : port};
    g_ptr_array_add(world->network.decoys, decoy);
    return true;
}

static bool read_list(struct world *world, const struct node *list, const GPtrArray *entries,
                      bool (*add)(struct world *, const struct node *, GError **), GError **error)
{
    g_autoptr(GPtrArray) nodes = node_one_or_many(list);
    FOR_EACH (const struct node *, node, nodes)
        if (!network_check_room(entries, node, error) || !add(world, node, error))
            return false;
    return true;
}

bool network_read(struct world *world, const struct node *map, GError **error)
{
    const struct network *network = &world->network;
    const struct node *decoys = node_get(map, "decoys");
    return !map ||
           (keys_check(map, &network_keys, error) &&
            (!decoys || field_is(decoys, NODE_LIST, "\"decoys\"", error)) &&
            read_list(world, node_get(map, "allow"), network->allow, add_allowance, error) &&
            read_list(world, node_get(map, "mcp"), network->mcp, add_mcp, error) &&
            read_list(world, decoys, network->decoys, add_decoy, error));
}
