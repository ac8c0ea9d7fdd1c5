#include "broker/tunnel.h"

#include <string.h>

struct tunnel {
    struct outbound outbound;
    curl_socket_t socket;
    struct event *readable, *writable; /* NULL unless it is connected */
    GString *handshake;                /* what is still to be sent of the request to upgrade */
    GString *line;                     /* of the head of the reply to that */
    int64_t body_bytes;                /* read so far, of a reply that declines */
    GString *output;
    bool output_ends;
};

static struct reply *reply_of(const struct tunnel *tunnel)
{
    return tunnel->outbound.errand->reply;
}

static void hang_up(struct tunnel *tunnel)
{
    g_clear_pointer(&tunnel->readable, event_free);
    g_clear_pointer(&tunnel->writable, event_free);
    outbound_close(&tunnel->outbound);
}

/* ---- To the host ---- */

static GString *write_handshake(const struct web_request *request)
{
    GString *out = g_string_new(NULL);
    if (!request->target)
        return out;
    struct web_request root = *request;
    root.target = "";
    g_autofree char *origin = web_request_url(&root);
    g_string_printf(out, "%s %s HTTP/1.1\r\nHost: %s\r\nConnection: Upgrade\r\n", request->method,
                    request->target, strstr(origin, "://") + strlen("://"));
    for (guint index = 0; index < request->headers->len; index += 2)
        g_string_append_printf(out, "%s: %s\r\n", (const char *)request->headers->pdata[index],
                               (const char *)request->headers->pdata[index + 1]);
    if (request->body.length > 0)
        g_string_append_printf(out, "Content-Length: %zu\r\n", request->body.length);
    span_append_to(request->body, g_string_append(out, "\r\n"));
    return out;
}

/* Returns whether none is left. What a host no longer takes is dropped: reading tells its end. */
static bool flush(struct tunnel *tunnel, GString *bytes)
{
    while (bytes->len > 0) {
        size_t count = 0;
        CURLcode code = curl_easy_send(tunnel->outbound.handle, bytes->str, bytes->len, &count);
        if (code == CURLE_AGAIN) {
            event_add(tunnel->writable, NULL);
            return false;
        }
        g_string_erase(bytes, 0, code == CURLE_OK ? (gssize)count : -1);
    }
    return true;
}

static void write_some(struct tunnel *tunnel)
{
    if (tunnel->writable && flush(tunnel, tunnel->handshake) &&
        reply_state(reply_of(tunnel)) == REPLY_SWITCHED && flush(tunnel, tunnel->output) &&
        tunnel->output_ends)
        shutdown(tunnel->socket, SHUT_WR);
    link_hold(tunnel->outbound.errand->link, tunnel->output->len >= LIMIT_RELAY_BYTES);
}

static void on_writable(G_GNUC_UNUSED int fd, G_GNUC_UNUSED short what, void *context)
{
    write_some(context);
}

void tunnel_send(struct tunnel *tunnel, struct span bytes)
{
    if (reply_state(reply_of(tunnel)) == REPLY_ENDED)
        return;
    span_append_to(bytes, tunnel->output);
    tunnel->output_ends |= bytes.length == 0;
    write_some(tunnel);
}

/* ---- From the host ---- */

static void read_head(struct tunnel *tunnel, struct span *bytes)
{
    struct reply *reply = reply_of(tunnel);
    while (reply_state(reply) == REPLY_IN_HEAD && bytes->length > 0) {
        struct span part;
        bool whole = span_cut(bytes, '\n', &part);
        span_append_to(whole ? part : span_take(bytes, bytes->length), tunnel->line);
        if (whole || tunnel->line->len > LIMIT_HTTP_HEAD_BYTES) {
            reply_line(reply, span_of_string(tunnel->line));
            g_string_truncate(tunnel->line, 0);
        }
    }
}

