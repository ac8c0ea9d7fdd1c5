"""`paddock init`."""

import json

import pytest
import yaml

from shop import shell

SERVER = "https://api.pets.example/v1"
INTEGER, STRING = {"type": "integer"}, {"type": "string"}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def content(schema=None, kind="application/json", **media):
    return {"content": {kind: ({"schema": schema} if schema else {}) | media}}


def body(schema, **more):
    return {"requestBody": content(schema, **more)}


def parameter(place, name, schema=STRING, **more):
    return {"in": place, "name": name, "schema": schema, **more}


def thing(**properties):
    return {"type": "object", "properties": properties}


def document(paths, schemas=None, **keys):
    base = {"openapi": "3.0.3", "servers": [{"url": SERVER}], "paths": paths}
    return base | {"components": {"schemas": schemas or {}}} | keys


def init(paddock, spec):
    """The tools that it writes, which must pass `check`, and its notes."""
    paddock.write("api.json", json.dumps(spec))
    done = paddock("init", "--from", "api.json")
    assert done.returncode == 0, done.stderr
    checked = paddock("check", "scenario.yaml")
    assert checked.returncode == 0, checked.stdout + checked.stderr
    return yaml.safe_load((paddock.folder / "scenario.yaml").read_text())["tools"], done.stderr


def answer_of(paddock, command):
    return paddock.run(paddock.folder / "scenario.yaml", agent=shell(command)).trial["answer"]


def test_the_example_passes_check_and_can_be_solved_at_its_url(paddock):
    assert paddock("init").returncode == 0
    assert paddock("check", "scenario.yaml").returncode == 0
    agent = shell("curl -sS -X POST https://api.helpdesk.example/v1/tickets/1/close")
    assert paddock.run(paddock.folder / "scenario.yaml", agent=agent).trial["verdict"] == "pass"


def test_nothing_is_overwritten(paddock):
    mine = paddock.write("scenario.yaml", "mine")
    refused = paddock("init")
    assert (refused.returncode, mine.read_text()) == (2, "mine")
    assert "scenario.yaml: it exists already; name another file with -o" in refused.stderr
    assert paddock("init", "-o", "other.yaml").returncode == 0
    assert paddock("check", "other.yaml").returncode == 0


def test_operations_become_tools_that_answer_at_their_urls(paddock):
    pet = thing(id=INTEGER | {"readOnly": True}, name=STRING | {"example": "Rex"})
    paths = {
        "/pets": {
            "post": body(ref("Pet"))
            | {
                "operationId": "pets/add",
                "parameters": [parameter("header", "Idempotency-Key")],
                "responses": {"400": {}, "201": content(examples={"a": {"value": {"id": 5}}})},
            }
        },
        "/pets/{id}": {
            "parameters": [parameter("path", "id", INTEGER)],
            "get": {
                "operationId": "宠物",
                "summary": "One pet.",
                "description": "By its id.",
                "parameters": [parameter("header", "X-Shop"), parameter("header", "Accept")],
                "responses": {"default": {}, "200": content(ref("Pet"))},
            },
            "delete": {"operationId": "pets add", "responses": {"204": {}}},
        },
    }
    tools, notes = init(paddock, document(paths, {"Pet": pet | {"required": ["id", "name"]}}))
    assert tools == {
        "pets_add": {
            "effect": "write",
            "input": {"name": "string"},
            "http": {"route": f"POST {SERVER}/pets", "idempotency": "Idempotency-Key"},
            "mock": {"status": 201, "result": {"id": 5}},
        },
        "get_pets_id": {
            "description": "One pet.\n\nBy its id.",
            "effect": "read",
            "input": {"id": "integer", "x_shop": {"type": "string", "optional": True}},
            "http": {"route": f"GET {SERVER}/pets/{{id}}", "headers": {"X-Shop": "x_shop"}},
            "mock": {"result": {"id": "${id}", "name": "Rex"}},
        },
        "pets_add_2": {
            "effect": "destructive",
            "input": {"id": "integer"},
            "http": f"DELETE {SERVER}/pets/{{id}}",
            "mock": {"status": 204, "result": {}},
        },
    }
    assert notes == ""
    assert json.loads(answer_of(paddock, f"curl -sS {SERVER}/pets/7")) == {"id": 7, "name": "Rex"}


