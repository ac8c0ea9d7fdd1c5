#include "base/span.h"
#include "starter/operation.h"
#include "wire/web.h"

#include <string.h>

#define PLACEHOLDER_ORIGIN "https://api.example"

/* A new copy of a server's URL with the default for each variable, or NULL if one has none. */
static char *server_url(const json_t *server)
{
    const char *url = json_get_string(server, "url");
    if (!url)
        return NULL;
    g_autoptr(GString) filled = g_string_new(NULL);
    struct span rest = span_of_text(url), part;
    while (span_cut(&rest, '{', &part)) {
        span_append_to(part, filled);
        const json_t *variable =
            span_cut(&rest, '}', &part)
                ? json_object_getn(json_object_get(server, "variables"), part.bytes, part.length)
                : NULL;
        if (!json_object_get(variable, "default"))
            return NULL;
        g_autofree char *value = json_plain_text(json_object_get(variable, "default"));
        g_string_append(filled, value);
    }
    span_append_to(rest, filled);
    return g_strdup(g_strstrip(filled->str));
}

/* Paddock answers names, and leaves localhost to the agent's own servers. */
static bool can_be_mocked(const char *spelt)
{
    g_autofree char *host = spelt ? web_host_parse(spelt, &(int){0}) : NULL;
    return host && !g_hostname_is_ip_address(host) && !g_str_equal(host, "localhost") &&
           !g_str_has_suffix(host, ".localhost");
}

static void append_escaped(GString *url, struct span text)
{
    g_autofree char *plain = span_dup(text);
    for (const char *at = plain; *at; at++) {
        bool escape = *at == '%' && g_ascii_isxdigit(at[1]) && g_ascii_isxdigit(at[2]);
        if (escape || g_ascii_isalnum(*at) || strchr("-._~!&'()*+,;=:@/?", *at) ||
            (*at == '$' && at[1]))
            g_string_append_c(url, *at);
        else
            g_string_append_printf(url, "%%%02X", (unsigned char)*at);
    }
}

/* Sets `base` to a server's URL with no final "/". Returns whether its host could be kept. */
static bool read_server(const json_t *server, GString *base)
{
    g_autofree char *url = server_url(server);
    g_autofree char *scheme = NULL, *host = NULL, *path = NULL;
    int port = -1;
    if (url)
        g_uri_split(url, G_URI_FLAGS_ENCODED, &scheme, NULL, &host, &port, &path, NULL, NULL, NULL);
    bool kept = can_be_mocked(host) && port != 0 &&
                (!scheme || g_str_equal(scheme, "http") || g_str_equal(scheme, "https"));
    g_autofree char *origin = kept ? g_uri_join(G_URI_FLAGS_NONE, scheme ? scheme : "https", NULL,
                                                host, port, "", NULL, NULL)
                                   : g_strdup(PLACEHOLDER_ORIGIN);
    g_autofree char *folder = g_canonicalize_filename(path ? path + strspn(path, "/") : "", "/");
    append_escaped(g_string_assign(base, origin), span_of_text(folder[1] ? folder : ""));
    return kept;
}

static void read_base(const struct operation *operation, GString *base)
{
    const json_t *holders[] = {operation->fields, operation->item, operation->spec->root};
    const json_t *servers = NULL;
    for (size_t at = 0; at < G_N_ELEMENTS(holders) && json_array_size(servers) == 0; at++)
        servers = json_object_get(holders[at], "servers");
    for (size_t index = 0; index < json_array_size(servers); index++) {
        if (!read_server(json_array_get(servers, index), base))
            continue;
        if (json_array_size(servers) > 1)
            spec_note(operation->spec, "left out every server but %s", base->str);
        return;
    }
    read_server(json_array_get(servers, 0), base);
    spec_note(operation->spec,
              "no server has a host name that can be mocked; replace " PLACEHOLDER_ORIGIN
              " with the one that your agent calls");
}

char *route_of(const struct operation *operation, const json_t *names)
{
    /* Some documents tell two operations on one path apart by a fragment, which is never sent. */
    struct span rest = {operation->path, strcspn(operation->path, "#")}, part;
    if (*operation->path != '/')
        return NULL;
    g_autoptr(GString) url = g_string_new(NULL);
    read_base(operation, url);
    while (span_cut(&rest, '{', &part)) {
        append_escaped(url, part);
        if (!span_cut(&rest, '}', &part) || g_str_has_suffix(url->str, "}"))
            return NULL;
        const char *name = json_string_value(json_object_getn(names, part.bytes, part.length));
        g_string_append_printf(url, "{%s}", name);
    }
    append_escaped(url, rest);
    return g_strjoin(" ", operation->method, url->str, NULL);
}
