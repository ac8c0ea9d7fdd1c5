/* Connections that speak one protocol, with back-pressure and bounded memory. What a peer sent is
 * handled even if it has gone away since: an action counts whether or not its answer is read. */
#pragma once

#include "base/limits.h"
#include "base/span.h"
#include "net/loop.h"

#include <openssl/types.h>

struct server;
struct connection;

struct protocol {
    /* No more is read while this many answers are owed. */
    int most_owed;
    /* Returns the connection's own data, the `peer` of the others. */
    void *(*open)(struct connection *connection, const void *handler, void *context);
    /* Takes bytes off `input`, which is not empty: all of them, or up to a message's end. */
    void (*receive)(void *peer, struct span *input);
    /* The input has ended. */
    void (*end)(void *peer);
    GDestroyNotify free;
};

struct server_options {
    const struct protocol *protocol;
    const void *handler;
    void *context;
    SSL_CTX *tls; /* optional; must outlive the server */
    /* Optional, instead of `tls`: a peer that starts a handshake gets this end of it. */
    SSL *(*tls_if_asked)(void *context);
    int idle_seconds; /* 0 to keep silent connections */
};

struct server *server_new(struct event_base *loop, const struct server_options *options);

/* Accepts from a non-blocking socket, which stays the caller's. */
void server_listen(struct server *server, int listener);

/* The same for another socket, whose connections have these options instead. */
void server_listen_as(struct server *server, int listener, const struct server_options *options);

/* Takes over a connection; `input` and `output` may be the same descriptor. */
void server_adopt(struct server *server, int input, int output);

/* Calls back once, from the loop, when no connection is left. The callback may free the server. */
void server_when_empty(struct server *server, void (*emptied)(void *context), void *context);

/* For when the peers are gone: handles all that they sent and closes up; then as above. */
void server_drain(struct server *server, void (*emptied)(void *context), void *context);

/* Closes all connections. No answer may still be owed. Accepts NULL. */
void server_free(struct server *server);

/* Marks an answer as owed, which keeps the connection, and settles it. The answer may be empty. */
void connection_owe(struct connection *connection);
void connection_answer(struct connection *connection, struct span bytes);

/* Who is giving the answer that is owed, if it comes in parts. Callbacks come from the loop. */
struct answerer {
    void (*room)(void *context); /* all that was sent has gone out */
    void (*gone)(void *context); /* the peer has closed its end, or its half; comes once */
    /* Optional. Takes the input from now on, instead of the protocol; no bytes mean its end. */
    void (*input)(struct span bytes, void *context);
};

/* Lasts until connection_answer(). */
void connection_attach(struct connection *connection, const struct answerer *answerer,
                       void *context);

/* Part of the answer. Returns false if no more should be sent until `room`. */
bool connection_send(struct connection *connection, struct span bytes);

void connection_hold_input(struct connection *connection, bool held);

/* Whether the peer has closed its end, even if that has not been read yet. */
bool connection_has_hung_up(const struct connection *connection);

/* The connection's TLS, or NULL. */
const SSL *connection_tls(const struct connection *connection);

/* Says how much of an unfinished message the protocol holds. False if that is more than
 * LIMIT_MESSAGE_BYTES, or the server would hold more than LIMIT_BUFFERED_BYTES. */
bool connection_reserve(struct connection *connection, size_t bytes);

#define MESSAGE_TOO_LARGE "the message is larger than the limit of 16M"
G_STATIC_ASSERT(LIMIT_MESSAGE_BYTES == 16 * MIB);

/* Has the protocol's `end` called if no input comes for that long; 0 to stop. */
void connection_limit_silence(struct connection *connection, int milliseconds);

/* Hands no more input to the protocol, and closes once all is answered. */
void connection_finish(struct connection *connection);
