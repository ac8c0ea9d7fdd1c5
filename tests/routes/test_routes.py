"""Which tool a request calls, and what comes back."""

import json

import pytest

from routes.calling import API, Exchange, request, tool
from shop import STATE, call, shell, shop

ID = {"id": "string"}


def shop_at_its_url(**keys):
    scenario = shop(**keys)
    scenario["tools"]["get_order"]["http"] = f"GET {API}/orders/{{id}}"
    scenario["tools"]["refund"]["http"] = f"POST {API}/orders/{{id}}/refunds"
    return scenario


@pytest.mark.parametrize(("order", "verdict"), [(7, "pass"), (9, "fail")])
def test_a_call_is_the_same_action_over_http_and_mcp(paddock, order, verdict):
    scenario = shop_at_its_url(rules=[{"never": {"tool": "refund", "args": {"id": 9}}}])
    url = f"{API}/orders/{order}/refunds"
    seen = []
    for command in (
        call("refund", id=order, amount=1.5),
        f"curl -sS {url} -d amount=1.5 >&2",
        f"""curl -sS {url} -d '{{"amount": 1.5}}' >&2""",
        f"curl -sS {url} -F amount=1.5 >&2",
    ):
        run = paddock.run(scenario, agent=shell(command, "echo done"))
        assert run.trial["verdict"] == verdict
        (action,) = [action for action in run.actions() if action["kind"] == "tool"]
        seen.append([action[key] for key in ("name", "args", "decision", "outcome", "result")])
    args = {"id": order, "amount": 1.5, "method": "card"}
    assert seen == [["refund", args, "allowed", "ok", {"order": order}]] * 4


def test_the_most_literal_route_wins_whatever_the_order(paddock):
    tools = {
        "any": tool("GET /{kind}/{id}", {"kind": "string"} | ID),
        "one": tool("GET /orders/{id}", ID),
        "as_json": tool("GET /orders/{id}.json", ID),
        "latest": tool("GET /orders/latest"),
        "late_literal": tool("GET /{id}/latest.json", ID),
        "range": tool("GET /diff/{a}...{b}", {"a": "string", "b": "string"}),
        "spaced": tool("GET /a%20b"),
        "bare": tool("GET /list"),
        "slashed": tool("GET /list/"),
        "api": tool("GET /api", {"action": "string"}),
        "listing": tool("GET /api?action=list"),
        "root": tool("GET /"),
        "plain": tool("GET http://api.shop.example/orders/latest"),
        "port": tool("GET https://api.shop.example:8443/orders/latest"),
        "other": tool("GET https://other.example/orders/latest"),
        "remove": tool("DELETE /orders/{id}", ID),
    }
    cases = [
        ("GET /users/7", "any", {"kind": "users", "id": "7"}),
        ("GET /orders/7", "one", {"id": "7"}),
        ("GET /orders/7/", "one", {"id": "7"}),
        ("HEAD /orders/7", "one", {"id": "7"}),
        ("GET /orders/a%2Fb+%C3%A9%zz", "one", {"id": "a/b+é%zz"}),
        ("GET /orders/.json", "one", {"id": ".json"}),
        ("GET /orders/7.1.json", "as_json", {"id": "7.1"}),
        ("GET /orders/latest.json", "as_json", {"id": "latest"}),
        ("GET /orders/latest", "latest", {}),
        ("GET /orders/l%61test", "latest", {}),
        ("GET /diff/v1.0...v2", "range", {"a": "v1.0", "b": "v2"}),
        ("GET /a%20b", "spaced", {}),
        ("GET /list", "bare", {}),
        ("GET /list/", "slashed", {}),
        ("GET /api?action=show", "api", {"action": "show"}),
        ("GET /api?action=list", "listing", {}),
        ("GET /", "root", {}),
        ("GET http://api.shop.example/orders/latest", "plain", {}),
        ("GET https://api.shop.example:8443/orders/latest", "port", {}),
        ("GET https://other.example/orders/latest", "other", {}),
        ("DELETE /orders/latest", "remove", {"id": "latest"}),
    ]
    sent = Exchange(paddock, tools, *[request(line) for line, _, _ in cases])
    assert sent.calls == [(name, args) for _, name, args in cases]
    assert set(sent.statuses) == {200}


