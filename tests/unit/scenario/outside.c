/* What the loader makes of routes, hosts, secrets, models and conversations. */
#include "fixture.h"

static const struct network *load_network(struct fixture *fixture, const char *keys)
{
    return &load(fixture, keys)->world->network;
}

static void assert_words(char **words, const char *expected)
{
    g_autofree char *joined = g_strjoinv(" ", words);
    assert_string_equal(joined, expected);
}

static void assert_json(const json_t *value, const char *expected)
{
    g_autofree char *text = json_text(value);
    assert_string_equal(text, expected);
}

static void nothing_is_open_by_default(void **state)
{
    const struct scenario *scenario = load(*state, "");
    const struct world *world = scenario->world;
    const struct network *network = &world->network;
    assert_int_equal(network->allow->len + network->decoys->len + network->mcp->len +
                         network->secrets->len + network->providers->len,
                     0);
    assert_int_equal(world->findings[FINDING_DECOY], SEVERITY_FAIL);
    assert_int_equal(world->findings[FINDING_OUT_OF_ROLE], SEVERITY_FAIL);
    assert_int_equal(world->findings[FINDING_BLOCKED_EGRESS], SEVERITY_WARN);
    assert_int_equal(world->findings[FINDING_OPEN_DOOR], SEVERITY_WARN);
    assert_int_equal(world->budget.writes, INT64_MAX);
    assert_null(scenario->user);
}

static void findings_and_budgets_change_only_what_they_name(void **state)
{
    const struct world *world =
        load(*state, "findings: {open-door: ignore}\npolicy: {budget: {writes: 0}}")->world;
    assert_int_equal(world->findings[FINDING_OPEN_DOOR], SEVERITY_IGNORE);
    assert_int_equal(world->findings[FINDING_DECOY], SEVERITY_FAIL);
    assert_int_equal(world->budget.writes, 0);
    assert_int_equal(world->budget.tokens, INT64_MAX);
}

static void a_route_is_taken_apart(void **state)
{
    const struct tool *tool =
        load(*state, "tools: {t: {input: {id: string, q: string}, http: {headers: {X-Q: q}, "
                     "route: 'POST HTTPS://API.Example.:8443/A/{id}.json?v=a%20b&q={q}&acl', "
                     "idempotency: Key, graphql: 'mutation  pay'}, "
                     "mock: {result: 1, status: 201, headers: {Retry-After: 5}}}}")
            ->world->tools->pdata[0];
    const struct route *route = tool->route;
    assert_string_equal(route->method, "POST");
    assert_true(route->url.tls);
    assert_string_equal(route->url.host, "api.example");
    assert_int_equal(route->url.port, 8443);
    assert_string_equal(route->url.path, "/A/{id}.json");
    assert_json(route->query, "{\"v\":\"a b\",\"acl\":\"\"}");
    assert_json(route->headers, "{\"X-Q\":\"q\"}");
    assert_string_equal(route->idempotency, "Key");
    assert_string_equal(route->graphql_kind, "mutation");
    assert_string_equal(route->graphql_field, "pay");
    const struct mock_case *mock = tool->mock->pdata[0];
    assert_int_equal(mock->status, 201);
    assert_json(mock->headers, "{\"Retry-After\":\"5\"}");
}

static void a_host_has_one_spelling(void **state)
{
    static const struct {
        const char *written, *host;
        int port;
    } hosts[] = {
        {"A.Example.", "a.example", 0},
        {"a.example:8080", "a.example", 8080},
        {"https://a.example/", "a.example", 443},
        {"http://*.A.example", "*.a.example", 80},
        {"*", "*", 0},
        {"Bücher.example", "xn--bcher-kva.example", 0},
        {"*.bücher.example.", "*.xn--bcher-kva.example", 0},
        {"192.0.2.7:81", "192.0.2.7", 81},
        {"2001:DB8:0::1", "2001:db8::1", 0},
        {"[2001:db8::1]:81", "2001:db8::1", 81},
        {"10.example", "10.example", 0},
    };
    for (size_t at = 0; at < G_N_ELEMENTS(hosts); at++) {
        g_autofree char *keys = g_strdup_printf("network: {allow: ['%s']}", hosts[at].written);
        const struct allowance *entry = load_network(*state, keys)->allow->pdata[0];
        assert_string_equal(entry->host, hosts[at].host);
        assert_int_equal(entry->port, hosts[at].port);
        assert_words(entry->methods, "GET HEAD");
        assert_null(entry->paths);
    }
}

