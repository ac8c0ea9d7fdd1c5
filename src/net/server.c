#include "net/server.h"

#include "base/limits.h"
#include "net/channel.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

/* Above a TLS record's size, so that OpenSSL never keeps bytes that the loop cannot see. */
#define READ_BYTES (64 * KIB)

struct server {
    struct event_base *loop;
    struct server_options options;
    struct event *accepting; /* NULL without a listener */
    struct event *review;    /* looks, from the loop, at whether the server is empty */
    GQueue connections;
    size_t reserved;
    bool draining;
    void (*emptied)(void *context);
    void *emptied_context;
};

struct connection {
    struct server *server;
    GList link;
    struct channel channel;
    struct event *readable, *writable;
    void *peer;
    char *buffer;
    struct span input; /* the part of `buffer` that the protocol has yet to take */
    GString *output;
    size_t sent;
    size_t reserved;
    int owed;
    bool pumping, finishing, input_ended, output_ended;
};

static void connection_free(struct connection *connection)
{
    struct server *server = connection->server;
    server->options.protocol->free(connection->peer);
    server->reserved -= connection->reserved;
    g_queue_unlink(&server->connections, &connection->link);
    event_free(connection->readable);
    event_free(connection->writable);
    channel_close(&connection->channel);
    g_string_free(connection->output, TRUE);
    g_free(connection->buffer);
    g_free(connection);
    event_active(server->review, EV_TIMEOUT, 0);
}

static void flush(struct connection *connection)
{
    struct span unsent = span_of_string(connection->output);
    span_take(&unsent, connection->sent);
    while (unsent.length > 0 && !connection->output_ended && !connection->server->draining) {
        ssize_t count = channel_write(&connection->channel, unsent);
        if (count == CHANNEL_BLOCKED)
            return;
        connection->output_ended = count == CHANNEL_CLOSED;
        connection->sent += span_take(&unsent, (size_t)count).length;
    }
    connection->sent = 0;
    if (connection->output->allocated_len > READ_BYTES) {
        g_string_free(connection->output, TRUE);
        connection->output = g_string_new(NULL);
    }
    g_string_truncate(connection->output, 0);
}

static bool takes_input(const struct connection *connection)
{
    return !connection->input_ended && connection->output->len == 0 &&
           connection->owed < connection->server->options.protocol->most_owed;
}

static void fill(struct connection *connection)
{
    const struct server *server = connection->server;
    ssize_t count = channel_read(&connection->channel, connection->buffer, READ_BYTES);
    if (count > 0) {
        connection->input = (struct span){connection->buffer, (size_t)count};
    } else if (count == CHANNEL_CLOSED || server->draining) {
        connection->input_ended = true;
        if (!connection->finishing)
            server->options.protocol->end(connection->peer);
    }
}

static void watch(struct event *event, bool wanted, int idle_seconds)
{
    if (!wanted)
        event_del(event);
    else
        event_add(event, idle_seconds > 0 ? &(struct timeval){.tv_sec = idle_seconds} : NULL);
}

/* Reads at most once for each wake-up, so that one peer cannot starve the others. */
static void pump(struct connection *connection, bool may_read)
{
    const struct server *server = connection->server;
    connection->pumping = true;
    for (flush(connection); takes_input(connection); flush(connection)) {
        if (connection->finishing)
            connection->input.length = 0;
        if (connection->input.length > 0) {
            server->options.protocol->receive(connection->peer, &connection->input);
        } else if (may_read || server->draining) {
            may_read = false;
            fill(connection);
        } else {
            break;
        }
    }
    connection->pumping = false;

    bool answered = connection->owed == 0 && connection->output->len == 0;
    if (answered && connection->input_ended) {
        connection_free(connection);
        return;
    }
    /* Closing now would reset a peer that still sends, and it would lose the answer. */
    if (answered && connection->finishing && !connection->output_ended) {
        connection->output_ended = true;
        channel_end_output(&connection->channel);
    }
    watch(connection->readable, takes_input(connection), server->options.idle_seconds);
    watch(connection->writable, connection->output->len > 0 || connection->channel.read_needs_write,
          server->options.idle_seconds);
}