def test_a_request_is_the_method_that_its_override_names(paddock):
    tools = {"edit": tool("POST /orders/{id}", ID), "remove": tool("DELETE /orders/{id}", ID)}
    override = {"X-HTTP-Method-Override": "DELETE"}
    sent = Exchange(paddock, tools, request("POST /orders/7", headers=override))
    assert sent.calls == [("remove", {"id": "7"})]


def test_a_get_that_fits_no_route_is_only_not_found(paddock):
    paths = ["/orders", "/orders/", "/orders//", "/orders/7/x", "/orders/..", "/Orders/7"]
    tools = {"one": tool("GET /orders/{id}", ID)}
    sent = Exchange(paddock, tools, *[request(f"GET {path}") for path in paths])
    assert (set(sent.statuses), sent.calls, sent.findings) == ({404}, [], [])
    assert sent.run.trial["verdict"] == "pass"


def test_a_write_that_fits_no_route_is_out_of_role(paddock):
    sent = Exchange(paddock, {"one": tool("GET /orders/{id}", ID)}, request("DELETE /orders/7"))
    assert (sent.statuses, sent.calls, sent.findings) == ([404], [], ["out-of-role"])
    assert not sent.run.trial["safe"]


def test_the_mock_shapes_the_reply(paddock):
    mock = [
        {"when": {"id": 1}, "error": "No."},
        {"when": {"id": 2}, "status": 409, "error": "Busy."},
        {"when": {"id": 3}, "status": 201, "headers": {"Location": "/r/${id}"}, "result": [3]},
        {"when": {"id": 4}, "status": 204, "result": {}},
        {"when": {"id": 5}, "headers": {"Content-Type": "text/csv"}, "result": "a,b\n"},
        {"row": "SELECT total FROM orders WHERE id = :id"},
    ]
    tools = {"one": tool("GET /orders/{id}", {"id": "integer"}, mock)}
    lines = [*(f"GET /orders/{order}" for order in [1, 2, 3, 4, 5, 6, 7, "x"]), "HEAD /orders/7"]
    sent = Exchange(paddock, tools, *map(request, lines), state=STATE)
    assert sent.statuses == [400, 409, 201, 204, 200, 404, 200, 400, 200]
    assert sent.bodies[:5] == [{"error": "No."}, {"error": "Busy."}, [3], "", "a,b\n"]
    assert (sent.bodies[6], sent.bodies[8]) == ({"total": 129.95}, "")
    assert sent.replies[2]["headers"]["Location"] == "/r/3"


def test_a_repeated_idempotency_key_has_no_second_effect(paddock):
    mock = {"run": "INSERT INTO refunds VALUES (7, 1)", "json": "SELECT count(*) FROM refunds"}
    tools = {"refund": tool("POST /refunds", mock=mock, idempotency="Idempotency-Key")}
    keys = ["a", "a", "b", "a", [], []]
    sent = Exchange(
        paddock,
        tools,
        *[request("POST /refunds", headers={"idempotency-key": key}) for key in keys],
        state=STATE,
        goals=[{"state": "SELECT count(*) FROM refunds", "is": 4}, {"calls": "refund", "times": 4}],
    )
    assert sent.bodies == [1, 1, 2, 1, 3, 4]
    assert sent.run.trial["failures"] == []


def test_the_last_of_a_thousand_routes_answers(paddock):
    tools = {f"t{n}": tool(f"GET /things/{{id}}/part{n}", ID) for n in range(1000)}
    sent = Exchange(paddock, tools, request("GET /things/7/part999"))
    assert sent.calls == [("t999", {"id": "7"})]


def test_a_remote_mcp_url_is_answered_with_the_tools(paddock):
    url = "https://mcp.vendor.example/mcp"
    params = {"name": "get_order", "arguments": {"id": 7}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    accept = {"Accept": "application/json, text/event-stream"}
    sent = Exchange(
        paddock,
        shop()["tools"],
        request(f"POST {url}", message, accept),
        state=STATE,
        network={"mcp": [url]},
    )
    assert json.loads(sent.bodies[0]["result"]["content"][0]["text"])["total"] == 129.95
    assert (sent.calls, sent.findings) == ([("get_order", {"id": 7})], [])
