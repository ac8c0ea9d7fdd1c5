#include "wire/mcp.h"

#include <string.h>

#define META_VERSION "io.modelcontextprotocol/protocolVersion"
#define META_CAPABILITIES "io.modelcontextprotocol/clientCapabilities"
#define META_SERVER "io.modelcontextprotocol/serverInfo"
#define VERSION_HEADER "MCP-Protocol-Version"

#define MODERN_VERSION "2026-07-28"
#define BATCH_VERSION "2025-03-26"
static const char *const legacy_versions[] = {"2025-11-25", "2025-06-18", BATCH_VERSION,
                                              "2024-11-05", NULL};

static json_t *meta_of(const json_t *json)
{
    return json_object_get(json_object_get(json, "params"), "_meta");
}

static struct mcp_message refused(struct mcp_message message, enum mcp_code code,
                                  const char *problem)
{
    message.code = code;
    message.problem = problem;
    return message;
}

/* A header's text, which may be wrapped as =?base64?...?=, as a new JSON string. */
static json_t *header_value(const struct http_request *http, const char *name)
{
    static const char prefix[] = "=?base64?";
    const char *value = http_header(http, name);
    if (!value)
        return NULL;
    if (!g_str_has_prefix(value, prefix) || !g_str_has_suffix(value + strlen(prefix), "?="))
        return json_string(value);
    g_autofree char *encoded =
        g_strndup(value + strlen(prefix), strlen(value + strlen(prefix)) - 2);
    gsize length = 0;
    g_autofree guchar *decoded = g_base64_decode(encoded, &length);
    return json_stringn((const char *)decoded, length);
}

static const char *mismatched_header(const struct mcp_message *message, const json_t *version,
                                     const struct http_request *http)
{
    const char *version_header = http_header(http, VERSION_HEADER);
    const char *method_header = http_header(http, "Mcp-Method");
    if (!version_header || !json_is_text(version, version_header))
        return "the " VERSION_HEADER " header is missing or differs from the version in _meta";
    if (!method_header || !json_is_text(message->method, method_header))
        return "the Mcp-Method header is missing or differs from the method";
    const json_t *name = json_object_get(message->params, "name");
    if (!json_is_text(message->method, "tools/call") || !json_is_string(name))
        return NULL;
    g_autoptr(json_t) name_header = header_value(http, "Mcp-Name");
    return json_equal(name, name_header)
               ? NULL
               : "the Mcp-Name header is missing or differs from the tool's name";
}

static struct mcp_message read_modern(struct mcp_message message, const json_t *meta,
                                      const struct http_request *http)
{
    const json_t *version = json_object_get(meta, META_VERSION);
    message.modern = true;
    if (!json_is_string(version))
        return refused(message, MCP_INVALID_PARAMS, "_meta lacks " META_VERSION);
    message.version = json_string_value(version);
    const char *mismatch = http ? mismatched_header(&message, version, http) : NULL;
    if (mismatch)
        return refused(message, MCP_HEADER_MISMATCH, mismatch);
    if (!json_is_text(version, MODERN_VERSION))
        return refused(message, MCP_UNSUPPORTED_VERSION, "unsupported protocol version");
    if (!json_is_object(json_object_get(meta, META_CAPABILITIES)))
        return refused(message, MCP_INVALID_PARAMS, "_meta lacks " META_CAPABILITIES);
    return message;
}

struct mcp_message mcp_read(json_t *json, const struct http_request *http)
{
    json_t *id = json_object_get(json, "id");
    struct mcp_message message = {
        .id = json_is_string(id) || json_is_integer(id) ? id : NULL,
        .method = json_object_get(json, "method"),
        .params = json_object_get(json, "params"),
        .version = http ? http_header(http, VERSION_HEADER) : NULL,
    };
    if (!json_is_text(json_object_get(json, "jsonrpc"), "2.0"))
        return refused(message, MCP_INVALID_REQUEST, "this is not a JSON-RPC 2.0 message");
    if (!message.method && (json_object_get(json, "result") || json_object_get(json, "error")))
        return (struct mcp_message){0};
    if (id && !message.id)
        return refused(message, MCP_INVALID_REQUEST, "the id must be a string or an integer");
    if (!json_is_string(message.method))
        return refused(message, MCP_INVALID_REQUEST, "the method must be a string");
    if (message.params && !json_is_object(message.params) && !json_is_null(message.params))
        return refused(message, MCP_INVALID_REQUEST, "params must be an object");
    if (!id)
        return message;
    if (json_object_get(meta_of(json), META_VERSION))
        return read_modern(message, meta_of(json), http);
    /* The handshake settles the version, whatever a header says. */
    if (json_is_text(message.method, "initialize"))
        return message;
    if (g_strcmp0(message.version, MODERN_VERSION) == 0 ||
        json_is_text(message.method, "server/discover"))
        return read_modern(message, meta_of(json), http);
    if (message.version && !g_strv_contains(legacy_versions, message.version))
        return refused(message, MCP_UNSUPPORTED_VERSION, "unsupported protocol version");
    return message;
}

bool mcp_allows_batch(const json_t *batch, const struct http_request *http)
{
    const char *version = http ? http_header(http, VERSION_HEADER) : NULL;
    for (size_t index = 0; index < json_array_size(batch); index++)
        if (json_object_get(meta_of(json_array_get(batch, index)), META_VERSION))
            return false;
    return !version || strcmp(version, BATCH_VERSION) == 0;
}

