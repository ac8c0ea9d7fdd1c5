#include "broker/vault.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct vault {
    GHashTable *values; /* by name */
    struct echoes *echoes;
};

static bool is_usable(const char *value)
{
    return strlen(value) >= LIMIT_SHORTEST_SECRET;
}

struct vault *vault_new(const struct suite *suite)
{
    struct vault *vault = g_new(struct vault, 1);
    *vault = (struct vault){g_hash_table_new(g_str_hash, g_str_equal), echoes_new(NULL)};
    FOR_EACH (const struct world *, world, suite->worlds) {
        FOR_EACH (const struct secret *, secret, world->network.secrets) {
            const char *value = getenv(secret->name);
            if (!value || !*value || g_hash_table_contains(vault->values, secret->name))
                continue;
            g_hash_table_insert(vault->values, secret->name, g_strdup(value));
            if (is_usable(value))
                echoes_add_secret(vault->echoes, value, secret->stand_in);
        }
    }
    return vault;
}

const struct echoes *vault_echoes(const struct vault *vault)
{
    return vault->echoes;
}

const char *vault_value(const struct vault *vault, const struct secret *secret, GError **error)
{
    const char *value = g_hash_table_lookup(vault->values, secret->name);
    if (!value)
        fail_system(error, "the secret %s is needed, and is not set in Paddock's environment",
                    secret->name);
    else if (!is_usable(value))
        fail_system(error,
                    "the secret %s has fewer than %d characters, too few to be found and taken out "
                    "of replies; use a longer one, or give it to the agent in agent.env",
                    secret->name, LIMIT_SHORTEST_SECRET);
    return value && is_usable(value) ? value : NULL;
}

/* Another variable may have been made from it, as in AUTH="Bearer $KEY". */
static void overwrite_copies(const char *value)
{
    size_t length = strlen(value);
    for (char **entry = environ; entry && *entry; entry++)
        for (char *copy = strchr(*entry, '='); copy && (copy = strstr(copy + 1, value));)
            memset(copy, '*', length);
}

static void wipe(const char *name)
{
    g_autofree char *prefix = g_strconcat(name, "=", NULL);
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    for (char **entry = environ; entry && *entry; entry++)
        if (g_str_has_prefix(*entry, prefix))
            g_ptr_array_add(values, *entry + strlen(prefix));
    unsetenv(name);
    FOR_EACH (char *, value, values) {
        if (is_usable(value))
            overwrite_copies(value);
        explicit_bzero(value, strlen(value));
    }
}

void vault_wipe_environment(const struct suite *suite)
{
    FOR_EACH (const struct world *, world, suite->worlds)
        FOR_EACH (const struct secret *, secret, world->network.secrets)
            wipe(secret->name);
}
