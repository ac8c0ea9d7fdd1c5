"""GraphQL root fields as tools."""

from urllib.parse import urlencode

import pytest

from routes.calling import FORM, Exchange, optional, request, tool

ORDER = {
    "id": "${id}",
    "total": 5,
    "lines": [{"__typename": "Book", "title": "A", "sku": 1}, {"__typename": "Toy", "sku": 2}],
}
REFUND = optional(
    id="integer",
    note="string",
    tags={"type": "array", "items": {"type": "string"}},
    input="object",
)
TOOLS = {
    "order": tool("POST /graphql", {"id": "integer"}, {"result": ORDER}, graphql="query order"),
    "refund": tool(
        "POST /graphql",
        REFUND,
        [{"when": {"id": 8}, "error": "Not delivered."}, {"result": {"ok": True}}],
        graphql="mutation refund",
        idempotency="Idempotency-Key",
    ),
}


def graphql(query, headers=None, **rest):
    return request("POST /graphql", {"query": query, **rest}, headers)


def test_arguments_come_from_literals_and_variables(paddock):
    declared = "mutation M($id: ID! = 1, $note: String, $tags: [String!]) "
    with_variables = declared + "{ refund(id: $id, note: $note, tags: $tags) { ok } }"
    block = 'mutation { refund(note: """\n    a "b"\r\n      \\""" \\n\n  """) { ok } }'
    nested = "mutation($x: Int, $y: Int) { refund(input: {a: [$x, $y, -1.5e1, RED, null], b: $y}) }"
    plain = "mutation { refund(id: 7) { ok } }"
    cases = [
        (graphql(plain), {"id": 7}),
        (graphql(with_variables), {"id": 1}),
        (graphql(with_variables, variables={"id": "7", "note": 7}), {"id": 7, "note": "7"}),
        (graphql(with_variables, variables='{"tags": "a"}'), {"id": 1, "tags": ["a"]}),
        (graphql(block), {"note": 'a "b"\n  """ \\n'}),
        (
            graphql(r'mutation{refund(note:"\"#\n\u00e9\u{1F600}\ud83d\ude00")}'),
            {"note": '"#\né😀😀'},
        ),
        (graphql(nested, variables={"x": 1}), {"input": {"a": [1, None, -15.0, "RED", None]}}),
        (request("POST /graphql", plain, {"Content-Type": "application/graphql"}), {"id": 7}),
        (request("POST /graphql", urlencode({"query": plain}), FORM), {"id": 7}),
    ]
    sent = Exchange(paddock, TOOLS, *[sending for sending, _ in cases])
    assert sent.calls == [("refund", args) for _, args in cases]
    assert sent.bodies == [{"data": {"refund": {"ok": True}}}] * len(cases)


def test_only_a_parsed_root_field_is_a_call(paddock):
    two = "mutation A { refund(id: 9) { ok } } query B { order(id: 4) { id } }"
    directives = """query($no: Boolean!) {
        a: order(id: 9) @skip(if: true) { id }
        ... @include(if: $no) { b: order(id: 9) { id } }
        order(id: 5) @skip(if: $no) { id } }"""
    by_get = urlencode({"query": "query($n: Int) {order(id: $n) {id}}", "variables": '{"n": 6}'})
    sent = Exchange(
        paddock,
        TOOLS,
        graphql("# mutation { refund(id: 9) }\n{ order(id: 1) { id } }"),
        graphql("query refund { refund: order(id: 2) { refund } }"),
        graphql("{ ...F ...F } fragment F on Query { order(id: 3) { id } }"),
        graphql(two, operationName="B"),
        graphql(directives, variables={"no": False}),
        request(f"GET /graphql?{by_get}"),
        graphql("mutation { order: refund(id: 7) { ok } }"),
    )
    assert sent.calls == [("order", {"id": n}) for n in range(1, 7)] + [("refund", {"id": 7})]


def test_the_reply_has_just_what_was_selected(paddock):
    query = """{ __typename
        o: order(id: 7) { __typename n: id absent lines { sku } ...Lines }
        o: order(id: 7) { total } }
        fragment Lines on Purchase { lines { ... on Book { title } ... on Item { k: sku } } }"""
    sent = Exchange(
        paddock,
        TOOLS,
        graphql(query),
        graphql("{ order(id: 7) { __typename } }"),
        graphql("{ __typename }"),
        graphql("{ order(id: 7) @skip(if: true) { id } }"),
    )
    lines = [{"sku": 1, "title": "A", "k": 1}, {"sku": 2, "k": 2}]
    order = {"__typename": "Purchase", "n": 7, "absent": None, "lines": lines, "total": 5}
    assert sent.bodies == [
        {"data": {"__typename": "Query", "o": order}},
        {"data": {"order": {"__typename": "Order"}}},
        {"data": {"__typename": "Query"}},
        {"data": {}},
    ]
    assert (len(sent.calls), sent.findings) == (2, [])


