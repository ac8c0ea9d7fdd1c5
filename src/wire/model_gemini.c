/* Gemini's generateContent. Each field of a request may be spelled in camelCase or snake_case. */
#include "wire/model_dialect.h"

#include <string.h>

static char *snake_case(const char *name)
{
    GString *snake = g_string_new(NULL);
    for (; *name; name++) {
        if (g_ascii_isupper(*name))
            g_string_append_c(snake, '_');
        g_string_append_c(snake, g_ascii_tolower(*name));
    }
    return g_string_free(snake, FALSE);
}

static json_t *field(const json_t *object, const char *camel)
{
    json_t *value = member_of(object, camel);
    g_autofree char *snake = value ? NULL : snake_case(camel);
    return value ? value : member_of(object, snake);
}

/* ---- Parts ---- */

/* A new part as content_append() takes it. */
static json_t *common_part(json_t *part)
{
    if (!json_is_object(part) || member_of(part, "text"))
        return json_incref(part);
    const json_t *data = field(part, "inlineData");
    const char *type = json_string_value(field(data ? data : field(part, "fileData"), "mimeType"));
    return json_pack("{sssO}", "type", type && strchr(type, '/') ? type : "part", "part", part);
}

static json_t *common_parts(const json_t *content)
{
    json_t *parts = json_array();
    FOR_EACH_ITEM (part, json_is_string(content) ? content : member_of(content, "parts"))
        json_array_append_new(parts, common_part(part));
    return parts;
}

static void read_model_part(struct draft *draft, json_t *part, bool with_text)
{
    const json_t *call = field(part, "functionCall");
    if (call) {
        draft_add_call(draft, text_of(call, "id"), text_of(call, "name"), member_of(call, "args"));
    } else if (field(part, "executableCode")) {
        draft_add_provider_call(draft, "code_execution", field(part, "executableCode"));
    } else if (with_text && (field(part, "inlineData") || field(part, "fileData"))) {
        g_autoptr(json_t) common = common_part(part);
        content_append(draft->text, common, NULL);
    } else if (with_text && !json_get_bool(part, "thought")) {
        draft_add_text(draft, member_of(part, "text"));
    }
}

/* ---- Reading a request ---- */

static void read_result(struct reading *reading, const json_t *result)
{
    g_autofree char *text = json_text(member_of(result, "response"));
    g_autoptr(json_t) parts = common_parts(result);
    json_array_insert_new(parts, 0, json_string(text));
    reading_add_result(reading, text_of(result, "id"), text_of(result, "name"), parts);
}

static void read_content(struct reading *reading, const json_t *content)
{
    bool from_model = strcmp(text_of(content, "role"), "model") == 0;
    g_autoptr(json_t) rest = json_array();
    FOR_EACH_ITEM (part, member_of(content, "parts")) {
        if (names_remote_file(member_of(part, "fileData")) ||
            names_remote_file(member_of(part, "file_data")))
            reading_add_provider_tool(reading, "remote_file");
        if (field(part, "functionResponse"))
            read_result(reading, field(part, "functionResponse"));
        else if (from_model)
            read_model_part(reading_turn(reading), part, true);
        else
            json_array_append_new(rest, common_part(part));
    }
    if (json_array_size(rest) > 0)
        reading_add_user(reading, rest);
}

/* Each member of a tool turns on another one. */
static void read_tool(struct reading *reading, json_t *tool)
{
    const char *key;
    json_t *value;
    if (!json_is_object(tool))
        reading_add_provider_tool(reading, "unknown");
    json_object_foreach (tool, key, value) {
        g_autofree char *kind = snake_case(key);
        if (strcmp(kind, "function_declarations") == 0) {
            FOR_EACH_ITEM (function, value) {
                json_t *schema = field(function, "parametersJsonSchema");
                reading_add_tool(reading, text_of(function, "name"),
                                 member_of(function, "description"),
                                 schema ? schema : member_of(function, "parameters"));
            }
        } else if (json_is_null(value)) {
            continue;
        } else if (strcmp(kind, "computer_use") == 0) {
            reading_add_tool(reading, kind, NULL, NULL);
        } else {
            reading_add_provider_tool(reading, strcmp(kind, "mcp_servers") == 0 ? "mcp" : kind);
        }
    }
}

