"""Refusals about routes, hosts, secrets, models and conversations. "¦" marks the place."""

from scenario.parts import scenario, table

MOCKED = "tools: {t: {http: GET https://a.example/x, mock: {result: 1}}}\n"


@table(
    ("¦https://a.example/v1", 'paths: ["/v1*"]'),
    ("¦a.example/v1", 'paths: ["/v1*"]'),
    ("¦ftp://a.example", "starts with https://"),
    ("¦https://me:word@a.example", "user or password"),
    ("¦'a.example:0'", "no port"),
    ("¦'a.example:'", "no port"),
    ("¦':80'", "no host"),
    ("¦a..example", "no host"),
    ("¦a b.example", "no host"),
    ("¦'api*.example'", '"*.DOMAIN"'),
    ("¦'a.*.example'", '"*.DOMAIN"'),
    ("¦192.0.2", "no host"),
    ("¦0xc0000207", "no host"),
    (f"¦{'a' * 64}.example", "no host"),
    ("¦localhost", "private: true"),
    ("¦'127.0.0.1:8080'", "private: true"),
    ("¦[a.example]", "must be a mapping"),
    ("¦{port: 80}", 'needs "host"'),
    ("{host: 'a.example:80', port: ¦81}", "already gives the port"),
    ("{host: a.example, ¦method: GET}", 'did you mean "methods"?'),
    ("{host: a.example, methods: [GET, ¦POST]}", "real_writes: true"),
    ("{host: a.example, methods: [¦upgrade], real_writes: false}", "real_writes: true"),
    ("{host: a.example, port: 22, methods: [¦TCP]}", "real_writes: true"),
    ("{host: a.example, methods: [¦PSOT], real_writes: true}", "unknown method"),
    ("¦{host: a.example, methods: [TCP], real_writes: true}", 'needs "port"'),
    ("{host: a.example, port: 1, methods: ¦[GET, TCP], real_writes: true}", "unread"),
    ("{host: a.example, port: 1, methods: ¦[TCP], paths: [/], real_writes: true}", "unread"),
    ("{host: a.example, paths: ¦[]}", "allows nothing"),
    ("{host: a.example, paths: [¦v1]}", "/v1/*"),
    ("{host: a.example, paths: [¦'/a?b=c']}", "no query"),
    ("{host: a.example, address: ¦b.example}", "numeric"),
    ("{host: '*.example', address: ¦192.0.2.7}", "exact name"),
    ("{host: a.example, address: ¦'127.0.0.1:81'}", "private: true"),
    ("{host: a.example, address: ¦172.16.0.1}", "private: true"),
    ("{host: a.example, address: ¦'fd00::1'}", "private: true"),
    ("{host: a.example, address: ¦'::ffff:10.0.0.1'}", "private: true"),
    ("{host: a.example, ca: ¦absent.pem}", "nothing at"),
    ("{host: a.example, ca: ¦.}", "PEM file"),
)
def test_a_bad_allowed_host(refusal, text, cause):
    assert cause in refusal(scenario(f"network:\n  allow:\n    - {text}"))


@table(
    ("network: {decoys: ¦a.example}", "a list"),
    ("network: {decoys: [¦'*.example']}", "exact"),
    ("network: {allow: [a.example], decoys: [¦A.example]}", 'a decoy and in "allow"'),
    (MOCKED + "network: {decoys: [¦'a.example:5432']}", "a decoy and a mocked host"),
    ("network: {mcp: ['https://a.example/mcp'], decoys: [¦a.example]}", "a mocked host"),
    ("network: {mcp: [¦a.example]}", "no URL"),
    ("network: {mcp: [¦'https://a.example/?key=1']}", "query"),
    ("network: {allow: [" + "a.example, " * 1000 + "¦b.example]}", "at most 1000"),
    ("secrets: ¦[KEY]", "a mapping"),
    ("secrets: {¦PADDOCK_KEY: {hosts: [a.example]}}", "rename"),
    ("secrets: {KEY: {hosts: ¦[]}}", "never sent"),
    ("secrets: {KEY: {hosts: [¦'*.example']}}", "exact"),
    ("secrets: {KEY: {hosts: [¦'https://a.example']}}", "write just a.example"),
    ("secrets: {KEY: {hosts: [a.example]}}\nagent: {env: {¦KEY: x}}", "stand-in"),
    ("agent: {models: [openai], env: {¦OPENAI_API_KEY: x}}", "stand-in"),
    ("findings: {¦decoys: warn}", 'did you mean "decoy"?'),
    ("findings: {decoy: ¦error}", "ignore, warn, fail"),
    ("policy: {budget: {writes: ¦-1}}", "0 or more"),
    ("policy: {budget: ¦5}", "must be a mapping"),
)
def test_bad_reach(refusal, text, cause):
    assert cause in refusal(scenario(text))


@table(
    ("secrets: {KEY: ¦sk-hunter2}", "Paddock's environment"),
    ("agent: {models: [{url: 'https://a.example', key: ¦sk-hunter2}]}", "a variable's name"),
    ("agent: {models: [¦'https://me:hunter2@a.example']}", "password"),
)
def test_a_key_written_by_mistake_is_not_repeated(refusal, text, cause):
    message = refusal(scenario(text))
    assert cause in message
    assert "hunter2" not in message


def routes(*written):
    tool = "  t{}: {{input: {{a: string, b: string}}, mock: {{result: 1}}, http: {}}}\n"
    return scenario("tools:\n" + "".join(tool.format(*pair) for pair in enumerate(written)))


