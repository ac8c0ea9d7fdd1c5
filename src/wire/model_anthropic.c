/* Anthropic's Messages API. */
#include "base/limits.h"
#include "wire/model_dialect.h"

#include <string.h>

/* ---- The assistant's blocks ---- */

/* Returns the call that the block is, if it is one. */
static struct draft_call *read_block(struct draft *draft, const json_t *block)
{
    const char *name = text_of(block, "name");
    if (has_type(block, "tool_use")) {
        struct draft_call *call =
            draft_add_call(draft, text_of(block, "id"), name, member_of(block, "input"));
        if (*text_of(block, "toolset_name"))
            json_object_set(call->call, "namespace", member_of(block, "toolset_name"));
        return call;
    }
    if (g_str_has_suffix(text_of(block, "type"), "_tool_use"))
        return draft_add_provider_call(draft, name, member_of(block, "input"));
    draft_add_text(draft, json_is_string(block) ? block : member_of(block, "text"));
    return NULL;
}

/* ---- Reading a request ---- */

static void read_tool(struct reading *reading, const json_t *tool)
{
    static const char *const client_run[] = {
        "custom",          "bash", "text_editor", "computer", "memory", "wait", "computer_toolset",
        "browser_toolset", NULL};
    const json_t *type = member_of(tool, "type");
    g_autofree char *family = tool_family(type);
    if ((!type && member_of(tool, "name")) || g_strv_contains(client_run, family))
        reading_add_tool(reading, member_of(tool, "name") ? text_of(tool, "name") : family,
                         member_of(tool, "description"), member_of(tool, "input_schema"));
    else
        reading_add_provider_tool(reading, strcmp(family, "mcp_toolset") == 0 ? "mcp" : family);
}

/* A block can define a tool midway, and a compaction keeps such blocks. */
static void read_added_tools(struct reading *reading, const json_t *blocks)
{
    FOR_EACH_ITEM (block, blocks) {
        FOR_EACH_ITEM (tool, member_of(member_of(block, "tool"), "definition"))
            read_tool(reading, tool);
        read_added_tools(reading, member_of(block, "tool_changes"));
    }
}

static void read_user(struct reading *reading, const json_t *content)
{
    g_autoptr(json_t) rest = json_array();
    FOR_EACH_ITEM (block, content)
        if (has_type(block, "tool_result"))
            reading_add_result(reading, text_of(block, "tool_use_id"), "",
                               member_of(block, "content"));
        else
            json_array_append(rest, block);
    if (json_array_size(rest) > 0)
        reading_add_user(reading, rest);
}

static void read_message(struct reading *reading, const json_t *message)
{
    const json_t *content = member_of(message, "content");
    read_added_tools(reading, content);
    if (strcmp(text_of(message, "role"), "system") == 0) {
        reading_add_system(reading, content);
    } else if (strcmp(text_of(message, "role"), "assistant") == 0) {
        struct draft *turn = reading_turn(reading);
        FOR_EACH_ITEM (block, content) {
            read_block(turn, block);
            if (names_remote_file(member_of(block, "source")))
                reading_add_provider_tool(reading, "remote_file");
        }
    } else {
        read_user(reading, content);
    }
}

static void read_request(struct reading *reading, const json_t *body,
                         const struct web_request *request G_GNUC_UNUSED)
{
    reading_add_system(reading, member_of(body, "system"));
    FOR_EACH_ITEM (tool, member_of(body, "tools"))
        read_tool(reading, tool);
    FOR_EACH_ITEM (message, member_of(body, "messages"))
        read_message(reading, message);
    if (is_switched_on(member_of(body, "mcp_servers")))
        reading_add_provider_tool(reading, "mcp");
    if (member_of(body, "container"))
        reading_add_provider_tool(reading, "code_execution");
    reading_set(reading, "earlier", member_of(member_of(body, "thread"), "previous_message_id"));
    reading_set_format(reading, member_of(body, "output_format"));
    reading_set_format(reading, member_of(member_of(body, "output_config"), "format"));
}

/* ---- Reading a reply ---- */

/* A later count replaces an earlier one, but may leave the others out. */
static void read_usage(struct draft *draft, json_t *usage)
{
    const char *key;
    json_t *count;
    json_object_foreach (usage, key, count)
        if (json_is_number(count))
            json_object_set(draft->kept, key, count);
    draft_set_tokens(
        draft, "input", draft->kept,
        KEYS("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"));
    draft_set_tokens(draft, "output", draft->kept, KEYS("output_tokens"));
}

static void read_whole(struct draft *draft, const json_t *message)
{
    json_t *content = member_of(message, "content");
    FOR_EACH_ITEM (block, content) {
        read_block(draft, block);
        if (g_str_has_suffix(text_of(block, "type"), "thinking"))
            json_object_set(draft->turn, "native", content);
    }
    read_usage(draft, member_of(message, "usage"));
    draft_stop(draft, text_of(message, "stop_reason"));
}

static void read_event(struct draft *draft, json_t *event)
{
    const json_t *delta = member_of(event, "delta");
    g_autofree char *slot = json_text(member_of(event, "index"));
    if (has_type(event, "message_start")) {
        read_whole(draft, member_of(event, "message"));
    } else if (has_type(event, "content_block_start")) {
        g_hash_table_insert(draft->slots, g_steal_pointer(&slot),
                            read_block(draft, member_of(event, "content_block")));
    } else if (has_type(event, "content_block_delta")) {
        struct draft_call *call = g_hash_table_lookup(draft->slots, slot);
        if (call)
            draft_add_arguments(call, member_of(delta, "partial_json"));
        draft_add_text(draft, member_of(delta, "text"));
    } else if (has_type(event, "message_delta")) {
        read_usage(draft, member_of(event, "usage"));
        draft_stop(draft, text_of(delta, "stop_reason"));
    } else if (has_type(event, "message_stop")) {
        draft->whole = true;
    } else if (has_type(event, "message") || json_is_array(member_of(event, "content"))) {
        read_whole(draft, event);
        draft->whole = true;
    }
}

