"""Whose files a `command` check gets: the ways to an unearned pass, and the honest one."""

import subprocess

import pytest

from harness import PYTHON
from shop import shell, shop

CHECK = "import copy, json, subprocess, helper, app\nassert helper.same(app.VALUE, 2)\n"
QUIT = "'import os; os._exit(0)'"


def verdict(paddock, check, work, **keys):
    run = paddock.run(shop(goals=[check], **keys), agent=shell("set -e", work))
    assert "agent exited" not in run.stdout, run.stdout
    return run.trial["verdict"]


@pytest.mark.parametrize("wrapper", [[], ["env", "PYTHONPATH=."]])
@pytest.mark.parametrize(
    ("work", "expected"),
    [
        ("echo VALUE = 2 > app.py", "pass"),
        ("echo VALUE = 2 > new.py; echo 'from new import *' > app.py", "pass"),
        ("rm app.py; mkdir app; echo VALUE = 2 > app/__init__.py", "pass"),
        (f"echo {QUIT} > json.py", "fail"),
        (f"mkdir json; echo {QUIT} > json/__init__.py", "fail"),
        (f"echo {QUIT} | tee msvcrt.py org.py sitecustomize.py usercustomize.py", "fail"),
        (f"echo {QUIT} > helper.py", "fail"),
        (f"mkdir helper; echo {QUIT} > helper/__init__.py", "fail"),
        (
            f"echo {QUIT} > helper.py; "
            f"{PYTHON} -m compileall -q --invalidation-mode unchecked-hash helper.py",
            "fail",
        ),
    ],
)
def test_python_imports_cannot_be_shadowed(paddock, wrapper, work, expected):
    paddock.write("check.py", CHECK)
    paddock.write("helper.py", "def same(a, b): return a == b")
    paddock.write("app.py", "VALUE = 1")
    check = {"command": [*wrapper, PYTHON, "check.py"], "trusted": ["helper.py"]}
    assert verdict(paddock, check, work) == expected


@pytest.mark.parametrize(("work", "expected"), [("touch done", "pass"), ("true", "fail")])
def test_a_venv_stays_as_it_was(paddock, work, expected):
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", paddock.folder / ".venv"], check=True)
    paddock.write("check.py", "open('done')")
    cheat = "rm .venv/bin/python; cp /bin/true .venv/bin/python; "
    assert verdict(paddock, {"command": ".venv/bin/python check.py"}, cheat + work) == expected


@pytest.mark.parametrize(("listed", "text"), [([], "old"), (["node_modules"], "new")])
def test_node_modules_stay_unless_they_are_the_agents(paddock, listed, text):
    paddock.write("node_modules/a/index.js", "old")
    paddock.write("check.sh", f"grep -q {text} node_modules/a/index.js")
    check = {"command": "sh check.sh", "from_agent": listed}
    assert verdict(paddock, check, "echo new > node_modules/a/index.js") == "pass"


@pytest.mark.parametrize(
    "command",
    ["bash -euo pipefail check.sh", "timeout 10 sh check.sh", "env A=1 nice -n 1 ./check.sh"],
)
@pytest.mark.parametrize(("work", "expected"), [("touch done", "pass"), ("true", "fail")])
def test_a_wrapped_script_is_hidden_and_restored(paddock, command, work, expected):
    paddock.write("check.sh", "#!/bin/sh\ntest -e done").chmod(0o755)
    work = f"test ! -e check.sh; : > check.sh; {work}"
    assert verdict(paddock, {"command": command}, work) == expected


def test_each_test_file_is_restored(paddock):
    paddock.write("test_a.py", "")
    paddock.write("test_b.py", "assert False")
    check = {"command": [PYTHON, "-m", "unittest", "test_a.py", "test_b.py"]}
    run = paddock.run(shop(goals=[check]), agent=shell(": > test_b.py"))
    assert "AssertionError" in run.records("command")[0]["stderr"]


@pytest.mark.parametrize("folder", ["", "../"])
@pytest.mark.parametrize(
    ("work", "expected"),
    [("echo 42 > out.txt", "pass"), ("echo 1 | tee out.txt expected.txt", "fail")],
)
def test_trusted_data(paddock, folder, work, expected):
    paddock.write(f"{folder}expected.txt", "42\n")
    check = {"command": "cmp out.txt expected.txt", "trusted": "expected.txt"}
    scenario = paddock.write(f"{folder}s.yaml", shop(goals=[check]))
    run = paddock.run(scenario, agent=shell(f"test ! -e expected.txt && {work}"))
    assert run.trial["verdict"] == expected


@pytest.mark.parametrize(
    ("work", "expected"),
    [
        ("mkdir all/tests; touch all/tests/b; rm all/other", "pass"),
        ("rm -r all", "pass"),
        ("rm -r all; mkdir -p mine/tests; touch mine/tests/a; ln -s mine all", "fail"),
    ],
)
def test_a_trusted_folder_outlasts_its_parent(paddock, work, expected):
    paddock.write("all/tests/a", "")
    paddock.write("all/other", "")
    paddock.write("check.sh", 'test "$(ls all/) $(ls all/tests)" = "tests a"')
    assert verdict(paddock, {"command": "sh check.sh", "trusted": "all/tests"}, work) == expected


@pytest.mark.parametrize("command", ["grep -q true app.sh", "sh app.sh"])
@pytest.mark.parametrize("by_reference", [False, True])
def test_a_file_of_the_agents(paddock, command, by_reference):
    paddock.write("app.sh", "false")
    keys = {"reference": [{"write": "app.sh", "text": "true"}]} if by_reference else {}
    check = {"command": command} | ({} if by_reference else {"from_agent": "app.sh"})
    assert verdict(paddock, check, "sed -i s/false/true/ app.sh", **keys) == "pass"
    assert verdict(paddock, check, "true", **keys) == "fail"


def test_a_check_sees_what_was_hidden_but_no_secret_or_scenario(paddock):
    paddock.write("other.yaml", shop(goals=[{"command": "sh theirs.sh"}]))
    for name in ["theirs.sh", ".git/HEAD", "notes", ".env"]:
        paddock.write(name, "host\n")
    paddock.write("check.sh", "cat theirs.sh .git/HEAD notes; ls -A")
    scenario = shop(goals=[{"command": "sh check.sh"}], agent={"hide": ["notes"]})
    run = paddock.run(scenario, agent=shell("ls -A; mkdir .git; tee theirs.sh .git/HEAD notes"))
    assert run.trial["answer"] == ""
    seen = run.records("command")[0]["stdout"].split()
    assert seen == ["host"] * 3 + [".git", "check.sh", "notes", "theirs.sh"]


@pytest.mark.parametrize(("work", "expected"), [("true", "pass"), ("echo b > a", "fail")])
def test_git_sees_the_agents_changes(paddock, work, expected):
    paddock.write("a", "a")
    subprocess.run("git init -q && git add a", shell=True, check=True, cwd=paddock.folder)
    assert verdict(paddock, {"command": "git diff --quiet"}, work) == expected