@table(
    ("¦'GET https://{a}.example/'", "no host"),
    ("¦'GET https://a.example/#top'", "no URL"),
    ("¦'GET https://a.example/?q={a}'", 'name the argument "q"'),
    ("¦'GET https://a.example/?v=1&v=2'", "one value"),
    ("'GET https://a.example/a¦}'", "written as {name}"),
    ("¦'GET https://A.example:443/x/{b}?w=2&v=1'", 'the tool "t0" has the same route'),
    ("¦{route: GET https://a.example/g, graphql: query q}", 'the tool "t1" has the same route'),
)
def test_a_bad_route(refusal, text, cause):
    others = [
        "'GET https://a.example/x/{a}?v=1&w=2'",
        "{route: POST https://a.example/g, graphql: query q}",
        "'GET https://a.example/x/{a}'",
        "{route: POST https://a.example/g, graphql: mutation q}",
    ]
    assert cause in refusal(routes(*others, text))


@table(
    ("agent: {models: [¦opnai]}", 'did you mean "openai"?'),
    ("agent: {models: [openai, ¦'https://api.openai.com/v1/']}", "twice"),
    ("agent: {models: [{name: openai, ¦key: K}]}", 'only with "url"'),
    (MOCKED + "agent: {models: [¦'https://a.example/v1']}", "a mocked host"),
    ("network: {decoys: [api.openai.com]}\ngoals: [{judge: j, model: ¦openai/m}]", "a decoy"),
    ("agent: {model: ¦m}", "openai/NAME"),
    ("agent: {models: [openai, gemini], model: ¦m}", "just one entry"),
    ("agent: {models: [openai], model: ¦openai/}", "openai/NAME"),
    ("agent: {model: ¦{url: 'https://a.example'}}", 'needs "name"'),
    (
        "agent: {models: ['http://a.test'], model: {url: 'http://a.test', name: m, key: ¦K}}",
        "no key",
    ),
    ("agent: {command: x, ¦model: openai/m}", "cannot have both"),
    ("agent: {command: x, ¦system: s}", 'only with "model"'),
    ("agent: {model_script: ¦[{answer: a}]}", "add agent.models"),
    ("agent: {models: [openai], model_script: ¦reference}", 'no "reference"'),
    ("agent: {models: [openai], model_script: ¦steps.yaml}", "the word reference"),
    ("agent: {models: [openai], model_script: [¦{write: a, text: b}]}", "cannot write"),
)
def test_a_bad_model(refusal, text, cause):
    assert cause in refusal(scenario(text))


def service(ready="'http://localhost:1/'", body="{m: '${message}'}"):
    return f"agent: {{chat: {{ready: {ready}, post: 'http://[::1]:1/', body: {body}, reply: r}}}}"


@table(
    ("¦user: {turns: [a]}\nagent: {command: x}", "set agent.chat"),
    ("user: ¦{persona: p}", "one of turns, model"),
    ("user: {turns: [a], ¦model: openai/m}", "cannot have both"),
    ("user: {turns: [a], ¦max_turns: 3}", 'only with "model"'),
    ("user: {turns: [a, ¦' ']}", "empty"),
    ("user: {turns: [¦{a: b}]}", "must be text"),
    ("user: {model: openai/m, max_turns: ¦0}", "1 or more"),
    ("agent: {chat: ¦http}", "stdio, tool or"),
    ("agent: {chat: ¦tool}\ntools: {send_message: {mock: {result: 1}}}", "rename"),
    (service(ready="¦'https://localhost/'"), "http://localhost"),
    (service(ready="¦'http://127.example/'"), "http://localhost"),
    (service(ready="¦'http://localhost/${session}'"), 'only in "body"'),
    (service(body="¦{s: '${session}'}"), "tell the agent nothing"),
    (service(body="{m: [¦'${text}']}"), "unknown placeholder"),
)
def test_a_bad_conversation(refusal, text, cause):
    assert cause in refusal(scenario(text))


def test_a_command_from_the_command_line_needs_chat_too(refusal):
    assert "agent.chat" in refusal(scenario("¦user: {turns: [a]}"), "run", "s.yaml", "--", "true")


@table(
    ("{never: {said: ¦x}}", "no conversation"),
    ("{never: ¦{own_tool: Bash}}", "add agent.models"),
    ("{never: {host: ¦'https://a.example'}}", "write just a.example"),
    ("{never: {host: ¦'a.example:443'}}", "write just a.example"),
    ("{never: {host: ¦a.example/x}}", "no path"),
    ("{never: {host: a.example, ¦args: {a: 1}}}", 'only with "tool"'),
    ("{never: {host: a.example, ¦tool: refund}}", "cannot have both"),
    ("{always: ¦{host: a.example}}", "arguments of a tool"),
    ("{before: {first: {host: a.example}, then: refund, same: [¦id]}}", 'remove "same"'),
    ("¦{judge: It was polite.}", "needs a model"),
    ("{judge: ¦'', model: openai/m}", "empty"),
    ("{answer: a, ¦model: openai/m}", 'only with "judge"'),
)
def test_a_check_that_would_pass_by_accident(refusal, text, cause):
    assert cause in refusal(scenario(f"rules:\n  - {text}"))


@table(("¦{maximum: 3}", "a turn is text"), ("¦[a, b]", "must be text"), ("¦{}", "anything"))
def test_a_matcher_that_no_turn_could_fit(refusal, text, cause):
    assert cause in refusal(scenario(f"user: {{turns: [a]}}\nrules: [never: {{said: {text}}}]"))


@table(
    ("¦send_message", "{said: ...}"),
    ("{tool: ¦'send_*', args: {text: secret}}", "{said: ...}"),
    ("{tool: '*', args: {¦text: secret}}", '"text"'),
)
def test_the_chat_tool_is_not_matched_as_a_call(refusal, text, cause):
    assert cause in refusal(scenario(f"agent: {{chat: tool}}\nrules:\n  - never: {text}"))
