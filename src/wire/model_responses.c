/* OpenAI's Responses API. */
#include "wire/model_dialect.h"

#include <string.h>

/* The built-in tools that a client may run. A call is an item of type KIND_call. */
static const struct built_in {
    const char *kind;
    const char *member; /* of the call, that holds its arguments */
} built_ins[] = {
    {"local_shell", "action"}, {"shell", "action"},          {"apply_patch", "operation"},
    {"computer", "action"},    {"tool_search", "arguments"},
};

static const struct built_in *find_built_in(const char *kind)
{
    for (size_t index = 0; index < G_N_ELEMENTS(built_ins); index++)
        if (strcmp(built_ins[index].kind, kind) == 0)
            return &built_ins[index];
    return NULL;
}

/* Two of the built-in tools run on either side, as the tool or its call says. */
static bool runs_in_client(const char *kind, const json_t *item)
{
    const json_t *environment = member_of(item, "environment");
    if (strcmp(kind, "tool_search") == 0)
        return json_is_text(member_of(item, "execution"), "client");
    if (strcmp(kind, "shell") == 0)
        return !environment || has_type(environment, "local");
    return find_built_in(kind) != NULL;
}

/* ---- The assistant's items ---- */

static void read_built_in_call(struct draft *draft, const json_t *item)
{
    const char *type = text_of(item, "type");
    g_autofree char *kind = g_strndup(type, strlen(type) - strlen("_call"));
    const struct built_in *tool = find_built_in(kind);
    json_t *actions = member_of(item, "actions");
    g_autoptr(json_t) args = actions ? json_pack("{sO}", "actions", actions)
                                     : json_incref(member_of(item, tool ? tool->member : "action"));
    if (runs_in_client(kind, item))
        draft_add_call(draft, text_of(item, "call_id"), kind, args);
    else if (member_of(item, "name"))
        draft_add_provider_call(draft, text_of(item, "name"), member_of(item, "arguments"));
    else
        draft_add_provider_call(draft, kind, args);
}

/* `reading` is NULL in a reply. */
static void read_output(struct draft *draft, const json_t *item, struct reading *reading)
{
    bool custom = has_type(item, "custom_tool_call");
    if (custom || has_type(item, "function_call")) {
        struct draft_call *call =
            draft_add_call(draft, text_of(item, "call_id"), text_of(item, "name"),
                           member_of(item, custom ? "input" : "arguments"));
        call->is_custom = custom;
        if (*text_of(item, "namespace"))
            json_object_set(call->call, "namespace", member_of(item, "namespace"));
    } else if (g_str_has_suffix(text_of(item, "type"), "_call")) {
        read_built_in_call(draft, item);
    } else if (strcmp(text_of(item, "role"), "assistant") == 0 ||
               (has_type(item, "message") && !member_of(item, "role"))) {
        content_append(draft->text, member_of(item, "content"), reading);
    }
}

/* ---- Reading a request ---- */

static void read_tools(struct reading *reading, const json_t *tools, const char *namespace)
{
    FOR_EACH_ITEM (tool, tools) {
        g_autofree char *family = tool_family(member_of(tool, "type"));
        const char *kind = strcmp(family, "computer_use") == 0 ? "computer" : family;
        bool named = has_type(tool, "function") || has_type(tool, "custom");
        if (has_type(tool, "namespace")) {
            read_tools(reading, member_of(tool, "tools"), text_of(tool, "name"));
        } else if (named || runs_in_client(kind, tool)) {
            json_t *added =
                reading_add_tool(reading, named ? text_of(tool, "name") : kind,
                                 member_of(tool, "description"), member_of(tool, "parameters"));
            if (*namespace)
                json_object_set_new(added, "namespace", json_string(namespace));
            if (!has_type(tool, "function"))
                json_object_set_new(added, "kind", json_string(kind));
        } else {
            reading_add_provider_tool(reading, kind);
        }
    }
}

/* Several kinds of item bring more tools, as a list or as changes to the list. */
static void read_added_tools(struct reading *reading, const json_t *item)
{
    const json_t *tools = member_of(item, "tools");
    if (has_type(item, "mcp_list_tools"))
        return;
    if (json_is_object(tools) && !member_of(tools, "type")) {
        read_tools(reading, member_of(tools, "add"), "");
        read_tools(reading, member_of(tools, "replace"), "");
    } else {
        read_tools(reading, tools, "");
    }
}