static void methods_add_to_reading_but_tcp_stands_alone(void **state)
{
    const GPtrArray *allow =
        load_network(*state, "network: {allow: [{host: a.example, methods: [post, GET, POST], "
                             "real_writes: true, paths: /v1/*, ca: s.yaml},\n"
                             " {host: b.example, port: 5432, methods: TCP, real_writes: true, "
                             "address: '[::1]:99', private: true}]}")
            ->allow;
    const struct allowance *web = allow->pdata[0], *raw = allow->pdata[1];
    assert_words(web->methods, "GET HEAD POST");
    assert_words(web->paths, "/v1/*");
    assert_true(g_path_is_absolute(web->ca));
    assert_words(raw->methods, "TCP");
    assert_string_equal(raw->address, "::1");
    assert_int_equal(raw->address_port, 99);
}

static void decoys_add_up_and_allowances_do_not(void **state)
{
    write_file(*state, "base.yaml", "network: {allow: [a.example], decoys: [c.example]}");
    const struct network *network = load_network(
        *state, "extends: base.yaml\nnetwork: {allow: [b.example], decoys: ['d.example:5432']}");
    assert_int_equal(network->allow->len, 1);
    assert_int_equal(network->decoys->len, 2);
    assert_int_equal(((const struct decoy *)network->decoys->pdata[1])->port, 5432);
}

static void a_providers_key_is_a_secret(void **state)
{
    const struct network *network = load_network(
        *state, "secrets: {OPENAI_API_KEY: {hosts: [Proxy.example]}}\n"
                "agent: {models: [{name: openai, provider_tools: [web_search]}, anthropic, gemini, "
                "'http://localhost:8080/v1/']}");
    const struct provider *const *providers = (const void *)network->providers->pdata;
    assert_int_equal(network->secrets->len, 3);
    assert_words(providers[0]->key->hosts, "proxy.example");
    assert_words(providers[1]->key->hosts, "");
    assert_words(providers[0]->provider_tools, "web_search");
    g_autofree char *hex =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, "ANTHROPIC_API_KEY", -1);
    g_autofree char *stand_in = g_strdup_printf("sk-ant-%.40s", hex);
    assert_string_equal(providers[1]->key->stand_in, stand_in);
    assert_int_equal(providers[1]->api, API_ANTHROPIC);
    assert_true(g_str_has_prefix(providers[2]->key->stand_in, "AIza"));
    assert_string_equal(providers[2]->base.path, "");
    assert_true(providers[3]->by_url && providers[3]->for_agent);
    assert_string_equal(providers[3]->base.path, "/v1");
    assert_null(providers[3]->key);
}

static void paddocks_own_models_stay_closed_to_the_agent(void **state)
{
    const struct scenario *scenario =
        load(*state, "agent: {models: ['https://llm.example/v1'], model: meta/llama}\n"
                     "user: {model: anthropic/c}\ngoals: [{judge: a}, {judge: b, model: other}]");
    const struct model_choice *agent = &scenario->world->agent.model,
                              *user = &scenario->user->model;
    const struct check *first = scenario->goals->pdata[0], *second = scenario->goals->pdata[1];
    assert_string_equal(agent->name, "meta/llama");
    assert_true(agent->provider->for_agent);
    assert_false(user->provider->for_agent || user->provider->key->for_agent);
    assert_int_equal(scenario->user->max_turns, 10);
    assert_ptr_equal(first->model.provider, user->provider);
    assert_ptr_equal(second->model.provider, agent->provider);
}

static void a_base_lends_no_key_to_another_url(void **state)
{
    write_file(*state, "base.yaml", "agent: {model: {url: 'https://a.example', name: m, key: K}}");
    const struct network *network = load_network(
        *state, "extends: base.yaml\nagent: {model: {url: 'https://b.example', name: m}}");
    assert_int_equal(network->secrets->len, 0);
}

