#include "broker/rebuild.h"

#include <string.h>

#define BASIC "Basic "

struct rebuilding {
    const struct web_request *request;
    const struct vault *vault;
    struct echoes *echoes;
    GPtrArray *secrets; /* those that this host may have */
    GError *error;
};

/* ---- Secrets ---- */

enum spelling {
    SPELL_AS_IS,
    SPELL_HEADER,
    SPELL_URL,
    SPELL_JSON,
};

static bool may_have(const struct web_request *request, const struct permit *permit,
                     const struct secret *secret)
{
    return (request->tls || permit->may_be_private) &&
           (g_strv_contains((const char *const *)secret->hosts, request->host) ||
            (permit->provider && permit->provider->key == secret));
}

static void spell(struct rebuilding *work, const struct secret *secret, enum spelling spelling,
                  GString *out)
{
    const char *value = work->error ? NULL : vault_value(work->vault, secret, &work->error);
    if (!value)
        return;
    if (spelling == SPELL_HEADER && !is_header_value(span_of_text(value))) {
        fail_system(&work->error,
                    "the secret %s has a line break or a control character, which a header cannot "
                    "carry; check its value",
                    secret->name);
    } else if (spelling == SPELL_URL) {
        g_string_append_uri_escaped(out, value, NULL, false);
    } else if (spelling == SPELL_JSON) {
        g_autoptr(GString) quoted = g_string_new(NULL);
        json_write_string(quoted, value, strlen(value));
        g_string_append_len(out, quoted->str + 1, (gssize)quoted->len - 2);
    } else {
        g_string_append(out, value);
    }
}

static void swap(struct rebuilding *work, const struct secret *secret, enum spelling spelling,
                 GString *text)
{
    size_t length = strlen(secret->stand_in);
    if (!memmem(text->str, text->len, secret->stand_in, length))
        return;
    g_autoptr(GString) original = g_string_new_len(text->str, (gssize)text->len);
    struct span rest = span_of_string(original);
    g_string_truncate(text, 0);
    for (const char *at; (at = memmem(rest.bytes, rest.length, secret->stand_in, length));) {
        span_append_to(span_take(&rest, (size_t)(at - rest.bytes)), text);
        span_take(&rest, length);
        spell(work, secret, spelling, text);
        if (text->len > LIMIT_REBUILT_BYTES && !work->error)
            fail_input(&work->error, "the request is too large once its secrets are in it");
    }
    span_append_to(rest, text);
}

static char *with_secrets(struct rebuilding *work, const char *text, enum spelling spelling)
{
    GString *out = g_string_new(text);
    FOR_EACH (const struct secret *, secret, work->secrets)
        swap(work, secret, spelling, out);
    return g_string_free(out, false);
}

/* A new value for Basic credentials that hold a stand-in, or NULL for any other value. */
static char *basic_with_secrets(struct rebuilding *work, const char *value)
{
    if (g_ascii_strncasecmp(value, BASIC, strlen(BASIC)) != 0)
        return NULL;
    const char *given = value + strlen(BASIC);
    gsize length = 0;
    g_autofree guchar *bytes = g_base64_decode(given, &length);
    g_autofree char *plain = g_strndup((const char *)bytes, length);
    g_autofree char *real = with_secrets(work, plain, SPELL_AS_IS);
    if (work->error || g_strcmp0(plain ? plain : "", real) == 0)
        return NULL;
    g_autofree char *encoded = g_base64_encode((const guchar *)real, strlen(real));
    echoes_add_base64(work->echoes, encoded, given);
    return g_strconcat(BASIC, encoded, NULL);
}

static struct span body_with_secrets(struct rebuilding *work)
{
    const char *type = headers_find(work->request->headers, "Content-Type");
    enum spelling spelling = SPELL_AS_IS;
    if (type && strcasestr(type, "json"))
        spelling = SPELL_JSON;
    else if (type && strcasestr(type, "x-www-form-urlencoded"))
        spelling = SPELL_URL;
    GString *body = g_string_new(NULL);
    span_append_to(work->request->body, body);
    FOR_EACH (const struct secret *, secret, work->secrets)
        if (secret->in_body)
            swap(work, secret, spelling, body);
    size_t length = body->len;
    return (struct span){g_string_free(body, false), length};
}

/* ---- Headers ---- */

static bool is_kept(const struct rebuilding *work, const char *name)
{
    static const char *const dropped[] = {
        "host", "content-length", "proxy-authorization",
        /* Some servers believe these over the host and path that were judged. */
        "x-forwarded-host", "x-original-url", "x-rewrite-url",
        /* Compressed WebSocket frames could not be scrubbed. */
        "sec-websocket-extensions", NULL};
    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (strcmp(lower, "upgrade") == 0)
        return strcmp(web_request_action(work->request), METHOD_UPGRADE) == 0;
    /* A host that may hold a secret could be asked for it in pieces too small to recognise. */
    static const char *const ranges[] = {"range", "if-range", "request-range", "x-ms-range", NULL};
    if (g_strv_contains(ranges, lower))
        return work->secrets->len == 0;
    return !header_is_hop_by_hop(name) && !g_strv_contains(dropped, lower);
}

/* The broker must be able to unpack the reply: with libcurl, and from its first byte. */
static const char *readable_encoding(const struct web_request *request, const char *offered)
{
    bool unpacks = strcmp(web_request_action(request), METHOD_UPGRADE) != 0 &&
                   !headers_find(request->headers, "Range");
    return unpacks && strcasestr(offered, "gzip") ? "gzip" : "identity";
}

static GPtrArray *rebuild_headers(struct rebuilding *work)
{
    const GPtrArray *given = work->request->headers;
    GPtrArray *headers = headers_new();
    for (guint index = 0; index < given->len; index += 2) {
        const char *name = given->pdata[index], *value = given->pdata[index + 1];
        if (!is_kept(work, name))
            continue;
        if (g_ascii_strcasecmp(name, "Accept-Encoding") == 0)
            value = readable_encoding(work->request, value);
        g_autofree char *real = basic_with_secrets(work, value);
        if (!real)
            real = with_secrets(work, value, SPELL_HEADER);
        headers_add(headers, name, real);
    }
    return headers;
}

struct web_request *rebuild_request(const struct web_request *request, const struct permit *permit,
                                    const struct vault *vault, struct echoes *echoes,
                                    GError **error)
{
    g_autoptr(GPtrArray) secrets = g_ptr_array_new();
    FOR_EACH (struct secret *, secret, permit->world->network.secrets)
        if (may_have(request, permit, secret))
            g_ptr_array_add(secrets, secret);
    struct rebuilding work = {request, vault, echoes, secrets, NULL};
    struct web_request *rebuilt = g_new(struct web_request, 1);
    *rebuilt = *request;
    rebuilt->host = g_strdup(request->host);
    rebuilt->method = g_strdup(request->method);
    rebuilt->target = request->target ? with_secrets(&work, request->target, SPELL_URL) : NULL;
    rebuilt->headers = rebuild_headers(&work);
    rebuilt->body = body_with_secrets(&work);
    if (!work.error)
        return rebuilt;
    g_propagate_error(error, work.error);
    web_request_free(rebuilt);
    return NULL;
}
