/* Bytes to and from one peer, in the clear or through TLS. */
#pragma once

#include "base/span.h"

#include <openssl/types.h>
#include <sys/types.h>

struct channel {
    int input, output;
    SSL *tls;
    bool greeted;          /* whether a byte, or the end, has come */
    bool read_needs_write; /* TLS must send before it can read on */
};

enum {
    CHANNEL_CLOSED = 0,
    CHANNEL_BLOCKED = -1,
};

/* Makes this the server's end of a TLS connection, and takes over `tls`. */
void channel_secure(struct channel *channel, SSL *tls);

/* Whether the peer's first byte has just come, and starts a TLS handshake. */
bool channel_opens_with_tls(struct channel *channel);

/* Closes the descriptors. */
void channel_close(struct channel *channel);

/* Each returns a count, CHANNEL_CLOSED or CHANNEL_BLOCKED. */
ssize_t channel_read(struct channel *channel, char *bytes, size_t size);
ssize_t channel_write(struct channel *channel, struct span bytes);

/* Tells the peer that nothing more comes. */
void channel_end_output(struct channel *channel);

/* The settings of every TLS server here, with no certificate yet. */
SSL_CTX *channel_tls_new(void);

/* A server's certificate chain and key, from PEM files. Give it to SSL_CTX_free(). */
SSL_CTX *channel_tls_from_files(const char *certificate, const char *key, GError **error);
