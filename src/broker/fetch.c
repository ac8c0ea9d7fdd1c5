#include "broker/fetch.h"

#include <string.h>

struct fetch {
    struct outbound outbound;
    struct curl_slist *headers;
    bool paused;
    /* What libcurl unpacked during a pause is taken at once: it copies all the rest at each one. */
    bool catching_up;
};

/* libcurl sends a request again when a connection that it took from the pool turns out dead. */
static bool may_repeat(const struct errand *errand)
{
    return errand->permit.provider || web_request_reads(errand->request);
}

/* Comes each time that the request is about to be sent, on a new connection or an old one. */
static int before_sending(void *context, char *address, G_GNUC_UNUSED char *own_address,
                          G_GNUC_UNUSED int port, G_GNUC_UNUSED int own_port)
{
    struct outbound *outbound = context;
    if (!outbound_admits(outbound, address) || (outbound->sent && !may_repeat(outbound->errand)))
        return CURL_PREREQFUNC_ABORT;
    outbound->sent = true;
    return CURL_PREREQFUNC_OK;
}

static size_t take_line(const char *bytes, G_GNUC_UNUSED size_t one, size_t length, void *context)
{
    struct reply *reply = context;
    reply_line(reply, (struct span){bytes, length - (length > 0 && bytes[length - 1] == '\n')});
    return reply_state(reply) == REPLY_ENDED ? CURL_WRITEFUNC_ERROR : length;
}

static size_t take_bytes(const char *bytes, G_GNUC_UNUSED size_t one, size_t length, void *context)
{
    struct fetch *fetch = context;
    const struct errand *errand = fetch->outbound.errand;
    if (reply_state(errand->reply) != REPLY_IN_BODY)
        return CURL_WRITEFUNC_ERROR;
    fetch->paused = !fetch->catching_up && link_is_full(errand->link);
    if (fetch->paused)
        return CURL_WRITEFUNC_PAUSE;
    reply_bytes(errand->reply, (struct span){bytes, length});
    return length;
}

static void ended(CURLcode code, void *context)
{
    struct fetch *fetch = context;
    fetch->outbound.in_pool = false;
    if (code == CURLE_OK)
        reply_finish(fetch->outbound.errand->reply);
    else
        outbound_fail(&fetch->outbound, code);
}

/* To libcurl, "Name:" keeps it from adding that header, and "Name;" is one with no value. */
static struct curl_slist *list_headers(const GPtrArray *headers)
{
    static const char *const added[] = {"Accept", "Accept-Encoding", "Content-Type", "Expect"};
    struct curl_slist *list = NULL;
    for (guint index = 0; index < headers->len; index += 2) {
        const char *value = headers->pdata[index + 1];
        g_autofree char *line =
            g_strconcat(headers->pdata[index], *value ? ": " : ";", value, NULL);
        list = curl_slist_append(list, line);
    }
    for (size_t index = 0; index < G_N_ELEMENTS(added); index++) {
        g_autofree char *line = g_strconcat(added[index], ":", NULL);
        if (!headers_find(headers, added[index]))
            list = curl_slist_append(list, line);
    }
    return list;
}

static void set_request(CURL *handle, const struct web_request *request)
{
    static const char *const with_body[] = {"POST", "PUT", "PATCH", NULL};
    if (request->body.length > 0 || g_strv_contains(with_body, request->method)) {
        curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.length);
        curl_easy_setopt(handle, CURLOPT_POSTFIELDS, request->body.bytes);
    }
    if (strcmp(request->method, "HEAD") == 0)
        curl_easy_setopt(handle, CURLOPT_NOBODY, 1L);
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request->method);
    /* As part of a URL it would be normalised, and might no longer be the one that was judged. */
    curl_easy_setopt(handle, CURLOPT_REQUEST_TARGET, request->target);
}

struct fetch *fetch_start(const struct errand *errand)
{
    struct fetch *fetch = g_new0(struct fetch, 1);
    outbound_open(&fetch->outbound, errand);
    CURL *handle = fetch->outbound.handle;
    set_request(handle, errand->request);
    fetch->headers = list_headers(errand->request->headers);
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, fetch->headers);
    curl_easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(handle, CURLOPT_FRESH_CONNECT, (long)!may_repeat(errand));
    curl_easy_setopt(handle, CURLOPT_FORBID_REUSE, (long)!may_repeat(errand));
    curl_easy_setopt(handle, CURLOPT_PREREQFUNCTION, before_sending);
    curl_easy_setopt(handle, CURLOPT_PREREQDATA, &fetch->outbound);
    curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, take_line);
    curl_easy_setopt(handle, CURLOPT_HEADERDATA, errand->reply);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, take_bytes);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, fetch);
    transfers_add(fetch->outbound.pool, handle, ended, fetch);
    fetch->outbound.in_pool = true;
    return fetch;
}

void fetch_resume(struct fetch *fetch)
{
    if (!fetch->paused || !fetch->outbound.in_pool)
        return;
    fetch->paused = false;
    fetch->catching_up = true;
    CURLcode code = curl_easy_pause(fetch->outbound.handle, CURLPAUSE_CONT);
    fetch->catching_up = false;
    if (code != CURLE_OK) {
        outbound_fail(&fetch->outbound, code);
        outbound_close(&fetch->outbound);
    }
}

void fetch_free(struct fetch *fetch)
{
    if (!fetch)
        return;
    outbound_close(&fetch->outbound);
    curl_slist_free_all(fetch->headers);
    g_free(fetch);
}
