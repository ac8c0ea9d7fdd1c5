#include "net/line_server.h"

struct line_peer {
    struct connection *connection;
    const struct line_handler *handler;
    void *context;
    GString *line;
    bool skipping; /* the rest of a line that was refused */
};

static void *open_peer(struct connection *connection, const void *handler, void *context)
{
    struct line_peer *peer = g_new0(struct line_peer, 1);
    *peer = (struct line_peer){connection, handler, context, g_string_new(NULL), false};
    return peer;
}

static void free_peer(void *data)
{
    struct line_peer *peer = data;
    g_string_free(peer->line, TRUE);
    g_free(peer);
}

static void hand_over(struct line_peer *peer, const char *problem)
{
    g_autoptr(GString) line = peer->line;
    peer->line = g_string_new(NULL);
    connection_reserve(peer->connection, 0);
    struct span text = span_trim(span_of_string(line));
    if (text.length == 0 && !problem)
        return;
    connection_owe(peer->connection);
    peer->handler->handle(peer->connection, text, problem, peer->context);
}

static void receive(void *data, struct span *input)
{
    struct line_peer *peer = data;
    struct span part;
    bool whole = span_cut(input, '\n', &part);
    if (!whole)
        part = span_take(input, input->length);
    if (peer->skipping) {
        peer->skipping = !whole;
    } else if (connection_reserve(peer->connection, peer->line->len + part.length)) {
        span_append_to(part, peer->line);
        if (whole)
            hand_over(peer, NULL);
    } else {
        peer->skipping = !whole;
        hand_over(peer, MESSAGE_TOO_LARGE);
    }
}

static void end(void *data)
{
    hand_over(data, NULL);
}

const struct protocol line_protocol = {
    .most_owed = LIMIT_BATCH, .open = open_peer, .receive = receive, .end = end, .free = free_peer};
