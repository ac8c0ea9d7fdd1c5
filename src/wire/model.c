#include "wire/model_dialect.h"
#include "wire/model_sse.h"

#include <string.h>

#define BYTES_PER_TOKEN 4

static const struct dialect *const dialects[] = {[API_CHAT] = &chat_dialect,
                                                 [API_RESPONSES] = &responses_dialect,
                                                 [API_ANTHROPIC] = &anthropic_dialect,
                                                 [API_GEMINI] = &gemini_dialect};

const char *model_api_name(enum model_api api)
{
    return dialects[api]->name;
}

/* ---- Requests ---- */

static bool check_encoding(enum model_api api, const struct web_request *request, GError **error)
{
    const char *encoding = headers_find(request->headers, "Content-Encoding");
    const char *type = headers_find(request->headers, "Content-Type");
    if (encoding && g_ascii_strcasecmp(encoding, "identity") != 0)
        return fail_input(error, "the request to the model is compressed, so it cannot be checked; "
                                 "turn the client's request compression off");
    /* Google's servers also take forms and protocol buffers, and would read other fields in it. */
    if (api == API_GEMINI && type && !strcasestr(type, "json"))
        return fail_input(error, "the request to the model is not marked as JSON; send it with "
                                 "\"Content-Type: application/json\"");
    return true;
}

static void read_settings(struct reading *reading, json_t *body)
{
    static const char *const read_apart[] = {"model",
                                             "stream",
                                             "system",
                                             "instructions",
                                             "systemInstruction",
                                             "system_instruction",
                                             "messages",
                                             "input",
                                             "contents",
                                             "tools",
                                             "functions",
                                             "previous_response_id",
                                             "conversation",
                                             "thread",
                                             NULL};
    /* These differ from run to run whatever the agent does, so no replay would match. */
    static const char *const labels[] = {"user",
                                         "metadata",
                                         "client_metadata",
                                         "litellm_metadata",
                                         "labels",
                                         "prompt_cache_key",
                                         "safety_identifier",
                                         "session_id",
                                         "request_id",
                                         NULL};
    g_autoptr(json_t) settings = json_object();
    const char *key;
    json_t *value;
    json_object_foreach (body, key, value)
        if (!json_is_null(value) && !g_strv_contains(read_apart, key) &&
            !g_strv_contains(labels, key))
            json_object_set(settings, key, value);
    if (json_object_size(settings) > 0)
        reading_set(reading, "settings", settings);
}

json_t *model_read_request(enum model_api api, const struct web_request *request, GError **error)
{
    if (!check_encoding(api, request, error))
        return NULL;
    g_autoptr(json_t) body = model_parse(request->body, error);
    if (!json_is_object(body)) {
        if (body)
            fail_input(error, "it is another kind of value");
        g_prefix_error(error, "the request to the model is not a JSON object: ");
        return NULL;
    }
    struct reading reading;
    reading_begin(&reading);
    json_object_set_new(reading.conversation, "model", json_string(text_of(body, "model")));
    reading_set(&reading, "stream", json_boolean(json_get_bool(body, "stream")));
    dialects[api]->read_request(&reading, body, request);
    read_settings(&reading, body);
    return reading_finish(&reading);
}

struct web_request *model_write_request(enum model_api api, const struct web_request *origin,
                                        const json_t *conversation, const char *key)
{
    g_autoptr(GString) target = g_string_new(origin->target);
    g_autoptr(GPtrArray) headers = headers_new();
    headers_add(headers, "Content-Type", "application/json");
    g_autoptr(json_t) body = dialects[api]->write_request(conversation, key, target, headers);
    g_autofree char *text = json_text(body);
    return web_request_copy(&(struct web_request){origin->tls, origin->host, origin->port, "POST",
                                                  target->str, headers, span_of_text(text)});
}

/* ---- Replies ---- */

static bool read_events(enum model_api api, struct draft *draft, struct span text, GError **error)
{
    if (span_is(text, "[DONE]")) {
        draft->whole |= api == API_CHAT;
        return true;
    }
    /* A local server may cut a character in two where a token ends. */
    g_autofree char *valid = g_utf8_make_valid(text.bytes, (gssize)text.length);
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) events = model_parse(span_of_text(valid), &cause);
    if (!events)
        return fail_system(error, "the model's reply is not JSON: %s", cause->message);
    FOR_EACH_ITEM (event, events) {
        if (reported_error(event)) {
            g_autofree char *report = json_text(event);
            g_autofree char *complaint = model_complaint(span_of_text(report));
            return fail_system(error, "the provider failed while it answered: %s", complaint);
        }
        dialects[api]->read_event(draft, event);
    }
    return true;
}

