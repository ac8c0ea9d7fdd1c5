#include "broker/reply.h"

#include "broker/permit.h"
#include "broker/scrub.h"

#include <curl/curl.h>
#include <string.h>

#define STATUS_SWITCHING 101
#define STATUS_NO_CONTENT 204
#define STATUS_PARTIAL 206
#define STATUS_NOT_MODIFIED 304
#define STATUS_UNAUTHORIZED 401
#define STATUS_FORBIDDEN 403

struct reply {
    struct link *link;
    const struct web_request *request;
    enum reply_state state;
    int status; /* 0 before a status line */
    GPtrArray *headers;
    int64_t head_bytes;
    int64_t length; /* as stated, or -1 */
    bool reframed;  /* the body is not passed on as the host framed it */
    /* The body so far, while the head waits for all of it; else NULL. */
    GString *gathered;
    struct scrub scrub;
};

struct reply *reply_new(struct link *link, const struct echoes *echoes,
                        const struct web_request *request)
{
    struct reply *reply = g_new(struct reply, 1);
    *reply = (struct reply){.link = link,
                            .request = request,
                            .headers = headers_new(),
                            .length = -1,
                            .scrub = {.echoes = echoes}};
    return reply;
}

void reply_free(struct reply *reply)
{
    if (!reply)
        return;
    if (reply->gathered)
        g_string_free(reply->gathered, true);
    scrub_clear(&reply->scrub);
    g_ptr_array_unref(reply->headers);
    g_free(reply);
}

enum reply_state reply_state(const struct reply *reply)
{
    return reply->state;
}

int64_t reply_length(const struct reply *reply)
{
    return reply->reframed ? -1 : reply->length;
}

/* ---- Sending ---- */

static bool is_error(const struct reply *reply)
{
    return reply->status >= 400 && !echoes_are_none(reply->scrub.echoes);
}

/* Providers quote a key that they do not accept, or its ends. */
static void mask_quotes(const struct reply *reply, GString *text)
{
    if (!is_error(reply))
        return;
    echoes_mask_parts(reply->scrub.echoes, text);
    if (reply->status == STATUS_UNAUTHORIZED || reply->status == STATUS_FORBIDDEN)
        mask_elided_words(text);
}

static GString *scrubbed(const struct reply *reply, struct span text)
{
    GString *clean = scrub_whole(reply->scrub.echoes, text);
    mask_quotes(reply, clean);
    return clean;
}

static void send_head(struct reply *reply, int64_t length)
{
    g_autoptr(GPtrArray) headers = headers_new();
    FOR_EACH (const char *, text, reply->headers)
        g_ptr_array_add(headers, g_string_free(scrubbed(reply, span_of_text(text)), false));
    if (length >= 0) {
        g_autofree char *number = g_strdup_printf("%" G_GINT64_FORMAT, length);
        headers_add(headers, "Content-Length", number);
    }
    message_send_head(reply->link, reply->status, headers);
}

static void send_bytes(struct reply *reply, const GString *clean)
{
    for (struct span rest = span_of_string(clean); rest.length > 0;)
        link_send(reply->link, FRAME_BYTES, span_take(&rest, LIMIT_RELAY_BYTES));
}

static void stream(struct reply *reply, struct span bytes, bool last)
{
    g_autoptr(GString) clean = g_string_sized_new(bytes.length);
    scrub_next(&reply->scrub, bytes, last, clean);
    mask_quotes(reply, clean);
    send_bytes(reply, clean);
}

void reply_bytes(struct reply *reply, struct span bytes)
{
    if (reply->state == REPLY_ENDED)
        return;
    if (!reply->gathered) {
        stream(reply, bytes, false);
        return;
    }
    span_append_to(bytes, reply->gathered);
    if (reply->gathered->len > LIMIT_GATHERED_BYTES) {
        g_autoptr(GString) start = g_steal_pointer(&reply->gathered);
        send_head(reply, reply_length(reply));
        stream(reply, span_of_string(start), false);
    }
}

void reply_finish(struct reply *reply)
{
    if (reply->state == REPLY_IN_HEAD)
        reply_fail(reply, ENDING_BROKEN, "the connection ended before a reply came");
    if (reply->state == REPLY_ENDED)
        return;
    if (reply->gathered) {
        g_autoptr(GString) clean = scrubbed(reply, span_of_string(reply->gathered));
        send_head(reply, (int64_t)clean->len);
        send_bytes(reply, clean);
    } else {
        stream(reply, span_of_text(""), true);
    }
    reply->state = REPLY_ENDED;
    message_send_end(reply->link, ENDING_WHOLE, "");
}

void reply_fail(struct reply *reply, enum ending ending, const char *format, ...)
{
    if (reply->state == REPLY_ENDED)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *why = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GString) clean = scrub_whole(reply->scrub.echoes, span_of_text(why));
    echoes_mask_parts(reply->scrub.echoes, clean);
    g_string_prepend(g_string_prepend(clean, ": "), reply->request->host);
    reply->state = REPLY_ENDED;
    message_send_end(reply->link, ending, clean->str);
}

/* ---- The head ---- */

void reply_open_raw(struct reply *reply)
{
    reply->state = REPLY_SWITCHED;
    reply->scrub.manner = SCRUB_DIALOGUE;
    send_head(reply, -1);
}

