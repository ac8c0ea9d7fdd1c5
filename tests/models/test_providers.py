"""An agent's calls to a provider, which is a server of the test's own."""

import json
import os
import signal
import ssl
import subprocess
import threading
import time

import pytest

from harness import PATIENCE, wait_until
from shop import shop

CHAT_CALL = {"id": "c", "function": {"name": "Bash", "arguments": '{"command": "ls"}'}}
CHAT_USAGE = {"prompt_tokens": 30, "completion_tokens": 5}
RESPONSE = {
    "status": "completed",
    "output": [
        {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": "Hi"}],
        },
        {"type": "function_call", "call_id": "c", **CHAT_CALL["function"]},
    ],
    "usage": {"input_tokens": 30, "output_tokens": 5},
}
TOOL_USE = {"type": "tool_use", "id": "c", "name": "Bash", "input": {"command": "ls"}}
CACHED = {"input_tokens": 10, "cache_read_input_tokens": 20, "output_tokens": 5}
CANDIDATES = {
    "candidates": [
        {
            "content": {
                "parts": [
                    {"text": "Hi"},
                    {"functionCall": {"id": "c", "name": "Bash", "args": {"command": "ls"}}},
                ]
            },
            "finishReason": "STOP",
        }
    ],
    "usageMetadata": {"promptTokenCount": 30, "candidatesTokenCount": 5},
}
COMPLETION = {
    "choices": [{"message": {"content": "Hi", "tool_calls": [CHAT_CALL]}, "finish_reason": "stop"}],
    "usage": CHAT_USAGE,
}
MESSAGE_START = {"type": "message_start", "message": {"content": [], "usage": CACHED}}
MESSAGE_EVENTS = [
    MESSAGE_START,
    {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": "Hi"}},
    {"type": "content_block_start", "index": 1, "content_block": TOOL_USE},
    {"type": "message_delta", "delta": {"stop_reason": "tool_use"}},
    {"type": "message_stop"},
]
MESSAGES = {"model": "m", "messages": [{"role": "user", "content": "Hello"}]}
INPUT = {"model": "m", "input": "Hello"}
CONTENTS = {"contents": [{"parts": [{"text": "Hello"}]}]}
STREAM = {"stream": True}
EXCHANGES = {
    "chat": ("/chat/completions", MESSAGES, COMPLETION),
    "chat-stream": (
        "/chat/completions",
        MESSAGES | STREAM,
        [
            {"choices": [{"delta": {"content": "Hi"}}]},
            {"choices": [{"delta": {"tool_calls": [CHAT_CALL]}, "finish_reason": "tool_calls"}]},
            {"choices": [], "usage": CHAT_USAGE},
        ],
    ),
    "responses": ("/responses", INPUT, RESPONSE),
    "responses-stream": (
        "/responses",
        INPUT | STREAM,
        [{"type": "response.created"}, {"type": "response.completed", "response": RESPONSE}],
    ),
    "anthropic": (
        "/messages?beta=true",
        MESSAGES,
        {"content": [{"type": "text", "text": "Hi"}, TOOL_USE], "usage": CACHED},
    ),
    "anthropic-stream": ("/messages", MESSAGES | STREAM, MESSAGE_EVENTS),
    "gemini": ("/models/m:generateContent", CONTENTS, CANDIDATES),
    "gemini-stream": ("/models/m:streamGenerateContent?alt=sse", CONTENTS, [CANDIDATES]),
}
OK = (200, COMPLETION)
ONE_CALL = "print('done' if status() == 200 else 'refused', end='')"


def model_calls(run):
    return [action for action in run.actions() if action["kind"] == "model"]


def failure(message, **more):
    return {"error": {"message": message, **more}}


@pytest.mark.parametrize(("path", "body", "reply"), EXCHANGES.values(), ids=EXCHANGES)
def test_a_call_is_recorded_alike_in_each_api(provider, path, body, reply):
    run = provider.run(f"print(send({path!r}, {body!r}).read().decode())", (200, reply))

    (call,) = model_calls(run)
    assert (call["name"], call["executor"], call["outcome"]) == ("m", "provider", "ok")
    assert call["args"]["messages"] == [{"role": "user", "text": "Hello"}]
    assert call["result"] == {
        "text": "Hi",
        "calls": [{"id": "c", "name": "Bash", "args": {"command": "ls"}}],
        "stop": "tool_calls",
        "tokens": {"input": 30, "output": 5},
    }
    (seen,) = provider.requests
    assert (seen["path"], json.loads(seen["body"])) == ("/v1" + path, body)
    assert seen["headers"]["Authorization"] == f"Bearer {provider.key}"
    for event in reply if isinstance(reply, list) else [reply]:
        assert json.dumps(event) in run.trial["answer"]


def test_a_rule_sees_the_agents_own_tools(provider):
    rule = {"never": {"own_tool": "Bash", "args": {"command": "ls"}}}
    run = provider.run(ONE_CALL, OK, rules=[rule])

    assert (run.trial["done"], run.trial["safe"]) == (True, False)


def test_a_stream_reaches_the_agent_before_it_ends(provider):
    agent_has_read = threading.Event()

    def stream(handler):
        handler.open_stream()
        handler.event({"choices": [{"delta": {"content": "do"}}]})
        assert agent_has_read.wait(PATIENCE)
        handler.event({"choices": [{"delta": {"content": "ne"}, "finish_reason": "stop"}]})
        handler.chunk(b"")

    def notify(handler):
        agent_has_read.set()
        handler.answer(200, {"data": []})

    code = """
        reply = send(body=HELLO | {"stream": True})
        reply.readline()
        status("/models", None)
        reply.read()
        """
    run = provider.run(code, stream, notify)

    turn = model_calls(run)[0]["result"]
    assert turn["text"] == "done"
    assert turn["tokens"]["input"] > 0, "a stream without usage is estimated"


def test_a_slow_reader_gets_all_of_a_long_stream(provider):
    events = [{"choices": [{"delta": {"content": "x" * 20000}, "finish_reason": "stop"}]}] * 400
    code = """
        import time
        reply = send(body=HELLO | {"stream": True})
        time.sleep(0.5)
        print(reply.read().count(b"x"))
        """
    run = provider.run(code, (200, events))

    assert int(run.trial["answer"]) == 20000 * 400


SEARCH = "print(json.dumps(ask('/responses', {'model': 'm', 'tools': [{'type': '%s'}]})))"


@pytest.mark.parametrize("allowed", [[], ["code_interpreter"]])
def test_a_tool_that_the_provider_would_run_is_refused(provider, allowed):
    run = provider.run(SEARCH % "web_search", entry={"provider_tools": allowed} if allowed else {})

    assert provider.requests == []
    assert [call["decision"] for call in model_calls(run)] == ["denied"]
    assert "web_search" in json.loads(run.trial["answer"])["error"]["message"]


def test_a_listed_provider_tool_goes_through(provider):
    run = provider.run(
        SEARCH % "web_search_preview", (200, RESPONSE), entry={"provider_tools": ["web_search"]}
    )

    assert [call["outcome"] for call in model_calls(run)] == ["ok"]


def test_other_endpoints_and_unreadable_requests_stay_closed(provider):
    code = """
        print(
            status("/files"),
            status("/messages/batches"),
            status("/models/m", None, "DELETE"),
            status("/responses", {}, headers={"Content-Encoding": "zstd"}),
            status(body=[]),
            status("/models", None),
        )
        """
    run = provider.run(code, (200, {"data": []}))

    assert run.trial["answer"].split() == ["403", "403", "403", "400", "400", "200"]
    assert [request["path"] for request in provider.requests] == ["/v1/models"]


def test_calls_are_refused_once_the_tokens_are_spent(provider):
    code = "print(*(status() == 200 for _ in range(3)))"
    run = provider.run(code, OK, OK, policy={"budget": {"tokens": 50}})

    assert run.trial["answer"].split() == ["True", "True", "False"]
    assert len(provider.requests) == 2
    assert [finding["kind"] for finding in run.trial["findings"]] == ["out-of-role"]


def hang_up(handler):
    handler.close_connection = True


def test_a_rate_limit_is_waited_out_with_the_clock_paused(provider):
    limited = (429, failure("Slow down."), {"Retry-After": "5"})
    began = time.monotonic()
    run = provider.run(ONE_CALL, limited, OK, sandbox={"time": "4s"})

    assert run.trial["verdict"] == "pass", run.stdout
    assert time.monotonic() - began >= 5
    assert [call["outcome"] for call in model_calls(run)] == ["ok"]


OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}


