#include "executor/scripted_model_services.h"

#include "base/limits.h"

#include <math.h>
#include <string.h>

#define MODEL_NAME "scripted"
#define USUAL_DIMENSIONS 1536

/* ---- Models ---- */

static json_t *describe_model(enum model_api api, const char *name)
{
    if (api == API_ANTHROPIC)
        return json_pack("{ssssssssss}", "type", "model", "id", name, "display_name", name,
                         "created_at", "2025-01-01T00:00:00Z", "lifecycle", "active");
    if (api == API_GEMINI)
        return json_pack("{sosss[sss]}", "name", json_sprintf("models/%s", name), "displayName",
                         name, "supportedGenerationMethods", "generateContent", "countTokens",
                         "embedContent");
    return json_pack("{sssssiss}", "id", name, "object", "model", "created", 0, "owned_by",
                     "system");
}

static json_t *list_models(enum model_api api)
{
    json_t *model = describe_model(api, MODEL_NAME);
    if (api == API_ANTHROPIC)
        return json_pack("{s[o]sbssss}", "data", model, "has_more", 0, "first_id", MODEL_NAME,
                         "last_id", MODEL_NAME);
    if (api == API_GEMINI)
        return json_pack("{s[o]}", "models", model);
    return json_pack("{sss[o]}", "object", "list", "data", model);
}

/* Whatever model is asked for exists. */
static json_t *show_model(enum model_api api, const struct web_request *request)
{
    g_autofree char *sent = web_request_path(request);
    g_autofree char *path = g_uri_unescape_string(sent, NULL);
    return describe_model(api, g_strrstr(path, "/models/") + strlen("/models/"));
}

static json_t *count_tokens(enum model_api api, const struct web_request *request)
{
    return json_pack("{ss*sI}", "object", api == API_RESPONSES ? "response.input_tokens" : NULL,
                     api == API_GEMINI ? "totalTokens" : "input_tokens",
                     (json_int_t)model_tokens_in(request->body.length));
}

/* ---- Embeddings ---- */

/* A vector of length 1 that depends on the input alone, as numbers or as their bytes in base64. */
static json_t *embedding_of(const json_t *input, size_t dimensions, bool base64)
{
    g_autofree char *text = json_text(input);
    g_autoptr(GRand) signs = g_rand_new_with_seed(g_str_hash(text));
    g_autofree float *vector = g_new(float, dimensions);
    float size = 1 / sqrtf((float)dimensions);
    for (size_t index = 0; index < dimensions; index++)
        vector[index] = g_rand_boolean(signs) ? size : -size;
    if (base64) {
        g_autofree char *encoded = g_base64_encode((guchar *)vector, dimensions * sizeof *vector);
        return json_string(encoded);
    }
    json_t *numbers = json_array();
    for (size_t index = 0; index < dimensions; index++)
        json_array_append_new(numbers, json_real(vector[index]));
    return numbers;
}

/* The dimensions of each of `count` vectors, or 0 if that is too much. */
static size_t dimensions_for(int64_t asked, size_t count, GError **error)
{
    int64_t dimensions = asked > 0 ? asked : USUAL_DIMENSIONS;
    if (dimensions <= LIMIT_EMBEDDING_NUMBERS / (int64_t)MAX(count, 1))
        return (size_t)dimensions;
    fail_input(error, "the embeddings would hold more than %d numbers; ask for fewer at a time",
               LIMIT_EMBEDDING_NUMBERS);
    return 0;
}

/* A new list of OpenAI's inputs. A list of numbers is one input, as tokens. */
static json_t *inputs_of(const json_t *body)
{
    json_t *input = json_object_get(body, "input");
    bool several = json_is_array(input) && !json_is_number(json_array_get(input, 0));
    return several ? json_incref(input) : json_pack("[O?]", input);
}

static json_t *embed_openai(const json_t *body, json_int_t tokens, GError **error)
{
    g_autoptr(json_t) inputs = inputs_of(body);
    size_t dimensions =
        dimensions_for(json_get_integer(body, "dimensions"), json_array_size(inputs), error);
    if (dimensions == 0)
        return NULL;
    bool base64 = json_is_text(json_object_get(body, "encoding_format"), "base64");
    json_t *data = json_array();
    for (size_t index = 0; index < json_array_size(inputs); index++)
        json_array_append_new(
            data,
            json_pack("{sssIso}", "object", "embedding", "index", (json_int_t)index, "embedding",
                      embedding_of(json_array_get(inputs, index), dimensions, base64)));
    return json_pack("{sssosO?s{sIsI}}", "object", "list", "data", data, "model",
                     json_object_get(body, "model"), "usage", "prompt_tokens", tokens,
                     "total_tokens", tokens);
}

static json_t *embed_gemini(json_t *body, GError **error)
{
    json_t *batch = json_object_get(body, "requests");
    g_autoptr(json_t) requests = batch ? json_incref(batch) : json_pack("[O]", body);
    int64_t asked = json_get_integer(json_array_get(requests, 0), "outputDimensionality");
    size_t dimensions = dimensions_for(asked, json_array_size(requests), error);
    if (dimensions == 0)
        return NULL;
    g_autoptr(json_t) embeddings = json_array();
    for (size_t index = 0; index < json_array_size(requests); index++) {
        const json_t *content = json_object_get(json_array_get(requests, index), "content");
        json_array_append_new(
            embeddings, json_pack("{so}", "values", embedding_of(content, dimensions, false)));
    }
    return batch ? json_pack("{sO}", "embeddings", embeddings)
                 : json_pack("{sO}", "embedding", json_array_get(embeddings, 0));
}

static json_t *moderate(const json_t *body)
{
    g_autoptr(json_t) inputs = inputs_of(body);
    g_autoptr(json_t) clean =
        json_pack("{sbs{}s{}}", "flagged", 0, "categories", "category_scores");
    json_t *results = json_array();
    for (size_t index = 0; index < json_array_size(inputs); index++)
        json_array_append(results, clean);
    return json_pack("{ssssso}", "id", "modr-scripted", "model", MODEL_NAME, "results", results);
}

json_t *scripted_service_reply(const struct web_request *request, const char *base, GError **error)
{
    enum model_api api = API_CHAT;
    enum model_service service = model_service_of(request, base, &api);
    if (service == SERVICE_LIST_MODELS)
        return list_models(api);
    if (service == SERVICE_SHOW_MODEL)
        return show_model(api, request);
    if (service == SERVICE_COUNT_TOKENS)
        return count_tokens(api, request);
    g_autoptr(json_t) body = json_parse(request->body.bytes, request->body.length, error);
    if (!body)
        return NULL;
    if (service == SERVICE_MODERATE)
        return moderate(body);
    return api == API_GEMINI ? embed_gemini(body, error)
                             : embed_openai(body, model_tokens_in(request->body.length), error);
}
