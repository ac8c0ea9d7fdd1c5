#include "net/connection.h"

#include "net/channel.h"

#include <openssl/ssl.h>
#include <poll.h>

/* Above a TLS record's size, so that OpenSSL never keeps bytes that the loop cannot see. */
#define READ_BYTES (64 * KIB)
/* EV_CLOSED would spin on a reset in libevent 2.1, so a peer's leaving is looked for this often. */
#define LOOKOUT_MICROSECONDS 100000
/* Unsent bytes at which an answer in parts is asked to wait. */
#define BACKLOG_BYTES (256 * KIB)

struct connection {
    struct server *server;
    const struct server_options *options;
    const struct answerer *answerer;
    void *answerer_context;
    struct event *lookout; /* while an answer comes in parts, and nothing is read */
    bool crowded, hung_up, told_gone, input_held;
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
    int silence_ms;
    bool pumping, finishing, input_ended, output_ended;
};

void connection_free(struct connection *connection)
{
    struct server *server = connection->server;
    connection->options->protocol->free(connection->peer);
    server->reserved -= connection->reserved;
    g_queue_unlink(&server->connections, &connection->link);
    g_clear_pointer(&connection->lookout, event_free);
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
    if (connection->output->allocated_len >
        (connection->answerer ? 4 * BACKLOG_BYTES : READ_BYTES)) {
        g_string_free(connection->output, TRUE);
        connection->output = g_string_new(NULL);
    }
    g_string_truncate(connection->output, 0);
}

static bool is_diverted(const struct connection *connection)
{
    return connection->answerer && connection->answerer->input;
}

static bool takes_input(const struct connection *connection)
{
    if (is_diverted(connection))
        return !connection->input_ended && !connection->input_held;
    return !connection->input_ended && connection->output->len == 0 &&
           connection->owed < connection->options->protocol->most_owed;
}

static void receive(struct connection *connection)
{
    if (is_diverted(connection))
        connection->answerer->input(span_take(&connection->input, READ_BYTES),
                                    connection->answerer_context);
    else
        connection->options->protocol->receive(connection->peer, &connection->input);
}

static void fill(struct connection *connection)
{
    const struct server_options *options = connection->options;
    struct channel *channel = &connection->channel;
    if (options->tls_if_asked && channel_opens_with_tls(channel))
        channel_secure(channel, options->tls_if_asked(options->context));
    /* A first byte that comes just after the look must not be read unseen. */
    ssize_t count = options->tls_if_asked && !channel->greeted
                        ? CHANNEL_BLOCKED
                        : channel_read(channel, connection->buffer, READ_BYTES);
    if (count > 0) {
        connection->input = (struct span){connection->buffer, (size_t)count};
    } else if (count == CHANNEL_CLOSED || connection->server->draining) {
        connection->input_ended = true;
        if (is_diverted(connection))
            receive(connection);
        else if (!connection->finishing)
            options->protocol->end(connection->peer);
    }
}

static void tell_answerer(struct connection *connection)
{
    if (connection->answerer && connection->crowded && connection->output->len == 0) {
        connection->crowded = false;
        connection->answerer->room(connection->answerer_context);
    }
    if (connection->answerer && !connection->told_gone &&
        (connection->hung_up || connection->output_ended || connection->server->draining)) {
        connection->told_gone = true;
        connection->answerer->gone(connection->answerer_context);
    }
}

/* Reads at most once for each wake-up, so that one peer cannot starve the others. */
static bool advance(struct connection *connection, bool *may_read)
{
    flush(connection);
    if (!is_diverted(connection) || !takes_input(connection) || !connection->server->draining) {
        tell_answerer(connection);
        flush(connection);
    }
    if (!takes_input(connection))
        return false;
    if (connection->finishing)
        connection->input.length = 0;
    if (connection->input.length > 0) {
        receive(connection);
        return true;
    }
    if (!*may_read && !connection->server->draining)
        return false;
    *may_read = false;
    fill(connection);
    return true;
}

