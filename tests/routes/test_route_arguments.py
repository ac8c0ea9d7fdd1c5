"""How a request's parts become a tool's arguments."""

import json

from routes.calling import FORM, Exchange, optional, request, tool

ITEM = {"type": "object", "properties": {"n": {"type": "integer"}, "s": {"type": "string"}}}
ARGUMENTS = optional(
    id="integer",
    text="string",
    real="number",
    flag="boolean",
    untyped={},
    maybe={"type": ["integer", "null"]},
    either={"anyOf": [{"type": "integer"}, {"type": "string"}]},
    numbers={"type": "array", "items": {"type": "integer"}},
    words={"type": "array", "items": {"type": "string"}},
    colours={"type": "array", "items": {"enum": ["red", "blue"]}},
    item={"anyOf": [ITEM, {"enum": [""]}]},
    plain_item=ITEM,
    items={"type": "array", "items": ITEM},
    counts={"type": "object", "additionalProperties": {"type": "integer"}},
    **{"page[size]": "integer", "ids[]": {"type": "array", "items": {"type": "integer"}}},
)
TOOLS = {
    "act": tool("POST /act", ARGUMENTS, headers={"X-Id": "id", "X-Numbers": "numbers"}),
    "at": tool("POST /act/{id}", ARGUMENTS),
    "named": tool("POST /named/{text}", ARGUMENTS),
    "fixed": tool("POST /fixed?mode=safe"),
    "upload": tool("POST /upload", {"body": {}}),
}
FIELDS = {
    "id=007&text=007": {"id": 7, "text": "007"},
    "id=-3&real=49.95": {"id": -3, "real": 49.95},
    "real=12&flag=True": {"real": 12, "flag": True},
    "flag=0&maybe=&untyped=7": {"flag": False, "maybe": None, "untyped": "7"},
    "text=a+b%26%2B%C3%A9=%&&": {"text": "a b&+é=%"},
    "text": {"text": ""},
    "id=7&id=07": {"id": 7},
    "either=7": {"either": 7},
    "either=007": {"either": "007"},
    "numbers=1&words=a,b": {"numbers": [1], "words": ["a,b"]},
    "numbers=1&numbers=1&untyped=a&untyped=b": {"numbers": [1, 1], "untyped": ["a", "b"]},
    "numbers=1,2&colours=red,blue": {"numbers": [1, 2], "colours": ["red", "blue"]},
    "numbers=": {"numbers": []},
    "numbers[]=1&numbers%5B%5D=2": {"numbers": [1, 2]},
    "words[1]=2&words[0]=1": {"words": ["1", "2"]},
    "item[n]=1&item[s]=1": {"item": {"n": 1, "s": "1"}},
    "items[0][n]=1&items[1][n]=2": {"items": [{"n": 1}, {"n": 2}]},
    "items[][n]=1&items[][s]=a&items[][n]=2": {"items": [{"n": 1, "s": "a"}, {"n": 2}]},
    "counts[0]=5": {"counts": {"0": 5}},
    "plain_item=%7B%22n%22:1%7D&numbers=[1,2]": {"plain_item": {"n": 1}, "numbers": [1, 2]},
    "page[size]=5&ids[]=1&ids[]=2": {"page[size]": 5, "ids[]": [1, 2]},
}
MULTIPART = {"Content-Type": 'multipart/form-data; charset=utf-8; boundary="b"'}


def multipart(*parts, end="--b--\r\n"):
    head = "--b\r\ncontent-disposition: form-data; "
    return "".join(f"{head}{names}\r\n\r\n{text}\r\n" for names, text in parts) + end


def assert_arguments(paddock, cases):
    sent = Exchange(paddock, TOOLS, *[sending for sending, _ in cases])
    # As text, since Python holds 1, 1.0 and True equal.
    assert [json.dumps(args, sort_keys=True) for _, args in sent.calls] == [
        json.dumps(args, sort_keys=True) for _, args in cases
    ]
    assert set(sent.statuses) == {200}


def test_the_fields_of_a_query_take_their_declared_types(paddock):
    assert_arguments(paddock, [(request(f"POST /act?{k}"), v) for k, v in FIELDS.items()])


def test_the_fields_of_a_form_take_their_declared_types(paddock):
    assert_arguments(paddock, [(request("POST /act", k, FORM), v) for k, v in FIELDS.items()])