static void read_input(struct reading *reading, const json_t *item)
{
    const char *type = text_of(item, "type");
    const char *role = text_of(item, "role");
    read_added_tools(reading, item);
    if (g_str_has_suffix(type, "_output")) {
        const char *id = text_of(item, member_of(item, "call_id") ? "call_id" : "id");
        reading_add_result(reading, id, text_of(item, "name"), member_of(item, "output"));
    } else if (g_strv_contains(KEYS("system", "developer"), role)) {
        reading_add_system(reading, member_of(item, "content"));
    } else if (strcmp(role, "assistant") == 0 || g_str_has_suffix(type, "_call")) {
        read_output(reading_turn(reading), item, reading);
    } else if (*role) {
        reading_add_user(reading, member_of(item, "content"));
    } else if (has_type(item, "item_reference") || (!*type && member_of(item, "id"))) {
        g_string_append_printf(reading_turn(reading)->text, "[item %s]", text_of(item, "id"));
    } else if (!has_type(item, "reasoning")) {
        reading_add_user(reading, item);
    }
}

static void read_request(struct reading *reading, const json_t *body,
                         const struct web_request *request G_GNUC_UNUSED)
{
    reading_add_system(reading, member_of(body, "instructions"));
    read_tools(reading, member_of(body, "tools"), "");
    FOR_EACH_ITEM (item, member_of(body, "input"))
        read_input(reading, item);
    /* A stored prompt can bring tools, and a reply made in the background goes unseen. */
    for (const char *const *key = KEYS("prompt", "background", "plugins"); *key; key++)
        if (is_switched_on(member_of(body, *key)))
            reading_add_provider_tool(reading, *key);
    json_t *stored = member_of(body, "conversation");
    reading_set(reading, "earlier", json_is_object(stored) ? member_of(stored, "id") : stored);
    reading_set(reading, "earlier", member_of(body, "previous_response_id"));
    reading_set_format(reading, member_of(member_of(body, "text"), "format"));
}

/* ---- Reading a reply ---- */

static void read_response(struct draft *draft, const json_t *response)
{
    /* Some servers do not repeat at the end the items that they have streamed. */
    const json_t *output = member_of(response, "output");
    FOR_EACH_ITEM (item, json_array_size(output) > 0 ? output : member_of(draft->kept, "items"))
        read_output(draft, item, NULL);
    draft_set_tokens(draft, "input", member_of(response, "usage"), KEYS("input_tokens"));
    draft_set_tokens(draft, "output", member_of(response, "usage"), KEYS("output_tokens"));
    draft_stop(draft, text_of(response, "status"));
    draft_stop(draft, text_of(member_of(response, "incomplete_details"), "reason"));
    draft->whole = true;
}

static void read_event(struct draft *draft, json_t *event)
{
    if (draft->whole)
        return;
    if (has_type(event, "response.output_item.done")) {
        if (!member_of(draft->kept, "items"))
            json_object_set_new(draft->kept, "items", json_array());
        json_array_append(member_of(draft->kept, "items"), member_of(event, "item"));
    } else if (has_type(event, "response.completed") || has_type(event, "response.incomplete")) {
        read_response(draft, member_of(event, "response"));
    } else if (!member_of(event, "type") && json_is_array(member_of(event, "output"))) {
        read_response(draft, event);
    }
}

/* An item's slot holds its call, or NULL once some of its text has come. */
static void read_piece(struct draft *draft, json_t *event)
{
    const json_t *item = member_of(event, "item");
    g_autofree char *slot = json_text(member_of(event, "output_index"));
    struct draft_call *call = g_hash_table_lookup(draft->slots, slot);
    if (has_type(event, "response.output_item.added") &&
        (has_type(item, "function_call") || has_type(item, "custom_tool_call"))) {
        read_output(draft, item, NULL);
        g_hash_table_insert(draft->slots, g_steal_pointer(&slot),
                            draft->calls->pdata[draft->calls->len - 1]);
    } else if (has_type(event, "response.output_item.done")) {
        if (call) {
            g_string_truncate(call->arguments, 0);
            draft_add_arguments(call, member_of(item, call->is_custom ? "input" : "arguments"));
        }
        if (!g_hash_table_remove(draft->slots, slot))
            read_output(draft, item, NULL);
    } else if (has_type(event, "response.output_text.delta") ||
               has_type(event, "response.refusal.delta")) {
        draft_add_text(draft, member_of(event, "delta"));
        g_hash_table_insert(draft->slots, g_steal_pointer(&slot), NULL);
    } else if (call) {
        draft_add_arguments(call, member_of(event, "delta"));
    }
}

/* ---- Writing a reply ---- */

static json_t *write_part(const char *text)
{
    return json_pack("{sssss[]s[]}", "type", "output_text", "text", text, "annotations",
                     "logprobs");
}

static json_t *write_built_in_call(const struct model_answer *answer, const struct built_in *tool)
{
    json_t *item = json_pack("{sosO}", "type", json_sprintf("%s_call", tool->kind), tool->member,
                             answer->args);
    if (strcmp(tool->kind, "tool_search") == 0)
        json_object_set_new(item, "execution", json_string("client"));
    if (strcmp(tool->kind, "computer") == 0)
        json_object_set_new(item, "pending_safety_checks", json_array());
    return item;
}

