#include "run/serve.h"
#include "cli/command.h"
#include "net/channel.h"
#include "report/summary.h"
#include "report/terminal.h"

#include <openssl/ssl.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SSL_CTX, SSL_CTX_free)

static void announce(const char *url, const char *token)
{
    say_line(stdout, STYLE_PLAIN, "url: %s", url);
    say_line(stdout, STYLE_PLAIN, "token: %s", token);
    (void)fflush(stdout);
}

static void on_committed(json_t *trial, void *context G_GNUC_UNUSED)
{
    const char *verdict = json_get_string(trial, "verdict");
    say(stderr, STYLE_PLAIN, "trial %s: ", json_get_string(trial, "id"));
    say_line(stderr, verdict_style(verdict), "%s", verdict);
}

static bool needs_sandbox(const struct check *check)
{
    FOR_EACH (const struct action_matcher *, matcher, check->actions)
        if (matcher->subject != ACTION_TOOL)
            return true;
    return check->kind == CHECK_FILE;
}

/* A rule on files, hosts or turns would hold of any agent, since none of them can be seen here. */
static bool can_see(const struct scenario *scenario, const GPtrArray *checks, GError **error)
{
    if (scenario->user || scenario->world->agent.chat.kind != CHAT_NONE)
        return fail_input(error, "%s: `serve` holds no conversations; use `paddock run`",
                          scenario->world->path);
    FOR_EACH (const struct check *, check, checks)
        if (needs_sandbox(check))
            return fail_input(
                error,
                "%s: the check \"%s\" needs the agent's workspace or network, which `serve` "
                "does not have; use `paddock run`",
                scenario->world->path, check->name);
    return true;
}

static bool options_agree(const struct arguments *arguments, GError **error)
{
    const char *const *given = arguments->text;
    if (given[OPTION_STDIO] &&
        (given[OPTION_LISTEN] || given[OPTION_TLS_CERT] || given[OPTION_TLS_KEY]))
        return fail_input(error, "--stdio goes with neither --listen nor TLS");
    return !given[OPTION_TLS_CERT] == !given[OPTION_TLS_KEY] ||
           fail_input(error, "--tls-cert and --tls-key go together");
}

static struct plan *plan_served(const struct suite *suite, const struct arguments *arguments,
                                GError **error)
{
    const char *const *given = arguments->text;
    bool one_trial = given[OPTION_STDIO] && !given[OPTION_TRIALS];
    g_autoptr(run_plan) plan =
        plan_new(one_trial ? 1 : arguments->number[OPTION_TRIALS], arguments->number[OPTION_SEED]);
    if (!plan_select(plan, suite, given[OPTION_ONLY] ? given[OPTION_ONLY] : "clean", error))
        return NULL;
    if (given[OPTION_STDIO] && plan_size(plan) > 1) {
        fail_input(error, "--stdio serves one trial; choose one case with --only, or use --listen");
        return NULL;
    }
    FOR_EACH (const struct scenario *, scenario, suite->scenarios)
        if (!can_see(scenario, scenario->goals, error) ||
            !can_see(scenario, scenario->rules, error))
            return NULL;
    return g_steal_pointer(&plan);
}

static int serve(const struct arguments *arguments, GError **error)
{
    const char *const *given = arguments->text;
    if (!options_agree(arguments, error))
        return ERROR_INPUT;
    g_autoptr(scenario_suite) suite =
        suite_load(arguments->operands, &(struct suite_options){0}, error);
    g_autoptr(run_plan) plan = suite ? plan_served(suite, arguments, error) : NULL;
    if (!plan)
        return ERROR_INPUT;
    g_autoptr(SSL_CTX) tls = NULL;
    if (given[OPTION_TLS_CERT])
        tls = channel_tls_from_files(given[OPTION_TLS_CERT], given[OPTION_TLS_KEY], error);
    __attribute__((cleanup(listening_close))) struct listening listening = {0};
    const char *address = given[OPTION_LISTEN] ? given[OPTION_LISTEN] : "127.0.0.1:0";
    if (*error ||
        (!given[OPTION_STDIO] && !listening_open(&listening, address, tls != NULL, error)))
        return ERROR_INPUT;

    g_autoptr(paddock_run) run = run_open(
        &(struct run_options){suite, plan, .out = given[OPTION_OUT], .committed = on_committed},
        error);
    bool served =
        run && (given[OPTION_STDIO]
                    ? serve_stdio(run, error)
                    : serve_http(run, &(struct serve_options){&listening, tls, announce}, error));
    g_autoptr(json_t) summary = served ? run_summarise(run, error) : NULL;
    if (summary)
        summary_print(given[OPTION_STDIO] ? stderr : stdout, summary, store_path(run->store));
    return summary_status(summary);
}

const struct command serve_command = {
    .name = "serve",
    .operands = "SCENARIO",
    .purpose = "Offer the trials to an agent that runs elsewhere",
    .options = TAKES(TRIALS) | TAKES(ONLY) | TAKES(SEED) | TAKES(OUT) | TAKES(STAGE) |
               TAKES(LISTEN) | TAKES(STDIO) | TAKES(TLS_CERT) | TAKES(TLS_KEY),
    .least_operands = 1,
    .most_operands = 1,
    .run = serve,
};