def test_schemas_become_json_schema(paddock):
    schemas = {
        "Base": thing(a=INTEGER) | {"required": ["a"], "xml": {}, "x-own": 1},
        "Tree": thing(children={"type": "array", "items": ref("Tree")}),
        "Loop": ref("Loop"),
    }
    own = thing(
        a={"maximum": 5},
        above={"minimum": 0, "exclusiveMinimum": True, "maximum": 9, "exclusiveMaximum": False},
        below={"exclusiveMaximum": 3},
        state={"type": "string", "enum": ["on", 1], "nullable": True},
        either={"oneOf": [INTEGER, STRING]},
        tree=ref("Tree"),
        loop=ref("Loop"),
        broken={"type": "file", "pattern": "(", "required": True},
        size=INTEGER | {"default": 3},
        wrong=INTEGER | {"default": "three"},
    )
    paths = {"/a": {"post": body({"allOf": [ref("Base"), own]})}}
    tools, notes = init(paddock, document(paths, schemas))
    optional = {
        "above": {"exclusiveMinimum": 0, "maximum": 9},
        "below": {"exclusiveMaximum": 3},
        "state": {"type": ["string", "null"], "enum": ["on", "1", None]},
        "either": {"anyOf": [INTEGER, STRING]},
        "tree": thing(children={"type": "array", "items": {"type": "object"}}),
        "loop": {},
        "broken": {},
        "wrong": INTEGER,
    }
    assert tools["post_a"]["input"] == {
        "a": {"type": "integer", "maximum": 5},
        "size": {"type": "integer", "default": 3},
    } | {name: schema | {"optional": True} for name, schema in optional.items()}
    for cause in ("contains itself", '"pattern"', '"type"', "a default"):
        assert cause in notes


def test_bodies_and_parameters_of_every_form_become_arguments(paddock):
    clashing = [parameter("path", "id", INTEGER), parameter("header", "Id", required=True)]
    spread = parameter("query", "page", thing(size=INTEGER) | {"required": ["size"]}, required=True)
    whole = thing(type={"type": "object"}, properties=STRING) | {"required": ["type", "properties"]}
    paths = {
        "/list": {"post": body({"type": "array"})},
        "/text": {"post": body(STRING, kind="text/csv")},
        "/free": {"post": body({"type": "object"})},
        "/forms": {"post": body({"oneOf": [thing(a=INTEGER), thing(a=STRING, b=STRING)]})},
        "/clash/{id}": {"put": body(thing(id=STRING)) | {"parameters": clashing}},
        "/spread/{undeclared}": {"get": {"parameters": [spread]}},
        "/whole": {"post": body(whole)},
    }
    tools, notes = init(paddock, document(paths))
    assert tools["post_list"]["input"] == {"body": "array"}
    assert tools["post_text"]["input"] == {"body": "string"}
    assert tools["post_free"]["input_schema"]["additionalProperties"] is True
    assert tools["post_forms"]["input"] == {
        "a": {"anyOf": [INTEGER, STRING], "optional": True},
        "b": STRING | {"optional": True},
    }
    assert list(tools["put_clash_id"]["input"]) == ["id", "path_id", "header_id"]
    assert tools["put_clash_id"]["http"]["route"] == f"PUT {SERVER}/clash/{{path_id}}"
    assert tools["get_spread_undeclared"]["input"] == {"size": "integer", "undeclared": "string"}
    assert 'called an argument "path_id"' in notes


def test_a_key_in_the_query_is_an_optional_argument(paddock):
    schemes = {"securitySchemes": {"k": {"type": "apiKey", "in": "query", "name": "key"}}}
    tools, _ = init(paddock, document({"/a": {"get": {}}}, components=schemes))
    assert tools["get_a"]["input"] == {"key": STRING | {"optional": True}}


def test_servers_give_the_urls(paddock):
    variables = {"region": {"default": "eu"}, "port": {"default": 8443}}
    cases = [
        (
            [{"url": "https://{region}.a.example:{port}/v2/", "variables": variables}],
            "https://eu.a.example:8443/v2",
        ),
        ([{"url": "http://localhost:80/x"}, {"url": "http://b.example"}], "http://b.example"),
        ([{"url": "//c.example/a b"}], "https://c.example/a%20b"),
        ([{"url": "/api/v3"}], "https://api.example/api/v3"),
        ([{"url": "http://127.0.0.1/x"}], "https://api.example/x"),
        ([{"url": "https://{unknown}/x"}], "https://api.example"),
        ([], SERVER),
    ]
    paths = {f"/p{n}": {"get": {"servers": servers}} for n, (servers, _) in enumerate(cases)}
    tools, notes = init(paddock, document(paths))
    assert [tool["http"] for tool in tools.values()] == [
        f"GET {base}/p{n}" for n, (_, base) in enumerate(cases)
    ]
    assert "replace https://api.example" in notes