/* libcurl does not read this reply for us, so a body that is chunked or packed is left out. */
static void read_refusal(struct tunnel *tunnel, struct span bytes)
{
    struct reply *reply = reply_of(tunnel);
    int64_t length = MAX(reply_length(reply), 0);
    struct span part = span_take(&bytes, (size_t)(length - tunnel->body_bytes));
    reply_bytes(reply, part);
    tunnel->body_bytes += (int64_t)part.length;
    if (tunnel->body_bytes == length)
        reply_finish(reply);
}

static void take(struct tunnel *tunnel, struct span bytes)
{
    struct reply *reply = reply_of(tunnel);
    if (bytes.length == 0 && reply_state(reply) == REPLY_IN_BODY)
        reply_fail(reply, ENDING_BROKEN, "its reply broke off");
    else if (bytes.length == 0)
        reply_finish(reply);
    read_head(tunnel, &bytes);
    if (reply_state(reply) == REPLY_IN_BODY)
        read_refusal(tunnel, bytes);
    else if (reply_state(reply) == REPLY_SWITCHED)
        reply_bytes(reply, bytes);
}

/* TLS may hold more than the socket shows, so it reads until there is none or no room for it. */
static void read_some(struct tunnel *tunnel)
{
    CURLcode code = CURLE_OK;
    while (code == CURLE_OK && reply_state(reply_of(tunnel)) != REPLY_ENDED &&
           !link_is_full(tunnel->outbound.errand->link)) {
        char bytes[LIMIT_RELAY_READ_BYTES];
        size_t count = 0;
        code = curl_easy_recv(tunnel->outbound.handle, bytes, sizeof bytes, &count);
        if (code == CURLE_OK)
            take(tunnel, (struct span){bytes, count});
        else if (code != CURLE_AGAIN)
            outbound_fail(&tunnel->outbound, code);
    }
    if (reply_state(reply_of(tunnel)) == REPLY_ENDED) {
        hang_up(tunnel);
        return;
    }
    if (code == CURLE_AGAIN)
        event_add(tunnel->readable, NULL);
    write_some(tunnel);
}

static void on_readable(G_GNUC_UNUSED int fd, G_GNUC_UNUSED short what, void *context)
{
    read_some(context);
}

void tunnel_resume(struct tunnel *tunnel)
{
    if (tunnel->readable && !event_pending(tunnel->readable, EV_READ, NULL))
        read_some(tunnel);
}

/* ---- Its life ---- */

static void connected(CURLcode code, void *context)
{
    struct tunnel *tunnel = context;
    const struct errand *errand = tunnel->outbound.errand;
    if (code == CURLE_OK)
        code = curl_easy_getinfo(tunnel->outbound.handle, CURLINFO_ACTIVESOCKET, &tunnel->socket);
    if (code != CURLE_OK || tunnel->socket == CURL_SOCKET_BAD) {
        outbound_fail(&tunnel->outbound, code == CURLE_OK ? CURLE_COULDNT_CONNECT : code);
        hang_up(tunnel);
        return;
    }
    tunnel->outbound.sent = true;
    tunnel->readable = event_new(errand->loop, tunnel->socket, EV_READ, on_readable, tunnel);
    tunnel->writable = event_new(errand->loop, tunnel->socket, EV_WRITE, on_writable, tunnel);
    if (!errand->request->target)
        reply_open_raw(errand->reply);
    read_some(tunnel);
}

struct tunnel *tunnel_start(const struct errand *errand)
{
    struct tunnel *tunnel = g_new0(struct tunnel, 1);
    tunnel->handshake = write_handshake(errand->request);
    tunnel->line = g_string_new(NULL);
    tunnel->output = g_string_new(NULL);
    outbound_open(&tunnel->outbound, errand);
    transfers_connect(tunnel->outbound.pool, tunnel->outbound.handle, connected, tunnel);
    tunnel->outbound.in_pool = true;
    return tunnel;
}

void tunnel_free(struct tunnel *tunnel)
{
    if (!tunnel)
        return;
    hang_up(tunnel);
    g_string_free(tunnel->handshake, true);
    g_string_free(tunnel->line, true);
    g_string_free(tunnel->output, true);
    g_free(tunnel);
}
