#include "door/dns_stream.h"

#include "base/binary.h"

#define LENGTH_BYTES 2

struct stream {
    struct connection *connection;
    const struct dns_handler *handler;
    void *context;
    GString *message; /* with its length */
    bool used;
};

static void *open_stream(struct connection *connection, const void *handler, void *context)
{
    struct stream *stream = g_new(struct stream, 1);
    *stream = (struct stream){connection, handler, context, g_string_new(NULL), false};
    return stream;
}

static void refuse(struct stream *stream)
{
    stream->handler->misused(stream->context);
    connection_finish(stream->connection);
}

static void answer(struct stream *stream, struct span message)
{
    g_autoptr(GString) reply = g_string_new(NULL);
    if (!stream->handler->answer(message, reply, stream->context)) {
        refuse(stream);
        return;
    }
    g_autoptr(GString) framed = g_string_new(NULL);
    binary_append(framed, LENGTH_BYTES, reply->len);
    span_append_to(span_of_string(reply), framed);
    stream->used = true;
    g_string_truncate(stream->message, 0);
    connection_owe(stream->connection);
    connection_answer(stream->connection, span_of_string(framed));
}

static void receive(void *peer, struct span *input)
{
    struct stream *stream = peer;
    GString *held = stream->message;
    if (held->len < LENGTH_BYTES)
        span_append_to(span_take(input, LENGTH_BYTES - held->len), held);
    struct span head = span_of_string(held);
    uint32_t length = 0;
    if (!binary_take(&head, LENGTH_BYTES, &length))
        return;
    if (length > LIMIT_PACKET_BYTES) {
        refuse(stream);
        return;
    }
    span_append_to(span_take(input, length - head.length), held);
    struct span message = span_of_string(held);
    if (binary_skip(&message, LENGTH_BYTES) && message.length == length)
        answer(stream, message);
}

static void end(void *peer)
{
    struct stream *stream = peer;
    if (!stream->used || stream->message->len > 0)
        stream->handler->misused(stream->context);
}

static void free_stream(void *peer)
{
    struct stream *stream = peer;
    g_string_free(stream->message, TRUE);
    g_free(stream);
}

const struct protocol dns_protocol = {1, open_stream, receive, end, free_stream};