static void on_ready(evutil_socket_t fd G_GNUC_UNUSED, short what, void *context)
{
    struct connection *connection = context;
    if (what == EV_TIMEOUT)
        connection->input_ended = connection->output_ended = true;
    pump(connection, (what & EV_READ) || connection->channel.read_needs_write);
}

static void wake(struct connection *connection)
{
    if (!connection->pumping)
        event_active(connection->writable, EV_WRITE, 0);
}

void connection_owe(struct connection *connection)
{
    connection->owed++;
}

void connection_answer(struct connection *connection, struct span bytes)
{
    connection->owed--;
    span_append_to(bytes, connection->output);
    /* At once, since the server may be freed before the loop runs again. */
    flush(connection);
    wake(connection);
}

bool connection_reserve(struct connection *connection, size_t bytes)
{
    struct server *server = connection->server;
    size_t total = server->reserved - connection->reserved + bytes;
    if (bytes > LIMIT_MESSAGE_BYTES || total > LIMIT_BUFFERED_BYTES)
        return false;
    server->reserved = total;
    connection->reserved = bytes;
    return true;
}

void connection_finish(struct connection *connection)
{
    connection->finishing = true;
    wake(connection);
}

void server_adopt(struct server *server, int input, int output)
{
    struct connection *connection = g_new0(struct connection, 1);
    connection->server = server;
    connection->link.data = connection;
    connection->channel = channel_open(input, output, server->options.tls);
    connection->readable =
        event_new(server->loop, input, EV_READ | EV_PERSIST, on_ready, connection);
    connection->writable =
        event_new(server->loop, output, EV_WRITE | EV_PERSIST, on_ready, connection);
    connection->buffer = g_malloc(READ_BYTES);
    connection->output = g_string_new(NULL);
    connection->peer = server->options.protocol->open(connection, server->options.handler,
                                                      server->options.context);
    g_queue_push_tail_link(&server->connections, &connection->link);
    wake(connection);
}

static void accept_waiting(struct server *server)
{
    int fd = 0;
    while (fd >= 0 && server->connections.length < LIMIT_CONNECTIONS) {
        fd = accept4(event_get_fd(server->accepting), NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd >= 0) {
            setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
            server_adopt(server, fd, fd);
        }
    }
    /* Out of places or descriptors, the rest wait until a connection closes. */
    bool full = fd >= 0 || (errno == EMFILE && server->connections.length > 0);
    watch(server->accepting, !full && !server->draining, 0);
}

static void review(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    struct server *server = context;
    if (server->accepting)
        accept_waiting(server);
    void (*emptied)(void *context) = server->emptied;
    if (server->connections.length == 0 && emptied) {
        server->emptied = NULL;
        emptied(server->emptied_context);
    }
}

struct server *server_new(struct event_base *loop, const struct server_options *options)
{
    struct server *server = g_new0(struct server, 1);
    server->loop = loop;
    server->options = *options;
    server->review = evtimer_new(loop, review, server);
    return server;
}

void server_listen(struct server *server, int listener)
{
    server->accepting = event_new(server->loop, listener, EV_READ | EV_PERSIST, review, server);
    event_add(server->accepting, NULL);
}

void server_when_empty(struct server *server, void (*emptied)(void *context), void *context)
{
    server->emptied = emptied;
    server->emptied_context = context;
    event_active(server->review, EV_TIMEOUT, 0);
}

void server_drain(struct server *server, void (*emptied)(void *context), void *context)
{
    server->draining = true;
    if (server->accepting)
        event_del(server->accepting);
    for (GList *link = server->connections.head; link; link = link->next)
        wake(link->data);
    server_when_empty(server, emptied, context);
}

void server_free(struct server *server)
{
    if (!server)
        return;
    while (server->connections.length > 0)
        connection_free(g_queue_peek_head(&server->connections));
    g_clear_pointer(&server->accepting, event_free);
    event_free(server->review);
    g_free(server);
}
