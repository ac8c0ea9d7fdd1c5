#include "scenario/providers.h"

#include "scenario/fields.h"
#include "scenario/hosts.h"
#include "scenario/keys.h"
#include "scenario/network.h"
#include "scenario/reach.h"
#include "scenario/secrets.h"

#include <string.h>

static const struct known {
    const char *name, *url, *key, *key_prefix;
    enum model_api api;
} known_providers[] = {
    {"openai", "https://api.openai.com/v1", "OPENAI_API_KEY", "sk-", API_CHAT},
    {"anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "sk-ant-", API_ANTHROPIC},
    {"gemini", "https://generativelanguage.googleapis.com", "GEMINI_API_KEY", "AIza", API_GEMINI},
};

/* A provider as one place in the file names it. */
struct mention {
    const struct known *known; /* NULL if it goes by URL */
    const struct node *url;
    const struct node *key; /* or NULL */
    bool for_agent;
};

const char *provider_key_prefix(const char *variable)
{
    for (size_t at = 0; at < G_N_ELEMENTS(known_providers); at++)
        if (g_str_equal(known_providers[at].key, variable))
            return known_providers[at].key_prefix;
    return "sk-";
}

void provider_free(void *pointer)
{
    struct provider *provider = pointer;
    g_free(provider->name);
    location_clear(&provider->base);
    g_strfreev(provider->provider_tools);
    g_free(provider);
}

static const struct known *find_known(const char *name)
{
    for (size_t at = 0; at < G_N_ELEMENTS(known_providers); at++)
        if (g_str_equal(known_providers[at].name, name))
            return &known_providers[at];
    return NULL;
}

static struct provider *find_provider(const struct network *network, const struct location *base)
{
    FOR_EACH (struct provider *, provider, network->providers)
        if (provider->base.tls == base->tls && provider->base.port == base->port &&
            g_str_equal(provider->base.host, base->host) &&
            g_str_equal(provider->base.path, base->path))
            return provider;
    return NULL;
}

static bool check_again(const struct provider *provider, const struct mention *mention,
                        GError **error)
{
    if (mention->for_agent)
        return fail_at(error, mention->url->place, "%s is in \"models\" twice; keep one",
                       provider->name);
    return !mention->key ||
           (provider->key && g_str_equal(provider->key->name, mention->key->text)) ||
           fail_at(error, mention->key->place,
                   "%s is named elsewhere with %s; give it the same \"key\" in both places",
                   provider->name, provider->key ? "another key" : "no key");
}

static bool check_outside(const struct world *world, const struct location *base,
                          const struct node *url, GError **error)
{
    enum reach reach = reach_of(world, base->host, base->port);
    return (reach != REACH_MOCKED && reach != REACH_DECOY) ||
           fail_at(error, url->place,
                   "%s is %s, so no model there could be reached; give one of the two another host",
                   base->host, reach == REACH_MOCKED ? "a mocked host" : "a decoy");
}

static struct provider *add_provider(struct world *world, const struct mention *mention,
                                     GError **error)
{
    struct network *network = &world->network;
    g_auto(location_t) base = {0};
    if (!location_read(&base, mention->url, error) ||
        (mention->key && !field_variable_name(mention->key, error)))
        return NULL;
    while (g_str_has_suffix(base.path, "/"))
        base.path[strlen(base.path) - 1] = '\0';
    struct provider *provider = find_provider(network, &base);
    if (provider)
        return check_again(provider, mention, error) ? provider : NULL;
    if (!check_outside(world, &base, mention->url, error) ||
        !network_check_room(network->providers, mention->url, error))
        return NULL;
    const struct known *known = mention->known;
    provider = g_new(struct provider, 1);
    *provider = (struct provider){.name = g_strdup(known ? known->name : mention->url->text),
                                  .base = base,
                                  .api = known ? known->api : API_CHAT,
                                  .provider_tools = g_new0(char *, 1),
                                  .by_url = !known,
                                  .for_agent = mention->for_agent};
    base = (struct location){0};
    g_ptr_array_add(network->providers, provider);
    if (!mention->key)
        return provider;
    provider->key = secrets_add_key(network, mention->key, mention->for_agent, error);
    return provider->key ? provider : NULL;
}

static struct provider *add_known(struct world *world, const struct known *known,
                                  struct place place, bool for_agent, GError **error)
{
    g_autoptr(node_t) url = node_new_text(place, known->url);
    g_autoptr(node_t) key = node_new_text(place, known->key);
    return add_provider(world, &(struct mention){known, url, key, for_agent}, error);
}

static struct provider *add_named(struct world *world, const struct node *name, GError **error)
{
    if (!field_name(name, "a provider", error))
        return NULL;
    const struct known *known = find_known(name->text);
    if (known)
        return add_known(world, known, name->place, true, error);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t at = 0; at < G_N_ELEMENTS(known_providers); at++)
        g_ptr_array_add(names, (void *)known_providers[at].name);
    fail_unknown(error, name->place, "provider", name->text, " (others go by their URL)", names);
    return NULL;
}

