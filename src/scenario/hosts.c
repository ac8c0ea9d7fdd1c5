#include "scenario/hosts.h"

#include "scenario/fields.h"
#include "wire/address.h"

#include <arpa/inet.h>
#include <string.h>

enum {
    LONGEST_NAME = 253,
    LONGEST_LABEL = 63,
};

static char *spell_address(const char *text)
{
    int family = strchr(text, ':') ? AF_INET6 : AF_INET;
    struct in6_addr bytes;
    char spelt[INET6_ADDRSTRLEN];
    return inet_pton(family, text, &bytes) == 1
               ? g_strdup(inet_ntop(family, &bytes, spelt, sizeof spelt))
               : NULL;
}

static bool is_label(const char *label, bool may_glob)
{
    size_t length = strspn(label, may_glob ? G_CSET_a_2_z G_CSET_DIGITS "-_*?"
                                           : G_CSET_a_2_z G_CSET_DIGITS "-_");
    return length > 0 && length <= LONGEST_LABEL && !label[length];
}

/* A resolver reads a name that ends in a number, such as 127.1 or 0x7f000001, as an address. */
static bool is_number(const char *label)
{
    return g_str_has_prefix(label, "0x") || !label[strspn(label, G_CSET_DIGITS)];
}

static char *spell_name(const char *text, enum host_form form)
{
    g_autofree char *name = strlen(text) <= 4 * LONGEST_NAME ? g_hostname_to_ascii(text) : NULL;
    if (name && g_str_has_suffix(name, "."))
        name[strlen(name) - 1] = '\0';
    if (!name || !*name || strlen(name) > LONGEST_NAME)
        return NULL;
    g_auto(GStrv) labels = g_strsplit(name, ".", -1);
    bool is_glob = form == HOST_GLOB && strpbrk(name, "*?");
    for (char **label = labels; *label; label++) {
        bool is_wildcard = form == HOST_WILDCARD && label == labels && g_str_equal(*label, "*");
        if ((!is_wildcard && !is_label(*label, is_glob)) ||
            (!label[1] && !is_glob && is_number(*label)))
            return NULL;
    }
    return g_steal_pointer(&name);
}

static char *spell_host(const char *text, enum host_form form)
{
    bool bracketed = *text == '[' && g_str_has_suffix(text, "]") && strchr(text, ':');
    g_autofree char *bare = bracketed ? g_strndup(text + 1, strlen(text) - 2) : g_strdup(text);
    char *address = spell_address(bare);
    return address ? address : spell_name(text, form);
}

static char *read_authority(const struct node *node, const char *text, enum host_form form,
                            int *port, GError **error)
{
    static const char *const wanted[] = {
        [HOST_EXACT] = "one exact name or address, such as api.example.com",
        [HOST_WILDCARD] = "a name, an address, \"*.DOMAIN\" or \"*\"",
        [HOST_GLOB] = "a name, an address or a glob, such as \"*.example.com\"",
    };
    const char *colon = strrchr(text, ':');
    bool has_port = colon && (colon == strchr(text, ':') || colon[-1] == ']');
    g_autofree char *written = g_strndup(text, has_port ? (size_t)(colon - text) : strlen(text));
    g_autofree char *host = spell_host(written, form);
    guint64 number = 0;
    if (strchr(text, '@'))
        fail_at(error, node->place, "a host cannot carry a user or password; use \"secrets\"");
    else if (!host)
        fail_at(error, node->place, "\"%s\" is no host; write %s", written, wanted[form]);
    else if (has_port && !g_ascii_string_to_unsigned(colon + 1, 10, 1, G_MAXUINT16, &number, NULL))
        fail_at(error, node->place, "\"%s\" is no port; write a number from 1 to 65535", colon + 1);
    else {
        *port = (int)number;
        return g_steal_pointer(&host);
    }
    return NULL;
}

static bool split_url(struct location *url, char **query, const struct node *node, const char *text,
                      enum host_form form, GError **error)
{
    url->tls = g_ascii_strncasecmp(text, "https://", strlen("https://")) == 0;
    if ((!url->tls && g_ascii_strncasecmp(text, "http://", strlen("http://")) != 0) ||
        strpbrk(text, " #"))
        return fail_at(error, node->place,
                       "\"%s\" is no URL; write one that starts with https:// or http://, with no "
                       "space or \"#\"",
                       text);
    const char *start = strstr(text, "//") + 2;
    const char *path = start + strcspn(start, "/?");
    const char *mark = strchr(path, '?');
    g_autofree char *authority = g_strndup(start, (size_t)(path - start));
    url->host = read_authority(node, authority, form, &url->port, error);
    if (!url->port)
        url->port = url->tls ? 443 : 80;
    url->path = g_strndup(path, strcspn(path, "?"));
    *query = mark ? g_strdup(mark + 1) : NULL;
    return url->host != NULL;
}

static char *read_origin(const struct node *node, enum host_form form, int *port, GError **error)
{
    g_auto(location_t) url = {0};
    g_autofree char *query = NULL;
    if (!strstr(node->text, "://")) {
        size_t length = strcspn(node->text, "/");
        g_autofree char *authority = g_strndup(node->text, length);
        url.host = read_authority(node, authority, form, &url.port, error);
        url.path = g_strdup(node->text + length);
    } else {
        split_url(&url, &query, node, node->text, form, error);
    }
    *port = url.port;
    if (!url.host || (!query && strlen(url.path) <= 1))
        return g_steal_pointer(&url.host);
    if (form == HOST_WILDCARD)
        fail_at(error, node->place,
                "a host has no path or query; write {host: \"%s\", paths: [\"%s*\"]}", url.host,
                url.path);
    else
        fail_at(error, node->place, "a host has no path or query; write just %s", url.host);
    return NULL;
}

char *host_read(const struct node *node, enum host_form form, int *port, GError **error)
{
    int stated = 0;
    g_autofree char *host = field_name(node, "a host", error)
                                ? read_origin(node, form, port ? port : &stated, error)
                                : NULL;
    if (!host || !stated)
        return g_steal_pointer(&host);
    fail_at(error, node->place, "a host here is no URL and has no port; write just %s", host);
    return NULL;
}

bool location_split(struct location *url, char **query, const struct node *node, const char *text,
                    GError **error)
{
    return split_url(url, query, node, text, HOST_EXACT, error);
}

bool location_read(struct location *url, const struct node *node, GError **error)
{
    g_autofree char *query = NULL;
    return field_name(node, "a URL", error) &&
           location_split(url, &query, node, node->text, error) &&
           ((!query && !strpbrk(url->path, "{}")) ||
            fail_at(error, node->place,
                    "this URL cannot have a query or a placeholder; remove it"));
}

void location_clear(struct location *url)
{
    g_clear_pointer(&url->host, g_free);
    g_clear_pointer(&url->path, g_free);
}

bool host_is_loopback(const char *host)
{
    return g_str_equal(host, "localhost") || g_str_equal(host, "::1") ||
           (g_hostname_is_ip_address(host) && g_str_has_prefix(host, "127."));
}

bool host_is_private(const char *host)
{
    return host_is_loopback(host) || (g_hostname_is_ip_address(host) && address_kind(host));
}
