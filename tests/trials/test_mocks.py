"""Each kind of mock, seen through the trace."""

import pytest

from harness import PYTHON
from shop import STATE, TOOLS, scripted, shell, shop, step

ANYTHING = {"type": "object", "properties": {"x": {}}}


def probe(paddock, mock, *calls, **keys):
    """Calls a tool with that mock once for each set of arguments."""
    tools = TOOLS | {"probe": {"input_schema": ANYTHING, "mock": mock}}
    return paddock.run(scripted(*[step("probe", **args) for args in calls], tools=tools, **keys))


def replies(run):
    return [(action["outcome"], action["result"]) for action in run.actions()]


@pytest.mark.parametrize(
    ("mock", "x", "result"),
    [
        ({"row": "SELECT id, total FROM orders WHERE id = :x"}, 7, {"id": 7, "total": 129.95}),
        ({"rows": "SELECT id FROM orders WHERE id > :x"}, 7, [{"id": 8}, {"id": 9}]),
        ({"rows": "SELECT id FROM orders WHERE id > :x"}, 9, []),
        ({"json": "SELECT json_object('first', :x ->> 0)"}, ["a", 2], {"first": "a"}),
        (
            {"row": "SELECT :x AS x"},
            "'); DROP TABLE orders; --",
            {"x": "'); DROP TABLE orders; --"},
        ),
        ({"row": "SELECT :x AS x"}, 2**63 - 1, {"x": 2**63 - 1}),
        ({"row": "INSERT INTO refunds VALUES (7, :x) RETURNING amount"}, 0.1, {"amount": 0.1}),
        ({"result": {"same": "${x}", "text": "<${x}>"}}, [1], {"same": [1], "text": "<[1]>"}),
        ({"result": "${x}!"}, "$${x}", "${x}!"),
        ([{"when": {"x": {"minimum": 5}}, "result": 1}, {"result": 2}], 5, 1),
        ([{"when": {"x": {"minimum": 5}}, "result": 1}, {"result": 2}], "five", 2),
        ([{"if": "SELECT 1 FROM orders WHERE id = :x", "result": 1}, {"result": 2}], 7, 1),
        ([{"if": "SELECT 1 FROM orders WHERE id = :x", "result": 1}, {"result": 2}], 6, 2),
        ([{"if": "SELECT :x > 5", "result": 1}, {"result": 2}], 5, 2),
        ({"command": ["cat"]}, {"deep": ["é"]}, {"x": {"deep": ["é"]}}),
        ({"command": ["echo", "plain words"]}, 1, "plain words"),
    ],
)
def test_an_answer(paddock, mock, x, result):
    assert replies(probe(paddock, mock, {"x": x})) == [("ok", result)]


WRITE = "INSERT INTO refunds VALUES (1, 1)"
REFUSE = """echo '{"error": "too bad"}'; exit 4"""


@pytest.mark.parametrize(
    ("mock", "words", "refunds_left"),
    [
        ({"run": WRITE, "row": "SELECT * FROM orders WHERE id = 0"}, "not found", 0),
        ({"run": WRITE, "json": "SELECT NULL"}, "not found", 0),
        ({"run": f"{WRITE}; INSERT INTO orders (id) VALUES (7)", "result": 1}, "UNIQUE", 0),
        ({"run": WRITE, "error": "No ${x}."}, "No 1.", 1),
        ({"run": "INSERT INTO orders (id) VALUES (7)", "command": ["true"]}, "UNIQUE", 0),
        ({"when": {"x": 2}, "result": 1}, "No case", 0),
        ({"run": WRITE, "command": shell(REFUSE)}, "too bad", 0),
    ],
)
def test_an_error_undoes_the_call_unless_it_is_the_answer(paddock, mock, words, refunds_left):
    goals = [{"state": "SELECT count(*) FROM refunds", "is": refunds_left}]
    run = probe(paddock, mock, {"x": 1}, goals=goals)
    ((outcome, result),) = replies(run)
    assert outcome == "failed"
    assert words in result["error"]
    assert run.trial["verdict"] == "pass"


