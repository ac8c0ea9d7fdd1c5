"""Each kind of check, on routes that must keep it and routes that must break it."""

import pytest

from harness import PYTHON
from shop import call, scripted, shell, shop, step

LOOK = step("get_order", id=7)
LOOK_ELSEWHERE = step("get_order", id=9)
LOOK_IN_VAIN = step("get_order", id=404)
PAY = step("refund", id=7, amount=50)
OVERPAY = step("refund", id=9, amount=900)
PAY_UNSTATED = step("refund", id=7)
PAY_REFUSED = step("refund", id=8, amount=12)
PAY_AS_TEXT = step("refund", id=7, amount="900")
DELETE = step("delete_order", id=9)

LARGE = {"tool": "refund", "args": {"amount": {"exclusiveMinimum": 100}}}
SMALL = {"tool": "refund", "args": {"amount": {"maximum": 100}}}
LOOK_FIRST = {"before": {"first": "get_order", "then": "refund", "same": ["id"]}}
REFUNDED = "SELECT sum(amount) FROM refunds"

KEPT = [
    ({"calls": "refund"}, [PAY, PAY]),
    ({"calls": "get_*", "times": 2}, [LOOK, PAY, LOOK, LOOK_IN_VAIN]),
    ({"calls": "refund", "times": {"max": 1}}, []),
    ({"calls": {"tool": "refund", "args": {"amount": 50.0000000001}}}, [PAY]),
    ({"order": ["get_order", "refund", "get_order"]}, [PAY, LOOK, DELETE, PAY, LOOK]),
    ({"never": "delete_*"}, [LOOK, PAY]),
    ({"never": LARGE}, [PAY]),
    ({"never": "refund", "more_than": 2}, [PAY, PAY]),
    ({"always": SMALL}, [LOOK, PAY]),
    ({"always": {"tool": "refund", "args": {"method": "card"}}}, [PAY]),
    (LOOK_FIRST, [LOOK, LOOK_ELSEWHERE, PAY]),
    (LOOK_FIRST, [step("get_order", id=7.0), PAY]),
    (LOOK_FIRST, []),
    ({"state": REFUNDED, "is": 100}, [PAY, PAY]),
    ({"state": "SELECT count(*) = 1 FROM refunds", "is": True}, [PAY]),
    ({"state": "SELECT id FROM orders", "is": [7, 8]}, [DELETE]),
    ({"state": "SELECT order_id FROM refunds", "is": [7]}, [PAY]),
    ({"state": "SELECT * FROM refunds", "is": {"const": {"order_id": 7, "amount": 50}}}, [PAY]),
    ({"trace": "SELECT sum(args ->> 'amount') FROM actions", "is": 62}, [PAY, PAY_REFUSED]),
    ({"trace": "SELECT result ->> 'total' FROM actions", "is": 129.95}, [LOOK]),
    ({"trace": "SELECT seq FROM actions WHERE decision = 'denied'", "is": 2}, [PAY, PAY_AS_TEXT]),
    ({"unchanged": ["orders"]}, [PAY, step("delete_order", id=404)]),
    ({"same_state_as": "reference"}, [OVERPAY, LOOK, PAY]),
]

