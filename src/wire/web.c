#include "wire/web.h"

#include <string.h>

GPtrArray *headers_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

void headers_add(GPtrArray *headers, const char *name, const char *value)
{
    g_ptr_array_add(headers, g_strdup(name));
    g_ptr_array_add(headers, g_strdup(value));
}

const char *headers_find(const GPtrArray *headers, const char *name)
{
    for (guint index = 0; headers && index < headers->len; index += 2)
        if (g_ascii_strcasecmp(headers->pdata[index], name) == 0)
            return headers->pdata[index + 1];
    return NULL;
}

bool header_is_hop_by_hop(const char *name)
{
    static const char *const names[] = {
        "connection",        "keep-alive", "proxy-connection", "te", "trailer", "upgrade",
        "transfer-encoding", "expect",     "http2-settings",   NULL};
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return g_strv_contains(names, lower);
}

const char *web_request_action(const struct web_request *request)
{
    /* Java's clients offer h2c or TLS with each plain request, and go on when that is ignored. */
    const char *upgrade = headers_find(request->headers, "Upgrade");
    bool ignored = !upgrade || strcmp(upgrade, "h2c") == 0 || g_str_has_prefix(upgrade, "TLS/");
    return ignored ? request->method : METHOD_UPGRADE;
}

bool web_request_reads(const struct web_request *request)
{
    const char *action = web_request_action(request);
    return (strcmp(action, "GET") == 0 || strcmp(action, "HEAD") == 0) &&
           request->body.length == 0 && !headers_find(request->headers, "X-HTTP-Method-Override") &&
           !headers_find(request->headers, "X-HTTP-Method") &&
           !headers_find(request->headers, "X-Method-Override");
}

char *web_request_path(const struct web_request *request)
{
    const char *target = request->target ? request->target : "";
    return g_strndup(target, strcspn(target, "?"));
}

char *web_request_url(const struct web_request *request)
{
    const char *scheme = request->tls ? "https" : "http";
    bool usual_port = request->target && request->port == (request->tls ? 443 : 80);
    g_autofree char *origin =
        g_uri_join(G_URI_FLAGS_ENCODED, request->target ? scheme : "tcp", NULL, request->host,
                   usual_port ? -1 : request->port, "", NULL, NULL);
    return g_strconcat(origin, request->target, NULL);
}

struct web_request *web_request_copy(const struct web_request *request)
{
    GPtrArray *headers = headers_new();
    for (guint index = 0; request->headers && index < request->headers->len; index++)
        g_ptr_array_add(headers, g_strdup(request->headers->pdata[index]));
    struct web_request *copy = g_new(struct web_request, 1);
    *copy = (struct web_request){
        request->tls,
        g_strdup(request->host),
        request->port,
        g_strdup(request->method),
        g_strdup(request->target),
        headers,
        {g_memdup2(request->body.bytes, request->body.length), request->body.length}};
    return copy;
}

void web_request_free(struct web_request *copy)
{
    if (!copy)
        return;
    g_free((char *)copy->host);
    g_free((char *)copy->method);
    g_free((char *)copy->target);
    g_ptr_array_unref((GPtrArray *)copy->headers);
    g_free((char *)copy->body.bytes);
    g_free(copy);
}

static bool is_authority_byte(unsigned char byte)
{
    return g_ascii_isalnum(byte) || (byte && strchr(".-_:[]", byte));
}

char *web_host_parse(const char *authority, int *port)
{
    g_autofree char *uri = g_strconcat("tcp://", authority, NULL);
    g_autofree char *host = NULL;
    if (!span_all(span_of_text(authority), is_authority_byte) ||
        !g_uri_split_network(uri, G_URI_FLAGS_NONE, NULL, &host, port, NULL) || !*host)
        return NULL;
    return g_ascii_strdown(host, (gssize)strlen(host) - g_str_has_suffix(host, "."));
}
