/* Tells a provider's own troubles from its objections to a request. */
#include "base/text.h"
#include "wire/model_dialect.h"
#include "wire/model_sse.h"

#include <string.h>

#define COMPLAINT_WIDTH 300
#define DAY_MS (24 * 3600 * 1000.0)

/* A complaint may quote the request, so words count only with the status that they come with, or
 * in a stream, where an error has none. */
static const struct {
    int status;
    enum trouble_kind kind;
    const char *words;
} lasting_signs[] = {
    {400, TROUBLE_QUOTA, "billing_hard_limit"},
    {400, TROUBLE_QUOTA, "credit balance is too low"},
    {400, TROUBLE_QUOTA, "specified API usage limits"},
    {402, TROUBLE_QUOTA, "billing_error"},
    {429, TROUBLE_QUOTA, "insufficient_quota"},
    {429, TROUBLE_QUOTA, "billing_not_active"},
    {429, TROUBLE_QUOTA, "credit_balance_exhausted"},
    {429, TROUBLE_QUOTA, "spend_limit_"},
    {429, TROUBLE_QUOTA, "usage_limit_exceeded"},
    {429, TROUBLE_QUOTA, "specified API usage limits"},
    /* In the name of Gemini's daily quotas. */
    {429, TROUBLE_QUOTA, "PerDay"},
    /* OpenAI's, for one request above the account's tokens a minute, which no wait cures. */
    {429, TROUBLE_QUOTA, "Request too large for"},
    {400, TROUBLE_KEY, "API_KEY_INVALID"},
    {401, TROUBLE_KEY, "invalid_api_key"},
    {401, TROUBLE_KEY, "authentication_error"},
    {404, TROUBLE_MODEL, "model_not_found"},
};

/* Anthropic says just "model: NAME". A 404 may also be about a file or an earlier response. */
#define UNKNOWN_MODEL "^model: |\\bmodels?\\b.*(not found|does not exist)|(no such|unknown) model"

/* For an error inside a stream, which has no status of its own. */
static const char *const outage_signs[] = {
    "overloaded",    "rate_limit",  "api_error",          "server_error",
    "timeout_error", "UNAVAILABLE", "RESOURCE_EXHAUSTED", NULL};

const json_t *reported_error(const json_t *event)
{
    const json_t *response = member_of(event, "response");
    const json_t *error = member_of(response ? response : event, "error");
    if (error)
        return error;
    bool failed = has_type(event, "error") || has_type(event, "response.failed") ||
                  json_is_text(json_object_get(event, "status"), "failed");
    return failed ? event : NULL;
}

char *model_complaint(struct span body)
{
    g_autoptr(json_t) value = model_parse(body, NULL);
    const json_t *error = reported_error(item_at(value, 0));
    const json_t *message = member_of(error, "message");
    if (!error)
        return text_last_line(body.bytes ? body.bytes : "", body.length);
    g_autofree char *text = json_plain_text(message ? message : error);
    return text_shorten(g_strdelimit(text, "\r\n", ' '), COMPLAINT_WIDTH);
}

static bool shows(const char *text, const char *const *signs)
{
    for (; *signs; signs++)
        if (strstr(text, *signs))
            return true;
    return false;
}

/* 0 for what is no number, such as a date. */
static int64_t milliseconds(const char *number, double unit)
{
    double value = number ? g_ascii_strtod(number, NULL) * unit : 0;
    return value > 0 ? (int64_t)MIN(value, DAY_MS) : 0;
}

static int64_t asked_wait(const GPtrArray *headers, const json_t *error)
{
    int64_t wait = milliseconds(headers_find(headers, "Retry-After-Ms"), 1);
    if (wait == 0)
        wait = milliseconds(headers_find(headers, "Retry-After"), 1000);
    FOR_EACH_ITEM (detail, member_of(error, "details"))
        if (wait == 0)
            wait = milliseconds(json_get_string(detail, "retryDelay"), 1000);
    return wait;
}

static bool is_outage(int status, const char *report)
{
    if (status == 200)
        return shows(report, outage_signs);
    /* 501 is how llama.cpp says that it was started without a feature. */
    return status == 408 || status == 409 || status == 429 || (status >= 500 && status != 501);
}

static enum trouble_kind lasting_kind(int status, const char *report, struct span body)
{
    for (size_t index = 0; index < G_N_ELEMENTS(lasting_signs); index++)
        if ((status == 200 || status == lasting_signs[index].status) &&
            strstr(report, lasting_signs[index].words))
            return lasting_signs[index].kind;
    if (status == 402)
        return TROUBLE_QUOTA;
    if (status == 401 || status == 403)
        return TROUBLE_KEY;
    if (status != 404)
        return TROUBLE_NONE;
    g_autofree char *complaint = model_complaint(body);
    return g_regex_match_simple(UNKNOWN_MODEL, complaint, G_REGEX_CASELESS | G_REGEX_RAW, 0)
               ? TROUBLE_MODEL
               : TROUBLE_NONE;
}

struct trouble model_trouble_of(int status, const GPtrArray *headers, struct span body)
{
    g_autoptr(json_t) value = model_parse(body, NULL);
    const json_t *error = reported_error(item_at(value, 0));
    g_autofree char *report = json_text(error);
    enum trouble_kind kind = lasting_kind(status, report, body);
    if (kind != TROUBLE_NONE || !is_outage(status, report))
        return (struct trouble){kind, 0};
    if (g_strcmp0(headers_find(headers, "X-Should-Retry"), "false") == 0)
        return (struct trouble){TROUBLE_LASTING, 0};
    return (struct trouble){TROUBLE_PASSING, asked_wait(headers, error)};
}

enum stream_opening model_stream_opening(struct span *stream, GString *data)
{
    while (sse_next(stream, false, data)) {
        g_autoptr(json_t) event = model_parse(span_of_string(data), NULL);
        if (reported_error(event))
            return OPENING_ERROR;
        if (!g_strv_contains(KEYS("message_start", "ping", "response.created", "response.queued",
                                  "response.in_progress"),
                             text_of(event, "type")))
            return OPENING_ANSWER;
    }
    return OPENING_UNDECIDED;
}
