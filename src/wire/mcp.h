/* MCP messages as a server reads and writes them, in both eras: revision 2026-07-28 is "modern"
 * (each request carries its version), and those with `initialize` are "legacy". */
#pragma once

#include "base/json.h"
#include "wire/http.h"

enum mcp_code {
    MCP_PARSE_ERROR = -32700,
    MCP_INVALID_REQUEST = -32600,
    MCP_METHOD_NOT_FOUND = -32601,
    MCP_INVALID_PARAMS = -32602,
    MCP_HEADER_MISMATCH = -32020,
    MCP_UNSUPPORTED_VERSION = -32022,
};

/* Borrows from the JSON and the HTTP request that it was read from. */
struct mcp_message {
    json_t *id;     /* NULL for a notification, or if it is no string or integer */
    json_t *method; /* NULL for a response */
    json_t *params;
    const char *version; /* as the message or its HTTP header declares, or NULL */
    bool modern;
    enum mcp_code code; /* 0 unless it must be refused */
    const char *problem;
};

/* `http` is NULL on stdio. */
struct mcp_message mcp_read(json_t *json, const struct http_request *http);

/* Whether a JSON-RPC batch may come this way: revision 2025-03-26 alone has them. */
bool mcp_allows_batch(const json_t *batch, const struct http_request *http);

/* Whether the Mcp-Param-* headers carry each argument that `schema` marks with x-mcp-header. */
bool mcp_params_mirrored(json_t *schema, const json_t *args, const struct http_request *http);

/* The tool that a message which could not be read seems to call, as a new string, or NULL. */
char *mcp_guess_tool(struct span text, const struct http_request *http);

/* The results of `initialize` and `server/discover`. */
json_t *mcp_initialize_result(const struct mcp_message *request);
json_t *mcp_discover_result(void);

/* The result of a call: `value` as JSON in one text block. */
json_t *mcp_tool_result(const json_t *value, bool is_error);

/* Adds what a modern client needs to know of caching a result. Returns `result`. */
json_t *mcp_cacheable(json_t *result);

/* Append one response. mcp_write_result() takes over `result`. */
void mcp_write_result(GString *out, const struct mcp_message *request, json_t *result);
void mcp_write_error(GString *out, const struct mcp_message *request, enum mcp_code code,
                     const char *text);