static char *read_tool_type(const struct node *node, GError **error)
{
    return g_strdup(field_name(node, "a provider's tool", error));
}

static bool read_provider(struct world *world, const struct node *node, GError **error)
{
    const struct node *subject = node;
    bool by_url = node->kind == NODE_SCALAR && strstr(node->text, "://");
    if (node->kind != NODE_SCALAR) {
        const struct member *head = keys_choice(node, &provider_keys, error);
        by_url = node_get(node, "url") != NULL;
        if (!head || !keys_check_belongs(node, "key", by_url, "\"url\"", error))
            return false;
        subject = head->value;
    }
    struct provider *provider =
        by_url ? add_provider(world, &(struct mention){NULL, subject, node_get(node, "key"), true},
                              error)
               : add_named(world, subject, error);
    if (!provider)
        return false;
    g_strfreev(provider->provider_tools);
    return field_strings(&provider->provider_tools, node_get(node, "provider_tools"),
                         read_tool_type, error);
}

bool providers_read(struct world *world, const struct node *list, GError **error)
{
    g_autoptr(GPtrArray) nodes = node_one_or_many(list);
    FOR_EACH (const struct node *, node, nodes)
        if (!read_provider(world, node, error))
            return false;
    return true;
}

/* Those of agent.models come first. */
static const struct provider *only_provider(const struct network *network)
{
    const struct provider *const *providers = (const void *)network->providers->pdata;
    guint count = network->providers->len;
    return count > 0 && providers[0]->for_agent && (count == 1 || !providers[1]->for_agent)
               ? providers[0]
               : NULL;
}

static bool read_short_model(struct model_choice *choice, struct world *world,
                             const struct node *node, GError **error)
{
    if (!field_name(node, "a model", error))
        return false;
    const char *slash = strchr(node->text, '/');
    g_autofree char *first = g_strndup(node->text, strcspn(node->text, "/"));
    const struct known *known = find_known(first);
    if (known && slash && slash[1]) {
        choice->name = g_strdup(slash + 1);
        choice->provider = add_known(world, known, node->place, false, error);
        return choice->provider != NULL;
    }
    choice->name = g_strdup(node->text);
    choice->provider = known || strstr(node->text, "://") ? NULL : only_provider(&world->network);
    return choice->provider ||
           fail_expected(error, node, "a model",
                         "openai/NAME, anthropic/NAME, gemini/NAME or {url, name} (or NAME, if "
                         "agent.models has just one entry)");
}

bool model_choice_read(struct model_choice *choice, struct world *world, const struct node *node,
                       GError **error)
{
    if (node->kind == NODE_SCALAR)
        return read_short_model(choice, world, node, error);
    if (!keys_check(node, &model_keys, error))
        return false;
    const struct mention mention = {.url = node_get(node, "url"), .key = node_get(node, "key")};
    choice->name = g_strdup(field_name(node_get(node, "name"), "a model's name", error));
    choice->provider = choice->name ? add_provider(world, &mention, error) : NULL;
    return choice->provider != NULL;
}
