/* OpenAI's Chat Completions, and the many servers that imitate it more or less well. */
#include "wire/model_dialect.h"

#include <string.h>

/* ---- The assistant's messages ---- */

/* Some servers give every call the index 0, or none, and some give no ids. */
static bool starts_another(const struct draft_call *open, const char *id, const json_t *function)
{
    if (!*text_of(function, "name") || !*text_of(open->call, "name"))
        return false;
    if (*id)
        return strcmp(id, text_of(open->call, "id")) != 0;
    const json_t *arguments = member_of(function, "arguments");
    return json_is_object(arguments) || (g_str_has_prefix(text_of(function, "arguments"), "{") &&
                                         g_str_has_suffix(open->arguments->str, "}"));
}

/* `slot` names the call that a piece of a stream belongs to, and is NULL for a whole call. */
static void read_call(struct draft *draft, const char *slot, const char *id, const json_t *function)
{
    const char *name = text_of(function, "name");
    struct draft_call *call = slot ? g_hash_table_lookup(draft->slots, slot) : NULL;
    if (!call || starts_another(call, id, function))
        call = draft_add_call(draft, id, name, NULL);
    else if (!*text_of(call->call, "name"))
        json_object_set_new(call->call, "name", json_string(name));
    if (slot)
        g_hash_table_insert(draft->slots, g_strdup(slot), call);
    draft_add_arguments(call, member_of(function, "arguments"));
    if (!member_of(function, "input"))
        return;
    /* A custom tool's input may come in pieces too. */
    call->is_custom = true;
    draft_add_arguments(call, member_of(function, "input"));
}

/* `choice` is the index of the choice that `message` is a piece of, or -1 if it is whole. */
static void read_calls(struct draft *draft, const json_t *message, int64_t choice)
{
    FOR_EACH_ITEM (call, member_of(message, "tool_calls")) {
        const json_t *custom = member_of(call, "custom");
        g_autofree char *slot = choice < 0
                                    ? NULL
                                    : g_strdup_printf("%" G_GINT64_FORMAT "/%" G_GINT64_FORMAT,
                                                      choice, json_get_integer(call, "index"));
        read_call(draft, slot, text_of(call, "id"), custom ? custom : member_of(call, "function"));
    }
    if (member_of(message, "function_call"))
        read_call(draft, choice < 0 ? NULL : "function", "", member_of(message, "function_call"));
}

/* ---- Reading a request ---- */

static void read_message(struct reading *reading, const json_t *message)
{
    const char *role = text_of(message, "role");
    const json_t *content = member_of(message, "content");
    if (g_strv_contains(KEYS("system", "developer"), role)) {
        reading_add_system(reading, content);
    } else if (g_strv_contains(KEYS("tool", "function"), role)) {
        reading_add_result(reading, text_of(message, "tool_call_id"), text_of(message, "name"),
                           content);
    } else if (strcmp(role, "assistant") == 0) {
        content_append(reading_turn(reading)->text, content, reading);
        read_calls(reading_turn(reading), message, -1);
        reading_end_turn(reading);
    } else {
        reading_add_user(reading, content);
    }
}

static json_t *add_function(struct reading *reading, const json_t *function)
{
    return reading_add_tool(reading, text_of(function, "name"), member_of(function, "description"),
                            member_of(function, "parameters"));
}

static void read_tool(struct reading *reading, const json_t *tool)
{
    const json_t *function = member_of(tool, "function");
    g_autofree char *family = tool_family(member_of(tool, "type"));
    if (has_type(tool, "function") || (function && json_object_size(tool) == 1))
        add_function(reading, function);
    else if (has_type(tool, "custom"))
        json_object_set_new(add_function(reading, member_of(tool, "custom")), "kind",
                            json_string("custom"));
    else
        reading_add_provider_tool(reading, family);
}

