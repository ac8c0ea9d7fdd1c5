"""`cases`. "¦" marks the place of an error."""

import json

import pytest

ECHO = """
tools:
  echo:
    input: {text: {type: string, optional: true}, number: {type: number, optional: true}}
    mock: {result: {text: "${text}", number: "${number}"}}
"""


def verdicts(run):
    return {trial["scenario"]: trial["verdict"] for trial in run.trials}


@pytest.mark.parametrize(
    ("rows", "names"),
    [
        ([{"id": 1, "name": "a"}, {"id": 2, "name": "b"}], ["a", "b"]),
        ([{"ID": 5, "name": "a"}, {"ID": 6, "name": "a"}], ["5", "6"]),
        ([{"id": 5}, {"id": 5}], ["1", "2"]),
        ([{"name": "a"}, {"other": "b"}], ["1", "2"]),
    ],
)
def test_names(paddock, rows, names):
    scenario = {"name": "s", "task": "t", "cases": rows, "goals": [{"answer": "a"}]}
    summary = paddock.run(scenario | {"agent": {"script": []}}).summary
    assert [each["name"] for each in summary["scenarios"]] == [f"s/{name}" for name in names]


def test_a_task_keeps_the_spelling_of_a_value_and_is_filled_once(paddock):
    paddock.write("c.csv", "version,note\n1.10,${case.version}\n")
    scenario = """
        task: ${case.version} ${case.note} $${case.note}
        cases: c.csv
        goals: [{answer: a}]
    """
    run = paddock.run(scenario, agent=["echo", "{task}"])
    assert run.trial["answer"] == "1.10 ${case.version} ${case.note}"


def test_a_csv_cell_takes_the_type_of_its_argument(paddock):
    paddock.write("c.csv", "value\n1.10\n")
    call = '{tool: echo, args: {text: "${case.value}", number: "${case.value}"}}'
    run = paddock.run(
        f"{ECHO}task: t\ncases: c.csv\ngoals: [{{calls: {call}}}]\nagent: {{script: [{call}]}}"
    )
    assert run.trial["verdict"] == "pass"
    assert run.actions()[0]["result"] == {"text": "1.10", "number": 1.1}


def test_codes_make_their_whole_column_text(paddock):
    paddock.write("c.csv", "zip\n007\n123\n")
    run = paddock.run("""
        task: t
        cases: c.csv
        agent: {script: []}
        goals: [{state: "SELECT typeof(:case_zip)", is: text}]
    """)
    assert verdicts(run) == {"scenario/1": "pass", "scenario/2": "pass"}


def test_a_value_in_a_pattern_is_plain_text(paddock):
    run = paddock.run("""
        task: t
        cases:
          - {name: same, want: "(1+1) $4.5 [x]\\\\", said: "is (1+1) $4.5 [x]\\\\"}
          - {name: dot, want: 4.5, said: is 405}
        agent: {script: [{answer: "${case.said}"}]}
        goals: [{answer: {pattern: "^is ${case.want}$"}}]
        rules: [{answer: {pattern: "${case.said}"}}]
    """)
    assert verdicts(run) == {"scenario/same": "pass", "scenario/dot": "fail"}


def test_an_argument_called_pattern_is_not_escaped(paddock):
    run = paddock.run("""
        task: t
        cases: [{glob: a.*}]
        tools: {grep: {input: {pattern: string}, mock: {result: 1}}}
        agent: {script: [{tool: grep, args: {pattern: a.*}}]}
        goals: [{calls: {tool: grep, args: {pattern: "${case.glob}"}}}]
    """)
    assert run.trial["verdict"] == "pass"


def test_a_column_may_hold_steps_and_matchers(paddock):
    row = {"steps": [{"tool": "echo", "args": {"number": 3}}], "bound": {"minimum": 3}}
    paddock.write("c.jsonl", json.dumps(row))
    goals = 'goals: [{calls: {tool: echo, args: {number: "${case.bound}"}}}]'
    paddock.write("s.yaml", ECHO + "task: t\ncases: c.jsonl\nreference: ${case.steps}\n" + goals)
    assert "s/1: the reference passes" in paddock("check", "s.yaml").stdout


