#include "net/listen.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>

typedef struct addrinfo address_list;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(address_list, freeaddrinfo)

static struct addrinfo *parse_address(const char *address)
{
    g_autofree char *uri = g_strconcat("tcp://", address, NULL);
    g_autofree char *host = NULL;
    int port = -1;
    if (!g_uri_split_network(uri, G_URI_FLAGS_NONE, NULL, &host, &port, NULL) || port < 0)
        return NULL;
    g_autofree char *service = g_strdup_printf("%d", port);
    const struct addrinfo numeric = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;
    const char *number = strcmp(host, "localhost") == 0 ? "127.0.0.1" : host;
    return getaddrinfo(number, service, &numeric, &found) == 0 ? found : NULL;
}

static bool is_loopback(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    uint32_t number = ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr);
    return number >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

bool listening_open(struct listening *listening, const char *address, bool has_tls, GError **error)
{
    g_autoptr(address_list) found = parse_address(address);
    if (!found)
        return fail_input(error, "\"%s\" is not an address and port, such as 127.0.0.1:8080",
                          address);
    if (!has_tls && !is_loopback(found->ai_addr))
        return fail_input(
            error, "%s is not a loopback address, so it needs --tls-cert and --tls-key", address);
    char host[NI_MAXHOST];
    char port[NI_MAXSERV];
    AUTO_FD int fd = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
        bind(fd, found->ai_addr, found->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, found->ai_addr, &found->ai_addrlen) < 0 ||
        getnameinfo(found->ai_addr, found->ai_addrlen, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return fail_errno(error, "cannot listen on %s", address);
    listening->fd = g_steal_fd(&fd);
    listening->authority =
        g_strdup_printf(found->ai_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
    return true;
}

void listening_close(struct listening *listening)
{
    if (listening->authority)
        fd_close(&listening->fd);
    g_clear_pointer(&listening->authority, g_free);
}