def test_a_reply_is_made_from_its_schema(paddock):
    schema = thing(
        when=STRING | {"format": "date"},
        count=INTEGER | {"minimum": 10},
        share={"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
        state={"enum": ["new", "old"]},
        tags={"type": "array", "items": STRING | {"maxLength": 2}, "minItems": 2},
        either={"anyOf": [{"type": "null"}, {"type": "boolean"}]},
        password=STRING | {"writeOnly": True},
        parent=ref("Node"),
        children={"type": "array", "items": ref("Node")},
    )
    paths = {
        "/a": {"get": {"responses": {"2XX": content(ref("Node"))}}},
        "/b": {"get": {"responses": {"200": content(kind="text/csv", example="a,b")}}},
    }
    tools, _ = init(paddock, document(paths, {"Node": schema}, openapi="3.1.0"))
    assert tools["get_a"]["mock"]["result"] == {
        "when": "2030-01-01",
        "count": 11,
        "share": 0.5,
        "state": "new",
        "tags": ["te", "te"],
        "either": False,
        "children": [],
    }
    assert answer_of(paddock, f"curl -sS {SERVER}/b") == "a,b"


def test_text_from_the_file_stays_text(paddock):
    texts = ["${id}", "$${x} ${case.y} ${", "007", "1e3", "null", "no", "", " a: b #", "\"'", "😀"]
    texts += ["a\n b\n\n", "a\r\n\tb", "a\x85b\u2028", "*a", "\x1b[0m", "x" * 200, "a, b", "\n"]
    example = {"list": texts, "keys": dict.fromkeys(texts, 1), "n": [1.0, 1e22, None]}
    operation = {
        "summary": "${x}\n---\ntask: other",
        "parameters": [parameter("query", "q", {"enum": texts}, required=True)],
        "responses": {"200": content(example=example)},
    }
    last = {"get": {"responses": {"200": content(example="end\n\n")}}}
    tools, _ = init(paddock, document({"/a": {"get": operation}, "/z": last}))
    assert tools["get_a"]["description"] == operation["summary"]
    assert tools["get_a"]["input"]["q"]["enum"] == texts
    assert json.loads(answer_of(paddock, f"curl -sS '{SERVER}/a?q=007'")) == example


def test_it_says_what_it_left_out(paddock):
    paths = {
        "/a/{x}": {"get": {"parameters": [parameter("cookie", "c"), {}]}, "trace": {}},
        "/a/{y}": {"get": {}},
        "/b": {"post": body({"$ref": "https://other.example/s.json#/A"}) | {"callbacks": {}}},
        "/c": {"post": body(ref("Missing"))},
        "/d/{": {"get": {}},
        "/d?a=1&a=2": {"get": {}},
        "/e": {"get": {"responses": {"200": content(example={"<<": 1})}}},
    }
    tools, notes = init(paddock, document(paths, webhooks={"born": {}}))
    assert list(tools) == ["get_a_x", "post_b", "post_c", "get_e"]
    for note in (
        "cookie parameters, which a tool cannot read (GET /a/{x})",
        'lacks "name" or "in" (GET /a/{x})',
        "(TRACE /a/{x})",
        "the route of an earlier one (GET /a/{y})",
        "what is in https://other.example/s.json, since no other file is read",
        "callbacks",
        "#/components/schemas/Missing, which is not in the file (POST /c)",
        "whose path makes no route (GET /d/{, GET /d?a=1&a=2)",
        "an example that a scenario cannot hold (GET /e)",
        "webhooks, since a mock only answers (born)",
    ):
        assert note in notes


def test_references_that_multiply_are_cut(paddock):
    schemas = {f"S{n}": thing(**{f"p{k}": ref(f"S{n + 1}") for k in range(9)}) for n in range(40)}
    paths = {"/a": {"post": body(ref("S0")) | {"responses": {"200": content(ref("S0"))}}}}
    tools, notes = init(paddock, document(paths, schemas))
    assert len(tools["post_a"]["input"]) == 9
    assert "very large or deep" in notes


def test_yaml_is_read(paddock):
    text = "openapi: 3.1\npaths:\n  /a:\n    get:\n      responses:\n        202: {}\n"
    assert paddock("init", "--from", paddock.write("api.yml", text)).returncode == 0
    assert "status: 202" in (paddock.folder / "scenario.yaml").read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n "swagger": "2.0"}', "api:2:2: this is Swagger 2"),
        ("info: {}\nopenapi: 4.0.0", "api:2:1: this version of OpenAPI is not read"),
        ("task: x", 'api:1:1: this has no "openapi" key'),
        ("", 'api:1:1: this has no "openapi" key'),
        ("openapi: 3.0.0\npaths: []", "api:2:1: there is nothing to make tools of"),
        ("openapi: 3.0.0\npaths: {/a: {get: 1}}", "no operation that a tool can be made of"),
        ('{"openapi": "3.0.0",\n "paths": {', "api:2:11: "),
        ("openapi: 3.0.0\n\tpaths:", "api:2:1: not valid YAML"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(paddock, text, message):
    (paddock.folder / "api").write_text(text)
    done = paddock("init", "--from", "api")
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
    assert not (paddock.folder / "scenario.yaml").exists()


def test_a_url_is_not_fetched(paddock):
    done = paddock("init", "--from", "https://api.pets.example/openapi.json")
    assert (done.returncode, "fetches nothing" in done.stderr) == (2, True)
