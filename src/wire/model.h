/* The four model APIs, to and from one form. No I/O.
 *
 * A conversation is a JSON object:
 *   {"model": NAME, "stream": BOOL, "system": TEXT (if any),
 *    "messages": [{"role": "user", "text"} | TURN with "role": "assistant" |
 *                 {"role": "tool", "id", "name" (if known), "text"}],
 *    "tools": [{"name", "description", "schema",
 *               "namespace" (if any), "kind" (unless it is a function: "custom", "shell"...)}],
 *    "provider_tools": [TYPE],    what the provider would run itself, such as "web_search"
 *    "answer_schema": SCHEMA,     if the answer must be JSON
 *    "settings": {...},           the request's other fields, if any, less those that only label it
 *    "earlier": ID}               if the API keeps the earlier messages itself
 * A turn is what the model answered:
 *   {"text", "calls": [{"id", "name", "args"}], "stop": REASON, "tokens": {"input", "output"},
 *    "provider_calls": [{"name", "args"}],    what the provider ran itself, if anything
 *    "native": ANY}               what must be sent back unchanged in the next request, if anything
 * A call has its tool's "namespace" too. Its "args" are an object, {"input": TEXT} for a custom
 * tool, or else the string that the model wrote. REASON is "stop", "tool_calls", "length", or the
 * provider's own word. A turn in a request has neither "stop" nor "tokens".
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
    ENDPOINT_HARMLESS,  /* lists models, counts tokens or embeds or moderates text; *api is set */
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

/* A new turn, never NULL, with the text and calls that a stream holds so far. Arguments that are
 * incomplete stay a string. Unless the stream gives a reason, its "stop" is "cut_off". */
json_t *model_read_partial_reply(enum model_api api, struct span body);

/* An estimate of the tokens in so many bytes, at least 1. */
int64_t model_tokens_in(size_t bytes);

/* The usage that a reply of embeddings states, or 0. A reply that counts tokens has used none. */
int64_t model_harmless_tokens(struct span reply);

/* A new request, not streamed, for web_request_free(). `origin` gives tls, host and port, and its
 * target is the provider's base path. `key` may be NULL. For API_CHAT, API_ANTHROPIC and
 * API_GEMINI. */
struct web_request *model_write_request(enum model_api api, const struct web_request *origin,
                                        const json_t *conversation, const char *key);

/* A new body with which that API would report an error of that HTTP status. */
json_t *model_error_body(enum model_api api, int status, const char *message);

/* ---- A provider's troubles ---- */

enum trouble_kind {
    TROUBLE_NONE,    /* the reply is the caller's to deal with */
    TROUBLE_PASSING, /* an outage or a rate limit */
    TROUBLE_LASTING, /* an outage that the provider says not to retry */
    TROUBLE_KEY,
    TROUBLE_QUOTA,
    TROUBLE_MODEL, /* the provider has none of that name */
};

struct trouble {
    enum trouble_kind kind;
    int64_t wait_ms; /* what the provider asks for, or 0 */
};

/* `body` is that of a reply with an error status, or the data of an error in a stream. */
struct trouble model_trouble_of(int status, const GPtrArray *headers, struct span body);

/* A new short line on what that body says. */
char *model_complaint(struct span body);

enum stream_opening {
    OPENING_UNDECIDED,
    OPENING_ANSWER,
    OPENING_ERROR,
};

/* Takes whole events off the start of a stream, up to the first that is more than a greeting, and
 * leaves that one's data in `data`. */
enum stream_opening model_stream_opening(struct span *stream, GString *data);

/* ---- Answering as a provider ---- */

enum model_service {
    SERVICE_NONE,
    SERVICE_INFER,
    SERVICE_LIST_MODELS,
    SERVICE_SHOW_MODEL,
    SERVICE_COUNT_TOKENS,
    SERVICE_EMBED,
    SERVICE_MODERATE,
};

/* As model_endpoint_of(), in more detail, and by the request's head alone. */
enum model_service model_service_of(const struct web_request *request, const char *base,
                                    enum model_api *api);

/* A turn that has either text or one call. */
struct model_answer {
    const struct web_request *request;
    const json_t *conversation;
    const char *id; /* is part of every id in the reply */
    const char *text;
    const json_t *tool; /* one of the conversation's, or NULL to answer with `text` */
    const json_t *args;
    int64_t input_tokens, output_tokens;
};

/* Appends the body of a 200 reply to `pieces`, as a new string for each event if the request asks
 * for a stream. Returns its Content-Type. */
const char *model_write_reply(enum model_api api, const struct model_answer *answer,
                              GPtrArray *pieces);
