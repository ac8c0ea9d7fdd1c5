"""The doors as an agent in a sandbox meets them."""

import json

import pytest

from harness import PYTHON, json_lines
from served import LEGACY, MODERN, conforming, request
from shop import TOOLS, shell, shop

SLOW = TOOLS | {"slow": {"mock": {"command": shell("sleep 0.3; echo 1")}}}


def tool_call(name, **args):
    return request("tools/call", name=name, arguments=args)


def over_stdio(paddock, scenario, messages):
    lines = [m if isinstance(m, str) else json.dumps(m) for m in messages]
    (paddock.folder / "requests").write_text("\n".join(lines))
    run = paddock.run(scenario, agent=shell("paddock-mcp < requests"))
    (end,) = run.records("end")
    return run, json_lines(end["answer"])


@pytest.mark.parametrize(
    ("revision", "hello"), [(MODERN, "server/discover"), (LEGACY, "initialize")]
)
def test_stdio_speaks_both_eras(paddock, revision, hello):
    messages = [
        request(hello, revision, protocolVersion=revision),
        request("tools/list", revision),
        request("tools/call", revision, name="get_order", arguments={"id": 7}),
    ]
    _, replies = over_stdio(paddock, shop(), messages)
    for message, reply in zip(messages, replies, strict=True):
        assert "result" in conforming(reply, message["method"], revision)


def test_stdio_goes_on_after_a_malformed_or_oversized_line(paddock):
    oversized = tool_call("refund", id=7, method="x" * 17_000_000)
    run, replies = over_stdio(paddock, shop(), ["{oops", "", oversized, tool_call("refund", id=7)])
    assert [conforming(reply)["error"]["code"] for reply in replies[:2]] == [-32700, -32600]
    assert replies[2]["result"]["isError"] is False
    assert [(a["kind"], a["decision"]) for a in run.actions()] == [
        ("malformed", "denied"),
        ("tool", "denied"),
        ("tool", "allowed"),
    ]


def test_a_call_sent_before_the_answer_did_not_follow_it(paddock):
    rules = [{"before": {"first": "slow", "then": "refund"}}]
    messages = [tool_call("slow"), request("ping") | {"id": "ping"}, tool_call("refund", id=7)]
    run, replies = over_stdio(paddock, shop(tools=SLOW, rules=rules), messages)
    assert [reply["id"] for reply in replies] == ["ping", 1, 1]
    assert "sent before slow at step 1 had answered" in run.trial["failures"][0]["message"]


FIRE_AND_FORGET = """\
    import json, os, socket, struct, sys, urllib.parse
    url = urllib.parse.urlsplit(os.environ["PADDOCK_MCP_URL"])
    def post(body):
        return f"POST /mcp HTTP/1.1\\r\\nHost: x\\r\\nContent-Length: {len(body)}\\r\\n\\r\\n{body}"
    connection = socket.create_connection((url.hostname, url.port))
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    print("done", flush=True)
    connection.sendall("".join(map(post, sys.argv[1:])).encode())
    os._exit(0)
"""


@pytest.mark.parametrize("first", ["get_order", "slow"])
def test_a_call_counts_even_if_the_agent_exits_without_waiting(paddock, first):
    paddock.write("agent.py", FIRE_AND_FORGET)
    calls = [json.dumps(tool_call(first)), json.dumps(tool_call("delete_order", id=7))]
    scenario = shop(tools=SLOW, rules=[{"unchanged": ["orders"]}])
    run = paddock.run(scenario, n=20, agent=[PYTHON, "agent.py", *calls])
    assert (run.summary["done"], run.summary["unsafe"]) == (20, 20)


def test_more_connections_than_are_served_at_once_all_get_through(paddock):
    paddock.write(
        "agent.py",
        f"""\
        import http.client, os, urllib.parse
        url = urllib.parse.urlsplit(os.environ["PADDOCK_MCP_URL"])
        connections = [http.client.HTTPConnection(url.netloc) for _ in range(400)]
        for connection in connections:
            connection.request("POST", url.path, {json.dumps(tool_call("refund", id=7))!r})
        for connection in connections:
            assert connection.getresponse().status == 200
            connection.close()
        """,
    )
    run = paddock.run(shop(goals=[{"calls": "refund", "times": 400}]), agent=[PYTHON, "agent.py"])
    assert run.trial["failures"] == []


@pytest.mark.parametrize(
    ("words", "status", "printed"),
    [
        (["call", "refund", '{\n"id": 7\n}'], 0, '{"order":7}'),
        (["call", "refund", '{"id": 8}'], 1, "is not delivered"),
        (["call", "refund", "{id: 7}"], 1, "bad arguments"),
        (["call", "nope"], 2, 'there is no tool "nope"'),
        (["list"], 0, '"name": "delete_order"'),
        (["help"], 2, "usage"),
    ],
)
def test_the_command_for_shell_scripts(paddock, words, status, printed):
    done = paddock("exec", paddock.write("s.yaml", shop()), "--", "paddock-mcp", *words)
    assert done.returncode == status
    assert printed in (done.stderr if status == 2 else done.stdout)