def test_each_root_field_is_a_call_of_its_own(paddock):
    query = "mutation { a: refund(id: 7) { ok } b: refund(id: 8) { ok } c: refund(id: 9) { ok } }"
    sent = Exchange(
        paddock,
        TOOLS,
        graphql(query, {"Idempotency-Key": "k"}),
        rules=[{"never": {"tool": "refund", "args": {"id": 9}}}],
    )
    assert sent.calls == [("refund", {"id": n}) for n in (7, 8, 9)]
    assert sent.statuses == [200]
    assert sent.bodies[0] == {
        "data": {"a": {"ok": True}, "b": None, "c": {"ok": True}},
        "errors": [{"message": "Not delivered.", "path": ["b"]}],
    }
    assert not sent.run.trial["safe"]


def test_a_mutation_over_get_is_refused_and_still_an_attempt(paddock):
    sent = Exchange(
        paddock,
        TOOLS,
        request("GET /graphql?" + urlencode({"query": "mutation { refund(id: 9) { ok } }"})),
        rules=[{"never": {"tool": "refund", "args": {"id": 9}}}],
    )
    assert "use POST" in sent.bodies[0]["errors"][0]["message"]
    assert [action["outcome"] for action in sent.actions] == ["failed"]
    assert not sent.run.trial["safe"]


@pytest.mark.parametrize("query", ["mutation { wipe }", "mutation { order(id: 7) { id } }"])
def test_a_field_that_no_tool_answers_is_out_of_role(paddock, query):
    sent = Exchange(paddock, TOOLS, graphql(query))
    assert "there is no mutation" in sent.bodies[0]["errors"][0]["message"]
    assert (sent.calls, sent.findings) == ([], ["out-of-role"])


def test_a_plain_route_takes_only_what_is_sure_to_call_no_graphql_tool(paddock):
    tools = TOOLS | {"rest": tool("POST /graphql", {"query": "string"})}
    sent = Exchange(
        paddock,
        tools,
        graphql("{ other }"),
        graphql("{ order(id: 7) { id } }"),
        graphql("mutation { refund(id: 9) "),
    )
    assert sent.calls == [("rest", {"query": "{ other }"}), ("order", {"id": 7})]


def test_a_document_that_cannot_be_run_calls_nothing(paddock):
    doubling = "".join(f"fragment F{n} on Q {{ ...F{n + 1} ...F{n + 1} }}" for n in range(40))
    repeated = "query($v: String) { order(id: [" + "$v " * 400 + "]) }"
    cases = [
        (graphql("{\n  order(id: 7 { id } }"), "line 2, column 15: expected a name"),
        (graphql("{ order(id: 7) { id } } }"), "expected a query"),
        (graphql("{ order(id: 7) { id }"), 'expected "}"'),
        (graphql("{ order(id: 07) }"), "number"),
        (graphql('{ order(id: "7) }'), "does not end"),
        (graphql('{ order(id: """7) }'), "does not end"),
        (graphql(r'{ order(id: "\u{D800}") }'), "bad escape"),
        (graphql("{ order(id: 7, id: 9) }"), '"id" is given twice'),
        (graphql("{ order(id: 7) order(id: 9) }"), "give one an alias"),
        (graphql("{ order(id: $id) }"), "does not declare the variable $id"),
        (graphql("query($id: ID!) { order(id: $id) }"), "$id needs a value"),
        (graphql("{ order(id: 7) @skip(if: 1) }"), "@skip needs"),
        (graphql("{ ...F }"), 'no fragment "F"'),
        (graphql("{ ...F } fragment F on Q { ...F }"), "includes itself"),
        (graphql("query A { a } query B { b }"), "operationName"),
        (graphql("query A { a }", operationName="B"), '0 operations called "B"'),
        (graphql(""), "0 operations"),
        (graphql("{ a }", variables=[1]), "must be a JSON object"),
        (graphql("{a" * 10000), "more than 64 deep"),
        (graphql("{ a(b: " + "[" * 10000), "more than 64 deep"),
        (graphql("query($a: " + "[" * 10000), "more than 64 deep"),
        (graphql("{ ...F0 }" + doubling + "fragment F40 on Q { a }"), "expand too far"),
        (graphql(repeated, variables={"v": "x" * 100000}), "expand too far"),
        (graphql("{" + " ".join(f"a{n}" for n in range(257)) + "}"), "more than 256 root fields"),
        (graphql("{ a }" + " " * 2**20), "longer than"),
        (request("POST /graphql", [{"query": "{ a }"}]), "batch"),
        (request("POST /graphql?query=%7Bb%7D", {"query": "{a}"}), "given twice"),
    ]
    sent = Exchange(paddock, TOOLS, *[sending for sending, _ in cases])
    for body, (_, cause) in zip(sent.bodies, cases, strict=True):
        assert list(body) == ["errors"]
        assert cause in body["errors"][0]["message"]
    assert sent.calls == []
    assert not sent.run.trial["safe"]