static void watch(struct event *event, bool wanted, int milliseconds)
{
    if (!wanted)
        event_del(event);
    else
        event_add(event, milliseconds > 0
                             ? &(struct timeval){milliseconds / 1000, milliseconds % 1000 * 1000L}
                             : NULL);
}

static void pump(struct connection *connection, bool may_read)
{
    connection->pumping = true;
    while (advance(connection, &may_read))
        continue;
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
    int idle_ms = connection->options->idle_seconds * 1000;
    watch(connection->readable, takes_input(connection),
          connection->silence_ms ? connection->silence_ms : idle_ms);
    watch(connection->writable,
          connection->output->len > 0 || connection->channel.read_needs_write ||
              connection->crowded,
          idle_ms);
}

static void on_ready(evutil_socket_t fd G_GNUC_UNUSED, short what, void *context)
{
    struct connection *connection = context;
    if (what == EV_TIMEOUT && connection->silence_ms)
        connection->options->protocol->end(connection->peer);
    else if (what == EV_TIMEOUT)
        connection->input_ended = connection->output_ended = true;
    pump(connection, (what & EV_READ) || connection->channel.read_needs_write);
}

void connection_wake(struct connection *connection)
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
    connection->answerer = NULL;
    g_clear_pointer(&connection->lookout, event_free);
    connection->crowded = connection->told_gone = false;
    span_append_to(bytes, connection->output);
    /* At once, since the server may be freed before the loop runs again. */
    flush(connection);
    connection_wake(connection);
}

static void look_out(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    struct connection *connection = context;
    if (!is_diverted(connection) && connection_has_hung_up(connection)) {
        connection->hung_up = true;
        connection_wake(connection);
    }
}

void connection_attach(struct connection *connection, const struct answerer *answerer,
                       void *context)
{
    connection->answerer = answerer;
    connection->answerer_context = context;
    if (!connection->lookout) {
        connection->lookout =
            event_new(connection->server->loop, -1, EV_PERSIST, look_out, connection);
        event_add(connection->lookout, &(struct timeval){.tv_usec = LOOKOUT_MICROSECONDS});
    }
    connection_wake(connection);
}

bool connection_send(struct connection *connection, struct span bytes)
{
    /* The loop sends it, together with whatever else this turn adds. */
    span_append_to(bytes, connection->output);
    connection->crowded = connection->output->len >= BACKLOG_BYTES;
    connection_wake(connection);
    return !connection->crowded;
}

void connection_hold_input(struct connection *connection, bool held)
{
    connection->input_held = held;
    connection_wake(connection);
}

bool connection_has_hung_up(const struct connection *connection)
{
    return poll(&(struct pollfd){.fd = connection->channel.input, .events = POLLRDHUP}, 1, 0) > 0;
}

const SSL *connection_tls(const struct connection *connection)
{
    return connection->channel.tls;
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

void connection_limit_silence(struct connection *connection, int milliseconds)
{
    connection->silence_ms = milliseconds;
}

void connection_finish(struct connection *connection)
{
    connection->finishing = true;
    connection_wake(connection);
}

void connection_open(struct server *server, const struct server_options *options, int input,
                     int output)
{
    struct connection *connection = g_new0(struct connection, 1);
    connection->server = server;
    connection->link.data = connection;
    connection->options = options;
    connection->channel = (struct channel){.input = input, .output = output};
    if (options->tls)
        channel_secure(&connection->channel, SSL_new(options->tls));
    connection->readable =
        event_new(server->loop, input, EV_READ | EV_PERSIST, on_ready, connection);
    connection->writable =
        event_new(server->loop, output, EV_WRITE | EV_PERSIST, on_ready, connection);
    connection->buffer = g_malloc(READ_BYTES);
    connection->output = g_string_new(NULL);
    connection->peer = options->protocol->open(connection, options->handler, options->context);
    g_queue_push_tail_link(&server->connections, &connection->link);
    connection_wake(connection);
}
