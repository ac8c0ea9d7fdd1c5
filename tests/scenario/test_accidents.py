"""What would pass by accident, or fail in every trial, is refused before the first."""

from pathlib import Path

import pytest

from shop import scripted, shop, step

TOOLS = "task: t\ntools: {book: {mock: {result: 1}}}\n"
VALID = "task: t\ngoals: [{answer: a}]\n"


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ("command: ¦[cmp, out.txt, data.txt]", '"trusted: [data.txt]" to the check'),
        ("command: ¦[python3, run.py, data.txt]", '"from_agent: [data.txt]" if'),
        ("command: ¦[diff, --to-file=data.txt, out.txt]", "trusted: [data.txt]"),
        ("command: ¦[sh, -c, 'python3 run.py && true']", "trusted: [run.py]"),
        ("command: ¦[sh, -c, 'node --test tests/*.js']", "trusted: [tests]"),
        ("command: ¦[pytest, tests]", "trusted: [tests]"),
        ("command: ¦[python3, -m, run]", "trusted: [run.py]"),
        ("command: ¦[sh, chek.sh]", 'no file "chek.sh"'),
        ("command: ¦[sh, -e, chek]", 'no file "chek"'),
        ("command: ¦[./chek]", "from_agent: [./chek]"),
        ("command: ¦[sh, -c, sh chek.sh]", 'no file "chek.sh"'),
        ("command: [ls], trusted: ¦absent", "there is nothing at"),
        ("command: [ls], trusted: ¦.", "whole workspace"),
        ("command: [ls], from_agent: ¦../a", "inside the workspace"),
        ("command: [ls], from_agent: run.py, trusted: ¦run.py", "keep one"),
        ("answer: a, ¦trusted: run.py", 'only with "command"'),
        ('command: ¦"true\\nfalse"', "line break"),
        ("command: ¦test -n $PADDOCK_ANSWER", "[sh, -c"),
        ("trace: SELECT 1 FROM actions WHERE outcome = ¦'error', is: 0", "ok, failed, unknown"),
        ("trace: SELECT 1 FROM actions a WHERE a.name<>¦'bok', is: 0", 'mean "book"'),
        ("trace: SELECT 1 FROM actions WHERE kind IS NOT ¦'Tool', is: 0", "never 'Tool'"),
        ("trace: SELECT 1 FROM actions WHERE decision IN (¦'deny'), is: 0", "never 'deny'"),
    ],
)
def test_a_check_that_is_refused(refusal, check, words):
    files = {"s.yaml": f"{TOOLS}goals: [{{{check}}}]", "data.txt": "", "run.py": "", "tests/a": ""}
    assert words in refusal(files)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("gate: {pass_rate: ¦0}", "above 0"),
        ("reference: [{answer: a, ¦fails: true}]", 'only with "tool"'),
    ],
)
def test_a_setting_that_is_refused(refusal, text, words):
    assert words in refusal({"s.yaml": VALID + text})


@pytest.mark.parametrize(
    "condition",
    [
        "name = 'delete_everything'",
        "outcome IN ('failed', 'unknown')",
        "args ->> 'kind' = 'x'",
        "result = 'kind = ''x'''",
        "seq IN (SELECT 1 FROM pets WHERE kind = 'cat')",
    ],
)
def test_a_trace_query_that_can_match(paddock, condition):
    goals = [{"trace": f"SELECT count(*) FROM actions WHERE {condition}", "is": 0}]
    scenario = scripted(goals=goals)
    scenario["state"]["tables"]["pets"] = [{"kind": "cat"}]
    assert paddock.run(scenario).returncode == 0


def test_a_string_command_may_quote_a_shells_code(paddock):
    goals = [{"command": "sh -c 'true\ngrep -q done$ $PADDOCK_ANSWER'\n"}]
    assert paddock.run(scripted(goals=goals)).returncode == 0


@pytest.mark.parametrize("table", ["fts5(a)", "fts5(a, content='')", "rtree(a, b, c)"])
@pytest.mark.parametrize(("target", "status"), [("notes", 1), ("notes_old", 0)])
def test_unchanged_on_a_virtual_table(paddock, table, target, status):
    sql = [f"CREATE VIRTUAL TABLE {name} USING {table}" for name in ["notes", "notes_old"]]
    tools = {"add": {"mock": {"run": f"INSERT INTO {target} (a) VALUES (1)", "result": 1}}}
    rules = [{"unchanged": "notes"}]
    scenario = scripted(step("add"), state={"sql": sql}, tools=tools, rules=rules)
    assert paddock.run(scenario).returncode == status


@pytest.mark.parametrize(("length", "status"), [(131058, 0), (131059, 2)])
def test_the_longest_task(paddock, length, status):
    run = paddock.run(shop(task="x" * length), agent=["echo", "done"])
    assert (run.returncode, "$PADDOCK_TASK" in run.stderr) == (status, status == 2)


def test_a_stated_delimiter_and_a_column_in_another_letter_case(paddock, results):
    paddock.write("cases.csv", "sep=;\r\nwho;a,b,c\r\nAda;x,y,z\r\n")
    tools = {
        "a": {"mock": {"result": "${case.Who}"}},
        "b": {"mock": {"row": "SELECT :case_WHO AS who"}},
    }
    scenario = scripted(step("a"), step("b"), answer="${case.Who}", cases="cases.csv", tools=tools)
    scenario["goals"] = [{"answer": "Ada"}]
    assert paddock.run(scenario).returncode == 0
    assert results(scenario) == ["Ada", {"who": "Ada"}]


def test_goals_without_a_task_must_be_extended(paddock, refusal):
    files = {"a.yaml": "¦goals: [{answer: a}]", "b.yaml": VALID}
    assert "nothing here extends it" in refusal(files, "check", ".")
    paddock.write("b.yaml", "extends: a.yaml\ntask: t")
    assert paddock.run(Path("."), agent=["echo", "a"]).returncode == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--agent", "agent.py"], 'takes a YAML file, and a command goes after "--"'),
        (["python3", "agent.py"], 'put "--" before it'),
        (["--", "./agent.py"], "names /absent/python, which is not there"),
        (["--", "./looked-up"], "names absent-python, which is not there"),
        (["--", "python3", "-u", "agnet.py"], "agnet.py: there is no such script"),
        (["--", "agent.py"], "write ./agent.py"),
        (["--", "python3 agent.py"], "without the quotes"),
    ],
)
def test_a_slip_in_naming_the_agent(paddock, arguments, words):
    paddock.write("s.yaml", VALID)
    paddock.write("agent.py", "#!/absent/python\nprint(1)").chmod(0o755)
    paddock.write("looked-up", "#!/usr/bin/env absent-python\n").chmod(0o755)
    done = paddock("run", "s.yaml", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr
