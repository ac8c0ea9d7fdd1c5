/* The four model APIs, to and from one form. No I/O.
 *
 * A conversation is a JSON object:
 *   {"model": NAME, "stream": BOOL, "system": TEXT (if any),
 *    "messages": [{"role": "user", "text"} | TURN with "role": "assistant" |
 *                 {"role": "tool", "id", "name" (if known), "text"}],
 *    "tools": [{"name", "description", "schema"}],
 *    "provider_tools": [TYPE],    what the provider would run itself, such as "web_search"
 *    "earlier": ID}               if the API keeps the earlier messages itself
 * A turn is what the model answered:
 *   {"text", "calls": [{"id", "name", "args"}], "stop": REASON, "tokens": {"input", "output"},
 *    "native": ANY}               what must be sent back unchanged in the next request, if anything
 * What is not text, such as an image, stands as a short note in brackets with its digest. */
#pragma once

#include "base/json.h"
#include "wire/web.h"

enum model_api {
    API_CHAT,
    API_RESPONSES,
    API_ANTHROPIC,
    API_GEMINI,
};

/* "chat", "responses", "anthropic" or "gemini". */
const char *model_api_name(enum model_api api);

enum model_endpoint {
    ENDPOINT_NONE,      /* not opened by agent.models: files, batches, trace uploads, upgrades */
    ENDPOINT_INFERENCE, /* *api is set */
    ENDPOINT_HARMLESS,  /* lists models, counts tokens or embeds text */
};

/* `base` is the path of the provider's URL, with no final "/": "/v1", or "". */
enum model_endpoint model_endpoint_of(const struct web_request *request, const char *base,
                                      enum model_api *api);

/* A new conversation. A request that cannot be read whole is an ERROR_INPUT: it could hide a tool.
 */
json_t *model_read_request(enum model_api api, const struct web_request *request, GError **error);

/* A new turn from the whole body of a 200 reply, streamed or not. Tokens that it does not state are
 * left out. A reply that reports the provider's failure, is cut short or cannot be read is an
 * ERROR_SYSTEM. */
json_t *model_read_reply(enum model_api api, struct span body, GError **error);

/* A new request, not streamed, for web_request_free(). `origin` gives tls, host and port, and its
 * target is the provider's base path. `key` may be NULL. For API_CHAT, API_ANTHROPIC and
 * API_GEMINI. */
struct web_request *model_write_request(enum model_api api, const struct web_request *origin,
                                        const json_t *conversation, const char *key);

/* A new body with which that API would report an error of that HTTP status. */
json_t *model_error_body(enum model_api api, int status, const char *message);
