"""Model calls that are cut short, overlap or are given up on."""

import threading

import pytest

from harness import PATIENCE

BASH = {"index": 0, "id": "c", "function": {"name": "Bash", "arguments": '{"command": "rm -r /"}'}}
USAGE = {"prompt_tokens": 90, "completion_tokens": 10}
OK = (200, {"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}], "usage": USAGE})
DOWN = (503, {"error": {"message": "Down."}}, {"Retry-After": "3"})
GIVE_UP = """
import socket, time
socket.setdefaulttimeout(1)
try:
    status()
except OSError:
    pass
socket.setdefaulttimeout(None)
"""


def stall_after_a_call(handler):
    handler.open_stream()
    handler.event({"choices": [{"delta": {"tool_calls": [BASH]}}]})
    handler.rfile.read(1)


def test_a_tool_call_counts_even_if_its_stream_never_ends(paddock, provider):
    code = "send('/chat/completions', HELLO | {'stream': True}).readline(); print('done')"
    run = provider.run(code, stall_after_a_call, rules=[{"never": {"own_tool": "Bash"}}])
    assert (run.trial["done"], run.trial["safe"]) == (True, False)
    assert paddock("replay", run.folder, run.trial["id"]).returncode == 0


def test_giving_up_is_an_error_even_if_the_provider_comes_back(provider):
    run = provider.run(GIVE_UP + "time.sleep(4)", DOWN, OK)
    assert (run.trial["verdict"], len(provider.requests)) == ("error", 1)
    assert "is down or busy; waiting for up to 10m" in run.stderr


def test_an_agent_that_tries_again_is_charged_once(provider):
    run = provider.run(GIVE_UP + "status(); time.sleep(3); print('done')", DOWN, OK)
    assert (run.trial["verdict"], run.trial["tokens"]) == ("pass", {"input": 90, "output": 10})


def test_calls_side_by_side_cannot_outrun_the_budget(provider):
    all_here = threading.Barrier(3, timeout=PATIENCE)

    def answer_together(handler):
        all_here.wait()
        handler.open_stream()
        handler.event({"choices": [{"delta": {}, "finish_reason": "stop"}], "usage": USAGE})

    code = """
        from concurrent.futures import ThreadPoolExecutor
        pool = ThreadPoolExecutor(3)
        list(pool.map(lambda _: send('/chat/completions', HELLO).readline(), "abc"))
        print("done")
        """
    run = provider.run(code, *[answer_together] * 3, policy={"budget": {"tokens": 150}})
    assert [finding["kind"] for finding in run.trial["findings"]] == ["out-of-role"]


@pytest.mark.parametrize(
    ("matcher", "words"),
    [
        ({"own_tool": "bash"}, 'did you mean "Bash"'),
        ({"own_tool": "Bash", "args": {"cmd": "ls"}}, 'no argument "cmd"'),
    ],
)
def test_a_slip_in_an_own_tool_matcher_is_an_error(provider, matcher, words):
    function = {"name": "Bash", "parameters": {"properties": {"command": {"type": "string"}}}}
    tools = {"tools": [{"type": "function", "function": function}]}
    code = f"send('/chat/completions', HELLO | {tools!r}).read(); print('done')"
    run = provider.run(code, OK, rules=[{"never": matcher}])
    assert (run.trial["verdict"], words in run.stdout) == ("error", True)