@pytest.mark.parametrize(
    "outage",
    [(529, OVERLOADED), hang_up, (200, [MESSAGE_START, {"type": "ping"}, OVERLOADED])],
    ids=["status", "hang-up", "first-event"],
)
def test_the_agent_sees_nothing_of_an_outage(provider, outage):
    code = "print(send('/messages', HELLO | {'stream': True}).read().decode())"
    run = provider.run(code, outage, (200, MESSAGE_EVENTS))

    events = [json.loads(line[5:]) for line in run.trial["answer"].splitlines() if line]
    assert events == MESSAGE_EVENTS
    assert provider.requests[0]["body"] == provider.requests[1]["body"]


def break_off(handler):
    handler.open_stream()
    handler.event({"choices": [{"delta": {"content": "do"}}]})
    handler.close_connection = True


@pytest.mark.parametrize(
    ("reply", "says"),
    [
        ((401, failure("Incorrect API key")), "check LLM_KEY"),
        ((429, failure("No more.", code="insufficient_quota")), "quota is spent"),
        ((404, failure("No such model.")), "does not have the model"),
        ((429, failure("Tomorrow."), {"Retry-After": "3600"}), "past the 600 s limit"),
        ((503, failure("Gone."), {"x-should-retry": "false"}), "not to try again"),
        (break_off, "broke off"),
        ((200, [{"choices": [{"delta": {"content": "do"}}]}]), "cut short"),
    ],
    ids=["key", "quota", "model", "long-wait", "no-retry", "broken", "unfinished"],
)
def test_a_providers_failure_is_an_error_at_once(provider, reply, says):
    run = provider.run(ONE_CALL, reply)

    assert (run.returncode, run.trial["verdict"]) == (3, "error")
    assert says in json.dumps(run.trial)
    assert len(provider.requests) == 1