/* Ways to turn on a provider's tools without listing them. */
static void read_switches(struct reading *reading, const json_t *body)
{
    static const char *const switches[][2] = {
        {"web_search_options", "web_search"},
        {"search_parameters", "web_search"},
        {"enable_search", "web_search"},
        {"mcp_servers", "mcp"},
        {"plugins", "plugins"},
        {"data_sources", "data_sources"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(switches); index++)
        if (is_switched_on(member_of(body, switches[index][0])))
            reading_add_provider_tool(reading, switches[index][1]);
    const json_t *google = member_of(member_of(body, "extra_body"), "google");
    if (member_of(google, "cached_content") || member_of(google, "tools"))
        reading_add_provider_tool(reading, "extra_body");
    const char *model = text_of(body, "model");
    if (strstr(model, "-search-") || strstr(model, ":online"))
        reading_add_provider_tool(reading, "web_search");
}

static void read_request(struct reading *reading, const json_t *body,
                         const struct web_request *request G_GNUC_UNUSED)
{
    FOR_EACH_ITEM (message, member_of(body, "messages"))
        read_message(reading, message);
    FOR_EACH_ITEM (tool, member_of(body, "tools"))
        read_tool(reading, tool);
    FOR_EACH_ITEM (function, member_of(body, "functions"))
        add_function(reading, function);
    read_switches(reading, body);
    reading_set_format(reading, member_of(body, "response_format"));
}

/* ---- Reading a reply ---- */

/* Some servers refuse a later request unless their reasoning comes back with the calls. */
static bool must_return(const json_t *message)
{
    const json_t *call = item_at(member_of(message, "tool_calls"), 0);
    return call && (member_of(message, "reasoning_content") ||
                    member_of(message, "reasoning_details") || member_of(call, "extra_content"));
}

/* The text is the first choice's, but the agent may act on the calls of any. */
static void read_choice(struct draft *draft, const json_t *choice)
{
    int64_t index = MAX(json_get_integer(choice, "index"), 0);
    json_t *delta = member_of(choice, "delta");
    json_t *message = delta ? delta : member_of(choice, "message");
    read_calls(draft, message, delta ? index : -1);
    if (index > 0)
        return;
    FOR_EACH_ITEM (part, member_of(message, "content"))
        draft_add_text(draft, json_is_string(part) ? part : member_of(part, "text"));
    draft_add_text(draft, member_of(message, "refusal"));
    draft_stop(draft, text_of(choice, "finish_reason"));
    draft->whole |= message && !delta;
    if (!delta && must_return(message))
        json_object_set(draft->turn, "native", message);
}

static void read_event(struct draft *draft, json_t *event)
{
    FOR_EACH_ITEM (choice, member_of(event, "choices"))
        read_choice(draft, choice);
    draft_set_tokens(draft, "input", member_of(event, "usage"), KEYS("prompt_tokens"));
    draft_set_tokens(draft, "output", member_of(event, "usage"), KEYS("completion_tokens"));
}

/* ---- Writing a request ---- */

static json_t *write_call(json_t *id, const char *name, const char *arguments, bool custom)
{
    const char *type = custom ? "custom" : "function";
    return json_pack("{sosss{ssss}}", "id", id, "type", type, type, "name", name,
                     custom ? "input" : "arguments", arguments);
}

static json_t *write_message(const json_t *message)
{
    if (member_of(message, "native"))
        return json_incref(member_of(message, "native"));
    json_t *written = json_pack("{sssO?}", "role", text_of(message, "role"), "content",
                                member_of(message, "text"));
    if (strcmp(text_of(message, "role"), "tool") == 0)
        json_object_set(written, "tool_call_id", member_of(message, "id"));
    g_autoptr(json_t) calls = json_array();
    FOR_EACH_ITEM (call, member_of(message, "calls")) {
        /* llama.cpp and Ollama refuse a history with arguments that are not JSON. */
        g_autoptr(json_t) args = call_object_args(call);
        g_autofree char *arguments = json_text(args);
        json_array_append_new(calls, write_call(json_string(text_of(call, "id")),
                                                text_of(call, "name"), arguments, false));
    }
    set_unless_empty(written, "tool_calls", calls);
    return written;
}

static json_t *write_request(const json_t *conversation, const char *key, GString *target,
                             GPtrArray *headers)
{
    g_string_append(target, "/chat/completions");
    g_autofree char *bearer = key ? g_strconcat("Bearer ", key, NULL) : NULL;
    if (bearer)
        headers_add(headers, "Authorization", bearer);
    json_t *messages = json_array();
    if (*text_of(conversation, "system"))
        json_array_append_new(messages, json_pack("{sssO}", "role", "system", "content",
                                                  member_of(conversation, "system")));
    FOR_EACH_ITEM (message, member_of(conversation, "messages"))
        json_array_append_new(messages, write_message(message));
    g_autoptr(json_t) tools = json_array();
    FOR_EACH_ITEM (tool, member_of(conversation, "tools"))
        json_array_append_new(tools, json_pack("{ssso}", "type", "function", "function",
                                               tool_declaration(tool, "parameters")));
    json_t *body =
        json_pack("{ssso}", "model", text_of(conversation, "model"), "messages", messages);
    set_unless_empty(body, "tools", tools);
    return body;
}

/* ---- Writing a reply ---- */

json_t *openai_error(int status, json_t *message)
{
    const char *type = status >= 500 ? "server_error" : "invalid_request_error";
    return json_pack("{s{sOsssnss?}}", "error", "message", message, "type", type, "param", "code",
                     status == 429 ? "rate_limit_exceeded" : NULL);
}

static json_t *write_usage(const struct model_answer *answer)
{
    return json_pack("{sIsIsIs{si}s{si}}", "prompt_tokens", (json_int_t)answer->input_tokens,
                     "completion_tokens", (json_int_t)answer->output_tokens, "total_tokens",
                     (json_int_t)answer->input_tokens + answer->output_tokens,
                     "prompt_tokens_details", "cached_tokens", 0, "completion_tokens_details",
                     "reasoning_tokens", 0);
}

static json_t *write_envelope(const struct model_answer *answer, const char *object,
                              json_t *choices)
{
    return json_pack("{sosssissso}", "id", answer_id(answer, "chatcmpl-"), "object", object,
                     "created", ANSWER_TIME, "model", text_of(answer->conversation, "model"),
                     "choices", choices);
}

static json_t *write_choices(const struct model_answer *answer, const char *key, json_t *message,
                             bool last)
{
    const char *reason = answer->tool ? "tool_calls" : "stop";
    return json_pack("[{sisosnss?}]", "index", 0, key, message, "logprobs", "finish_reason",
                     last ? reason : NULL);
}

static json_t *write_assistant(const struct model_answer *answer, const char *text)
{
    json_t *message = json_pack("{ssss?sn}", "role", "assistant", "content",
                                answer->tool ? NULL : text, "refusal");
    if (answer->tool)
        json_object_set_new(
            message, "tool_calls",
            json_pack("[o]", write_call(answer_id(answer, "call_"), text_of(answer->tool, "name"),
                                        text, answer_is_custom(answer))));
    return message;
}

static json_t *write_answer(const struct model_answer *answer)
{
    g_autofree char *text = answer_content(answer);
    json_t *body =
        write_envelope(answer, "chat.completion",
                       write_choices(answer, "message", write_assistant(answer, text), true));
    json_object_set_new(body, "usage", write_usage(answer));
    return body;
}

static void add_chunk(json_t *events, const struct model_answer *answer, json_t *delta, bool last)
{
    json_array_append_new(events, write_envelope(answer, "chat.completion.chunk",
                                                 write_choices(answer, "delta", delta, last)));
}

static json_t *write_delta(const struct model_answer *answer, json_t *piece)
{
    if (!answer->tool)
        return json_pack("{sO}", "content", piece);
    bool custom = answer_is_custom(answer);
    return json_pack("{s[{sis{sO}}]}", "tool_calls", "index", 0, custom ? "custom" : "function",
                     custom ? "input" : "arguments", piece);
}

static json_t *write_events(const struct model_answer *answer)
{
    json_t *events = json_array();
    json_t *first = write_assistant(answer, "");
    FOR_EACH_ITEM (call, member_of(first, "tool_calls"))
        json_object_set_new(call, "index", json_integer(0));
    add_chunk(events, answer, first, false);
    g_autoptr(json_t) pieces = answer_pieces(answer);
    FOR_EACH_ITEM (piece, pieces)
        add_chunk(events, answer, write_delta(answer, piece), false);
    add_chunk(events, answer, json_object(), true);

    g_autoptr(json_t) asked = model_parse(answer->request->body, NULL);
    if (json_get_bool(member_of(asked, "stream_options"), "include_usage")) {
        json_t *chunk = write_envelope(answer, "chat.completion.chunk", json_array());
        json_object_set_new(chunk, "usage", write_usage(answer));
        json_array_append_new(events, chunk);
    }
    json_array_append_new(events, json_string("[DONE]"));
    return events;
}

const struct dialect chat_dialect = {"chat",       read_request, read_event,   write_request,
                                     openai_error, write_answer, write_events, NULL};
