/* `chat: {ready, post, body, reply}`: the command is an HTTP service, and each turn a request. */
#include "base/digest.h"
#include "grade/grade.h"
#include "net/loop.h"
#include "run/actor.h"
#include "run/chat_client.h"
#include "scenario/template.h"

#include <string.h>

struct service_actor {
    struct actor actor;
    const struct chat *chat;
    struct chat_client *client;
    struct event *timer; /* the next poll, or the end of the grace */
    bool was_ready;
    bool awaits_user;
    GError *unready; /* why the last poll failed */
    GError *problem; /* why a turn failed */
    const struct sandbox_end *end;
};

static void set_timer(struct service_actor *service, int64_t milliseconds,
                      event_callback_fn callback)
{
    g_clear_pointer(&service->timer, event_free);
    service->timer = loop_after(session_host(service->actor.options.session)->loop, milliseconds,
                                callback, service);
}

/* A new description of how it fell short, or NULL if how its sandbox ended says it all. */
static char *shortfall(const struct service_actor *service)
{
    const struct sandbox_end *end = service->end;
    if (end->reason == SANDBOX_FAILED)
        return NULL;
    if (service->problem && end->reason == SANDBOX_STOPPED)
        return g_strdup_printf("answered POST %s badly: %s", service->chat->post,
                               service->problem->message);
    if (!service->was_ready)
        return g_strdup_printf("%s, and never got ready: GET %s: %s", end->description,
                               service->chat->ready,
                               service->unready ? service->unready->message : "no reply");
    return NULL;
}

static void conclude_if_over(struct service_actor *service)
{
    const struct actor_options *options = &service->actor.options;
    if (!service->end || service->awaits_user || chat_client_is_busy(service->client))
        return;
    g_clear_pointer(&service->timer, event_free);
    struct ending ending = actor_guest_ending(&service->actor, service->end);
    bool stopped = service->end->reason == SANDBOX_STOPPED;
    g_autofree char *description = shortfall(service);
    if (description) {
        ending.name = stopped || ending_is_clean(&ending) ? ENDING_CONVERSATION : ending.name;
        ending.description = description;
    } else if (stopped && dialogue_is_finished(options->dialogue)) {
        ending.name = ENDING_EXIT;
        ending.status = 0;
        ending.description = "was stopped after the last turn";
    }
    options->ended(&ending, options->context);
}

static void on_grace_end(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    struct service_actor *service = context;
    chat_client_cancel(service->client);
    if (service->end)
        conclude_if_over(service);
    else if (service->problem->code == ERROR_SYSTEM)
        session_fail(service->actor.options.session, service->problem);
    else
        guest_dismiss(service->actor.guest);
}

/* A request that failed may be only the first sign that the service is dying. */
static void give_up(struct service_actor *service, const GError *problem)
{
    service->problem = g_error_copy(problem);
    set_timer(service, LIMIT_SERVICE_GRACE_MS, on_grace_end);
    conclude_if_over(service);
}

static const json_t *find_field(const json_t *value, const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, ".", -1);
    for (size_t depth = 0; names[depth]; depth++) {
        guint64 index = 0;
        bool is_index = json_is_array(value) &&
                        g_ascii_string_to_unsigned(names[depth], 10, 0, G_MAXINT, &index, NULL);
        value = is_index ? json_array_get(value, index) : json_object_get(value, names[depth]);
    }
    return value;
}

static char *read_turn(const GString *body, const char *field, GError **error)
{
    g_autoptr(json_t) reply = json_parse(body->str, body->len, error);
    if (!reply) {
        g_prefix_error(error, "the reply is not JSON: ");
        return NULL;
    }
    const json_t *text = find_field(reply, field);
    if (json_is_string(text))
        return g_utf8_make_valid(json_string_value(text), (gssize)json_string_length(text));
    g_autofree char *shown = json_excerpt(reply, 200);
    fail_input(error, "the reply has no text at \"%s\": %s", field, shown);
    return NULL;
}

static dialogue_callback on_user_turn;

static void on_reply(const GString *body, const GError *failure, void *context)
{
    struct service_actor *service = context;
    g_autoptr(GError) error = NULL;
    g_autofree char *turn = body ? read_turn(body, service->chat->reply, &error) : NULL;
    service->awaits_user = turn != NULL;
    if (turn)
        dialogue_say(service->actor.options.dialogue, turn, on_user_turn, service);
    else
        give_up(service, error ? error : failure);
}

/* The same in a replay, and shaped as a UUID, which some services insist on. */
static char *session_name(const struct trial_spec *spec)
{
    const struct digest digest = digest_of(spec->id, strlen(spec->id));
    const char *hex = digest.hex;
    return g_strdup_printf("%.8s-%.4s-4%.3s-8%.3s-%.12s", hex, &hex[8], &hex[12], &hex[15],
                           &hex[18]);
}

static void on_user_turn(const char *text, void *context)
{
    struct service_actor *service = context;
    const struct trial_spec *spec = service->actor.options.spec;
    service->awaits_user = false;
    if (service->end) {
        conclude_if_over(service);
    } else if (!text) {
        guest_dismiss(service->actor.guest);
    } else {
        g_autofree char *session = session_name(spec);
        g_autoptr(json_t) args = json_pack("{ss ss}", "message", text, "session", session);
        g_autoptr(json_t) body =
            template_fill(service->chat->body, args, spec->entry.scenario->row);
        chat_client_ask(service->client, service->chat->post, body, on_reply, service);
    }
}

static void poll_service(evutil_socket_t fd, short what, void *context);

static void on_polled(const GString *body, const GError *error, void *context)
{
    struct service_actor *service = context;
    if (body) {
        service->was_ready = true;
        on_user_turn(service->actor.options.spec->entry.scenario->task, service);
    } else if (error->code == ERROR_SYSTEM || service->end) {
        give_up(service, error);
    } else {
        g_clear_error(&service->unready);
        service->unready = g_error_copy(error);
        set_timer(service, LIMIT_SERVICE_POLL_MS, poll_service);
    }
}

static void poll_service(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    struct service_actor *service = context;
    chat_client_ask(service->client, service->chat->ready, NULL, on_polled, service);
}

static void on_sandbox_ready(void *service)
{
    set_timer(service, 0, poll_service);
}

/* A reply that it sent just before it ended may not have been read yet. */
static void on_end(const struct sandbox_end *end, void *context)
{
    struct service_actor *service = context;
    service->end = end;
    set_timer(service, LIMIT_SERVICE_GRACE_MS, on_grace_end);
    conclude_if_over(service);
}

static void free_service_actor(struct actor *actor)
{
    struct service_actor *service = (struct service_actor *)actor;
    chat_client_free(service->client);
    g_clear_pointer(&service->timer, event_free);
    g_clear_error(&service->unready);
    g_clear_error(&service->problem);
    g_free(service);
}

struct actor *service_actor_start(const struct actor_options *options)
{
    struct service_actor *service = g_new(struct service_actor, 1);
    *service = (struct service_actor){.actor = {*options, .free = free_service_actor},
                                      .chat = &session_world(options->session)->agent.chat};
    actor_start_guest(&service->actor, (struct guest_options){.input = -1, .ended = on_end});
    guest_on_ready(service->actor.guest, on_sandbox_ready);
    service->client = chat_client_new(session_host(options->session)->loop, service->actor.guest);
    return &service->actor;
}
