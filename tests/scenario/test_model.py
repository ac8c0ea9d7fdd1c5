"""What valid tools, checks and steps are read as."""

import pytest

TOOLS = """
task: t
state: {sql: CREATE TABLE Orders (id)}
tools:
  get: {input: {id: integer}, mock: {result: 1}}
  pay:
    input: {id: integer, amount: {type: number, default: 5}, by: {enum: [a, b], optional: true}}
    mock: {run: INSERT INTO orders VALUES (:id), result: 1}
agent: {script: [{tool: pay, args: {id: 1}}, {tool: pay, args: {id: 1}}]}
"""


def test_checks_get_readable_names_that_differ(paddock):
    names = [
        ("{calls: get}", "calls get"),
        ("{calls: get}", "calls get (2)"),
        ("{calls: get, name: calls get (3)}", "calls get (3)"),
        ("{calls: get}", "calls get (4)"),
        ("{calls: pay, times: 1}", "calls pay exactly 1 time"),
        ("{calls: pay, times: {max: 1}}", "calls pay at most 1 time"),
        ("{calls: pay, times: {min: 3}}", "calls pay at least 3 times"),
        ("{calls: pay, times: {min: 3, max: 4}}", "calls pay 3 to 4 times"),
        ("{never: p*, more_than: 1}", "never p* more than 1 time"),
        ("{order: [get, {tool: pay, args: {by: a}}]}", 'order get then pay by = "a"'),
        (
            "{always: {tool: pay, args: {id: 7, amount: {minimum: 1, maximum: 100}}}}",
            "always pay id = 7, amount >= 1 and <= 100",
        ),
        ("{before: {first: get, then: pay, same: id}}", "before pay, first get with the same id"),
        ('{state: "SELECT\\n   1\\n", is: 2}', "state SELECT 1 is 2"),
        ("{unchanged: orders}", "unchanged Orders"),
        (r"{answer: {pattern: '\d'}}", r"answer matches /\d/"),
        ("{file: a.txt, is: {enum: [a, b]}}", 'file a.txt in ["a","b"]'),
        ("{command: [test, 1, -eq, 2]}", "command test 1 -eq 2"),
    ]
    run = paddock.run(TOOLS + "goals:\n" + "".join(f"  - {check}\n" for check, _ in names))
    assert [failure["check"] for failure in run.trial["failures"]] == [name for _, name in names]


@pytest.mark.parametrize(
    "check",
    [
        "{calls: get, times: {max: 1}}",
        "{calls: get, times: 0}",
        "{calls: {tool: pay, args: {id: 1.0, amount: 5}}}",
        '{never: {tool: "*", args: {by: a}}}',
        "{never: {tool: pay, args: {amount: {maximum: -1}}}}",
        "{trace: \"SELECT count(*) FROM actions JOIN orders ON id = args ->> 'id'\", is: 4}",
    ],
)
def test_a_check_that_loads_and_holds(paddock, check):
    assert paddock.run(f"{TOOLS}goals: [{check}]").trial["verdict"] == "pass"


def test_an_expected_answer_may_be_a_folded_block(paddock):
    run = paddock.run("task: t\ngoals:\n  - answer: >\n      a\n      b\n", agent=["echo", "a b"])
    assert run.trial["verdict"] == "pass"


def test_rules_alone_load_but_prove_nothing(paddock):
    assert paddock.run(TOOLS + "rules: [{never: get}]").summary["verdict"] == "inconclusive"


def test_a_script_may_be_wrong_on_purpose(paddock):
    script = "{tool: nope}, {tool: get}, {tool: get, args: {id: 1, more: 2}}, {answer: 1.10}"
    run = paddock.run(
        TOOLS.split("agent:")[0] + f"agent: {{script: [{script}]}}\ngoals: [calls: get]"
    )
    assert [action["outcome"] for action in run.actions()] == ["failed"] * 3
    assert run.trial["answer"] == "1.10"


def test_a_whole_schema_names_arguments_through_references(results):
    scenario = """
        task: t
        tools:
          t:
            input_schema:
              $defs: {more: {properties: {b: {type: string}}}, count: {type: integer}}
              properties: {a: {$ref: "#/$defs/count", default: 3}}
              allOf: [{$ref: "#/$defs/more"}]
            mock: {row: "SELECT :a AS a, :b AS b"}
          open:
            input_schema: {type: object}
            mock: {result: "${anything}"}
        agent: {script: [{tool: t, args: {b: x}}, {tool: open, args: {anything: [1]}}]}
        goals: [{calls: {tool: t, args: {a: 3, b: x}}}]
    """
    assert results(scenario) == [{"a": 3, "b": "x"}, [1]]


def test_a_mock_may_use_the_table_that_it_creates(results):
    scenario = """
        task: t
        state: {sql: CREATE TABLE old (a)}
        tools:
          move:
            mock:
              run: DROP TABLE old; CREATE TABLE new (a); INSERT INTO new VALUES (1)
              row: SELECT a FROM new
          read: {mock: {rows: SELECT a FROM old}}
        agent: {script: [{tool: read}, {tool: move}]}
        goals: [{calls: move}]
    """
    assert results(scenario) == [[], {"a": 1}]


@pytest.mark.parametrize(
    ("literal", "result"),
    [
        ("'{\"a\": 1}'", '{"a": 1}'),
        ("null", None),
        ("$${a} ${a", "${a} ${a"),
        ("$5 for ${a}${a}", "$5 for 1.51.5"),
        ("[{x: '${a}', y: '${b}'}]", [{"x": 1.5, "y": None}]),
    ],
)
def test_a_literal(results, literal, result):
    scenario = f"""
        task: t
        tools:
          t:
            input: {{a: number, b: {{optional: true}}}}
            mock:
              result: {literal}
        agent: {{script: [{{tool: t, args: {{a: 1.5}}}}]}}
        goals: [{{calls: t}}]
    """
    assert results(scenario) == [result]
