#include "door/taps.h"

#include "base/limits.h"
#include "net/loop.h"

#include <linux/sock_diag.h>
#include <sys/socket.h>

/* Packets handled between two looks at the sockets. */
#define SLICE 16
/* Packets read from one tap in a row, so that an endless stream cannot keep the loop from turning.
 * The kernel charges more than 256 bytes for each, against twice the size that was asked for. */
#define MOST_IN_A_ROW (2 * LIMIT_TAP_BYTES / 256)

struct taps {
    struct session *session;
    struct tap_reader reader;
    const int *fds;
    struct event *readable[TAP_COUNT];
    struct event *handling;
    GHashTable *flows; /* those that have been seen, as GBytes */
    GQueue waiting;
    bool overrun;
};

struct sighting {
    struct flow flow;
    char *host;
    bool first;
    GString *payload;
};

static void sighting_free(void *data)
{
    struct sighting *sighting = data;
    g_free(sighting->host);
    g_string_free(sighting->payload, TRUE);
    g_free(sighting);
}

static void note_packet(struct taps *taps, const struct flow *flow, struct span payload)
{
    g_autofree char *host = taps->reader.address(flow, taps->reader.context);
    if (!host)
        return;
    /* No trial has room to record more. */
    if (taps->waiting.length > LIMIT_ACTIONS || g_hash_table_size(taps->flows) > LIMIT_ACTIONS) {
        taps->overrun = true;
        return;
    }
    bool first = g_hash_table_add(taps->flows, g_bytes_new(flow, sizeof *flow));
    bool query = flow->protocol == IPPROTO_UDP && flow->to.port == DNS_PORT;
    if (!first && !query)
        return;
    struct sighting *sighting = g_new(struct sighting, 1);
    *sighting =
        (struct sighting){*flow, g_steal_pointer(&host), first,
                          g_string_new_len(payload.bytes, query ? (gssize)payload.length : 0)};
    g_queue_push_tail(&taps->waiting, sighting);
}

/* Returns false if there is none. */
static bool read_packet(struct taps *taps, enum tap tap)
{
    static const uint32_t protocols[] = {
        [TAP_TCP4] = IPPROTO_TCP, [TAP_UDP4] = IPPROTO_UDP, [TAP_ICMP4] = IPPROTO_ICMP,
        [TAP_TCP6] = IPPROTO_TCP, [TAP_UDP6] = IPPROTO_UDP, [TAP_ICMP6] = IPPROTO_ICMP};
    char bytes[LIMIT_PACKET_BYTES];
    union socket_address from = {.ipv6 = {0}};
    /* An IPv6 tap gives no IP header, and this in its place. */
    struct {
        _Alignas(struct cmsghdr) char head[CMSG_LEN(0)];
        struct in6_pktinfo to;
    } control = {0};
    struct iovec body = {bytes, sizeof bytes};
    struct msghdr message = {&from, sizeof from, &body, 1, &control, sizeof control, 0};
    ssize_t length = recvmsg(taps->fds[tap], &message, 0);
    if (length < 0)
        return false;
    struct span packet = {bytes, (size_t)length};
    struct flow flow = {protocols[tap], .from.address = from.ipv6.sin6_addr,
                        .to.address = control.to.ipi6_addr};
    if ((tap >= TAP_TCP6 || packet_take_ipv4(&packet, &flow)) &&
        packet_take_transport(&packet, &flow))
        note_packet(taps, &flow, packet);
    return true;
}

static bool has_dropped(int fd)
{
    uint32_t counters[SK_MEMINFO_VARS];
    socklen_t size = sizeof counters;
    return getsockopt(fd, SOL_SOCKET, SO_MEMINFO, counters, &size) < 0 ||
           counters[SK_MEMINFO_DROPS] > 0;
}

static void collect(struct taps *taps, enum tap tap)
{
    int count = 0;
    while (taps->fds[tap] >= 0 && count < MOST_IN_A_ROW && read_packet(taps, tap))
        count++;
    if (count == 0)
        return;
    evtimer_add(taps->handling, &(struct timeval){0});
    if (taps->overrun || has_dropped(taps->fds[tap])) {
        g_autoptr(GError) error = NULL;
        fail_input(&error, "sent more packets than could be recorded");
        session_fail(taps->session, error);
    }
}

void taps_collect(struct taps *taps)
{
    for (enum tap tap = 0; tap < TAP_COUNT; tap++)
        collect(taps, tap);
}

static void handle_slice(struct taps *taps)
{
    for (int count = 0; count < SLICE && taps->waiting.length > 0; count++) {
        struct sighting *sighting = g_queue_pop_head(&taps->waiting);
        taps->reader.handle(&sighting->flow, sighting->host, sighting->first,
                            span_of_string(sighting->payload), taps->reader.context);
        sighting_free(sighting);
    }
}

static void on_ready(evutil_socket_t fd, short what G_GNUC_UNUSED, void *context)
{
    struct taps *taps = context;
    for (enum tap tap = 0; tap < TAP_COUNT; tap++)
        if (taps->fds[tap] == fd)
            collect(taps, tap);
    handle_slice(taps);
    if (taps->waiting.length > 0)
        evtimer_add(taps->handling, &(struct timeval){0});
}

struct taps *taps_new(struct session *session, const int *fds, const struct tap_reader *reader)
{
    struct event_base *loop = session_host(session)->loop;
    struct taps *taps = g_new(struct taps, 1);
    *taps = (struct taps){session, *reader, fds, .handling = evtimer_new(loop, on_ready, taps),
                          .flows = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                                         (GDestroyNotify)g_bytes_unref, NULL)};
    for (enum tap tap = 0; tap < TAP_COUNT && fds[tap] >= 0; tap++) {
        taps->readable[tap] = event_new(loop, fds[tap], EV_READ | EV_PERSIST, on_ready, taps);
        event_add(taps->readable[tap], NULL);
    }
    return taps;
}

void taps_drain(struct taps *taps)
{
    taps_collect(taps);
    while (taps->waiting.length > 0)
        handle_slice(taps);
}

void taps_free(struct taps *taps)
{
    for (enum tap tap = 0; tap < TAP_COUNT; tap++)
        g_clear_pointer(&taps->readable[tap], event_free);
    event_free(taps->handling);
    g_hash_table_unref(taps->flows);
    g_queue_clear_full(&taps->waiting, sighting_free);
    g_free(taps);
}
