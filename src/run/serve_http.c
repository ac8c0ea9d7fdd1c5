#include "door/mcp.h"
#include "run/remote.h"
#include "run/serve.h"

#include <openssl/crypto.h>
#include <string.h>
#include <sys/random.h>

struct serving {
    struct run *run;
    struct host host;
    const struct serve_options *options;
    struct digest token;
    GHashTable *open; /* ids to struct offer */
    int64_t next;     /* the next position in the plan */
    bool stopping, finished;
    GError *error;
};

/* A trial that has been handed out and not yet graded. */
struct offer {
    struct serving *serving;
    struct trial_spec spec;
    struct remote *remote;
    struct http_exchange *waiting; /* the request that gets its verdict */
};

enum endpoint {
    AT_UNKNOWN,
    AT_TRIALS,
    AT_MCP,
    AT_FINISH,
};

/* Takes over `body`. */
static void respond(struct http_exchange *exchange, int status, json_t *body)
{
    g_autoptr(json_t) owned = body;
    g_autofree char *text = json_text(owned);
    const char *headers = status == 405 ? "Allow: POST\r\n" : "";
    http_respond(exchange, status, status == 401 ? "WWW-Authenticate: Bearer\r\n" : headers,
                 span_of_text(text));
}

static enum endpoint find_endpoint(const char *path, char id[TRIAL_ID_LENGTH + 1])
{
    static const char prefix[] = "/trials/";
    if (g_strcmp0(path, "/trials") == 0)
        return AT_TRIALS;
    struct span rest = span_of_text(path ? path : "");
    struct span name;
    if (!span_is(span_take(&rest, strlen(prefix)), prefix) || !span_cut(&rest, '/', &name) ||
        name.length != TRIAL_ID_LENGTH)
        return AT_UNKNOWN;
    g_strlcpy(id, name.bytes, TRIAL_ID_LENGTH + 1);
    if (span_is(rest, "mcp"))
        return AT_MCP;
    return span_is(rest, "finish") ? AT_FINISH : AT_UNKNOWN;
}

/* Derived, so that a finished trial's token is still known and nothing need be kept for it. */
static struct digest trial_token(const struct serving *serving, const char *id)
{
    struct digest inner = digest_after(&serving->token, id, strlen(id));
    return digest_after(&serving->token, inner.hex, DIGEST_LENGTH);
}

static bool bears(const struct http_request *request, const struct digest *token)
{
    static const char scheme[] = "Bearer ";
    const char *value = http_header(request, "Authorization");
    return value && strlen(value) == strlen(scheme) + DIGEST_LENGTH &&
           g_ascii_strncasecmp(value, scheme, strlen(scheme)) == 0 &&
           CRYPTO_memcmp(value + strlen(scheme), token->hex, DIGEST_LENGTH) == 0;
}

/* The run's token opens everything; a trial's opens that trial alone. */
static bool admit(const struct http_request *request, void *context)
{
    const struct serving *serving = context;
    char id[TRIAL_ID_LENGTH + 1] = "";
    enum endpoint endpoint = find_endpoint(request->path, id);
    struct digest token = trial_token(serving, id);
    return bears(request, &serving->token) ||
           ((endpoint == AT_MCP || endpoint == AT_FINISH) && bears(request, &token));
}

static void check_finished(struct serving *serving)
{
    serving->finished = g_hash_table_size(serving->open) == 0 &&
                        (serving->stopping || serving->next == plan_size(serving->run->plan));
}

static void stop(struct serving *serving)
{
    serving->stopping = true;
    g_autoptr(GList) offers = g_hash_table_get_values(serving->open);
    for (const GList *link = offers; link; link = link->next)
        remote_interrupt(((struct offer *)link->data)->remote);
    check_finished(serving);
}

/* A failure's message holds the expected value, which the agent must not learn for its next trial.
 */
static json_t *shown_to(const struct http_request *request, const struct serving *serving,
                        json_t *line)
{
    json_t *shown = json_copy(line);
    if (!bears(request, &serving->token))
        json_object_del(shown, "failures");
    return shown;
}

static void on_graded(json_t *line, const GError *error, void *context)
{
    struct offer *offer = context;
    struct serving *serving = offer->serving;
    if (offer->waiting && line && !error && remote_session(offer->remote))
        respond(offer->waiting, 200, shown_to(offer->waiting->request, serving, line));
    else if (offer->waiting)
        respond(offer->waiting, 500, error_result("Paddock failed in this trial"));
    g_hash_table_remove(serving->open, offer->spec.id);
    check_finished(serving);
    if (error && !serving->error) {
        serving->error = g_error_copy(error);
        stop(serving);
    }
}

static char *base_url(const struct serving *serving, const char *authority)
{
    return g_strconcat(serving->options->tls ? "https://" : "http://", authority, NULL);
}

