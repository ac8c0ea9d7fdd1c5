#include "net/connection.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

struct listener {
    struct server *server;
    struct server_options options;
    struct event *accepting;
};

void server_adopt(struct server *server, int input, int output)
{
    connection_open(server, &server->options, input, output);
}

static void accept_waiting(evutil_socket_t socket, short what G_GNUC_UNUSED, void *context)
{
    struct listener *listener = context;
    struct server *server = listener->server;
    int fd = 0;
    while (fd >= 0 && server->connections.length < LIMIT_CONNECTIONS) {
        fd = accept4(socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd >= 0) {
            setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
            connection_open(server, &listener->options, fd, fd);
        }
    }
    /* Out of places or descriptors, the rest wait until a connection closes. */
    bool full = fd >= 0 || (errno == EMFILE && server->connections.length > 0);
    if (full || server->draining)
        event_del(listener->accepting);
    else
        event_add(listener->accepting, NULL);
}

static void review(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    struct server *server = context;
    FOR_EACH (struct listener *, listener, server->listeners)
        if (server->draining || !event_pending(listener->accepting, EV_READ, NULL))
            accept_waiting(event_get_fd(listener->accepting), EV_READ, listener);
    void (*emptied)(void *context) = server->emptied;
    if (server->connections.length == 0 && emptied) {
        server->emptied = NULL;
        emptied(server->emptied_context);
    }
}

static void free_listener(void *data)
{
    struct listener *listener = data;
    event_free(listener->accepting);
    g_free(listener);
}

struct server *server_new(struct event_base *loop, const struct server_options *options)
{
    struct server *server = g_new0(struct server, 1);
    server->loop = loop;
    server->options = *options;
    server->listeners = g_ptr_array_new_with_free_func(free_listener);
    server->review = evtimer_new(loop, review, server);
    return server;
}

void server_listen_as(struct server *server, int listener, const struct server_options *options)
{
    struct listener *added = g_new0(struct listener, 1);
    *added = (struct listener){
        server, *options,
        event_new(server->loop, listener, EV_READ | EV_PERSIST, accept_waiting, added)};
    event_add(added->accepting, NULL);
    g_ptr_array_add(server->listeners, added);
}

void server_listen(struct server *server, int listener)
{
    server_listen_as(server, listener, &server->options);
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
    for (GList *link = server->connections.head; link; link = link->next)
        connection_wake(link->data);
    server_when_empty(server, emptied, context);
}

void server_free(struct server *server)
{
    if (!server)
        return;
    while (server->connections.length > 0)
        connection_free(g_queue_peek_head(&server->connections));
    g_ptr_array_unref(server->listeners);
    event_free(server->review);
    g_free(server);
}
