#include "door/relay.h"

struct relay {
    struct connection *connection;
    struct http_exchange *exchange; /* NULL for a raw connection */
    struct call *call;              /* NULL until the seam has returned it */
    bool begun;
};

static void on_room(void *context)
{
    const struct relay *relay = context;
    call_hold(relay->call, false);
}

static void on_gone(void *context)
{
    const struct relay *relay = context;
    call_abandon(relay->call);
}

static void on_input(struct span bytes, void *context)
{
    const struct relay *relay = context;
    struct connection *connection = relay->connection;
    if (!call_send(relay->call, bytes))
        connection_hold_input(connection, true);
}

static void on_head(int status, const GPtrArray *headers, void *context)
{
    static const struct answerer tunnel = {on_room, on_gone, on_input};
    struct relay *relay = context;
    relay->begun = true;
    if (relay->exchange)
        http_begin(relay->exchange, status, headers);
    if (!relay->exchange || status == 101)
        connection_attach(relay->connection, &tunnel, relay);
}

static void on_chunk(struct span bytes, void *context)
{
    const struct relay *relay = context;
    bool has_room = relay->exchange ? http_send(relay->exchange, bytes)
                                    : connection_send(relay->connection, bytes);
    if (!has_room && relay->call)
        call_hold(relay->call, true);
}

static void on_writable(void *context)
{
    const struct relay *relay = context;
    connection_hold_input(relay->connection, false);
}

static void on_end(bool whole, void *context)
{
    g_autofree struct relay *relay = context;
    if (relay->exchange) {
        http_end(relay->exchange, whole && relay->begun);
    } else {
        connection_finish(relay->connection);
        connection_answer(relay->connection, (struct span){0});
    }
}

static bool has_hung_up(void *context)
{
    const struct relay *relay = context;
    return connection_has_hung_up(relay->connection);
}

static void start(struct session *session, const struct web_request *request, struct relay relay)
{
    static const struct answerer one_way = {on_room, on_gone, NULL};
    struct relay *own = g_memdup2(&relay, sizeof relay);
    connection_attach(own->connection, &one_way, own);
    struct call *call = session_fetch(
        session, request, &(struct sink){on_head, on_chunk, on_writable, on_end, has_hung_up, own});
    if (call)
        own->call = call;
}

void relay_request(struct session *session, const struct web_request *request,
                   struct http_exchange *exchange)
{
    start(session, request,
          (struct relay){.connection = exchange->connection, .exchange = exchange});
}

void relay_connection(struct session *session, const struct web_request *request,
                      struct connection *connection)
{
    start(session, request, (struct relay){.connection = connection});
}