static void begin_trial(struct serving *serving, struct http_exchange *exchange)
{
    if (serving->stopping || serving->next == plan_size(serving->run->plan)) {
        respond(exchange, 410, error_result("every trial has been handed out"));
        return;
    }
    if (g_hash_table_size(serving->open) == LIMIT_JOBS) {
        respond(exchange, 429, error_result("%d trials are open; finish one first", LIMIT_JOBS));
        return;
    }
    struct offer *offer = g_new0(struct offer, 1);
    offer->serving = serving;
    offer->spec = plan_trial(serving->run->plan, serving->next++);
    offer->remote = remote_begin(serving->run, &serving->host, &offer->spec, on_graded, offer);
    g_hash_table_insert(serving->open, offer->spec.id, offer);
    if (remote_has_ended(offer->remote)) {
        offer->waiting = exchange;
        return;
    }
    /* The name by which the caller reached this machine is the one that its agent can use. */
    const char *host = http_header(exchange->request, "Host");
    g_autofree char *base = base_url(
        serving, host && g_str_is_ascii(host) ? host : serving->options->listening->authority);
    g_autofree char *url = g_strconcat(base, "/trials/", offer->spec.id, "/mcp", NULL);
    struct digest token = trial_token(serving, offer->spec.id);
    respond(exchange, 200,
            json_pack("{ss ss si ss ss}", "id", offer->spec.id, "task",
                      offer->spec.entry.scenario->task, "seed", (int)offer->spec.seed, "mcp_url",
                      url, "token", token.hex));
}

static void finish_trial(struct offer *offer, struct http_exchange *exchange)
{
    g_autoptr(json_t) body = exchange->body.length > 0
                                 ? json_parse(exchange->body.bytes, exchange->body.length, NULL)
                                 : json_object();
    const json_t *answer = json_object_get(body, "answer");
    if (!json_is_object(body) || json_object_size(body) != (answer ? 1 : 0)) {
        respond(exchange, 400, error_result("the body must be {\"answer\": TEXT}"));
        return;
    }
    g_autofree char *text =
        answer && !json_is_null(answer) ? json_plain_text(answer) : g_strdup("");
    offer->waiting = exchange;
    remote_finish(offer->remote, text);
}

static void handle(struct http_exchange *exchange, void *context)
{
    struct serving *serving = context;
    char id[TRIAL_ID_LENGTH + 1] = "";
    enum endpoint endpoint = find_endpoint(exchange->request->path, id);
    struct offer *offer = g_hash_table_lookup(serving->open, id);
    if (offer && remote_has_ended(offer->remote))
        offer = NULL;

    /* A malformed request goes in a trial's trace only if it is shown to be that trial's. */
    if (endpoint == AT_MCP && offer && (!exchange->problem || admit(exchange->request, serving)))
        mcp_serve_http(remote_session(offer->remote), exchange);
    else if (exchange->problem)
        respond(exchange, exchange->status, error_result("%s", exchange->problem));
    else if (endpoint == AT_UNKNOWN)
        respond(exchange, 404, error_result("there is nothing here; start with POST /trials"));
    else if (endpoint != AT_TRIALS && !offer)
        respond(exchange, 404,
                error_result("no such trial is open: it is finished or out of time"));
    else if (strcmp(exchange->request->method, "POST") != 0)
        respond(exchange, 405, error_result("use POST"));
    else if (endpoint == AT_TRIALS)
        begin_trial(serving, exchange);
    else
        finish_trial(offer, exchange);
}

static void free_offer(void *data)
{
    struct offer *offer = data;
    remote_free(offer->remote);
    g_free(offer);
}

static void on_interrupt(evutil_socket_t signal G_GNUC_UNUSED, short what G_GNUC_UNUSED,
                         void *serving)
{
    stop(serving);
}

bool serve_http(struct run *run, const struct serve_options *options, GError **error)
{
    unsigned char secret[32];
    if (getrandom(secret, sizeof secret, 0) != sizeof secret)
        return fail_errno(error, "cannot make a token");
    g_autoptr(event_loop) loop = loop_new();
    g_autoptr(GHashTable) open = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_offer);
    struct serving serving = {.run = run,
                              .host = sandboxes_host(run->sandboxes, loop),
                              .options = options,
                              .token = digest_of(secret, sizeof secret),
                              .open = open};
    g_autoptr(GPtrArray) signals = loop_on_interrupt(loop, on_interrupt, &serving);
    const struct http_handler handler = {.admit = admit, .handle = handle};
    struct server *server =
        server_new(loop, &(struct server_options){&http_protocol, &handler, &serving, options->tls,
                                                  .idle_seconds = LIMIT_IDLE_SECONDS});
    server_listen(server, options->listening->fd);
    g_autofree char *url = base_url(&serving, options->listening->authority);
    options->announce(url, serving.token.hex);
    loop_run(loop, &serving.finished);
    server_free(server);
    if (serving.error)
        g_propagate_error(error, serving.error);
    return !serving.error;
}
