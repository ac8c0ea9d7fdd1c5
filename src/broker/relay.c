#include "broker/relay.h"

#include "broker/fetch.h"
#include "broker/rebuild.h"
#include "broker/tunnel.h"

#include <string.h>

struct relay {
    const struct relays *shared;
    struct errand errand;
    GString *body; /* NULL once the request has come */
    struct echoes *echoes;
    struct web_request *rebuilt;
    struct fetch *fetch; /* one of these two, once the request is let out */
    struct tunnel *tunnel;
};

static const struct world *find_world(const struct suite *suite, uintptr_t address, GError **error)
{
    FOR_EACH (const struct world *, world, suite->worlds)
        if ((uintptr_t)world == address)
            return world;
    fail_input(error, "the request is from no scenario of this run");
    return NULL;
}

static struct web_request *admit(struct relay *relay, struct span payload, GError **error)
{
    struct sender sender;
    struct web_request *request = message_read_request(payload, &sender);
    request->body.length = relay->body->len;
    request->body.bytes = g_string_free(g_steal_pointer(&relay->body), false);
    const struct world *world = find_world(relay->shared->suite, sender.world, error);
    struct permit *permit = &relay->errand.permit;
    struct web_request *rebuilt = NULL;
    if (world && permit_request(world, request, sender.model_call, permit, error))
        rebuilt = rebuild_request(request, permit, relay->shared->vault, relay->echoes, error);
    web_request_free(request);
    return rebuilt;
}

static void begin(struct relay *relay, struct span payload)
{
    struct errand *errand = &relay->errand;
    g_autoptr(GError) error = NULL;
    errand->request = relay->rebuilt = admit(relay, payload, &error);
    if (!relay->rebuilt) {
        message_send_end(errand->link,
                         error->code == ERROR_INPUT ? ENDING_REFUSED : ENDING_NO_SECRET,
                         error->message);
        return;
    }
    errand->reply = reply_new(errand->link, relay->echoes, errand->request);
    if (!errand->request->target ||
        strcmp(web_request_action(errand->request), METHOD_UPGRADE) == 0)
        relay->tunnel = tunnel_start(errand);
    else
        relay->fetch = fetch_start(errand);
}

static void on_frame(enum frame frame, struct span payload, void *context)
{
    struct relay *relay = context;
    if (frame == FRAME_BODY && relay->body)
        span_append_to(payload, g_string_truncate(relay->body, 0));
    else if (frame == FRAME_REQUEST && relay->body)
        begin(relay, payload);
    else if (frame == FRAME_BYTES && relay->tunnel)
        tunnel_send(relay->tunnel, payload);
}

static void on_drained(void *context)
{
    struct relay *relay = context;
    if (relay->fetch)
        fetch_resume(relay->fetch);
    else if (relay->tunnel)
        tunnel_resume(relay->tunnel);
}

static void on_closed(void *context)
{
    struct relay *relay = context;
    fetch_free(relay->fetch);
    tunnel_free(relay->tunnel);
    reply_free(relay->errand.reply);
    link_free(relay->errand.link);
    web_request_free(relay->rebuilt);
    echoes_free(relay->echoes);
    if (relay->body)
        g_string_free(relay->body, true);
    g_free(relay);
}

void relay_start(const struct relays *relays, int fd)
{
    static const struct link_events events = {on_frame, on_drained, on_closed};
    struct relay *relay = g_new(struct relay, 1);
    *relay = (struct relay){
        .shared = relays,
        .errand = {.loop = relays->loop,
                   .pools = relays->pools,
                   .link = link_new(relays->loop, fd, &events, relay)},
        .body = g_string_new(NULL),
        .echoes = echoes_new(vault_echoes(relays->vault)),
    };
}