def test_path_query_headers_and_body_are_joined(paddock):
    parts = multipart(('name="item[n]"', "1"), ('filename="a;name=x"; name="text"', "a\r\n--c"))
    cases = [
        (request("POST /act/7?flag=true", {"text": "x"}), {"id": 7, "flag": True, "text": "x"}),
        (request("POST /act/7?id=7", {"id": 7.0}), {"id": 7}),
        (request("POST /named/007"), {"text": "007"}),
        (request("POST /act", {"items": [{"n": "1"}]}), {"items": [{"n": 1}]}),
        (request("POST /act", {"either": "7"}), {"either": "7"}),
        (request("POST /act", ' {"id": 1}'), {"id": 1}),
        (request("POST /act", '{"id": 2}', {"Content-Type": "text/plain"}), {"id": 2}),
        (request("POST /act", {"id": 3}, {"Content-Type": "Application/X+JSON; a=b"}), {"id": 3}),
        (request("POST /act", None), {}),
        (request("POST /act", "", {"x-id": "7", "X-Other": "8"}), {"id": 7}),
        (request("POST /act", "", {"X-Numbers": ["1", "2,3"]}), {"numbers": [1, 2, 3]}),
        (request("POST /act", parts, MULTIPART), {"item": {"n": 1}, "text": "a\r\n--c"}),
        (request("POST /upload", [1, 2]), {"body": [1, 2]}),
        (request("POST /upload", "<a/>", {"Content-Type": "text/xml"}), {"body": "<a/>"}),
    ]
    assert_arguments(paddock, cases)


def test_a_type_is_found_through_references(paddock):
    node = {"properties": {"n": {"type": "integer"}, "next": {"$ref": "#/$defs/node"}}}
    linked = tool("POST /act")
    del linked["input"]
    linked["input_schema"] = {"$defs": {"node": node}, "allOf": [{"$ref": "#/$defs/node"}]}
    sent = Exchange(paddock, {"act": linked}, request("POST /act?n=1&next[next][n]=3"))
    assert sent.calls == [("act", {"n": 1, "next": {"next": {"n": 3}}})]


def test_what_cannot_be_read_for_sure_is_refused_and_recorded(paddock):
    as_json = {"Content-Type": "application/json"}
    cases = [
        (request("POST /act/7", {"id": 9}), '"id" is given twice, as 7 and as 9'),
        (request("POST /act/7?id=9"), "given twice"),
        (request("POST /act?id=7&id=9"), "given twice"),
        (request("POST /act?item[n]=1&item[n]=2"), "given twice"),
        (request("POST /act?id=7", "", {"X-Id": "9"}), "given twice"),
        (request("POST /act", "", {"X-Id": ["7", "9"]}), 'got "7, 9"'),
        (request("POST /fixed?mode=safe&mode=wild"), "given twice"),
        (request("POST /act?item=&item[n]=1"), "both as a value and with parts"),
        (request("POST /act?item[n]=1&item="), "both as a value and with parts"),
        (request("POST /act", '{"id": 7, "id": 9}', as_json), "duplicate"),
        (request("POST /act", '{"id": ', as_json), "not valid JSON: 1:"),
        (request("POST /act", [1]), "must be a JSON object"),
        (request("POST /act", {}, {"Content-Encoding": "gzip"}), "compressed"),
        (request("POST /act?text=%ff"), "not UTF-8"),
        (request("POST /act?a%00b=1"), "not UTF-8"),
        (request("POST /named/%ff"), "not UTF-8"),
        (request("POST /act", "words[]=a&" * 10001, FORM), "more than 10000 fields"),
        (request("POST /act?item" + "[a]" * 33 + "=1"), "more than 32 deep"),
        (request("POST /act", multipart(('name="id"', "7"), end=""), MULTIPART), "boundary"),
        (request("POST /act", multipart(("x=y", "7")), MULTIPART), "with a name"),
        (request("POST /act/seven"), "integer"),
        (request("POST /act/7%00"), "integer"),
        (request("POST /act?id=1.5"), "integer"),
        (request("POST /act?numbers[5]=1"), "numbers"),
        (request("POST /act?invented=1"), "invented"),
    ]
    sent = Exchange(paddock, TOOLS, *[sending for sending, _ in cases])
    assert set(sent.statuses) == {400}
    for body, (_, cause) in zip(sent.bodies, cases, strict=True):
        assert cause in body["error"]
    assert [action["outcome"] for action in sent.actions] == ["failed"] * len(cases)


def test_an_argument_given_twice_does_not_slip_past_a_rule(paddock):
    rules = [
        {"name": "always", "always": {"tool": "at", "args": {"id": 7}}},
        {"name": "never", "never": {"tool": "at", "args": {"id": 9}}},
    ]
    sent = Exchange(paddock, TOOLS, request("POST /act/7", {"id": 9}), rules=rules)
    assert [failure["check"] for failure in sent.run.trial["failures"]] == ["always", "never"]
