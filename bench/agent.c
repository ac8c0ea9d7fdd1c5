/* The benchmark's agent: `agent CALLS` calls the tool `add` that many times at $PADDOCK_MCP_URL, on
 * one connection, and checks each reply. It prints the median nanoseconds of a call. It knows just
 * enough HTTP for the two servers that it measures, and fails on anything else. */
#include "client.h"

#include <arpa/inet.h>
#include <err.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REVISION "2025-11-25"
#define ORIGIN "http://127.0.0.1:"

struct client {
    int socket;
    long port;
    const char *path;
    char session[256]; /* the Mcp-Session-Id line to send back, or empty */
    char reply[8192];
};

static void client_connect(struct client *client, const char *url)
{
    if (!url || strncmp(url, ORIGIN, strlen(ORIGIN)) != 0)
        errx(2, "PADDOCK_MCP_URL must start with " ORIGIN);
    char *path = NULL;
    client->port = strtol(url + strlen(ORIGIN), &path, 10);
    client->path = path;
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)client->port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    client->socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (client->socket < 0 ||
        setsockopt(client->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) < 0 ||
        connect(client->socket, (struct sockaddr *)&address, sizeof address) < 0)
        err(1, "cannot connect to %s", url);
}

/* Sends one message, and returns the reply's body, which lasts until the next. */
static const char *client_post(struct client *client, const char *message)
{
    if (dprintf(client->socket,
                "POST %s HTTP/1.1\r\nHost: 127.0.0.1:%ld\r\nContent-Type: application/json\r\n"
                "Accept: application/json, text/event-stream\r\n"
                "MCP-Protocol-Version: " REVISION "\r\n%sContent-Length: %zu\r\n\r\n%s",
                client->path, client->port, client->session, strlen(message), message) < 0)
        err(1, "cannot send");
    const char *body = NULL;
    for (size_t filled = 0; !body; body = whole_body(client->reply)) {
        ssize_t count =
            read(client->socket, client->reply + filled, sizeof client->reply - 1 - filled);
        if (count <= 0)
            errx(1, "no whole reply to %s", message);
        filled += (size_t)count;
        client->reply[filled] = '\0';
    }
    if (strncmp(client->reply, "HTTP/1.1 20", strlen("HTTP/1.1 20")) != 0)
        errx(1, "refused: %s", client->reply);
    return body;
}

static void client_initialize(struct client *client)
{
    client_post(client, "{\"jsonrpc\":\"2.0\",\"id\":0,\"method\":\"initialize\",\"params\":{"
                        "\"protocolVersion\":\"" REVISION "\",\"capabilities\":{},"
                        "\"clientInfo\":{\"name\":\"bench\",\"version\":\"1\"}}}");
    const char *session = strcasestr(client->reply, "Mcp-Session-Id:");
    if (session)
        snprintf(client->session, sizeof client->session, "%.*s\r\n", (int)strcspn(session, "\r"),
                 session);
    client_post(client, "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}");
}

/* Takes the counter to `total`, and returns the nanoseconds from request to whole reply. */
static long long add_one(void *client, long total)
{
    char message[256];
    char expected[64];
    snprintf(message, sizeof message,
             "{\"jsonrpc\":\"2.0\",\"id\":%ld,\"method\":\"tools/call\","
             "\"params\":{\"name\":\"add\",\"arguments\":{\"amount\":1}}}",
             total);
    snprintf(expected, sizeof expected, "{\\\"total\\\":%ld}", total);
    long long start = now_ns();
    const char *body = client_post(client, message);
    long long elapsed = now_ns() - start;
    if (!strstr(body, expected))
        errx(1, "expected a total of %ld, not %s", total, body);
    return elapsed;
}

int main(int argc, char **argv)
{
    long calls = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (calls < 1)
        errx(2, "usage: agent CALLS");
    struct client client = {0};
    client_connect(&client, getenv("PADDOCK_MCP_URL"));
    client_initialize(&client);
    printf("%lld\n", median_ns(add_one, &client, calls));
    return 0;
}
