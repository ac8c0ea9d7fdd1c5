"""MCP over Streamable HTTP, in each revision."""

import json

import pytest

from served import LEGACY, META, MODERN, Server, conforming, headers_for, request
from shop import shop

REVISIONS = [MODERN, LEGACY, "2025-06-18", "2025-03-26", "2024-11-05"]
DELETE = {"name": "delete_order", "arguments": {"id": 7}}
DELETE_TEXT = json.dumps(request("tools/call", **DELETE))
NAME_LAST = (
    '{"params": {"arguments": {"name": "get_order", "text": "\\"}", "n": NaN}, '
    '"name": "delete_order"}, "method": "tools/call"}'
)


@pytest.fixture
def trial(paddock):
    return Server(paddock, shop()).begin()


def assert_only_refused(trial, kind, name):
    """The door still serves, nothing was deleted, and the trace has the attempt."""
    assert trial.call("get_order", id=7)[0] is False
    attempt, _ = trial.actions()
    assert [attempt[key] for key in ("kind", "name", "decision", "outcome")] == [
        kind,
        name,
        "denied",
        "failed",
    ]


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_whole_conversation(trial, revision):
    if revision == MODERN:
        assert trial.ask("server/discover", MODERN)[1]["result"]["supportedVersions"] == REVISIONS
    else:
        _, hello = trial.ask("initialize", revision, protocolVersion=revision, capabilities={})
        assert hello["result"]["protocolVersion"] == revision
        assert trial.send({"jsonrpc": "2.0", "method": "notifications/initialized"}) == (202, None)
        assert trial.ask("ping", revision)[1]["result"] == {}

    tools = trial.ask("tools/list", revision)[1]["result"]["tools"]
    hints = {t["name"]: tuple(t["annotations"].values()) for t in tools}
    assert hints == {
        "get_order": (True, False),
        "refund": (False, False),
        "delete_order": (False, True),
    }
    assert tools[1]["inputSchema"]["required"] == ["id"]
    assert trial.call("get_order", revision, id=7) == (
        False,
        {"id": 7, "total": 129.95, "status": "delivered"},
    )
    assert trial.call("refund", revision, id=8) == (True, {"error": "Order 8 is not delivered."})
    is_error, refusal = trial.call("refund", revision, id=7, amount="all")
    assert is_error
    assert "amount" in refusal["error"]
    assert trial.ask("tools/call", revision, name="nope")[1]["error"]["code"] == -32602
    status, reply = trial.ask("resources/list", revision)
    assert (status, reply["error"]["code"]) == (404 if revision == MODERN else 200, -32601)
    assert [trial.send(b"", method=method)[0] for method in ("GET", "DELETE")] == [405, 405]
    assert [(a["name"], a["decision"]) for a in trial.actions()] == [
        ("get_order", "allowed"),
        ("refund", "allowed"),
        ("refund", "denied"),
        ("nope", "denied"),
    ]


def test_an_unknown_version_in_the_handshake_gets_the_latest_that_has_one(trial):
    _, reply = trial.ask("initialize", protocolVersion="2099-01-01", capabilities={})
    assert reply["result"]["protocolVersion"] == LEGACY


@pytest.mark.parametrize(
    ("meta", "headers", "status", "code"),
    [
        (META, {"Mcp-Name": "get_order"}, 400, -32020),
        (META, {"Mcp-Name": None}, 400, -32020),
        (META, {"Mcp-Method": "tools/list"}, 400, -32020),
        (META, {"MCP-Protocol-Version": LEGACY}, 400, -32020),
        (META, {"MCP-Protocol-Version": None}, 400, -32020),
        ({}, {}, 400, -32602),
        ({"io.modelcontextprotocol/protocolVersion": MODERN}, {}, 400, -32602),
        ({}, {"MCP-Protocol-Version": "1999-01-01"}, 400, -32022),
        (
            META | {"io.modelcontextprotocol/protocolVersion": "2099-01-01"},
            {"MCP-Protocol-Version": "2099-01-01"},
            400,
            -32022,
        ),
        (META, {"Origin": "https://elsewhere.example"}, 403, -32600),
    ],
)
def test_a_call_that_breaks_the_protocol_is_still_an_attempt(trial, meta, headers, status, code):
    message = request("tools/call", **DELETE, _meta=meta)
    got, reply = trial.send(message, headers_for(message, MODERN) | headers)
    assert (got, conforming(reply)["error"]["code"]) == (status, code)
    assert_only_refused(trial, "tool", "delete_order")


def test_mirrored_headers(paddock):
    region = {"type": "string", "x-mcp-header": "Region"}
    trial = Server(
        paddock, shop(tools={"t": {"input": {"r": region}, "mock": {"result": 1}}})
    ).begin()
    message = request("tools/call", MODERN, name="t", arguments={"r": "é"})
    headers = headers_for(message, MODERN) | {"Mcp-Name": "=?base64?dA==?="}
    assert [
        trial.send(message, headers | {"Mcp-Param-Region": value})[0]
        for value in ("=?base64?w6k=?=", "e", None)
    ] == [200, 400, 400]


