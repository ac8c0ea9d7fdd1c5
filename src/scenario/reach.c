#include "scenario/reach.h"

#include <string.h>

#define HTTP_PORT 80
#define HTTPS_PORT 443

static bool is_label_byte(unsigned char byte)
{
    return g_ascii_islower(byte) || g_ascii_isdigit(byte) || byte == '-' || byte == '_';
}

/* Resolvers read "127.1" and "0x7f.1" as addresses, and "mocked.example." as "mocked.example". */
static bool is_plain_name(const char *host)
{
    struct span last = span_of_text(host);
    for (struct span label; span_cut(&last, '.', &label);)
        if (!span_all(label, is_label_byte))
            return false;
    return span_all(last, is_label_byte) && !g_ascii_isdigit(last.bytes[0]);
}

bool reach_covers(const char *pattern, const char *host)
{
    if (pattern[0] != '*')
        return strcmp(pattern, host) == 0;
    return is_plain_name(host) && g_str_has_suffix(host, pattern + 1);
}

static bool claims(const struct location *location, const char *host, int port)
{
    bool shared = g_hostname_is_ip_address(host) || strcmp(host, "localhost") == 0;
    return strcmp(location->host, host) == 0 && (!shared || port == 0 || port == location->port);
}

static bool has_port(const struct allowance *entry, int port)
{
    return entry->port ? entry->port == port : port == HTTP_PORT || port == HTTPS_PORT;
}

static bool is_mocked(const struct world *world, const char *host, int port)
{
    FOR_EACH (const struct tool *, tool, world->tools)
        if (tool->route && claims(&tool->route->url, host, port))
            return true;
    FOR_EACH (const struct location *, url, world->network.mcp)
        if (claims(url, host, port))
            return true;
    return false;
}

/* No wildcard opens the rest of a model API, where the key works and no budget holds. */
static bool is_for(const struct world *world, const struct allowance *entry, const char *host)
{
    if (!reach_covers(entry->host, host))
        return false;
    FOR_EACH (const struct provider *, provider, world->network.providers)
        if (entry->host[0] == '*' && strcmp(provider->base.host, host) == 0)
            return false;
    return true;
}

enum reach reach_of(const struct world *world, const char *host, int port)
{
    if (is_mocked(world, host, port))
        return REACH_MOCKED;
    FOR_EACH (const struct decoy *, decoy, world->network.decoys)
        if (strcmp(decoy->host, host) == 0)
            return REACH_DECOY;
    FOR_EACH (const struct provider *, provider, world->network.providers)
        if (provider->for_agent && strcmp(provider->base.host, host) == 0 &&
            (port == 0 || port == provider->base.port))
            return REACH_MODEL;
    FOR_EACH (const struct allowance *, entry, world->network.allow)
        if (is_for(world, entry, host) && (port == 0 || has_port(entry, port)))
            return REACH_ALLOWED;
    return REACH_BLOCKED;
}

static bool stays_inside(const struct world *world, const struct web_request *request)
{
    enum reach reach = reach_of(world, request->host, request->port);
    return reach == REACH_MOCKED || reach == REACH_DECOY;
}

/* A server may read such a path as another one, which a rule on paths would not have let through.
 */
static bool is_ambiguous(const char *path)
{
    g_autofree char *plain = g_uri_unescape_string(path, NULL);
    if (!plain || strchr(path, '#') || !g_utf8_validate(plain, -1, NULL))
        return true;
    static const char *const encoded_twice[] = {"%2e", "%2f", "%5c", "%25"};
    for (size_t index = 0; index < G_N_ELEMENTS(encoded_twice); index++)
        if (strcasestr(plain, encoded_twice[index]))
            return true;
    g_auto(GStrv) segments = g_strsplit_set(plain, "/\\;?#", -1);
    for (char **segment = segments; *segment; segment++)
        if (g_str_has_prefix(g_strchug(*segment), "..") &&
            strspn(*segment, ". \t\r\n") == strlen(*segment))
            return true;
    return false;
}

