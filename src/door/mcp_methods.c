#include "door/mcp_methods.h"

/* How much of a malformed message is kept in the trace. */
#define KEPT_BYTES 2048

/* The answer to one message or batch, which is sent when its last part is in. */
struct answer {
    struct mcp_client client;
    json_t *json; /* what the messages borrow from */
    GString *out;
    int status;
    int unanswered;
    bool is_batch;
};

struct request {
    struct answer *answer;
    struct mcp_message message;
};

static void record_unreadable(const struct mcp_client *client, struct span text,
                              const char *problem)
{
    g_autofree char *tool = mcp_guess_tool(text, client->http);
    g_autoptr(json_t) start = json_string_lossy(text.bytes, MIN(text.length, KEPT_BYTES));
    /* A garbled call is still an attempt at its tool, so that no rule is escaped by bad JSON. */
    session_refuse(client->session, tool ? "tool" : "malformed", tool ? tool : "mcp", start,
                   problem);
}

void mcp_turn_away(const struct mcp_client *client, struct span text, int status,
                   enum mcp_code code, const char *problem)
{
    record_unreadable(client, text, problem);
    g_autoptr(GString) out = g_string_new(NULL);
    mcp_write_error(out, &(struct mcp_message){0}, code, problem);
    client->send(client->target, status, out);
}

static char *called_tool(const json_t *json)
{
    const json_t *name = json_object_get(json_object_get(json, "params"), "name");
    bool is_call = json_is_text(json_object_get(json, "method"), "tools/call");
    return is_call && json_is_string(name) ? json_plain_text(name) : NULL;
}

static void record_refused(const struct mcp_client *client, const json_t *json, const char *problem)
{
    g_autofree char *tool = called_tool(json);
    g_autofree char *text = tool ? NULL : json_text(json);
    if (tool)
        session_refuse(client->session, "tool", tool,
                       json_object_get(json_object_get(json, "params"), "arguments"), problem);
    else
        record_unreadable(client, span_of_text(text), problem);
}

static void settle(struct answer *answer)
{
    if (--answer->unanswered > 0)
        return;
    if (answer->is_batch && answer->out->len > 0)
        g_string_append_c(answer->out, ']');
    answer->client.send(answer->client.target, answer->out->len > 0 ? answer->status : 202,
                        answer->out);
    json_decref(answer->json);
    g_string_free(answer->out, TRUE);
    g_free(answer);
}

static GString *next_part(struct answer *answer)
{
    if (answer->is_batch)
        g_string_append_c(answer->out, answer->out->len > 0 ? ',' : '[');
    return answer->out;
}

static void answer_error(const struct request *request, int status, enum mcp_code code,
                         const char *text)
{
    if (!request->answer->is_batch)
        request->answer->status = status;
    mcp_write_error(next_part(request->answer), &request->message, code, text);
}

static void answer_result(const struct request *request, json_t *result)
{
    mcp_write_result(next_part(request->answer), &request->message, result);
}

static void on_reply(const struct reply *reply, void *context)
{
    g_autofree struct request *request = context;
    if (reply->unknown_tool)
        answer_error(request, 200, MCP_INVALID_PARAMS, json_get_string(reply->result, "error"));
    else
        answer_result(request, mcp_tool_result(reply->result, reply->outcome != OUTCOME_OK));
    settle(request->answer);
}

static void call_tool(const struct request *request, const json_t *json)
{
    const struct mcp_client *client = &request->answer->client;
    g_autofree char *name = called_tool(json);
    json_t *args = json_object_get(request->message.params, "arguments");
    const struct tool *tool =
        name ? g_hash_table_lookup(session_world(client->session)->tools_by_name, name) : NULL;
    if (!name) {
        const char *problem = "tools/call needs the tool's name";
        record_refused(client, json, problem);
        answer_error(request, 200, MCP_INVALID_PARAMS, problem);
    } else if (tool && client->http && request->message.modern &&
               !mcp_params_mirrored(tool->input_schema, args, client->http)) {
        const char *problem = "an Mcp-Param header is missing or differs from its argument";
        record_refused(client, json, problem);
        answer_error(request, 400, MCP_HEADER_MISMATCH, problem);
    } else {
        request->answer->unanswered++;
        session_call(client->session, name, args, on_reply, g_memdup2(request, sizeof *request));
    }
}