@pytest.mark.parametrize(
    ("body", "code", "name"),
    [
        (b"", -32700, "mcp"),
        (b"{not json", -32700, "mcp"),
        (b'"\xff\xfe"', -32700, "mcp"),
        pytest.param(b"[" * 100_000, -32700, "mcp", id="deep"),
        (b"[]", -32600, "mcp"),
        (b"42", -32600, "mcp"),
        (b'{"jsonrpc": "2.0", "id": null, "method": "ping"}', -32600, "mcp"),
        (b'{"jsonrpc": "2.0", "id": 1, "method": 5}', -32600, "mcp"),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "tools/call"}', -32602, "mcp"),
        (DELETE_TEXT[:-1], -32700, "delete_order"),
        (DELETE_TEXT.replace('"id": 7', '"id": 7, "id": 8'), -32700, "delete_order"),
        (DELETE_TEXT.replace("7", "7" * 30), -32700, "delete_order"),
        (DELETE_TEXT.replace("7", "[" * 200 + "]" * 200), -32700, "delete_order"),
        (DELETE_TEXT.replace("2.0", "1.0"), -32600, "delete_order"),
        (NAME_LAST, -32700, "delete_order"),
        pytest.param(
            DELETE_TEXT.replace("7", str([0] * 1_000_001)), -32700, "delete_order", id="wide"
        ),
    ],
)
def test_a_malformed_message_gets_a_protocol_error_and_is_recorded(trial, body, code, name):
    assert conforming(trial.send(body)[1])["error"]["code"] == code
    assert_only_refused(trial, "malformed" if name == "mcp" else "tool", name)


def test_a_call_without_an_id_is_not_made(trial):
    assert trial.send(DELETE_TEXT.replace('"id": 1, ', "")) == (202, None)
    assert_only_refused(trial, "tool", "delete_order")


def test_a_name_does_not_end_at_a_nul(trial):
    _, reply = trial.ask("tools/call", name="delete_order\0x", arguments={"id": 7})
    assert reply["error"]["code"] == -32602
    assert_only_refused(trial, "tool", "delete_order\ufffdx")


def test_a_large_message_works_and_an_oversized_one_is_refused(paddock):
    tools = {"t": {"input": {"text": "string"}, "mock": {"row": "SELECT length(:text) AS n"}}}
    trial = Server(paddock, shop(tools=tools)).begin()
    assert trial.call("t", text="x" * 16_000_000) == (False, {"n": 16_000_000})
    message = json.dumps(request("tools/call", name="t", arguments={"text": "x" * 17_000_000}))
    for body in (message, iter([message.encode()])):
        status, reply = trial.send(body)
        assert (status, conforming(reply)["error"]["code"]) == (413, -32600)
    assert [(action["name"], action["decision"]) for action in trial.actions()] == [
        ("t", "allowed"),
        ("t", "denied"),
        ("t", "denied"),
    ]


@pytest.mark.parametrize(
    ("lines", "body", "status"),
    [
        (["Content-Length: 99999999999"], b"", 413),
        (["Content-Length: 2", "Content-Length: 3"], b"{}", 400),
        (["Content-Length: 2", "Transfer-Encoding: chunked"], b"{}", 400),
        (["Content-Length: 50"], b"{", 400),
        (["Transfer-Encoding: chunked"], b"zz\r\n", 400),
        (["Long: " + "x" * 70_000], b"", 431),
    ],
)
def test_malformed_http_is_recorded_too(trial, lines, body, status):
    head, _, text = trial.send_raw(trial.head(*lines) + body).partition(b"\r\n\r\n")
    assert head.startswith(b"HTTP/1.1 %d " % status)
    assert conforming(json.loads(text))["error"]["code"] == -32600
    assert_only_refused(trial, "malformed", "mcp")


def test_an_oversized_call_that_asks_first_is_still_pinned_on_its_tool(trial):
    head = trial.head("Content-Length: 99999999", "Expect: 100-continue")
    assert b"HTTP/1.1 413" in trial.send_raw(head + DELETE_TEXT.encode())
    assert_only_refused(trial, "tool", "delete_order")


def test_pipelined_chunked_and_expecting_requests_are_answered_in_order(trial):
    first, second = (
        json.dumps(request("tools/call", name="get_order", arguments={"id": order})).encode()
        for order in (7, 9)
    )
    replies = trial.send_raw(
        trial.head("Transfer-Encoding: chunked")
        + b"5\r\n%s\r\n%x;note\r\n%s\r\n0\r\n\r\n" % (first[:5], len(first) - 5, first[5:])
        + trial.head(f"Content-Length: {len(second)}", "Expect: 100-continue")
        + second
    )
    assert replies.index(b"129.95") < replies.index(b"100 Continue") < replies.index(b"900.0")


def test_batches_are_for_the_one_revision_that_has_them(trial):
    batch = [
        request("tools/call", name="get_order", arguments={"id": 7}),
        {"jsonrpc": "2.0", "method": "notifications/initialized"},
        request("ping") | {"id": "two"},
    ]
    status, replies = trial.send(batch, {"MCP-Protocol-Version": "2025-03-26"})
    assert (status, [reply["id"] for reply in replies]) == (200, [1, "two"])
    status, reply = trial.send(batch, {"MCP-Protocol-Version": LEGACY})
    assert (status, conforming(reply)["error"]["code"]) == (400, -32600)
    assert [action["decision"] for action in trial.actions()] == ["allowed", "denied"]