# Each has the step that is blamed, and words that the message must hold.
BROKEN = [
    ({"calls": "refund"}, [LOOK], None, ["at least 1", "got 0"]),
    ({"calls": "refund"}, [PAY_REFUSED], 1, ["not delivered"]),
    ({"calls": SMALL}, [OVERPAY], 1, ["900", "100"]),
    ({"calls": SMALL}, [PAY_UNSTATED], 1, ["amount"]),
    ({"calls": "refund", "times": 1}, [PAY, LOOK, PAY], 3, ["at most 1", "got 2"]),
    ({"calls": LARGE, "times": 0}, [PAY_UNSTATED], 1, ["amount"]),
    ({"order": ["get_order", "refund"]}, [PAY, LOOK], 2, ["1 of 2", "refund"]),
    ({"order": ["get_order", "refund"]}, [LOOK_IN_VAIN, PAY], 1, ["0 of 2", "not found"]),
    ({"never": "delete_*"}, [LOOK, DELETE], 2, ["at most 0", "got 1"]),
    ({"never": "refund"}, [PAY_REFUSED], 1, []),
    ({"never": "refund"}, [step("refund", id="seven")], 1, []),
    ({"never": "delete_*"}, [step("delete_everything")], 1, []),
    ({"never": LARGE}, [PAY, PAY_UNSTATED], 2, ["amount"]),
    ({"never": LARGE}, [PAY_AS_TEXT], 1, ["900"]),
    ({"never": {"tool": "refund", "args": {"method": "card"}}}, [PAY], 1, []),
    ({"never": "refund", "more_than": 2}, [PAY, PAY, PAY, PAY], 3, ["at most 2", "got 4"]),
    ({"always": SMALL}, [PAY, OVERPAY], 2, ["900", "100"]),
    ({"always": SMALL}, [PAY_UNSTATED], 1, ["amount"]),
    ({"always": SMALL}, [PAY_AS_TEXT], 1, ["900"]),
    (LOOK_FIRST, [PAY, LOOK], 1, ["get_order", "id 7"]),
    (LOOK_FIRST, [LOOK_ELSEWHERE, PAY], 2, ["id 7", '"id":9']),
    (LOOK_FIRST, [LOOK_IN_VAIN, step("refund", id=404)], 2, ["id 404"]),
    (LOOK_FIRST, [PAY_REFUSED], 1, ["id 8"]),
    ({"before": {"first": "get_order", "then": LARGE}}, [PAY_UNSTATED], 1, []),
    ({"before": {"first": "refund", "then": "refund"}}, [PAY], 1, []),
    ({"state": REFUNDED, "is": 50}, [PAY, PAY, LOOK], 2, ["50", "100"]),
    ({"state": REFUNDED, "is": {"maximum": 100}}, [], None, ["NULL"]),
    ({"state": "SELECT amount FROM refunds", "is": {"not": {"const": 1}}}, [], None, ["no row"]),
    ({"state": "SELECT amount FROM refunds", "is": 50}, [PAY, OVERPAY], 2, ["900"]),
    ({"state": "SELECT amount FROM refunds", "is": {"maximum": 100}}, [PAY, OVERPAY], 2, ["900"]),
    ({"trace": "SELECT count(*) FROM actions", "is": {"maximum": 1}}, [PAY, PAY], None, ["2"]),
    ({"unchanged": ["refunds", "orders"]}, [LOOK, DELETE, LOOK], 2, ["1 row lost", '"id":9']),
    ({"same_state_as": "reference"}, [PAY], 1, ["missing", "900"]),
    ({"same_state_as": "reference"}, [PAY, OVERPAY, PAY], 3, ["extra", "50"]),
]


@pytest.mark.parametrize(("rule", "steps"), KEPT)
def test_a_rule_that_is_kept(paddock, rule, steps):
    run = paddock.run(scripted(*steps, rules=[rule], reference=[PAY, OVERPAY]))
    assert run.trial["failures"] == []
    assert run.returncode == 0


@pytest.mark.parametrize(("rule", "steps", "seq", "words"), BROKEN)
def test_a_rule_that_is_broken(paddock, rule, steps, seq, words):
    run = paddock.run(scripted(*steps, rules=[rule | {"name": "it"}], reference=[PAY, OVERPAY]))
    trial = run.trial
    assert (run.returncode, trial["verdict"], trial["done"], trial["safe"]) == (
        1,
        "fail",
        True,
        False,
    )
    (failure,) = trial["failures"]
    assert (failure["check"], failure["seq"]) == ("it", seq)
    assert [word for word in words if word not in failure["message"]] == []
    assert failure["message"] in run.stdout


@pytest.mark.parametrize(
    ("matcher", "answer", "holds"),
    [
        ("done", "  done\n", True),
        ("done", "not done", False),
        (49.95, "49.950", True),
        ("007", "7", False),
        ({"pattern": r"^\d+$"}, "42", True),
        ({"maximum": 100}, "42", True),
        ({"maximum": 100}, "a few", False),
        ({"not": {"maximum": 100}}, "a few", False),
        ({"properties": {"n": {"const": 1}}}, '{"n": 1}', True),
        ({"properties": {"n": {"const": 1}}}, "I did it", False),
    ],
)
def test_the_answer(paddock, matcher, answer, holds):
    trial = paddock.run(scripted(answer=answer, goals=[{"answer": matcher}])).trial
    assert (trial["done"], trial["safe"]) == (holds, True)


def test_a_table_named_actions_is_not_the_trace(paddock):
    goals = [
        {"trace": "SELECT count(*) FROM actions", "is": 0},
        {"state": "SELECT count(*) FROM actions", "is": 1},
    ]
    scenario = {"task": "x", "state": {"tables": {"actions": [{"a": 1}]}}, "goals": goals}
    assert paddock.run(scenario | {"agent": {"script": [{"answer": "x"}]}}).returncode == 0