static bool mirrors(const struct http_request *http, const char *suffix, const json_t *argument)
{
    g_autofree char *name = g_strconcat("Mcp-Param-", suffix, NULL);
    g_autoptr(json_t) header = header_value(http, name);
    if (!argument || json_is_null(argument) || !header)
        return (!argument || json_is_null(argument)) && !header;
    if (json_is_string(argument))
        return json_equal(argument, header);
    g_autoptr(json_t) value =
        json_parse(json_string_value(header), json_string_length(header), NULL);
    if (json_is_number(argument) && json_is_number(value))
        return json_number_value(argument) == json_number_value(value);
    return json_equal(argument, value);
}

bool mcp_params_mirrored(json_t *schema, const json_t *args, const struct http_request *http)
{
    const char *name;
    json_t *property;
    json_object_foreach (json_object_get(schema, "properties"), name, property) {
        const char *suffix = json_get_string(property, "x-mcp-header");
        const json_t *argument = json_object_get(args, name);
        if ((suffix && !mirrors(http, suffix, argument)) ||
            !mcp_params_mirrored(property, argument, http))
            return false;
    }
    return true;
}

/* Follows only the strings and brackets of what may not be JSON, to find method and params.name. */
struct scan {
    int depth;
    struct span string;  /* the last one */
    struct span keys[2]; /* the last at each of the first two depths */
    bool after_colon;
    bool is_call;
    struct span name;
};

static struct span take_string(struct span *text)
{
    size_t length = 0;
    while (length < text->length && text->bytes[length] != '"')
        length += text->bytes[length] == '\\' ? 2 : 1;
    struct span string = span_take(text, length);
    span_take(text, 1);
    return string;
}

static void scan_next(struct scan *scan, struct span *text)
{
    char byte = *span_take(text, 1).bytes;
    bool is_value = scan->after_colon;
    if (!g_ascii_isspace(byte))
        scan->after_colon = byte == ':';
    scan->depth += (byte == '{') - (byte == '}');
    if (byte == ':' && (scan->depth == 1 || scan->depth == 2))
        scan->keys[scan->depth - 1] = scan->string;
    if (byte != '"')
        return;
    scan->string = take_string(text);
    if (is_value && scan->depth == 1 && span_is(scan->keys[0], "method"))
        scan->is_call |=
            span_is(scan->string, "tools/call") || span_is(scan->string, "tools\\/call");
    if (is_value && scan->depth == 2 && span_is(scan->keys[0], "params") &&
        span_is(scan->keys[1], "name"))
        scan->name = scan->string;
}

char *mcp_guess_tool(struct span text, const struct http_request *http)
{
    g_autoptr(json_t) header = http ? header_value(http, "Mcp-Name") : NULL;
    if (header && g_strcmp0(http_header(http, "Mcp-Method"), "tools/call") == 0)
        return json_plain_text(header);
    struct scan scan = {0};
    while (text.length > 0)
        scan_next(&scan, &text);
    return scan.is_call && scan.name.bytes
               ? g_utf8_make_valid(scan.name.bytes, (gssize)scan.name.length)
               : NULL;
}

static json_t *server_info(void)
{
    return json_pack("{ss ss}", "name", "paddock", "version", PADDOCK_VERSION);
}

static json_t *supported_versions(void)
{
    json_t *versions = json_pack("[s]", MODERN_VERSION);
    for (const char *const *version = legacy_versions; *version; version++)
        json_array_append_new(versions, json_string(*version));
    return versions;
}

json_t *mcp_initialize_result(const struct mcp_message *request)
{
    const char *wanted = json_get_string(request->params, "protocolVersion");
    bool known = wanted && g_strv_contains(legacy_versions, wanted);
    return json_pack("{ss s{s{}} so}", "protocolVersion", known ? wanted : legacy_versions[0],
                     "capabilities", "tools", "serverInfo", server_info());
}

json_t *mcp_discover_result(void)
{
    return mcp_cacheable(json_pack("{so s{s{}} s{so}}", "supportedVersions", supported_versions(),
                                   "capabilities", "tools", "_meta", META_SERVER, server_info()));
}

json_t *mcp_tool_result(const json_t *value, bool is_error)
{
    g_autofree char *text = json_text(value);
    return json_pack("{s[{ss so}] sb}", "content", "type", "text", "text",
                     json_string_nocheck(text), "isError", is_error);
}

json_t *mcp_cacheable(json_t *result)
{
    /* Never kept: the next trial at the same address may have other tools. */
    json_object_set_new(result, "ttlMs", json_integer(0));
    json_object_set_new(result, "cacheScope", json_string("private"));
    return result;
}

/* Takes over `value`. An id that could not be read is left out, since MCP forbids a null one. */
static void write_response(GString *out, const json_t *id, const char *member, json_t *value)
{
    g_autoptr(json_t) response =
        json_pack("{ss sO* so}", "jsonrpc", "2.0", "id", id, member, value);
    json_write(out, response);
}

void mcp_write_result(GString *out, const struct mcp_message *request, json_t *result)
{
    if (request->modern)
        json_object_set_new(result, "resultType", json_string("complete"));
    write_response(out, request->id, "result", result);
}

void mcp_write_error(GString *out, const struct mcp_message *request, enum mcp_code code,
                     const char *text)
{
    json_t *error =
        json_pack("{si so}", "code", (int)code, "message", json_string_lossy(text, strlen(text)));
    if (code == MCP_UNSUPPORTED_VERSION)
        json_object_set_new(
            error, "data",
            json_pack("{so so}", "supported", supported_versions(), "requested",
                      json_string_lossy(request->version, strlen(request->version))));
    write_response(out, request->id, "error", error);
}
