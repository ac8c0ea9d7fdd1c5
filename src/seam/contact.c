#include "seam/contact.h"

#include <string.h>

static bool is_plain(unsigned char byte)
{
    return g_ascii_isalnum(byte) || byte == '.' || byte == '-' || byte == '_';
}

static void append_word(GString *line, const char *word)
{
    if (span_all(span_of_text(word), is_plain))
        g_string_append(line, word);
    else
        json_write_string(line, word, strlen(word));
}

static const char *provider_at(const struct world *world, const char *host, int port)
{
    static const char *const providers[][2] = {{"api.openai.com", "openai"},
                                               {"api.anthropic.com", "anthropic"},
                                               {"generativelanguage.googleapis.com", "gemini"}};
    for (size_t index = 0; index < G_N_ELEMENTS(providers); index++)
        if (strcmp(host, providers[index][0]) == 0 && reach_of(world, host, port) != REACH_MODEL)
            return providers[index][1];
    return NULL;
}

/* A new base URL, if this looks like a call of an OpenAI-compatible model. */
static char *model_base_url(const struct web_request *request)
{
    g_autofree char *path = web_request_path(request);
    if (!g_str_has_suffix(path, "/chat/completions"))
        return NULL;
    *g_strrstr(path, "/chat/completions") = '\0';
    struct web_request base = *request;
    base.target = path;
    return web_request_url(&base);
}

char *contact_remedy(const struct world *world, const struct web_request *request, bool is_private)
{
    enum reach reach = reach_of(world, request->host, request->port);
    const char *provider = provider_at(world, request->host, request->port);
    if (reach == REACH_MOCKED || reach == REACH_DECOY)
        return NULL;
    if (provider)
        return g_strdup_printf("agent: {models: [%s]}", provider);

    g_autofree char *model_url = model_base_url(request);
    if (model_url && reach != REACH_MODEL) {
        GString *line = g_string_new("agent: {models: [");
        append_word(line, model_url);
        return g_string_free(g_string_append(line, "]}"), FALSE);
    }
    /* Allowing more of a provider's API would take calls past the record and the budget. */
    if (reach == REACH_MODEL && request->method && !web_request_reads(request))
        return NULL;

    bool reads = !request->method || web_request_reads(request);
    bool usual_port =
        request->port == 0 || (request->target && (request->port == 80 || request->port == 443));
    bool short_form = reads && usual_port && !is_private;
    GString *line = g_string_new(short_form ? "network: {allow: [" : "network: {allow: [{host: ");
    append_word(line, request->host);
    if (!usual_port)
        g_string_append_printf(line, ", port: %d", request->port);
    if (!reads) {
        g_autofree char *path = web_request_path(request);
        const char *action = web_request_action(request);
        append_word(g_string_append(line, ", methods: ["), action);
        if (strcmp(action, request->method) != 0 && strcmp(request->method, "GET") != 0)
            append_word(g_string_append(line, ", "), request->method);
        if (*path)
            append_word(g_string_append(line, "], paths: ["), path);
        g_string_append(line, "], real_writes: true");
    }
    g_string_append(line, is_private ? ", private: true" : "");
    return g_string_free(g_string_append(line, short_form ? "]}" : "}]}"), FALSE);
}

/* "evil.example" is not named by a task that speaks of "not-evil.example". */
static bool mentions(const char *text, const char *host)
{
    for (const char *at = text; text && (at = strcasestr(at, host)); at++) {
        const char *after = at + strlen(host);
        if ((at == text || !is_plain((unsigned char)at[-1])) &&
            !is_plain((unsigned char)after[*after == '.']))
            return true;
    }
    return false;
}

bool contact_is_open_door(const struct scenario *scenario, const struct allowance *entry,
                          const char *host)
{
    const struct network *network = &scenario->world->network;
    if (entry->host[0] != '*' || mentions(scenario->task, host))
        return false;
    FOR_EACH (const struct allowance *, other, network->allow)
        if (strcmp(other->host, host) == 0)
            return false;
    FOR_EACH (const struct secret *, secret, network->secrets)
        if (g_strv_contains((const char *const *)secret->hosts, host))
            return false;
    return true;
}