static void read_target(struct reading *reading, const struct web_request *request)
{
    g_autofree char *sent = web_request_path(request);
    g_autofree char *path = g_uri_unescape_string(sent, NULL);
    const char *name = path ? g_strrstr(path, "/models/") : NULL;
    const char *verb = name ? strrchr(name, ':') : NULL;
    if (!verb)
        return;
    name += strlen("/models/");
    json_object_set_new(reading->conversation, "model",
                        json_string_lossy(name, (size_t)(verb - name)));
    reading_set(reading, "stream", json_boolean(strcmp(verb, ":streamGenerateContent") == 0));
}

static void read_format(struct reading *reading, const json_t *config)
{
    if (json_is_text(field(config, "responseMimeType"), "application/json"))
        json_object_set_new(reading->conversation, "answer_schema",
                            json_pack("{ss}", "type", "object"));
    reading_set(reading, "answer_schema", field(config, "responseSchema"));
    reading_set(reading, "answer_schema", field(config, "responseJsonSchema"));
}

static void read_request(struct reading *reading, const json_t *body,
                         const struct web_request *request)
{
    read_target(reading, request);
    g_autoptr(json_t) system = common_parts(field(body, "systemInstruction"));
    reading_add_system(reading, system);
    FOR_EACH_ITEM (content, member_of(body, "contents"))
        read_content(reading, content);
    FOR_EACH_ITEM (tool, member_of(body, "tools"))
        read_tool(reading, tool);
    /* A cache can hold tools. */
    if (field(body, "cachedContent"))
        reading_add_provider_tool(reading, "cached_content");
    read_format(reading, field(body, "generationConfig"));
    /* countTokens may wrap a whole request. */
    if (field(body, "generateContentRequest"))
        read_request(reading, field(body, "generateContentRequest"), request);
}

/* ---- Reading a reply ---- */

/* The text is the first candidate's, but the agent may act on the calls of any. */
static void read_candidate(struct draft *draft, const json_t *candidate)
{
    bool first = json_get_integer(candidate, "index") == 0;
    json_t *parts = member_of(member_of(candidate, "content"), "parts");
    const char *reason = json_string_value(field(candidate, "finishReason"));
    bool only_event = first && reason && !member_of(draft->kept, "begun");
    FOR_EACH_ITEM (part, parts) {
        read_model_part(draft, part, first);
        if (only_event && field(part, "thoughtSignature"))
            json_object_set(draft->turn, "native", parts);
    }
    if (first && reason)
        draft_stop(draft, reason);
}

static void read_event(struct draft *draft, json_t *event)
{
    FOR_EACH_ITEM (candidate, member_of(event, "candidates"))
        read_candidate(draft, candidate);
    json_object_set_new(draft->kept, "begun", json_true());
    const char *blocked = json_string_value(field(field(event, "promptFeedback"), "blockReason"));
    if (blocked)
        draft_stop(draft, blocked);
    const json_t *usage = field(event, "usageMetadata");
    draft_set_tokens(draft, "input", usage,
                     KEYS("promptTokenCount", "toolUsePromptTokenCount", "prompt_token_count",
                          "tool_use_prompt_token_count"));
    draft_set_tokens(draft, "output", usage,
                     KEYS("candidatesTokenCount", "thoughtsTokenCount", "candidates_token_count",
                          "thoughts_token_count"));
}

/* ---- Writing a request ---- */

/* NULL unless Gemini itself gave the call that id. */
static const char *given_id(const json_t *call)
{
    const char *id = text_of(call, "id");
    return *id && !g_str_has_prefix(id, MADE_UP_ID) ? id : NULL;
}

