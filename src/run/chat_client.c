#include "run/chat_client.h"

#include "base/text.h"
#include "net/transfers.h"

struct chat_client {
    struct guest *guest;
    struct transfers *transfers;
    struct curl_slist *post_headers;

    CURL *handle; /* NULL between requests */
    GString *body;
    bool keeps_body;
    GError *error;
    chat_client_callback *callback;
    void *context;
};

/* A machine without IPv6 is no failure: "localhost" is also tried over IPv4. */
static curl_socket_t open_socket(void *context, curlsocktype purpose G_GNUC_UNUSED,
                                 struct curl_sockaddr *address)
{
    struct chat_client *client = context;
    bool matters = address->family == AF_INET && !client->error;
    int fd = guest_socket(client->guest, address->family, matters ? &client->error : NULL);
    return fd < 0 ? CURL_SOCKET_BAD : fd;
}

static size_t take_bytes(char *bytes, size_t size G_GNUC_UNUSED, size_t length, void *context)
{
    struct chat_client *client = context;
    if (client->body->len + length > LIMIT_MESSAGE_BYTES)
        return 0;
    if (client->keeps_body)
        g_string_append_len(client->body, bytes, (gssize)length);
    return length;
}

static bool check_reply(struct chat_client *client, CURLcode code, GError **error)
{
    long status = 0;
    curl_easy_getinfo(client->handle, CURLINFO_RESPONSE_CODE, &status);
    if (code != CURLE_OK && client->error) {
        g_propagate_error(error, g_steal_pointer(&client->error));
        return false;
    }
    if (code == CURLE_WRITE_ERROR) {
        g_autofree char *limit = text_size(LIMIT_MESSAGE_BYTES);
        return fail_input(error, "the reply is larger than the limit of %s", limit);
    }
    if (code != CURLE_OK)
        return fail_input(error, "%s", curl_easy_strerror(code));
    if (status >= 200 && status < 300)
        return true;
    g_autofree char *said = text_last_line(client->body->str, client->body->len);
    return fail_input(error, "HTTP %ld%s%s", status, *said ? ": " : "", said);
}

static void on_end(CURLcode code, void *context)
{
    struct chat_client *client = context;
    g_autoptr(GError) error = NULL;
    bool is_good = check_reply(client, code, &error);
    g_autoptr(GString) body = g_steal_pointer(&client->body);
    g_clear_pointer(&client->handle, curl_easy_cleanup);
    client->callback(is_good ? body : NULL, error, client->context);
}

void chat_client_ask(struct chat_client *client, const char *url, const json_t *json,
                     chat_client_callback *callback, void *context)
{
    CURL *handle = client->handle = curl_easy_init();
    client->body = g_string_new(NULL);
    client->keeps_body = json != NULL;
    client->callback = callback;
    client->context = context;
    g_clear_error(&client->error);
    curl_easy_setopt(handle, CURLOPT_URL, url);
    curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http");
    curl_easy_setopt(handle, CURLOPT_PROXY, "");
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    /* libcurl would send a turn again if a connection that it had kept broke. */
    curl_easy_setopt(handle, CURLOPT_FORBID_REUSE, 1L);
    curl_easy_setopt(handle, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(handle, CURLOPT_OPENSOCKETDATA, client);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, take_bytes);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, client);
    if (json) {
        g_autofree char *text = json_text(json);
        curl_easy_setopt(handle, CURLOPT_COPYPOSTFIELDS, text);
        curl_easy_setopt(handle, CURLOPT_HTTPHEADER, client->post_headers);
    }
    transfers_add(client->transfers, handle, on_end, client);
}

struct chat_client *chat_client_new(struct event_base *loop, struct guest *guest)
{
    struct chat_client *client = g_new(struct chat_client, 1);
    *client = (struct chat_client){.guest = guest, .transfers = transfers_new(loop)};
    client->post_headers =
        curl_slist_append(curl_slist_append(NULL, "Content-Type: application/json"), "Expect:");
    return client;
}

bool chat_client_is_busy(const struct chat_client *client)
{
    return client->handle != NULL;
}

void chat_client_cancel(struct chat_client *client)
{
    if (!client->handle)
        return;
    transfers_remove(client->transfers, client->handle);
    g_clear_pointer(&client->handle, curl_easy_cleanup);
    g_string_free(g_steal_pointer(&client->body), TRUE);
}

void chat_client_free(struct chat_client *client)
{
    chat_client_cancel(client);
    curl_slist_free_all(client->post_headers);
    transfers_free(client->transfers);
    g_clear_error(&client->error);
    g_free(client);
}