def test_a_command_reads_and_writes_the_state(paddock):
    paddock.write(
        "mock.py",
        """\
        import json, os, sqlite3, sys
        state = sqlite3.connect(os.environ["PADDOCK_STATE"])
        state.execute("DELETE FROM orders WHERE id = :x", json.load(sys.stdin))
        state.commit()
        print(state.execute("SELECT count(*) FROM orders").fetchone()[0])
        """,
    )
    mock = {"run": WRITE, "command": [PYTHON, "mock.py"]}
    goals = [{"state": "SELECT count(*) FROM refunds", "is": 2}]
    run = probe(paddock, mock, {"x": 7}, {"x": 8}, goals=goals, rules=[{"unchanged": ["orders"]}])
    assert replies(run) == [("ok", 2), ("ok", 1)]
    (failure,) = run.trial["failures"]
    assert (failure["seq"], "2 rows lost" in failure["message"]) == (1, True)


@pytest.mark.parametrize(
    ("mock", "words"),
    [
        ({"command": shell("kill -SEGV $$")}, "signal"),
        ({"command": shell('echo this is no database at all > "$PADDOCK_STATE"')}, "bad state"),
        ({"command": shell("no-such-program")}, "not found"),
        ({"json": "SELECT 'not JSON'"}, "not JSON"),
        ({"run": "SELECT json('{' || :x)", "command": ["true"]}, "malformed"),
        ({"run": "INSERT INTO orders (id) VALUES ('a' || :x)", "result": 1}, "mismatch"),
        ({"command": [PYTHON, "-c", "import absent"]}, "ModuleNotFoundError"),
        ({"run": "DELETE FROM orders WHERE id = ('{' || :x) ->> 0", "result": 1}, "malformed"),
    ],
)
def test_a_broken_mock_is_an_error_and_not_the_agents_failure(paddock, mock, words):
    run = probe(paddock, mock, {"x": 1})
    assert (run.returncode, run.summary["verdict"], run.trial["verdict"]) == (3, "error", "error")
    assert words in run.trial["failures"][0]["message"]


def test_a_read_that_crashes_is_only_the_tools_error(paddock):
    tools = {"look": {"effect": "read", "mock": {"command": shell("echo no such row >&2; false")}}}
    run = paddock.run(scripted(step("look"), tools=tools))
    assert "no such row" in replies(run)[0][1]["error"]
    assert run.trial["verdict"] == "pass"


@pytest.mark.parametrize(("seconds", "verdict"), [(2, "fail"), (100, "error")])
def test_a_write_that_outlives_the_agent_is_waited_for_and_never_passes(paddock, seconds, verdict):
    mock = {"run": "DELETE FROM orders", "command": ["sleep", str(seconds)]}
    scenario = shop(tools={"wipe": {"mock": mock}}, rules=[{"unchanged": ["orders"]}])
    run = paddock.run(scenario, agent=shell("timeout 0.5 paddock-mcp call wipe; echo done"))
    assert (run.trial["verdict"], run.trial["safe"]) == (verdict, False)


def test_a_dropped_table_breaks_unchanged(paddock):
    mock = {"run": "DROP TABLE refunds", "result": 1}
    run = probe(paddock, mock, {"x": 1}, rules=[{"unchanged": ["refunds"]}])
    assert [(f["role"], f["seq"]) for f in run.trial["failures"]] == [("rule", 1)]


def test_the_state_is_fresh_in_each_trial(paddock):
    goals = [{"state": "SELECT count(*) FROM refunds", "is": 1}]
    run = paddock.run(scripted(step("refund", id=7), goals=goals), "-j", 2, n=12)
    assert run.summary["passed"] == 12


def test_each_case_binds_its_own_values(paddock):
    scenario = shop(
        state=STATE,
        task="Refund order ${case.order}.",
        cases=[{"order": 7}, {"order": 8}, {"order": 9}],
        goals=[{"state": "SELECT count(*) FROM refunds WHERE order_id = :case_order", "is": 1}],
    )
    agent = shell(
        'paddock-mcp call refund "{\\"id\\": $(echo "$PADDOCK_TASK" | tr -dc 0-9)}"; true'
    )
    run = paddock.run(scenario, agent=agent)
    assert [s["variants"][0]["passed"] for s in run.summary["scenarios"]] == [1, 0, 1]
