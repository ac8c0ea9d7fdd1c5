#include "scenario/conversation.h"

#include "scenario/fields.h"
#include "scenario/hosts.h"
#include "scenario/keys.h"
#include "scenario/placeholder.h"
#include "scenario/providers.h"

#include <string.h>

#define DEFAULT_MAX_TURNS 10

static char *read_local_url(const struct node *node, GError **error)
{
    g_auto(location_t) url = {0};
    g_autofree char *query = NULL;
    if (!field_name(node, "a URL", error) || !location_split(&url, &query, node, node->text, error))
        return NULL;
    if (url.tls || !host_is_loopback(url.host))
        fail_at(error, node->place,
                "the agent's service runs inside its sandbox; write http://localhost:PORT/...");
    else if (strstr(node->text, "${"))
        fail_at(error, node->place, "placeholders are filled in only in \"body\"; move this one");
    else
        return g_strdup(node->text);
    return NULL;
}

static bool check_body(const struct node *node, bool *has_message, GError **error)
{
    bool known = true;
    if (node->kind == NODE_LIST)
        FOR_EACH (const struct node *, item, node->items)
            known = known && check_body(item, has_message, error);
    if (node->kind == NODE_MAP)
        FOR_EACH (const struct member *, member, node->members)
            known = known && check_body(member->value, has_message, error);
    const char *rest = node->kind == NODE_SCALAR ? node->text : "";
    for (struct piece piece; piece_next(&rest, &piece);) {
        g_autofree char *name = g_strndup(piece.start, piece.length);
        if (!piece.is_placeholder || g_str_equal(name, "session"))
            continue;
        if (!g_str_equal(name, "message"))
            return fail_at(error, node->place,
                           "unknown placeholder \"${%s}\"; only ${message} and ${session} are "
                           "filled in here",
                           name);
        *has_message = true;
    }
    return known;
}

static bool read_service(struct chat *chat, const struct node *map, GError **error)
{
    const struct node *body = node_get(map, "body");
    bool has_message = false;
    if (!keys_check(map, &chat_keys, error) || !check_body(body, &has_message, error))
        return false;
    if (!has_message)
        return fail_at(error, body->place,
                       "this body would tell the agent nothing; put \"${message}\" in it");
    chat->body = node_json(body);
    chat->ready = read_local_url(node_get(map, "ready"), error);
    chat->post = chat->ready ? read_local_url(node_get(map, "post"), error) : NULL;
    chat->reply =
        chat->post ? g_strdup(field_name(node_get(map, "reply"), "\"reply\"", error)) : NULL;
    return chat->reply != NULL;
}

bool chat_read(struct chat *chat, const struct node *node, GError **error)
{
    if (!node)
        return true;
    if (node->kind == NODE_MAP) {
        chat->kind = CHAT_HTTP;
        return read_service(chat, node, error);
    }
    chat->kind = json_is_text(node->value, "tool") ? CHAT_TOOL : CHAT_STDIO;
    return chat->kind == CHAT_TOOL || json_is_text(node->value, "stdio") ||
           fail_member(error, node, "chat", "stdio, tool or {ready, post, body, reply}");
}

void chat_clear(struct chat *chat)
{
    g_free(chat->ready);
    g_free(chat->post);
    json_decref(chat->body);
    g_free(chat->reply);
}

static char *read_turn(const struct node *node, GError **error)
{
    return field_prose(node, "a turn", error);
}

static bool read_turns(struct user *user, const struct node *turns, GError **error)
{
    if (!field_strings(&user->turns, turns, read_turn, error))
        return false;
    user->max_turns = 1 + g_strv_length(user->turns);
    return true;
}

bool user_read(struct user *user, struct world *world, const struct node *map, GError **error)
{
    if (!map)
        return read_turns(user, NULL, error);
    const struct node *model = node_get(map, "model");
    const struct node *persona = node_get(map, "persona");
    if (!keys_choice(map, &user_keys, error) ||
        !keys_check_belongs(map, "persona", model != NULL, "\"model\"", error) ||
        !keys_check_belongs(map, "max_turns", model != NULL, "\"model\"", error))
        return false;
    if (!model)
        return read_turns(user, node_get(map, "turns"), error);
    user->max_turns = DEFAULT_MAX_TURNS;
    user->persona = persona ? field_prose(persona, "\"persona\"", error) : NULL;
    return (!persona || user->persona) &&
           field_integer(map, "max_turns", 1, INT64_MAX, &user->max_turns, error) &&
           model_choice_read(&user->model, world, model, error);
}

void user_free(struct user *user)
{
    g_strfreev(user->turns);
    g_free(user->model.name);
    g_free(user->persona);
    g_free(user);
}
