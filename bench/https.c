/* The benchmark's HTTPS client: `https SERVER kept|new CALLS` gets one order that many times from
 * port 443 of SERVER, on one connection or on a new one each time. It verifies the certificate and
 * checks each reply, and prints the median nanoseconds of a call. */
#include "client.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#define HOST "api.shop.example"
#define REQUEST "GET /v1/orders/7 HTTP/1.1\r\nHost: " HOST "\r\n\r\n"
#define ORDER "{\"id\":7,\"status\":\"delivered\"}"

struct client {
    struct addrinfo *server;
    SSL_CTX *trust;
    bool keeps;
    SSL *tls; /* NULL between connections */
};

static void client_connect(struct client *client)
{
    int fd = socket(client->server->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) < 0 ||
        connect(fd, client->server->ai_addr, client->server->ai_addrlen) < 0)
        err(1, "cannot connect");
    client->tls = SSL_new(client->trust);
    if (!client->tls || !SSL_set_fd(client->tls, fd) || !SSL_set1_host(client->tls, HOST) ||
        !SSL_set_tlsext_host_name(client->tls, HOST) || SSL_connect(client->tls) != 1)
        errx(1, "no verified TLS connection to " HOST);
}

static void client_disconnect(struct client *client)
{
    SSL_shutdown(client->tls);
    close(SSL_get_fd(client->tls));
    SSL_free(client->tls);
    client->tls = NULL;
}

/* Returns the nanoseconds to the whole reply, with any connecting that it needed. */
static long long get_order(void *context, long number)
{
    struct client *client = context;
    char reply[8192];
    const char *body = NULL;
    long long start = now_ns();
    if (!client->tls)
        client_connect(client);
    if (SSL_write(client->tls, REQUEST, (int)strlen(REQUEST)) <= 0)
        errx(1, "cannot send call %ld", number);
    for (int filled = 0; !body; body = whole_body(reply)) {
        int count = SSL_read(client->tls, reply + filled, (int)sizeof reply - 1 - filled);
        if (count <= 0)
            errx(1, "no whole reply to call %ld", number);
        filled += count;
        reply[filled] = '\0';
    }
    long long elapsed = now_ns() - start;
    if (strcmp(body, ORDER) != 0)
        errx(1, "expected " ORDER ", not %s", reply);
    if (!client->keeps)
        client_disconnect(client);
    return elapsed;
}

int main(int argc, char **argv)
{
    long calls = argc == 4 ? strtol(argv[3], NULL, 10) : 0;
    if (calls < 1)
        errx(2, "usage: https SERVER kept|new CALLS");
    struct client client = {.trust = SSL_CTX_new(TLS_client_method()),
                            .keeps = strcmp(argv[2], "kept") == 0};
    const struct addrinfo wanted = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
    if (getaddrinfo(argv[1], "443", &wanted, &client.server) != 0)
        errx(1, "cannot find %s", argv[1]);
    if (!client.trust || !SSL_CTX_set_default_verify_paths(client.trust))
        errx(1, "cannot load the certificate authorities");
    /* OpenSSL's own first choice. A machine's settings may prefer a far slower one. */
    if (!SSL_CTX_set1_groups_list(client.trust, "X25519"))
        errx(1, "cannot use X25519");
    SSL_CTX_set_verify(client.trust, SSL_VERIFY_PEER, NULL);
    printf("%lld\n", median_ns(get_order, &client, calls));
    return 0;
}