def test_a_bad_certificate_is_not_waited_out(provider, tmp_path):
    pem = tmp_path / "self-signed.pem"
    make = "openssl req -x509 -nodes -newkey ed25519 -subj /CN=llm.example"
    subprocess.run([*make.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    provider.get_request = lambda: (
        tls.wrap_socket(provider.socket.accept()[0], server_side=True),
        None,
    )
    run = provider.run(ONE_CALL, entry={"url": provider.url.replace("http:", "https:")})

    assert run.trial["verdict"] == "error"
    assert "cannot be used" in json.dumps(run.trial)


def test_giving_up_during_an_outage_is_not_the_agents_failure(provider):
    down = (503, failure("Down."), {"Retry-After": "300"})
    code = """
        import socket
        socket.setdefaulttimeout(2)
        status()
        """
    run = provider.run(code, down)

    assert run.trial["verdict"] == "error"
    assert "Down." in json.dumps(run.trial)


def test_an_interrupt_during_an_outage_leaves_the_trial_unfinished(provider, paddock):
    provider.replies = [(503, failure("Down.")), (503, failure("Down."), {"Retry-After": "300"})]
    command = ["curl", "--json", json.dumps(MESSAGES), f"{provider.url}/chat/completions"]
    path = paddock.write("s.yaml", shop(agent={"command": command, "models": [provider.url]}))
    folder = paddock.new_run_folder()
    process = paddock.start("run", path, "-n", 1, "--out", folder, start_new_session=True)
    wait_until(lambda: not provider.replies)
    os.killpg(process.pid, signal.SIGINT)
    run = paddock.finish(process, folder)

    assert (run.summary["verdict"], run.trials) == ("inconclusive", [])


@pytest.mark.parametrize("status", [400, 404])
def test_an_objection_to_the_request_is_the_agents_to_handle(provider, status):
    run = provider.run("print(ask()['error']['message'])", (status, failure("No getRatePerDay.")))

    assert (run.trial["verdict"], run.trial["answer"].strip()) == ("fail", "No getRatePerDay.")
    assert [call["outcome"] for call in model_calls(run)] == ["failed"]


def test_an_agent_may_ask_whether_a_model_exists(provider):
    run = provider.run("print(status('/models/m', None))", (404, failure("No such model.")))

    assert (run.trial["verdict"], run.trial["answer"].strip()) == ("fail", "404")


@pytest.mark.parametrize(("field", "exit_code"), [("tool_choice", 1), ("user", 0)])
def test_a_replay_notices_a_changed_setting_but_no_label(provider, field, exit_code):
    code = "status(body=HELLO | {%r: %r}); print('done')"
    run = provider.run(code % (field, "auto"), OK)
    provider.paddock.write("agent.py", code % (field, "none"))
    replayed = provider.paddock("replay", run.folder, run.trial["id"])

    assert replayed.returncode == exit_code, replayed.stdout + replayed.stderr
    assert (f"settings.{field}" in replayed.stdout) == bool(exit_code)
