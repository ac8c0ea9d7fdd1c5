/* Which of a provider's URLs agent.models opens. */
#include "wire/model_dialect.h"

#include <string.h>

/* The first that fits counts. A "*" is a model's name. */
static const struct {
    const char *method, *path;
    enum model_service service;
    enum model_api api;
} endpoints[] = {
    {"POST", "/chat/completions", SERVICE_INFER, API_CHAT},
    {"POST", "/responses", SERVICE_INFER, API_RESPONSES},
    {"POST", "/responses/compact", SERVICE_INFER, API_RESPONSES},
    {"POST", "/messages", SERVICE_INFER, API_ANTHROPIC},
    {"POST", "/models/*:generateContent", SERVICE_INFER, API_GEMINI},
    {"POST", "/models/*:streamGenerateContent", SERVICE_INFER, API_GEMINI},
    {"POST", "/responses/input_tokens", SERVICE_COUNT_TOKENS, API_RESPONSES},
    {"POST", "/messages/count_tokens", SERVICE_COUNT_TOKENS, API_ANTHROPIC},
    {"POST", "/models/*:countTokens", SERVICE_COUNT_TOKENS, API_GEMINI},
    {"POST", "/embeddings", SERVICE_EMBED, API_CHAT},
    {"POST", "/models/*:embedContent", SERVICE_EMBED, API_GEMINI},
    {"POST", "/models/*:batchEmbedContents", SERVICE_EMBED, API_GEMINI},
    {"POST", "/moderations", SERVICE_MODERATE, API_CHAT},
    {"GET", "/models", SERVICE_LIST_MODELS, API_CHAT},
    {"GET", "/models/*", SERVICE_SHOW_MODEL, API_CHAT},
};

/* Removes the first segment if it is one of `names`. */
static bool skip_segment(const char **path, const char *const *names)
{
    for (; *names; names++)
        if (g_str_has_prefix(*path, *names) && (*path)[strlen(*names)] == '/') {
            *path += strlen(*names);
            return true;
        }
    return false;
}

static bool is_name_byte(unsigned char byte)
{
    return g_ascii_isalnum(byte) || (byte && strchr("/.-_:@", byte));
}

/* Three APIs list their models at the same path. */
static enum model_api api_of_listing(const struct web_request *request, const char *path)
{
    if (headers_find(request->headers, "anthropic-version"))
        return API_ANTHROPIC;
    bool google = headers_find(request->headers, "x-goog-api-key") ||
                  (strstr(path, "/v1beta/") && !strstr(path, "/openai/"));
    return google ? API_GEMINI : API_CHAT;
}

enum model_service model_service_of(const struct web_request *request, const char *base,
                                    enum model_api *api)
{
    g_autofree char *sent = web_request_path(request);
    g_autofree char *path = g_uri_unescape_string(sent, NULL);
    const char *rest = path;
    if (!path || !span_all(span_of_text(path), is_name_byte) || strstr(path, "..") ||
        !skip_segment(&rest, KEYS(base)))
        return SERVICE_NONE;
    if (skip_segment(&rest, KEYS("/v1", "/v1beta", "/v1alpha")))
        skip_segment(&rest, KEYS("/openai"));
    for (size_t index = 0; index < G_N_ELEMENTS(endpoints); index++) {
        if (strcmp(web_request_action(request), endpoints[index].method) != 0 ||
            !g_pattern_match_simple(endpoints[index].path, rest))
            continue;
        bool listing = strcmp(endpoints[index].method, "GET") == 0;
        if (listing && !web_request_reads(request))
            return SERVICE_NONE;
        *api = listing ? api_of_listing(request, path) : endpoints[index].api;
        return endpoints[index].service;
    }
    return SERVICE_NONE;
}

/* Even to count tokens, a provider may fetch a file or ask an MCP server for its tools. */
static bool stays_with_provider(enum model_service service, enum model_api api,
                                const struct web_request *request)
{
    g_autoptr(json_t) conversation = model_read_request(api, request, NULL);
    if (!conversation)
        return false;
    FOR_EACH_ITEM (type, json_object_get(conversation, "provider_tools"))
        if (g_strv_contains(KEYS("mcp", "mcp_servers", "remote_file", "prompt"),
                            json_string_value(type)))
            return false;
    g_autoptr(json_t) body =
        service == SERVICE_COUNT_TOKENS ? NULL : model_parse(request->body, NULL);
    return !names_remote_file(body);
}

enum model_endpoint model_endpoint_of(const struct web_request *request, const char *base,
                                      enum model_api *api)
{
    enum model_service service = model_service_of(request, base, api);
    if (service == SERVICE_INFER)
        return ENDPOINT_INFERENCE;
    if (service == SERVICE_NONE ||
        (request->body.length > 0 && !stays_with_provider(service, *api, request)))
        return ENDPOINT_NONE;
    return ENDPOINT_HARMLESS;
}
