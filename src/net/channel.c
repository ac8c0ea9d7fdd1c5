#include "net/channel.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>
#include <unistd.h>

struct channel channel_open(int input, int output, SSL_CTX *tls)
{
    struct channel channel = {.input = input, .output = output};
    if (tls) {
        channel.tls = SSL_new(tls);
        if (!channel.tls || !SSL_set_fd(channel.tls, input))
            g_error("out of memory");
        SSL_set_accept_state(channel.tls);
    }
    return channel;
}

void channel_close(struct channel *channel)
{
    SSL_free(channel->tls);
    if (channel->output != channel->input)
        fd_close(&channel->output);
    fd_close(&channel->input);
}

static ssize_t plain_outcome(ssize_t count)
{
    if (count >= 0)
        return count;
    return errno == EAGAIN || errno == EINTR ? CHANNEL_BLOCKED : CHANNEL_CLOSED;
}

static ssize_t tls_outcome(const struct channel *channel, int count)
{
    if (count > 0)
        return count;
    int problem = SSL_get_error(channel->tls, count);
    ERR_clear_error();
    return problem == SSL_ERROR_WANT_READ || problem == SSL_ERROR_WANT_WRITE ? CHANNEL_BLOCKED
                                                                             : CHANNEL_CLOSED;
}

ssize_t channel_read(struct channel *channel, char *bytes, size_t size)
{
    if (!channel->tls)
        return plain_outcome(read(channel->input, bytes, size));
    ssize_t count = tls_outcome(channel, SSL_read(channel->tls, bytes, (int)size));
    channel->read_needs_write = count == CHANNEL_BLOCKED && SSL_want_write(channel->tls);
    return count;
}

ssize_t channel_write(struct channel *channel, struct span bytes)
{
    if (!channel->tls)
        return plain_outcome(write(channel->output, bytes.bytes, bytes.length));
    return tls_outcome(channel,
                       SSL_write(channel->tls, bytes.bytes, (int)MIN(bytes.length, G_MAXINT)));
}

void channel_end_output(struct channel *channel)
{
    if (channel->tls)
        tls_outcome(channel, SSL_shutdown(channel->tls));
    shutdown(channel->output, SHUT_WR);
}

SSL_CTX *channel_tls_from_files(const char *certificate, const char *key, GError **error)
{
    SSL_CTX *tls = SSL_CTX_new(TLS_server_method());
    const char *culprit = NULL;
    if (!tls || SSL_CTX_use_certificate_chain_file(tls, certificate) != 1)
        culprit = certificate;
    else if (SSL_CTX_use_PrivateKey_file(tls, key, SSL_FILETYPE_PEM) != 1 ||
             SSL_CTX_check_private_key(tls) != 1)
        culprit = key;
    if (culprit) {
        unsigned long cause = ERR_get_error();
        fail_input(error, "%s: cannot be used for TLS: %s", culprit,
                   ERR_SYSTEM_ERROR(cause) ? g_strerror(ERR_GET_REASON(cause))
                                           : ERR_reason_error_string(cause));
        SSL_CTX_free(tls);
        return NULL;
    }
    SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
    SSL_CTX_set_options(tls, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_mode(tls, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    return tls;
}
