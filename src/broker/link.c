#include "broker/link.h"

#include "base/limits.h"

#include <errno.h>
#include <event2/buffer.h>
#include <string.h>
#include <unistd.h>

struct link {
    int fd;
    const struct link_events *events;
    void *context;
    struct event *readable, *writable, *hung_up;
    GString *input;
    struct evbuffer *output;
    bool delivering, freed;
};

struct frame_head {
    uint32_t frame, length;
};

/* Hands over each whole frame. Returns false at one that is too long. */
static bool deliver(struct link *link)
{
    struct span rest = span_of_string(link->input);
    struct frame_head head;
    while (!link->freed && rest.length >= sizeof head) {
        memcpy(&head, rest.bytes, sizeof head);
        if (head.length > LIMIT_MESSAGE_BYTES)
            return false;
        if (rest.length - sizeof head < head.length)
            break;
        span_take(&rest, sizeof head);
        link->events->frame((enum frame)head.frame, span_take(&rest, head.length), link->context);
    }
    if (rest.length < link->input->len)
        g_string_erase(link->input, 0, (gssize)(link->input->len - rest.length));
    return true;
}

static void on_readable(int fd, G_GNUC_UNUSED short what, void *context)
{
    struct link *link = context;
    char bytes[LIMIT_RELAY_READ_BYTES];
    ssize_t count = read(fd, bytes, sizeof bytes);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    g_string_append_len(link->input, bytes, MAX(count, 0));
    link->delivering = true;
    bool open = count > 0 && deliver(link);
    link->delivering = false;
    if (link->freed)
        link_free(link);
    else if (!open)
        link->events->closed(link->context);
}

static void on_writable(int fd, G_GNUC_UNUSED short what, void *context)
{
    struct link *link = context;
    if (evbuffer_write(link->output, fd) < 0 && errno != EAGAIN && errno != EINTR) {
        link->events->closed(link->context);
    } else if (evbuffer_get_length(link->output) == 0) {
        event_del(link->writable);
        link->events->drained(link->context);
    }
}

static void on_hung_up(G_GNUC_UNUSED int fd, G_GNUC_UNUSED short what, void *context)
{
    struct link *link = context;
    link->events->closed(link->context);
}

struct link *link_new(struct event_base *loop, int fd, const struct link_events *events,
                      void *context)
{
    evutil_make_socket_nonblocking(fd);
    struct link *link = g_new(struct link, 1);
    *link = (struct link){
        .fd = fd,
        .events = events,
        .context = context,
        .readable = event_new(loop, fd, EV_READ | EV_PERSIST, on_readable, link),
        .writable = event_new(loop, fd, EV_WRITE | EV_PERSIST, on_writable, link),
        .hung_up = event_new(loop, fd, EV_CLOSED, on_hung_up, link),
        .input = g_string_new(NULL),
        .output = evbuffer_new(),
    };
    link_hold(link, false);
    return link;
}

void link_free(struct link *link)
{
    if (!link)
        return;
    link->freed = true;
    if (link->delivering)
        return;
    event_free(link->readable);
    event_free(link->writable);
    event_free(link->hung_up);
    g_string_free(link->input, true);
    evbuffer_free(link->output);
    fd_close(&link->fd);
    g_free(link);
}

void link_send(struct link *link, enum frame frame, struct span payload)
{
    g_assert(payload.length <= LIMIT_MESSAGE_BYTES);
    struct frame_head head = {frame, (uint32_t)payload.length};
    evbuffer_add(link->output, &head, sizeof head);
    if (payload.length > 0)
        evbuffer_add(link->output, payload.bytes, payload.length);
    event_add(link->writable, NULL);
}

bool link_is_full(const struct link *link)
{
    return evbuffer_get_length(link->output) >= LIMIT_RELAY_BYTES;
}

void link_hold(struct link *link, bool held)
{
    event_del(held ? link->readable : link->hung_up);
    event_add(held ? link->hung_up : link->readable, NULL);
}
