#include "scenario/secrets.h"

#include "base/digest.h"
#include "scenario/fields.h"
#include "scenario/hosts.h"
#include "scenario/keys.h"
#include "scenario/network.h"
#include "scenario/providers.h"

#include <string.h>

void secret_free(void *pointer)
{
    struct secret *secret = pointer;
    g_free(secret->name);
    g_free(secret->stand_in);
    g_strfreev(secret->hosts);
    g_free(secret);
}

static struct secret *find_or_add(struct network *network, const struct node *name, GError **error)
{
    if (!field_variable_name(name, error))
        return NULL;
    FOR_EACH (struct secret *, secret, network->secrets)
        if (g_str_equal(secret->name, name->text))
            return secret;
    if (!network_check_room(network->secrets, name, error))
        return NULL;
    struct digest digest = digest_of(name->text, strlen(name->text));
    struct secret *secret = g_new0(struct secret, 1);
    secret->name = g_strdup(name->text);
    secret->stand_in = g_strdup_printf("%s%.40s", provider_key_prefix(name->text), digest.hex);
    g_ptr_array_add(network->secrets, secret);
    return secret;
}

static char *read_host(const struct node *node, GError **error)
{
    return host_read(node, HOST_EXACT, NULL, error);
}

static bool read_secret(struct network *network, const struct member *member, GError **error)
{
    const struct node *map = member->value;
    struct secret *secret = find_or_add(network, member->key, error);
    if (!secret)
        return false;
    /* Whatever stands here may be the real value, so no message repeats it. */
    if (map->kind != NODE_MAP)
        return fail_at(error, map->place,
                       "a secret's value comes from Paddock's environment; write {hosts: [...]} "
                       "here");
    secret->for_agent = true;
    const struct node *hosts = node_get(map, "hosts");
    return keys_check(map, &secret_keys, error) &&
           field_bool(map, "in_body", &secret->in_body, error) &&
           field_strings(&secret->hosts, hosts, read_host, error) &&
           (*secret->hosts ||
            fail_at(error, hosts->place, "with no hosts this secret is never sent; name one"));
}

bool secrets_read(struct network *network, const struct node *map, GError **error)
{
    if (!map)
        return true;
    if (map->kind != NODE_MAP)
        return fail_expected(error, map, "\"secrets\"", "a mapping from each name to {hosts}");
    FOR_EACH (const struct member *, member, map->members)
        if (!read_secret(network, member, error))
            return false;
    return true;
}

const struct secret *secrets_add_key(struct network *network, const struct node *name,
                                     bool for_agent, GError **error)
{
    struct secret *secret = find_or_add(network, name, error);
    if (!secret)
        return NULL;
    secret->for_agent |= for_agent;
    if (!secret->hosts)
        secret->hosts = g_new0(char *, 1);
    return secret;
}

bool secrets_check_env(const struct network *network, const struct node *env, GError **error)
{
    FOR_EACH (const struct secret *, secret, network->secrets) {
        const struct member *variable = node_member(env, secret->name);
        if (variable && secret->for_agent)
            return fail_at(error, variable->key->place,
                           "%s is a secret, so the agent gets a stand-in for it; remove it from "
                           "\"env\", and set it in Paddock's own environment",
                           secret->name);
    }
    return true;
}