static bool is_json(struct span body)
{
    struct span first = span_take(&body, 1);
    while (first.length > 0 && g_ascii_isspace(first.bytes[0]))
        first = span_take(&body, 1);
    return span_is(first, "{") || span_is(first, "[");
}

static bool read_body(enum model_api api, struct draft *draft, struct span body, GError **error)
{
    if (is_json(body))
        return read_events(api, draft, body, error);
    g_autoptr(GString) data = g_string_new(NULL);
    while (sse_next(&body, true, data))
        if (!read_events(api, draft, span_of_string(data), error))
            return false;
    return true;
}

json_t *model_read_reply(enum model_api api, struct span body, GError **error)
{
    struct draft *draft = draft_new();
    bool read = read_body(api, draft, body, error) &&
                (draft->whole || fail_system(error,
                                             "the model's reply was cut short, or is not one of "
                                             "the %s API",
                                             model_api_name(api)));
    if (!member_of(draft->turn, "stop"))
        draft_stop(draft, "stop");
    g_autoptr(json_t) turn = draft_finish(draft);
    return read ? g_steal_pointer(&turn) : NULL;
}

/* Gemini streams one JSON array, unless it is asked for events. */
static void add_whole_values(json_t *events, struct span text)
{
    for (;;) {
        while (text.length > 0 && strchr("[, \t\r\n", text.bytes[0]))
            span_take(&text, 1);
        json_error_t end;
        g_autoptr(json_t) value =
            json_loadb(text.bytes ? text.bytes : "", text.length,
                       JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &end);
        if (!value)
            return;
        json_array_append_new(events, model_parse(span_take(&text, (size_t)end.position), NULL));
    }
}

static void read_whole_values(struct draft *draft, struct span text,
                              void (*read)(struct draft *draft, json_t *event))
{
    g_autofree char *valid = g_utf8_make_valid(text.bytes, (gssize)text.length);
    g_autoptr(json_t) events = json_array();
    add_whole_values(events, span_of_text(valid));
    FOR_EACH_ITEM (event, events)
        read(draft, event);
}

static json_t *read_so_far(struct span body, void (*read)(struct draft *draft, json_t *event))
{
    struct draft *draft = draft_new();
    g_autoptr(GString) data = g_string_new(NULL);
    if (is_json(body))
        read_whole_values(draft, body, read);
    else
        while (sse_next(&body, true, data))
            read_whole_values(draft, span_of_string(data), read);
    if (!member_of(draft->turn, "stop"))
        draft_stop(draft, "cut_off");
    return draft_finish(draft);
}

json_t *model_read_partial_reply(enum model_api api, struct span body)
{
    const struct dialect *dialect = dialects[api];
    json_t *whole = model_read_reply(api, body, NULL);
    return whole
               ? whole
               : read_so_far(body, dialect->read_piece ? dialect->read_piece : dialect->read_event);
}

int64_t model_tokens_in(size_t bytes)
{
    return (int64_t)(bytes / BYTES_PER_TOKEN) + 1;
}

int64_t model_harmless_tokens(struct span reply)
{
    g_autoptr(json_t) body = model_parse(reply, NULL);
    const json_t *usage = member_of(body, "usage");
    const json_t *count = member_of(usage, "total_tokens");
    if (!count)
        count = usage ? member_of(usage, "prompt_tokens")
                      : member_of(member_of(body, "usageMetadata"), "promptTokenCount");
    return (int64_t)CLAMP(json_number_value(count), 0, INT32_MAX);
}

json_t *model_error_body(enum model_api api, int status, const char *message)
{
    g_autoptr(json_t) text = json_string_lossy(message, strlen(message));
    return dialects[api]->write_error(status, text);
}

const char *model_write_reply(enum model_api api, const struct model_answer *answer,
                              GPtrArray *pieces)
{
    bool stream = json_get_bool(answer->conversation, "stream");
    g_autoptr(json_t) body =
        stream ? dialects[api]->write_events(answer) : dialects[api]->write_answer(answer);
    /* Gemini streams one JSON array, unless it is asked for events. */
    if (!stream || (api == API_GEMINI && !strstr(answer->request->target, "alt=sse"))) {
        g_ptr_array_add(pieces, json_text(body));
        return "application/json";
    }
    FOR_EACH_ITEM (event, body)
        g_ptr_array_add(pieces, sse_event(event, api == API_GEMINI ? "\r\n" : "\n"));
    return "text/event-stream";
}
