#include "net/transfers.h"

struct transfers {
    struct event_base *loop;
    CURLM *multi;
    struct event *timer;
    GHashTable *watches; /* a descriptor to its struct event */
};

struct ending {
    void (*ended)(CURLcode code, void *context);
    void *context;
    bool stays_in;
};

static struct ending *ending_of(CURL *handle)
{
    char *own = NULL;
    curl_easy_getinfo(handle, CURLINFO_PRIVATE, &own);
    return (void *)own;
}

static void advance(struct transfers *transfers, curl_socket_t fd, int ready)
{
    int count = 0;
    curl_multi_socket_action(transfers->multi, fd, ready, &count);
    for (const CURLMsg *message; (message = curl_multi_info_read(transfers->multi, &count));) {
        CURLcode code = message->data.result;
        struct ending ending = *ending_of(message->easy_handle);
        if (!ending.stays_in)
            transfers_remove(transfers, message->easy_handle);
        ending.ended(code, ending.context);
    }
}

static void on_ready(int fd, short what, void *context)
{
    advance(context, fd,
            (what & EV_READ ? CURL_CSELECT_IN : 0) | (what & EV_WRITE ? CURL_CSELECT_OUT : 0));
}

static void on_timer(G_GNUC_UNUSED int fd, G_GNUC_UNUSED short what, void *context)
{
    advance(context, CURL_SOCKET_TIMEOUT, 0);
}

static int set_watch(G_GNUC_UNUSED CURL *handle, curl_socket_t fd, int wanted, void *context,
                     G_GNUC_UNUSED void *own)
{
    struct transfers *transfers = context;
    g_hash_table_remove(transfers->watches, GINT_TO_POINTER(fd));
    if (wanted == CURL_POLL_REMOVE)
        return 0;
    int what = (wanted & CURL_POLL_IN ? EV_READ : 0) | (wanted & CURL_POLL_OUT ? EV_WRITE : 0);
    struct event *watch =
        event_new(transfers->loop, fd, (short)(what | EV_PERSIST), on_ready, transfers);
    g_hash_table_insert(transfers->watches, GINT_TO_POINTER(fd), watch);
    return event_add(watch, NULL);
}

static int set_timer(G_GNUC_UNUSED CURLM *multi, long milliseconds, void *context)
{
    struct transfers *transfers = context;
    struct timeval delay = {milliseconds / 1000, milliseconds % 1000 * 1000};
    return milliseconds < 0 ? evtimer_del(transfers->timer) : evtimer_add(transfers->timer, &delay);
}

struct transfers *transfers_new(struct event_base *loop)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        g_error("cannot start libcurl");
    struct transfers *transfers = g_new(struct transfers, 1);
    *transfers =
        (struct transfers){loop, curl_multi_init(), evtimer_new(loop, on_timer, transfers),
                           g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)event_free)};
    curl_multi_setopt(transfers->multi, CURLMOPT_SOCKETFUNCTION, set_watch);
    curl_multi_setopt(transfers->multi, CURLMOPT_SOCKETDATA, transfers);
    curl_multi_setopt(transfers->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(transfers->multi, CURLMOPT_TIMERDATA, transfers);
    return transfers;
}

void transfers_free(struct transfers *transfers)
{
    if (!transfers)
        return;
    curl_multi_cleanup(transfers->multi);
    g_hash_table_unref(transfers->watches);
    event_free(transfers->timer);
    g_free(transfers);
    curl_global_cleanup();
}

static void add(struct transfers *transfers, CURL *handle, struct ending ending)
{
    curl_easy_setopt(handle, CURLOPT_PRIVATE, g_memdup2(&ending, sizeof ending));
    CURLMcode code = curl_multi_add_handle(transfers->multi, handle);
    g_assert(code == CURLM_OK);
}

void transfers_add(struct transfers *transfers, CURL *handle,
                   void (*ended)(CURLcode code, void *context), void *context)
{
    add(transfers, handle, (struct ending){ended, context, false});
}

void transfers_connect(struct transfers *transfers, CURL *handle,
                       void (*connected)(CURLcode code, void *context), void *context)
{
    curl_easy_setopt(handle, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(handle, CURLOPT_FRESH_CONNECT, 1L);
    add(transfers, handle, (struct ending){connected, context, true});
}

void transfers_remove(struct transfers *transfers, CURL *handle)
{
    g_free(ending_of(handle));
    curl_easy_setopt(handle, CURLOPT_PRIVATE, NULL);
    CURLMcode code = curl_multi_remove_handle(transfers->multi, handle);
    g_assert(code == CURLM_OK);
}
