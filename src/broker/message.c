/* Each message is a list of strings, each ended by a NUL. */
#include "broker/message.h"

#include <string.h>

static void put_text(GString *out, const char *text)
{
    g_string_append_len(out, text, (gssize)strlen(text) + 1);
}

static void put_number(GString *out, guint64 number)
{
    g_string_append_printf(out, "%" G_GUINT64_FORMAT, number);
    g_string_append_c(out, '\0');
}

static void put_headers(GString *out, const GPtrArray *headers)
{
    for (guint index = 0; headers && index < headers->len; index++)
        put_text(out, headers->pdata[index]);
}

/* Borrowed from the payload; "" once that has run out. */
static const char *take_text(struct span *payload)
{
    struct span text;
    return span_cut(payload, '\0', &text) ? text.bytes : "";
}

static guint64 take_number(struct span *payload)
{
    return g_ascii_strtoull(take_text(payload), NULL, 10);
}

static GPtrArray *take_headers(struct span *payload)
{
    GPtrArray *headers = headers_new();
    for (struct span name; span_cut(payload, '\0', &name);)
        headers_add(headers, name.bytes, take_text(payload));
    return headers;
}

void message_send_request(struct link *link, struct sender sender,
                          const struct web_request *request)
{
    g_autoptr(GString) out = g_string_new(NULL);
    put_number(out, sender.world);
    put_number(out, sender.model_call);
    put_number(out, request->tls);
    put_number(out, (guint64)request->port);
    put_text(out, request->host);
    put_text(out, request->method);
    put_text(out, request->target ? request->target : "");
    put_headers(out, request->headers);
    link_send(link, FRAME_BODY, request->body);
    link_send(link, FRAME_REQUEST, span_of_string(out));
}

struct web_request *message_read_request(struct span payload, struct sender *sender)
{
    struct web_request *request = g_new0(struct web_request, 1);
    sender->world = take_number(&payload);
    sender->model_call = take_number(&payload) != 0;
    request->tls = take_number(&payload) != 0;
    request->port = (int)take_number(&payload);
    request->host = g_strdup(take_text(&payload));
    request->method = g_strdup(take_text(&payload));
    const char *target = take_text(&payload);
    request->target = *target ? g_strdup(target) : NULL;
    request->headers = take_headers(&payload);
    return request;
}

void message_send_head(struct link *link, int status, const GPtrArray *headers)
{
    g_autoptr(GString) out = g_string_new(NULL);
    put_number(out, (guint64)status);
    put_headers(out, headers);
    link_send(link, FRAME_HEAD, span_of_string(out));
}

GPtrArray *message_read_head(struct span payload, int *status)
{
    *status = (int)take_number(&payload);
    return take_headers(&payload);
}

void message_send_end(struct link *link, enum ending ending, const char *why)
{
    g_autoptr(GString) out = g_string_new(NULL);
    put_number(out, ending);
    put_text(out, why);
    link_send(link, FRAME_END, span_of_string(out));
}

char *message_read_end(struct span payload, enum ending *ending)
{
    *ending = (enum ending)take_number(&payload);
    return g_strdup(take_text(&payload));
}