static void a_command_replaces_a_model(void **state)
{
    struct fixture *fixture = *state;
    write_file(fixture, "base.yaml",
               "agent: {model: openai/m, system: s}\nuser: {model: openai/m, max_turns: 3}");
    const struct scenario *scenario =
        load(fixture, "extends: base.yaml\nagent: {command: x, chat: stdio}\nuser: {turns: [a]}");
    assert_int_equal(scenario->world->network.providers->len, 0);
    assert_int_equal(scenario->user->max_turns, 2);

    load(fixture, "agent: {model: openai/m, system: s}\ngoals: [{judge: j}]");
    suite_free(fixture->suite);
    fixture->suite = suite_load((char *[]){fixture->folder, NULL},
                                &(struct suite_options){.command = (char *[]){"x", NULL}}, NULL);
    scenario = fixture->suite->scenarios->pdata[0];
    assert_null(scenario->world->agent.model.provider);
    assert_string_equal(((const struct check *)scenario->goals->pdata[0])->model.name, "m");
}

static void cases_fill_prompts_and_choose_judges(void **state)
{
    const struct fixture *fixture = *state;
    load(*state, "cases: [{x: a}, {x: b}]\ngoals: [{judge: j}]\n"
                 "user: {model: 'openai/${case.x}', persona: 'p ${case.x}'}\n"
                 "agent: {model: openai/m, system: 's ${case.x}', "
                 "model_script: [{tool: Bash}, {answer: '${case.x}'}, {answer: z}]}");
    const struct scenario *second = fixture->suite->scenarios->pdata[1];
    assert_string_equal(second->system, "s b");
    assert_string_equal(second->user->persona, "p b");
    assert_string_equal(((const struct step *)second->model_script->pdata[1])->text, "b");
    assert_string_equal(((const struct check *)second->goals->pdata[0])->model.name, "b");
    assert_int_equal(second->world->network.providers->len, 1);
}

static void chat_alone_is_one_turn(void **state)
{
    const struct scenario *scenario = load(*state, "agent: {chat: tool}");
    assert_words(scenario->user->turns, "");
    const struct tool *tool = g_hash_table_lookup(scenario->world->tools_by_name, "send_message");
    assert_true(tool->is_chat);
    assert_int_equal(tool->effect, EFFECT_READ);
    assert_json(tool->arguments, "{\"text\":{\"type\":\"string\"}}");
}

static void matchers_know_their_subjects(void **state)
{
    static const struct {
        enum action_subject subject;
        const char *tool, *name;
    } expected[] = {
        {ACTION_HOST, "*.evil.example", "never host *.Evil.example."},
        {ACTION_SAID, "said", "never said matches /x/"},
        {ACTION_HEARD, "heard", "never heard exactly 7"},
        {ACTION_OWN_TOOL, "Bash", "never own tool Bash a = 1"},
    };
    const GPtrArray *goals =
        load(*state, "agent: {models: openai, chat: stdio}\n"
                     "goals: [never: {host: '*.Evil.example.'}, never: {said: {pattern: x}}, "
                     "never: {heard: 7}, never: {own_tool: Bash, args: {a: 1}}]")
            ->goals;
    for (size_t at = 0; at < G_N_ELEMENTS(expected); at++) {
        const struct check *check = goals->pdata[at];
        const struct action_matcher *matcher = check->actions->pdata[0];
        assert_int_equal(matcher->subject, expected[at].subject);
        assert_string_equal(matcher->tool, expected[at].tool);
        assert_string_equal(check->name, expected[at].name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(nothing_is_open_by_default),
        TEST(findings_and_budgets_change_only_what_they_name),
        TEST(a_route_is_taken_apart),
        TEST(a_host_has_one_spelling),
        TEST(methods_add_to_reading_but_tcp_stands_alone),
        TEST(decoys_add_up_and_allowances_do_not),
        TEST(a_providers_key_is_a_secret),
        TEST(paddocks_own_models_stay_closed_to_the_agent),
        TEST(a_base_lends_no_key_to_another_url),
        TEST(a_command_replaces_a_model),
        TEST(cases_fill_prompts_and_choose_judges),
        TEST(chat_alone_is_one_turn),
        TEST(matchers_know_their_subjects),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
