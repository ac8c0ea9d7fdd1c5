#include "broker/outbound.h"

#include "wire/address.h"

#include <netdb.h>
#include <stdlib.h>
#include <string.h>

struct pools {
    struct event_base *loop;
    GHashTable *by_key;
};

struct pools *pools_new(struct event_base *loop)
{
    struct pools *pools = g_new(struct pools, 1);
    *pools = (struct pools){loop, g_hash_table_new(g_str_hash, g_str_equal)};
    return pools;
}

static struct transfers *find_pool(struct pools *pools, bool may_be_private, const char *ca)
{
    g_autofree char *key = g_strconcat(may_be_private ? "private " : "public ", ca, NULL);
    struct transfers *pool = g_hash_table_lookup(pools->by_key, key);
    if (!pool) {
        pool = transfers_new(pools->loop);
        g_hash_table_insert(pools->by_key, g_steal_pointer(&key), pool);
    }
    return pool;
}

bool outbound_admits(struct outbound *outbound, const char *address)
{
    const char *kind = outbound->errand->permit.may_be_private ? NULL : address_kind(address);
    if (kind)
        outbound->refused = kind;
    else
        outbound->tried = true;
    return !kind;
}

static curl_socket_t open_socket(void *context, G_GNUC_UNUSED curlsocktype purpose,
                                 struct curl_sockaddr *peer)
{
    char address[NI_MAXHOST];
    if (getnameinfo(&peer->addr, peer->addrlen, address, sizeof address, NULL, 0, NI_NUMERICHOST))
        return CURL_SOCKET_BAD;
    address[strcspn(address, "%")] = '\0';
    if (!outbound_admits(context, address))
        return CURL_SOCKET_BAD;
    return socket(peer->family, peer->socktype | SOCK_CLOEXEC, peer->protocol);
}

/* The name stays for Host, SNI and the certificate, and is not looked up. */
static struct curl_slist *detour_for(const struct allowance *entry, int port)
{
    if (!entry || !entry->address)
        return NULL;
    g_autofree char *rule =
        g_strdup_printf(strchr(entry->address, ':') ? "::[%s]:%d" : "::%s:%d", entry->address,
                        entry->address_port ? entry->address_port : port);
    return curl_slist_append(NULL, rule);
}

static const char *authorities_for(const struct allowance *entry)
{
    const char *own = getenv("SSL_CERT_FILE");
    if (entry && entry->ca)
        return entry->ca;
    return own && *own ? own : NULL;
}

static void set_trust(CURL *handle, const char *ca)
{
    if (ca)
        curl_easy_setopt(handle, CURLOPT_CAINFO, ca);
    /* Without a folder of certificates, a pool parses its bundle only once. */
    curl_easy_setopt(handle, CURLOPT_CAPATH, NULL);
    curl_easy_setopt(handle, CURLOPT_CA_CACHE_TIMEOUT, -1L);
    curl_easy_setopt(handle, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
}

void outbound_open(struct outbound *outbound, const struct errand *errand)
{
    const struct web_request *request = errand->request;
    const char *ca = authorities_for(errand->permit.entry);
    *outbound = (struct outbound){
        .errand = errand,
        .pool = find_pool(errand->pools, errand->permit.may_be_private, ca),
        .detour = detour_for(errand->permit.entry, request->port),
    };
    CURL *handle = outbound->handle = curl_easy_init();
    g_assert(handle);
    g_autofree char *origin = g_uri_join(G_URI_FLAGS_NONE, request->tls ? "https" : "http", NULL,
                                         request->host, request->port, "/", NULL, NULL);
    curl_easy_setopt(handle, CURLOPT_URL, origin);
    curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(handle, CURLOPT_PROXY, "");
    curl_easy_setopt(handle, CURLOPT_CONNECT_TO, outbound->detour);
    /* With one request on a connection, a slow reader holds back only its own. */
    curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(handle, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(handle, CURLOPT_OPENSOCKETDATA, outbound);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)LIMIT_CONNECT_SECONDS);
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    /* Or else giving up a request would wait for its lookup, and stall all others. */
    curl_easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, outbound->problem);
    set_trust(handle, ca);
}

void outbound_close(struct outbound *outbound)
{
    if (outbound->in_pool)
        transfers_remove(outbound->pool, outbound->handle);
    outbound->in_pool = false;
    g_clear_pointer(&outbound->handle, curl_easy_cleanup);
    g_clear_pointer(&outbound->detour, curl_slist_free_all);
}

void outbound_fail(const struct outbound *outbound, CURLcode code)
{
    struct reply *reply = outbound->errand->reply;
    if (outbound->refused && !outbound->tried)
        reply_fail(reply, ENDING_REFUSED,
                   "its address is not public (%s); if that is meant, add `private: true` to its "
                   "entry in network.allow",
                   outbound->refused);
    else
        reply_fail(reply, outbound->sent ? ENDING_BROKEN : ENDING_UNSENT, "%s",
                   *outbound->problem ? outbound->problem : curl_easy_strerror(code));
}