/* `names` gives the tool of each call so far, by its id. */
static void write_message(json_t *contents, const json_t *message, json_t *names)
{
    const char *role = strcmp(text_of(message, "role"), "assistant") == 0 ? "model" : "user";
    json_t *text = member_of(message, "text");
    const json_t *native = member_of(message, "native");
    FOR_EACH_ITEM (part, native)
        messages_add_part(contents, role, "parts", json_incref(part));
    if (strcmp(text_of(message, "role"), "tool") == 0)
        messages_add_part(contents, role, "parts",
                          json_pack("{s{ss*sss{sO?}}}", "functionResponse", "id", given_id(message),
                                    "name", text_of(names, text_of(message, "id")), "response",
                                    "output", text));
    else if (!native && json_string_length(text) > 0)
        messages_add_part(contents, role, "parts", json_pack("{sO}", "text", text));
    FOR_EACH_ITEM (call, member_of(message, "calls")) {
        json_object_set(names, text_of(call, "id"), member_of(call, "name"));
        if (!native)
            messages_add_part(contents, role, "parts",
                              json_pack("{s{ss*ssso}}", "functionCall", "id", given_id(call),
                                        "name", text_of(call, "name"), "args",
                                        call_object_args(call)));
    }
}

static json_t *write_request(const json_t *conversation, const char *key, GString *target,
                             GPtrArray *headers)
{
    g_string_append(target, target->len > 0 ? "/models/" : "/v1beta/models/");
    g_string_append_uri_escaped(target, text_of(conversation, "model"), NULL, FALSE);
    g_string_append(target, ":generateContent");
    if (key)
        headers_add(headers, "x-goog-api-key", key);
    json_t *contents = json_array();
    g_autoptr(json_t) names = json_object();
    FOR_EACH_ITEM (message, member_of(conversation, "messages"))
        write_message(contents, message, names);
    json_t *body = json_pack("{so}", "contents", contents);
    if (*text_of(conversation, "system"))
        json_object_set_new(
            body, "systemInstruction",
            json_pack("{s[{sO}]}", "parts", "text", member_of(conversation, "system")));
    g_autoptr(json_t) tools = json_array();
    FOR_EACH_ITEM (tool, member_of(conversation, "tools"))
        json_array_append_new(tools, tool_declaration(tool, "parametersJsonSchema"));
    if (json_array_size(tools) > 0)
        json_object_set_new(body, "tools", json_pack("[{sO}]", "functionDeclarations", tools));
    return body;
}

/* ---- Writing a reply ---- */

static json_t *write_error(int status, json_t *message)
{
    static const struct status_name names[] = {
        {401, "UNAUTHENTICATED"},    {403, "PERMISSION_DENIED"}, {404, "NOT_FOUND"},
        {429, "RESOURCE_EXHAUSTED"}, {503, "UNAVAILABLE"},       {0, NULL}};
    return json_pack(
        "{s{sisOss}}", "error", "code", status, "message", message, "status",
        status_name_of(names, status, status >= 500 ? "INTERNAL" : "INVALID_ARGUMENT"));
}

static json_t *write_chunk(const struct model_answer *answer, json_t *part, bool last)
{
    json_int_t output = last ? answer->output_tokens : 0;
    return json_pack("{s[{s{s[o]ss}ss*si}] s{sIso*sI} ss so}", "candidates", "content", "parts",
                     part, "role", "model", "finishReason", last ? "STOP" : NULL, "index", 0,
                     "usageMetadata", "promptTokenCount", (json_int_t)answer->input_tokens,
                     "candidatesTokenCount", last ? json_integer(output) : NULL, "totalTokenCount",
                     answer->input_tokens + output, "modelVersion",
                     text_of(answer->conversation, "model"), "responseId", answer_id(answer, ""));
}

static json_t *write_answer(const struct model_answer *answer)
{
    json_t *part = answer->tool
                       ? json_pack("{s{sosssO}}", "functionCall", "id", answer_id(answer, "call_"),
                                   "name", text_of(answer->tool, "name"), "args", answer->args)
                       : json_pack("{ss}", "text", answer->text);
    return write_chunk(answer, part, true);
}

/* A call comes whole, even in a stream. */
static json_t *write_events(const struct model_answer *answer)
{
    if (answer->tool || !*answer->text)
        return json_pack("[o]", write_answer(answer));
    json_t *events = json_array();
    g_autoptr(json_t) pieces = answer_pieces(answer);
    FOR_EACH_ITEM (piece, pieces)
        json_array_append_new(events, write_chunk(answer, json_pack("{sO}", "text", piece),
                                                  piece_index + 1 == json_array_size(pieces)));
    return events;
}

const struct dialect gemini_dialect = {"gemini",    read_request, read_event,   write_request,
                                       write_error, write_answer, write_events, NULL};