static bool is_upgrade(const struct reply *reply)
{
    return strcmp(web_request_action(reply->request), METHOD_UPGRADE) == 0;
}

/* A head that states a length waits for a short body, in which stand-ins may then take any room. */
static void begin_body(struct reply *reply)
{
    reply->state = REPLY_IN_BODY;
    int64_t length = reply->status == STATUS_NO_CONTENT ? -1 : reply_length(reply);
    const char *type = headers_find(reply->headers, "Content-Type");
    bool has_body = strcmp(reply->request->method, "HEAD") != 0 &&
                    reply->status != STATUS_NO_CONTENT && reply->status != STATUS_NOT_MODIFIED;
    bool is_short = length >= 0 && length <= LIMIT_GATHERED_BYTES &&
                    reply->status != STATUS_PARTIAL && !(type && strcasestr(type, "event-stream"));
    if (length >= 0 || reply->status == STATUS_PARTIAL)
        reply->scrub.manner = SCRUB_OVERWRITE;
    if (has_body && !echoes_are_none(reply->scrub.echoes) && (is_short || is_error(reply)))
        reply->gathered = g_string_new(NULL);
    else
        send_head(reply, length);
}

static void end_head(struct reply *reply)
{
    if (reply->status >= 200) {
        begin_body(reply);
    } else if (reply->status != STATUS_SWITCHING) {
        reply->status = 0;
        reply->length = -1;
        reply->reframed = false;
        g_ptr_array_set_size(reply->headers, 0);
    } else if (is_upgrade(reply) && !headers_find(reply->headers, "Sec-WebSocket-Extensions")) {
        reply_open_raw(reply);
    } else {
        reply_fail(reply, ENDING_BROKEN, "it switched to a protocol that was not asked for");
    }
}

static bool is_unpacked(const char *coding)
{
    int features = curl_version_info(CURLVERSION_NOW)->features;
    if (strcmp(coding, "br") == 0)
        return features & CURL_VERSION_BROTLI;
    if (strcmp(coding, "zstd") == 0)
        return features & CURL_VERSION_ZSTD;
    return g_strv_contains((const char *const[]){"gzip", "x-gzip", "deflate", NULL}, coding) &&
           features & CURL_VERSION_LIBZ;
}

static void read_codings(struct reply *reply, const char *value, bool of_transfer)
{
    g_autofree char *lower = g_ascii_strdown(value, -1);
    g_auto(GStrv) codings = g_strsplit(lower, ",", -1);
    for (char **coding = codings; *coding; coding++) {
        if (!*g_strstrip(*coding) || strcmp(*coding, "identity") == 0)
            continue;
        reply->reframed = true;
        if (of_transfer ? strcmp(*coding, "chunked") != 0 : !is_unpacked(*coding))
            reply_fail(reply, ENDING_BROKEN,
                       "its reply has the encoding \"%s\", which Paddock "
                       "cannot read, and so does not pass on",
                       value);
    }
}

static bool read_length(struct reply *reply, const char *value)
{
    guint64 length = 0;
    if (!g_ascii_string_to_unsigned(value, 10, 0, G_MAXINT64, &length, NULL) ||
        (reply->length >= 0 && reply->length != (int64_t)length))
        return false;
    reply->length = (int64_t)length;
    return true;
}

static bool read_header(struct reply *reply, struct span line)
{
    struct span before;
    if (!span_cut(&line, ':', &before) || !is_header_name(before) ||
        !is_header_value(span_trim(line)))
        return false;
    g_autofree char *name = span_dup(before);
    g_autofree char *value = span_dup(span_trim(line));
    bool of_transfer = g_ascii_strcasecmp(name, "Transfer-Encoding") == 0;
    if (g_ascii_strcasecmp(name, "Content-Length") == 0)
        return read_length(reply, value);
    if (of_transfer || g_ascii_strcasecmp(name, "Content-Encoding") == 0)
        read_codings(reply, value, of_transfer);
    /* Alt-Svc would send the agent to ports and protocols that have no door. */
    else if (reply->status == STATUS_SWITCHING ||
             (!header_is_hop_by_hop(name) && g_ascii_strcasecmp(name, "Alt-Svc") != 0))
        headers_add(reply->headers, name, value);
    return true;
}

/* The reason phrase is never passed on. */
static bool read_status(struct reply *reply, struct span line)
{
    struct span version;
    if (!span_cut(&line, ' ', &version) || !span_is(span_take(&version, 7), "HTTP/1."))
        return false;
    g_autofree char *digits = span_dup(span_trim(span_take(&line, 4)));
    guint64 status = 0;
    bool valid = g_ascii_string_to_unsigned(digits, 10, 100, 999, &status, NULL);
    reply->status = (int)status;
    return valid;
}

void reply_line(struct reply *reply, struct span line)
{
    if (reply->state != REPLY_IN_HEAD)
        return;
    reply->head_bytes += (int64_t)line.length + 1;
    if (reply->head_bytes > LIMIT_HTTP_HEAD_BYTES)
        reply_fail(reply, ENDING_BROKEN, "the head of its reply is too long");
    else if (reply->status && (line.length == 0 || span_is(line, "\r")))
        end_head(reply);
    else if (!(reply->status ? read_header(reply, line) : read_status(reply, line)))
        reply_fail(reply, ENDING_BROKEN, "its reply is not well-formed HTTP/1.1");
}
