"""`extends`, folders, --agent, and what is hidden. "¦" marks the place of an error."""

import re
from pathlib import Path

import pytest

from harness import corpus

VALID = "task: t\ngoals: [{answer: a}]\n"


def write(paddock, files):
    for name, text in files.items():
        paddock.write(name, text)


def checked(paddock, *paths):
    done = paddock("check", *paths)
    assert done.returncode == 0, done.stdout + done.stderr
    return re.findall(r"^ok +(\S+):", done.stdout, re.MULTILINE)


def failed_checks(run):
    return [failure["check"] for failure in run.trial["failures"]]


def test_the_refund_example_loads_as_it_is(paddock):
    assert checked(paddock, corpus("../examples/refund.yaml")) == ["refund"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_yaml_as_editors_save_it(paddock, encoding):
    text = "---\r\ntask: |\r\n  é\r\n  b\r\ngoals: [{answer: a}]\r\n---\r\n"
    run = paddock.run(text.encode(encoding), agent=["echo", "{task}"])
    assert run.trial["answer"] == "é\nb"


def test_anchors_and_merge_keys(results):
    scenario = """
        x-one: &one {a: 1, b: 1, c: 1}
        x-two: &two {b: 2, d: 2}
        task: t
        tools: {t: {mock: {result: {c: 3, <<: [*one, *two]}}}}
        agent: {script: [&call {tool: t}, *call]}
        goals: [{calls: *call}]
    """
    assert results(scenario) == [{"a": 1, "b": 1, "c": 3, "d": 2}] * 2


def test_rules_add_up_once_and_goals_are_replaced(paddock):
    def check(name):
        return [{"name": name, "answer": "never"}]

    files = {
        "lib/root.yaml": {"name": "root", "goals": check("lost"), "rules": check("root")},
        "lib/left.yaml": {"extends": "root.yaml", "goals": check("goal"), "rules": check("left")},
        "lib/right.yaml": {"extends": "../lib/root.yaml", "task": "t", "rules": None},
    }
    write(paddock, files)
    scenario = {"extends": ["lib/left.yaml", "lib/right.yaml"], "rules": check("own")}
    run = paddock.run(scenario, agent=["true"])
    assert sorted(failed_checks(run)) == ["goal", "left", "own", "root"]
    assert run.trial["scenario"] == "scenario"


def test_mappings_merge_and_paths_stay_with_their_file(paddock, results):
    base = """
        task: t
        state: {tables: {t: t.csv}}
        agent: {command: ["false"]}
        tools:
          kept: {mock: {run: INSERT INTO t VALUES (2), result: old}}
          broken: {mock: {run: DELETE FROM t, result: old}}
          read: {mock: {rows: SELECT a FROM t UNION ALL SELECT a FROM u}}
        goals: [{calls: read}]
    """
    write(paddock, {"lib/base.yaml": base, "lib/t.csv": "a\n1\n", "t.csv": "a\n3\n"})
    scenario = """
        extends: lib/base.yaml
        state: {tables: {u: t.csv}}
        agent: {script: [{tool: kept}, {tool: broken}, {tool: read}]}
        tools: {kept: {mock: {result: new}}, broken: {mock: {error: down}}}
    """
    assert results(scenario) == ["new", {"error": "down"}, [{"a": 1}, {"a": 2}, {"a": 3}]]


def test_one_name_in_two_folders_is_two_files(paddock):
    for name in "ab":
        scenario = f"""
            task: t
            state: {{tables: {{t: t.csv}}}}
            goals: [{{state: SELECT folder FROM t, is: {name}}}]
            idle_passes: true
        """
        write(paddock, {f"{name}/{name}.yaml": scenario, f"{name}/t.csv": f"folder\n{name}\n"})
    assert checked(paddock, ".") == ["a", "b"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"s.yaml": "extends: ¦lib/no.yaml"}, "lib/no.yaml: No such file"),
        ({"s.yaml": "extends: ¦s.yaml"}, "cycle"),
        ({"s.yaml": "extends: a/b.yaml", "a/b.yaml": "extends: [¦../s.yaml]"}, "cycle"),
        ({"s.yaml": "extends: b.yaml", "b.yaml": "¦[]"}, "must be a mapping"),
        ({"s.yaml": VALID + "extends: a/b.yaml", "a/b.yaml": "\n¦rule: []"}, '"rules"'),
        ({"s.yaml": VALID + "extends: b.yaml", "b.yaml": "rules: [{never: ¦x}]"}, "unknown tool"),
        ({"s.yaml": VALID + "extends: b.yaml\nrules: []", "b.yaml": "rules: ¦{a: b}"}, "a list"),
    ],
)
def test_a_bad_base(refusal, files, cause):
    assert cause in refusal(files)


