#include "net/channel.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>
#include <unistd.h>

static ssize_t plain_outcome(ssize_t count)
{
    if (count >= 0)
        return count;
    return errno == EAGAIN || errno == EINTR ? CHANNEL_BLOCKED : CHANNEL_CLOSED;
}

void channel_secure(struct channel *channel, SSL *tls)
{
    if (!tls || !SSL_set_fd(tls, channel->input))
        g_error("out of memory");
    SSL_set_accept_state(tls);
    channel->tls = tls;
}

bool channel_opens_with_tls(struct channel *channel)
{
    unsigned char first = 0;
    if (!channel->greeted)
        channel->greeted =
            plain_outcome(recv(channel->input, &first, 1, MSG_PEEK)) != CHANNEL_BLOCKED;
    return first == SSL3_RT_HANDSHAKE;
}

void channel_close(struct channel *channel)
{
    SSL_free(channel->tls);
    if (channel->output != channel->input)
        fd_close(&channel->output);
    fd_close(&channel->input);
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

static int choose_http_1(SSL *tls G_GNUC_UNUSED, const unsigned char **chosen,
                         unsigned char *length, const unsigned char *offered,
                         unsigned offered_length, void *context G_GNUC_UNUSED)
{
    static const unsigned char spoken[] = "\x08http/1.1";
    return SSL_select_next_proto((unsigned char **)chosen, length, spoken, sizeof spoken - 1,
                                 offered, offered_length) == OPENSSL_NPN_NEGOTIATED
               ? SSL_TLSEXT_ERR_OK
               : SSL_TLSEXT_ERR_NOACK;
}

SSL_CTX *channel_tls_new(void)
{
    SSL_CTX *tls = SSL_CTX_new(TLS_server_method());
    if (!tls)
        g_error("cannot start OpenSSL");
    SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
    SSL_CTX_set_options(tls, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
    SSL_CTX_set_mode(tls, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                              SSL_MODE_NO_AUTO_CHAIN);
    /* No session passes from one trial to the next. */
    SSL_CTX_set_session_cache_mode(tls, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(tls, 0);
    SSL_CTX_set_alpn_select_cb(tls, choose_http_1, NULL);
    return tls;
}

SSL_CTX *channel_tls_from_files(const char *certificate, const char *key, GError **error)
{
    SSL_CTX *tls = channel_tls_new();
    const char *culprit = NULL;
    if (SSL_CTX_use_certificate_chain_file(tls, certificate) != 1)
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
    return tls;
}