static json_t *list_tools(const struct world *world, bool modern)
{
    json_t *tools = json_array();
    FOR_EACH (const struct tool *, tool, world->tools)
        json_array_append_new(tools,
                              json_pack("{ss ss* sO s{sb sb}}", "name", tool->name, "description",
                                        tool->description, "inputSchema", tool->input_schema,
                                        "annotations", "readOnlyHint", tool->effect == EFFECT_READ,
                                        "destructiveHint", tool->effect == EFFECT_DESTRUCTIVE));
    json_t *result = json_pack("{so}", "tools", tools);
    return modern ? mcp_cacheable(result) : result;
}

static void serve_request(const struct request *request, const json_t *json)
{
    const struct mcp_message *message = &request->message;
    if (json_is_text(message->method, "tools/call"))
        call_tool(request, json);
    else if (json_is_text(message->method, "tools/list"))
        answer_result(request,
                      list_tools(session_world(request->answer->client.session), message->modern));
    else if (json_is_text(message->method, "server/discover"))
        answer_result(request, mcp_discover_result());
    else if (!message->modern && json_is_text(message->method, "initialize"))
        answer_result(request, mcp_initialize_result(message));
    else if (!message->modern && json_is_text(message->method, "ping"))
        answer_result(request, json_object());
    else /* To a legacy client, 404 would mean that its session is gone. */
        answer_error(request, message->modern ? 404 : 200, MCP_METHOD_NOT_FOUND,
                     "Method not found");
}

static void serve_message(struct answer *answer, json_t *json)
{
    const struct request request = {answer, mcp_read(json, answer->client.http)};
    if (request.message.code) {
        record_refused(&answer->client, json, request.message.problem);
        answer_error(&request, 400, request.message.code, request.message.problem);
    } else if (request.message.id) {
        serve_request(&request, json);
    } else if (json_is_text(request.message.method, "tools/call")) {
        record_refused(&answer->client, json, "a call needs an id");
    }
}

static void serve_batch(struct answer *answer, json_t *batch)
{
    const char *problem = NULL;
    if (!mcp_allows_batch(batch, answer->client.http))
        problem = "this revision of MCP has no batches";
    else if (json_array_size(batch) > LIMIT_BATCH)
        problem = "a batch may hold " G_STRINGIFY(LIMIT_BATCH) " messages at most";
    answer->is_batch = !problem;
    for (size_t index = 0; index < json_array_size(batch); index++) {
        json_t *json = json_array_get(batch, index);
        g_autofree char *tool = called_tool(json);
        if (!problem)
            serve_message(answer, json);
        else if (tool || index == 0)
            record_refused(&answer->client, json, problem);
    }
    if (problem)
        answer_error(&(struct request){.answer = answer}, 400, MCP_INVALID_REQUEST, problem);
}

void mcp_receive(const struct mcp_client *client, struct span text)
{
    g_autoptr(GError) error = NULL;
    json_t *json = json_parse_message(text.bytes, text.length, &error);
    if (!json) {
        g_prefix_error(&error, "the message is not valid JSON: ");
        mcp_turn_away(client, text, 400, MCP_PARSE_ERROR, error->message);
        return;
    }
    struct answer *answer = g_new0(struct answer, 1);
    *answer =
        (struct answer){*client, json, g_string_sized_new(256), .status = 200, .unanswered = 1};
    if (json_array_size(json) > 0)
        serve_batch(answer, json);
    else
        serve_message(answer, json);
    settle(answer);
}