def test_a_folder_gives_its_scenarios_in_order_and_nothing_else(paddock):
    files = {
        "b.yml": VALID,
        "a/z.yaml": "extends: ../c.yaml",
        "c.yaml": VALID,
        "base.yaml": "rules: [{answer: a}]",
        "agent.yaml": "command: [a]\nenv: {A: b}",
        "notes.txt": VALID,
        "empty.yaml": "",
        ".old/d.yaml": VALID,
        "compose.yaml": "name: shop\nservices: {db: {image: postgres}}",
        "yamllint.yaml": "extends: default\nrules: {line-length: disable}",
        "role.yaml": "kind: Role\nrules: [{verbs: [get]}]\n---\nkind: Pod",
        "chart.yaml": "a: {{ .Values.a }}\n{{- end }}",
        "train.yaml": "task: detect\nepochs: 3\nbatch: 16\nimgsz: 640",
        "list.yaml": "- task: Build@1",
    }
    write(paddock, files)
    (paddock.folder / "a/loop").symlink_to("..")
    assert checked(paddock, ".", "c.yaml", "a") == ["z", "b", "c"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("¦taks: t\ngoals: [{answer: a}]", 'did you mean "task"?'),
        ("¦prompt: t\ntools: {t: {mock: {result: 1}}}", 'unknown key "prompt"'),
        ("extends: base.yaml\n¦Task: t", 'did you mean "task"?'),
        ("¦extend: a.yaml\nrules: [{never: t}]", 'did you mean "extends"?'),
        ("extends: ¦missing.yaml", "No such file"),
        ("task: t\n¦gaols: [{answer: a}]", 'did you mean "goals"?'),
        ("task: a¦: b", "not valid YAML"),
        ("¦task: t", "no checks"),
        (VALID + "name: ¦a", 'duplicate scenario name "a", also in all/a.yaml'),
    ],
)
def test_a_broken_scenario_is_not_dropped_from_a_folder(refusal, text, cause):
    files = {"all/a.yaml": VALID, "all/base.yaml": "goals: [{answer: a}]", "all/s.yaml": text}
    assert cause in refusal(files, "check", "all")


@pytest.mark.parametrize(("path", "cause"), [("all", "no scenarios"), ("no.yaml", "No such file")])
def test_nothing_to_run(paddock, path, cause):
    write(paddock, {"all/base.yaml": "goals: [{answer: a}]", "s.yaml": VALID})
    done = paddock("check", "s.yaml", path)
    assert done.returncode == 2
    assert f"{path}: {cause}" in done.stderr


def test_an_agent_file_is_merged_over_the_scenarios_agent(paddock):
    files = {
        "agents/a.yaml": "command: sh agent.sh 'two words' 1.10\nenv: {B: 007, C: 1.10}",
        "agents/agent.sh": 'echo "$A $B $C $1|$2"',
    }
    write(paddock, files)
    scenario = VALID + "agent: {script: [], env: {A: no, B: old}}"
    run = paddock.run(scenario, "--agent", "agents/a.yaml")
    assert run.trial["answer"] == "no 007 1.10 two words|1.10"
    run = paddock.run(scenario, "--agent", "agents/a.yaml", agent=["printenv", "B"])
    assert run.trial["answer"] == "007"


def test_an_error_in_an_agent_file_points_into_it(refusal):
    files = {"s.yaml": VALID, "a.yaml": "env: {}\n¦comand: a"}
    assert '"command"' in refusal(files, "run", "s.yaml", "--agent", "a.yaml")


@pytest.mark.parametrize("running", ["full.yaml", "other.yaml"])
def test_what_a_scenario_names_is_hidden_whether_or_not_it_runs(paddock, running):
    full = """
        extends: base.txt
        cases: cases.csv
        state: {sql: seed.sql, tables: {t: {file: t.jsonl}}}
        tools: {t: {mock: {command: python3 -u mock.py}}}
        goals: [{command: [sh, check.sh, output.txt], from_agent: output.txt}]
    """
    files = {
        "full.yaml": full,
        "other.yaml": VALID,
        "broken.yaml": "goals: [",
        "base.txt": "task: t",
        "cases.csv": "a\n1",
        "seed.sql": "",
        "t.jsonl": '{"a": 1}',
        "mock.py": "",
        "check.sh": "",
        "output.txt": "",
        "compose.yaml": "services: {}\nstate: up",
    }
    write(paddock, files)
    run = paddock.run(Path(running), agent=["ls"])
    assert run.trial["answer"].split() == ["compose.yaml", "output.txt"]