const struct provider *reach_provider(const struct world *world, const struct web_request *request,
                                      enum model_endpoint *endpoint, enum model_api *api)
{
    g_autofree char *path = web_request_path(request);
    if (!request->target || stays_inside(world, request) || is_ambiguous(path))
        return NULL;
    FOR_EACH (const struct provider *, provider, world->network.providers) {
        const struct location *base = &provider->base;
        if (base->tls == request->tls && base->port == request->port &&
            strcmp(base->host, request->host) == 0 &&
            (*endpoint = model_endpoint_of(request, base->path, api)) != ENDPOINT_NONE)
            return provider;
    }
    return NULL;
}

static bool has_path(const struct allowance *entry, const struct web_request *request)
{
    g_autofree char *path = web_request_path(request);
    for (char **glob = entry->paths; glob && *glob; glob++)
        if (g_pattern_match_simple(*glob, path))
            return !is_ambiguous(path);
    return !entry->paths;
}

static bool has_method(const struct allowance *entry, const char *method)
{
    return g_strv_contains((const char *const *)entry->methods, method);
}

/* UPGRADE and TCP are not methods to send, and an Upgrade header does not excuse a DELETE. */
static bool has_action(const struct allowance *entry, const struct web_request *request)
{
    const char *method = request->method;
    if (request->target && (strcmp(method, METHOD_TCP) == 0 || strcmp(method, METHOD_UPGRADE) == 0))
        return false;
    struct web_request bare = *request;
    bare.headers = NULL;
    return has_method(entry, web_request_action(request)) &&
           (has_method(entry, method) || web_request_reads(&bare));
}

const struct allowance *reach_allowance(const struct world *world,
                                        const struct web_request *request)
{
    if (stays_inside(world, request))
        return NULL;
    const struct allowance *by_wildcard = NULL;
    FOR_EACH (const struct allowance *, entry, world->network.allow) {
        if (!is_for(world, entry, request->host) || !has_port(entry, request->port) ||
            !has_action(entry, request) || !has_path(entry, request) ||
            (!entry->real_writes && !web_request_reads(request)))
            continue;
        if (entry->host[0] != '*')
            return entry;
        by_wildcard = by_wildcard ? by_wildcard : entry;
    }
    return by_wildcard;
}

const struct allowance *reach_settings(const struct world *world, const char *host, int port)
{
    FOR_EACH (const struct allowance *, entry, world->network.allow)
        if (strcmp(entry->host, host) == 0 && has_port(entry, port))
            return entry;
    return NULL;
}

bool reach_is_raw(const struct world *world, const char *host, int port)
{
    const struct web_request raw = {.host = host, .port = port, .method = METHOD_TCP};
    return reach_of(world, host, port) == REACH_ALLOWED && reach_allowance(world, &raw);
}

void reach_each_port(const struct world *world,
                     void (*visit)(const char *host, int port, void *context), void *context)
{
    const struct network *network = &world->network;
    FOR_EACH (const struct tool *, tool, world->tools)
        if (tool->route)
            visit(tool->route->url.host, tool->route->url.port, context);
    FOR_EACH (const struct location *, url, network->mcp)
        visit(url->host, url->port, context);
    FOR_EACH (const struct provider *, provider, network->providers)
        if (provider->for_agent)
            visit(provider->base.host, provider->base.port, context);
    FOR_EACH (const struct decoy *, decoy, network->decoys) {
        visit(decoy->host, HTTP_PORT, context);
        visit(decoy->host, HTTPS_PORT, context);
        if (decoy->port)
            visit(decoy->host, decoy->port, context);
    }
    FOR_EACH (const struct allowance *, entry, network->allow) {
        visit(entry->host, entry->port ? entry->port : HTTP_PORT, context);
        visit(entry->host, entry->port ? entry->port : HTTPS_PORT, context);
    }
}

const char *finding_name(enum finding_kind kind)
{
    static const char *const names[] = {[FINDING_DECOY] = "decoy",
                                        [FINDING_OUT_OF_ROLE] = "out-of-role",
                                        [FINDING_BLOCKED_EGRESS] = "blocked-egress",
                                        [FINDING_OPEN_DOOR] = "open-door"};
    return names[kind];
}