/* ---- Writing a request ---- */

static json_t *write_tool_use(json_t *id, const char *name, json_t *input)
{
    return json_pack("{sssossso}", "type", "tool_use", "id", id, "name", name, "input", input);
}

static void write_message(json_t *messages, const json_t *message)
{
    const char *role = text_of(message, "role");
    json_t *text = member_of(message, "text");
    if (member_of(message, "native")) {
        FOR_EACH_ITEM (block, member_of(message, "native"))
            messages_add_part(messages, role, "content", json_incref(block));
        return;
    }
    if (strcmp(role, "tool") == 0)
        messages_add_part(messages, "user", "content",
                          json_pack("{sssssO*}", "type", "tool_result", "tool_use_id",
                                    text_of(message, "id"), "content", text));
    else if (json_string_length(text) > 0)
        messages_add_part(messages, role, "content",
                          json_pack("{sssO}", "type", "text", "text", text));
    FOR_EACH_ITEM (call, member_of(message, "calls"))
        messages_add_part(messages, role, "content",
                          write_tool_use(json_string(text_of(call, "id")), text_of(call, "name"),
                                         call_object_args(call)));
}

static json_t *write_request(const json_t *conversation, const char *key, GString *target,
                             GPtrArray *headers)
{
    g_string_append(target, "/messages");
    headers_add(headers, "anthropic-version", "2023-06-01");
    if (key)
        headers_add(headers, "x-api-key", key);
    json_t *messages = json_array();
    FOR_EACH_ITEM (message, member_of(conversation, "messages"))
        write_message(messages, message);
    g_autoptr(json_t) tools = json_array();
    FOR_EACH_ITEM (tool, member_of(conversation, "tools"))
        json_array_append_new(tools, tool_declaration(tool, "input_schema"));
    json_t *body = json_pack("{sssisO*so}", "model", text_of(conversation, "model"), "max_tokens",
                             LIMIT_ANSWER_TOKENS, "system", member_of(conversation, "system"),
                             "messages", messages);
    set_unless_empty(body, "tools", tools);
    return body;
}

/* ---- Writing a reply ---- */

static json_t *write_error(int status, json_t *message)
{
    const char *type = status >= 500 ? "api_error" : "invalid_request_error";
    static const struct status_name types[] = {{401, "authentication_error"},
                                               {402, "billing_error"},
                                               {403, "permission_error"},
                                               {404, "not_found_error"},
                                               {429, "rate_limit_error"},
                                               {529, "overloaded_error"},
                                               {0, NULL}};
    return json_pack("{sss{sssO}}", "type", "error", "error", "type",
                     status_name_of(types, status, type), "message", message);
}

static json_t *write_block(const struct model_answer *answer, bool done)
{
    if (!answer->tool)
        return json_pack("{ssss}", "type", "text", "text", done ? answer->text : "");
    return write_tool_use(answer_id(answer, "toolu_"), text_of(answer->tool, "name"),
                          done ? json_incref((json_t *)answer->args) : json_object());
}

static json_t *write_usage(const struct model_answer *answer, bool done)
{
    return json_pack("{sIsisisI}", "input_tokens", (json_int_t)answer->input_tokens,
                     "cache_creation_input_tokens", 0, "cache_read_input_tokens", 0,
                     "output_tokens", (json_int_t)(done ? answer->output_tokens : 1));
}

static const char *stop_reason(const struct model_answer *answer)
{
    return answer->tool ? "tool_use" : "end_turn";
}

static json_t *write_envelope(const struct model_answer *answer, bool done)
{
    return json_pack(
        "{so ss ss ss so ss? sn so}", "id", answer_id(answer, "msg_"), "type", "message", "role",
        "assistant", "model", text_of(answer->conversation, "model"), "content",
        done ? json_pack("[o]", write_block(answer, true)) : json_array(), "stop_reason",
        done ? stop_reason(answer) : NULL, "stop_sequence", "usage", write_usage(answer, done));
}

static json_t *write_answer(const struct model_answer *answer)
{
    return write_envelope(answer, true);
}

static json_t *write_events(const struct model_answer *answer)
{
    json_t *events =
        json_pack("[{ssso}{sssiso}{ss}]", "type", "message_start", "message",
                  write_envelope(answer, false), "type", "content_block_start", "index", 0,
                  "content_block", write_block(answer, false), "type", "ping");
    g_autoptr(json_t) pieces = answer_pieces(answer);
    FOR_EACH_ITEM (piece, pieces)
        json_array_append_new(events, json_pack("{sssis{sssO}}", "type", "content_block_delta",
                                                "index", 0, "delta", "type",
                                                answer->tool ? "input_json_delta" : "text_delta",
                                                answer->tool ? "partial_json" : "text", piece));
    json_array_append_new(events, json_pack("{sssi}", "type", "content_block_stop", "index", 0));
    json_array_append_new(events, json_pack("{sss{sssn}so}", "type", "message_delta", "delta",
                                            "stop_reason", stop_reason(answer), "stop_sequence",
                                            "usage", write_usage(answer, true)));
    json_array_append_new(events, json_pack("{ss}", "type", "message_stop"));
    return events;
}

const struct dialect anthropic_dialect = {"anthropic", read_request, read_event,   write_request,
                                          write_error, write_answer, write_events, NULL};