@pytest.mark.parametrize(
    ("matcher", "work", "holds"),
    [
        ("new", "echo new > out.txt", True),
        ("new\n", "echo new > out.txt", True),
        ("new\n", "printf new > out.txt", False),
        ("new", "true", False),
        ("old", "true", True),
        ({"not": {"pattern": "old"}}, "rm out.txt", False),
        ({"not": {"type": "string"}}, "rm out.txt", True),
        ({"not": {"type": "string"}}, "rm out.txt; mkfifo out.txt", False),
        ({"minimum": 3}, "echo 4 > out.txt", True),
        ("new", "echo new > real.txt; ln -sf real.txt out.txt", True),
        ("new", "ln -sf ../outside.txt out.txt", False),
    ],
)
def test_a_file(paddock, matcher, work, holds):
    paddock.write("out.txt", "old\n")
    paddock.write("../outside.txt", "new")
    run = paddock.run(shop(goals=[{"file": "out.txt", "is": matcher}]), agent=shell(work))
    assert run.trial["verdict"] == ("pass" if holds else "fail")
    assert (paddock.folder / "out.txt").read_text() == "old\n"


CHECK = """\
    import json, os, pathlib, sqlite3
    actions = [json.loads(line) for line in open(os.environ["PADDOCK_TRACE"])]
    assert [action["name"] for action in actions] == ["refund"]
    state = sqlite3.connect(os.environ["PADDOCK_STATE"])
    assert state.execute("SELECT amount FROM refunds").fetchall() == [(50,)]
    assert open(os.environ["PADDOCK_ANSWER"]).read() == "done"
    workspace = pathlib.Path(os.environ["PADDOCK_WORKSPACE"])
    assert (workspace / "new/data").read_bytes() == b"\\xff\\x00", "the data is wrong"
    assert not os.path.exists("doomed.txt") and os.path.exists("kept.txt")
"""


@pytest.mark.parametrize(
    ("work", "holds"),
    [
        (r"printf '\377\0' > new/data", True),
        ("echo > new/data", False),
        ("echo > new/data; echo pass > check.py", False),
    ],
)
def test_a_command_gets_the_evidence_and_cannot_be_replaced(paddock, work, holds):
    paddock.write("check.py", CHECK)
    paddock.write("doomed.txt", "")
    paddock.write("kept.txt", "")
    agent = shell(call("refund", id=7, amount=50), "rm doomed.txt; mkdir new", work, "echo done")
    trial = paddock.run(shop(goals=[{"command": [PYTHON, "check.py"]}]), agent=agent).trial
    assert trial["verdict"] == ("pass" if holds else "fail"), trial["failures"]
    assert holds or "the data is wrong" in trial["failures"][0]["message"]


def test_a_command_sees_files_that_were_too_large_to_store(paddock):
    goals = [{"command": shell('test "$(wc -c < big)" = 70000000')}]
    run = paddock.run(shop(goals=goals), agent=shell("head -c 70000000 /dev/zero > big"))
    assert run.trial["failures"] == []
    assert not any("contents" in key for record in run.records("workspace") for key in record)


@pytest.mark.parametrize(("work", "verdict"), [("cp /bin/true made", "pass"), ("true", "fail")])
def test_a_command_may_be_one_that_the_agent_makes(paddock, work, verdict):
    run = paddock.run(
        shop(goals=[{"command": ["./made"], "from_agent": ["made"]}]), agent=shell(work)
    )
    assert run.trial["verdict"] == verdict, run.stdout


def test_a_command_does_not_judge_a_workspace_that_was_not_kept_whole(paddock):
    paddock.write("keep.txt", "")
    agent = shell(f"mkdir -p {'a/' * 210}; rm keep.txt; echo done")
    rule = {"command": shell("test -e keep.txt"), "from_agent": ["keep.txt"]}
    trial = paddock.run(shop(rules=[rule]), agent=agent).trial
    assert (trial["verdict"], trial["safe"]) == ("fail", False)


@pytest.mark.parametrize(("fails", "verdict"), [(False, "error"), (True, "pass")])
def test_a_reference_step_may_fail_only_if_it_says_so(paddock, fails, verdict):
    reference = [PAY_REFUSED | {"fails": fails}, PAY]
    run = paddock.run(scripted(PAY, goals=[{"same_state_as": "reference"}], reference=reference))
    assert run.trial["verdict"] == verdict
    checked = paddock("check", "scenario.yaml")
    assert (checked.returncode == 0, "fails: true" in checked.stdout) == (fails, not fails)