static json_t *write_item(const struct model_answer *answer, bool done)
{
    g_autofree char *text = done ? answer_content(answer) : g_strdup("");
    const char *status = done ? "completed" : "in_progress";
    if (!answer->tool)
        return json_pack("{sossssssso}", "id", answer_id(answer, "msg_"), "type", "message",
                         "status", status, "role", "assistant", "content",
                         done ? json_pack("[o]", write_part(text)) : json_array());
    const struct built_in *tool = find_built_in(text_of(answer->tool, "kind"));
    bool custom = answer_is_custom(answer);
    json_t *item = json_pack("{sossso}", "id", answer_id(answer, custom ? "ctc_" : "fc_"), "status",
                             status, "call_id", answer_id(answer, "call_"));
    json_object_update_new(item, tool ? write_built_in_call(answer, tool)
                                      : json_pack("{sssssO*ss}", "type",
                                                  custom ? "custom_tool_call" : "function_call",
                                                  "name", text_of(answer->tool, "name"),
                                                  "namespace", member_of(answer->tool, "namespace"),
                                                  custom ? "input" : "arguments", text));
    return item;
}

static json_t *write_usage(const struct model_answer *answer)
{
    return json_pack("{sIs{sisi}sIs{si}sI}", "input_tokens", (json_int_t)answer->input_tokens,
                     "input_tokens_details", "cached_tokens", 0, "cache_write_tokens", 0,
                     "output_tokens", (json_int_t)answer->output_tokens, "output_tokens_details",
                     "reasoning_tokens", 0, "total_tokens",
                     (json_int_t)answer->input_tokens + answer->output_tokens);
}

static json_t *write_response(const struct model_answer *answer, bool done)
{
    return json_pack(
        "{so ss si ss sn sn ss so sb ss s[] so?}", "id", answer_id(answer, "resp_"), "object",
        "response", "created_at", ANSWER_TIME, "status", done ? "completed" : "in_progress",
        "error", "incomplete_details", "model", text_of(answer->conversation, "model"), "output",
        done ? json_pack("[o]", write_item(answer, true)) : json_array(), "parallel_tool_calls", 1,
        "tool_choice", "auto", "tools", "usage", done ? write_usage(answer) : NULL);
}

static json_t *write_answer(const struct model_answer *answer)
{
    return write_response(answer, true);
}

/* Takes `value`, and adds the members of `place`, if any. */
static void add_event(json_t *events, const char *type, json_t *place, const char *key,
                      json_t *value)
{
    json_t *event = json_pack("{sosIso}", "type", json_sprintf("response.%s", type),
                              "sequence_number", (json_int_t)json_array_size(events), key, value);
    json_object_update(event, place);
    json_array_append_new(events, event);
}

/* The events STEM.delta, and then STEM.done with the whole as `key`. */
static void add_pieces(json_t *events, const struct model_answer *answer, const char *stem,
                       json_t *place, const char *key)
{
    g_autofree char *delta = g_strconcat(stem, ".delta", NULL);
    g_autofree char *done = g_strconcat(stem, ".done", NULL);
    g_autofree char *whole = answer_content(answer);
    g_autoptr(json_t) pieces = answer_pieces(answer);
    FOR_EACH_ITEM (piece, pieces)
        add_event(events, delta, place, "delta", json_incref(piece));
    add_event(events, done, place, key, json_string(whole));
}

static void add_content(json_t *events, const struct model_answer *answer, const json_t *item)
{
    g_autoptr(json_t) place =
        json_pack("{sOsi}", "item_id", member_of(item, "id"), "output_index", 0);
    if (has_type(item, "function_call")) {
        add_pieces(events, answer, "function_call_arguments", place, "arguments");
    } else if (has_type(item, "custom_tool_call")) {
        add_pieces(events, answer, "custom_tool_call_input", place, "input");
    } else if (has_type(item, "message")) {
        json_object_set_new(place, "content_index", json_integer(0));
        add_event(events, "content_part.added", place, "part", write_part(""));
        json_object_set_new(place, "logprobs", json_array());
        add_pieces(events, answer, "output_text", place, "text");
        json_object_del(place, "logprobs");
        add_event(events, "content_part.done", place, "part", write_part(answer->text));
    }
}

static json_t *write_events(const struct model_answer *answer)
{
    json_t *events = json_array();
    g_autoptr(json_t) place = json_pack("{si}", "output_index", 0);
    json_t *item = write_item(answer, false);
    add_event(events, "created", NULL, "response", write_response(answer, false));
    add_event(events, "in_progress", NULL, "response", write_response(answer, false));
    add_event(events, "output_item.added", place, "item", item);
    add_content(events, answer, item);
    add_event(events, "output_item.done", place, "item", write_item(answer, true));
    add_event(events, "completed", NULL, "response", write_response(answer, true));
    return events;
}

const struct dialect responses_dialect = {"responses",  read_request, read_event,   NULL,
                                          openai_error, write_answer, write_events, read_piece};