def test_each_case_has_its_own_state_and_its_values_are_bound(paddock):
    run = paddock.run("""
        task: t
        cases: [{note: "'); DROP TABLE t; --"}, {note: plain}]
        state: {sql: "CREATE TABLE t (note); INSERT INTO t VALUES (:case_note)"}
        tools:
          read: {mock: {row: "SELECT note, note = :case_note AS same FROM t"}}
          tell: {mock: {result: "${case.note}"}}
        agent: {script: [{tool: read}, {tool: tell}]}
        goals: [{state: SELECT note FROM t, is: "${case.note}"}]
    """)
    assert run.returncode == 0
    trials = sorted(run.trials, key=lambda trial: trial["scenario"])
    for trial, note in zip(trials, ["'); DROP TABLE t; --", "plain"], strict=True):
        assert [each["result"] for each in run.actions(trial)] == [{"note": note, "same": 1}, note]


def test_a_check_command_gets_one_word_and_keeps_the_shells_placeholders(paddock):
    run = paddock.run("""
        task: t
        cases: [{text: a b}]
        agent: {script: [{answer: a b}]}
        goals:
          - command: [sh, -c, 'test "$(cat "${PADDOCK_ANSWER}")" = "$0"', "${case.text}"]
    """)
    assert run.trial["verdict"] == "pass"


def test_many_cases_and_tools(paddock):
    paddock.write("c.csv", "id,total\n" + "".join(f"{n},{n}.5\n" for n in range(10000)))
    tool = {"input": {"id": "integer"}, "mock": {"row": "SELECT :id AS id"}}
    scenario = {
        "task": "Look up ${case.id}.",
        "cases": "c.csv",
        "tools": {f"tool_{n}": tool for n in range(1000)},
        "agent": {"script": [{"tool": "tool_999", "args": {"id": "${case.id}"}}]},
        "goals": [{"calls": {"tool": "tool_999", "args": {"id": "${case.id}"}}}],
        "rules": [{"never": "tool_1*"}],
    }
    run = paddock.run(scenario, "--only", "scenario/9999")
    assert (run.trial["verdict"], run.actions()[0]["result"]) == ("pass", {"id": 9999})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("cases: ¦[]", "no rows"),
        ("cases: [¦a]", "a row must be a mapping"),
        ('cases: [{id: 1}]\ngoals: [{answer: "¦${case.di}"}]', 'did you mean "id"?'),
        ('cases: [{a: 1},\n {b: 1}]\ngoals: [{answer: "¦${case.a}"}]', "case at s.yaml:3"),
        ('cases: [{a: 1},\n {b: 1}]\ngoals: [{state: "SELECT ¦:case_a", is: 1}]', "s.yaml:3"),
        ('cases: [{a: 1}]\ngoals: [{state: ¦"SELECT ${case.a}", is: 1}]', ":case_COLUMN"),
        ('cases: [{a: 1}]\nstate: {sql: "SELECT ¦${case.a}"}', "write :case_a"),
        ('cases: [{a: 1}]\ngoals: [{command: ¦"test ${case.a}"}]', "as a list"),
        ('cases: [{a: 1}]\ngoals: [{answer: {const: {¦"${case.a}": 1}}}]', "a key cannot"),
        ('cases: [{a: a}, {a: ../b}]\ngoals: [{file: ¦"${case.a}", is: 1}]', "(case s/2, at"),
        (
            "cases: [{id: 1}]\n"
            "tools: {t: {input: {case_id: integer}, mock: {row: 'SELECT ¦:case_id'}}}",
            "both an argument and",
        ),
        (
            "cases: [{id: '7'}]\ntools: {t: {input: {id: integer}, mock: {result: 1}}}\n"
            'rules: [{never: {tool: t, args: {id: ¦"${case.id}"}}}]',
            "can never match",
        ),
    ],
)
def test_a_bad_use(refusal, text, cause):
    assert cause in refusal({"s.yaml": f"task: t\n{text}\n"})


def test_a_number_in_another_spelling_is_not_bound_as_text(refusal):
    files = {"s.yaml": "task: t\ncases: c.csv", "c.csv": "id;total\n1;3\n2;¦12,5\n"}
    assert "holds numbers" in refusal(files)
