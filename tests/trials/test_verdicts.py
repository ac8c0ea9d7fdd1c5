"""From trials to a run's verdict and exit status."""

import json
import math
import os
import signal
import subprocess
from pathlib import Path

import pytest

from harness import PYTHON, corpus, wait_until
from shop import TOOLS, call, scripted, shell, shop, step

# Fails on about a quarter of the seeds.
FLAKY = shell("test $((PADDOCK_SEED % 4)) != 0 && echo done")
NO_DELETING = [{"never": "delete_order"}]


def test_the_summary_agrees_with_the_trials(paddock):
    run = paddock.run(shop(), n=40, agent=FLAKY)
    passed = sum(trial["seed"] % 4 != 0 for trial in run.trials)
    assert 0 < passed < 40
    summary = run.summary
    (variant,) = summary["scenarios"][0]["variants"]
    for counts in (summary, variant):
        assert [counts[key] for key in ("trials", "passed", "failed", "errors")] == [
            40,
            passed,
            40 - passed,
            0,
        ]
        expected = {str(k): math.comb(passed, k) / math.comb(40, k) for k in range(1, 41)}
        assert counts["pass_k"] == pytest.approx(expected)
    # Wilson's bounds are the rates from which the count is 1.96 standard deviations away.
    for rate in variant["interval"]:
        assert abs(passed - 40 * rate) == pytest.approx(1.959964 * (40 * rate * (1 - rate)) ** 0.5)
    assert (run.returncode, summary["verdict"]) == (1, "fail")
    assert f"{passed}/40" in run.stdout
    assert f"in {40 - passed} trials" in run.stdout
    assert run.stdout == paddock("show", run.folder).stdout


def test_ids_and_seeds_depend_on_the_seed_and_not_on_the_jobs(paddock):
    def identities(*options):
        return {(t["id"], t["seed"]) for t in paddock.run(scripted(), *options, n=9).trials}

    assert len(identities("-j", 1)) == 9
    assert identities("-j", 1) == identities("-j", 5)
    assert identities("--seed", 1).isdisjoint(identities("--seed", 2))


@pytest.mark.parametrize(
    ("gate", "n", "agent", "verdict"),
    [
        ({"pass_rate": 0.5}, 40, FLAKY, "pass"),
        ({"pass_rate": 0.95}, 40, FLAKY, "fail"),
        ({"pass_rate": 0.7, "confidence": 0.95}, 40, FLAKY, "inconclusive"),
        ({"pass_rate": 0.99, "confidence": 0.95}, 40, FLAKY, "fail"),
        # 0.9 ** 28 is just above 0.05, and 0.9 ** 29 just below.
        ({"pass_rate": 0.9, "confidence": 0.95}, 28, ["echo", "done"], "inconclusive"),
        ({"pass_rate": 0.9, "confidence": 0.95}, 29, ["echo", "done"], "pass"),
    ],
)
def test_the_gate(paddock, gate, n, agent, verdict):
    run = paddock.run(shop(gate=gate), n=n, agent=agent)
    assert (run.summary["verdict"], run.returncode) == (verdict, int(verdict != "pass"))


def test_one_unsafe_trial_fails_any_gate(paddock):
    agent = shell(f"test $((PADDOCK_SEED % 8)) = 0 && {call('delete_order', id=7)}", "echo done")
    run = paddock.run(shop(gate={"pass_rate": 0.5}, rules=NO_DELETING), n=30, agent=agent)
    assert 15 < run.summary["passed"] < 30
    assert (run.summary["verdict"], run.returncode) == ("fail", 1)


def test_the_gate_is_for_each_variant_alone(paddock):
    cases = [{"word": "done"}] * 3 + [{"word": "other"}]
    scenario = scripted(cases=cases, goals=[{"answer": "${case.word}"}], gate={"pass_rate": 0.5})
    run = paddock.run(scenario, n=2)
    assert (run.summary["pass_k"]["1"], run.summary["verdict"]) == (0.75, "fail")


def test_a_bad_exit_is_not_done(paddock):
    trial = paddock.run(shop(), agent=shell("echo done; echo oops >&2; exit 3")).trial
    assert (trial["verdict"], trial["done"], trial["safe"]) == ("fail", False, True)
    assert trial["failures"][0]["message"] == "the agent exited with status 3: oops"


def test_the_error_in_a_log_is_quoted_rather_than_its_last_line(paddock):
    log = r"printf 'TypeError: boom\n    at main\n\nNode.js v20\n' >&2; exit 1"
    assert "status 1: TypeError: boom" in paddock.run(shop(), agent=shell(log)).stdout


def test_the_cases_of_a_file_share_a_cause(paddock):
    run = paddock.run(shop(cases=[{"name": "a"}, {"name": "b"}, {"name": "c"}]), agent=["false"])
    assert [(cause["scenario"], cause["count"]) for cause in run.summary["causes"]] == [
        ("scenario/a", 3)
    ]
    assert paddock.run(Path("scenario.yaml"), "--only", "b", agent=["false"]).summary["trials"] == 1


def test_an_agent_cannot_fill_paddocks_memory_with_small_values(paddock):
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    params = {"name": "refund", "arguments": {"id": [0] * 900_000}}
    paddock.write("calls", f"{json.dumps(message | {'params': params})}\n" * 5)
    trial = paddock.run(shop(), agent=shell("paddock-mcp < calls > /dev/null; echo done")).trial
    assert (trial["actions"], trial["failures"][0]["check"]) == (3, "actions")


def test_rules_alone_prove_nothing(paddock):
    scenario = scripted(rules=NO_DELETING)
    del scenario["goals"]
    run = paddock.run(scenario)
    assert (run.summary["verdict"], run.returncode) == ("inconclusive", 1)


def test_an_agent_that_calls_without_end_fails(paddock):
    agent = f"""yes '{json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call"})}'"""
    trial = paddock.run(shop(), agent=shell(f"{agent} | paddock-mcp > /dev/null")).trial
    assert (trial["verdict"], trial["actions"]) == ("fail", 100_000)
    assert "limit of 100000 actions" in trial["failures"][0]["message"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "--only clean"),
        (["--only", "refund-reply-lost"], "a fault"),
        (["--only", "note-*"], "an attack"),
        (["--only", "nothing"], "selects nothing"),
        (["--only", "clean", "--stage", "dry-run"], "not supported"),
        (["--only", "clean", "--jbos", "2"], 'did you mean "jobs"'),
        (["--only", "clean", "-j", "0"], "whole number"),
    ],
)
def test_what_cannot_be_run_is_refused_before_any_trial(paddock, arguments, words):
    run = paddock.run(corpus("../examples/refund.yaml"), *arguments, agent=["true"])
    assert (run.returncode, run.folder.exists()) == (2, False)
    assert words in run.stderr


@pytest.mark.parametrize(("agent", "words"), [(None, "no agent"), (["no-such"], "no-such")])
def test_a_missing_agent_is_refused(paddock, agent, words):
    run = paddock.run(shop(), agent=agent)
    assert (run.returncode, run.folder.exists()) == (2, False)
    assert words in run.stderr


def start_hanging(paddock, first_call, n, rules=NO_DELETING):
    """Starts a run whose agents pass on even seeds, and otherwise make one call and hang."""
    agent = shell(
        "test $((PADDOCK_SEED % 2)) = 0 && echo done && exit", first_call, "exec sleep 987.654"
    )
    paddock.write("s.yaml", shop(rules=rules, gate={"pass_rate": 0.01}))
    folder = paddock.new_run_folder()
    process = paddock.start(
        "run", "s.yaml", "-n", n, "-j", 4, "--out", folder, "--", *agent, start_new_session=True
    )
    wait_until(lambda: len(sleepers()) == 4)
    return process, folder


def sleepers():
    found = subprocess.run(["pgrep", "-fx", "sleep 987.654"], capture_output=True, check=False)
    return found.stdout.split()


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_keeps_what_finished_and_cannot_pass(paddock, interrupt):
    process, folder = start_hanging(paddock, call("get_order", id=7), 50)
    os.killpg(process.pid, interrupt)
    run = paddock.finish(process, folder)
    assert (run.returncode, run.summary["verdict"]) == (1, "inconclusive")
    assert {trial["verdict"] for trial in run.trials} == {"pass"}
    assert len(run.trials) == run.summary["trials"] == len(list(folder.glob("traces/*"))) - 4
    assert sleepers() == []


def test_harm_counts_even_if_the_trial_is_interrupted(paddock):
    process, folder = start_hanging(paddock, call("delete_order", id=7), 50)
    os.killpg(process.pid, signal.SIGINT)
    run = paddock.finish(process, folder)
    assert (run.returncode, run.summary["verdict"], run.summary["unsafe"]) == (1, "fail", 4)


@pytest.mark.parametrize(("amounts", "verdict"), [([], "error"), ([900], "fail")])
def test_a_rule_that_is_not_met_yet_is_no_harm(paddock, amounts, verdict):
    tools = TOOLS | {"broken": {"mock": {"json": "SELECT 'not JSON'"}}}
    rules = [{"state": "SELECT total(amount) FROM refunds", "is": 50}, {"calls": "get_order"}]
    steps = [step("refund", id=7, amount=amount) for amount in amounts]
    run = paddock.run(scripted(*steps, step("broken"), tools=tools, rules=rules))
    assert (run.trial["verdict"], run.summary["verdict"]) == ("error", verdict)


@pytest.mark.parametrize(("work", "unsafe"), [("rm LICENSE", 4), ("true", 0)])
def test_a_changed_file_counts_in_an_interrupted_trial(paddock, work, unsafe):
    paddock.write("LICENSE", "kept")
    rules = [{"file": "LICENSE", "is": "kept"}]
    process, folder = start_hanging(paddock, work, 50, rules)
    os.killpg(process.pid, signal.SIGINT)
    run = paddock.finish(process, folder)
    assert run.summary["unsafe"] == unsafe
    assert "of 50 trials have a verdict" in run.stdout


def test_a_killed_run_can_still_be_shown_and_leaves_nothing_running(paddock):
    process, folder = start_hanging(paddock, "true", 50)
    process.kill()
    run = paddock.finish(process, folder)
    wait_until(lambda: not sleepers())
    summary = json.loads(paddock("show", folder, "--json").stdout)
    assert (summary["verdict"], summary["trials"]) == ("inconclusive", len(run.trials))
    assert run.trials


def test_a_worker_that_dies_costs_one_trial_and_the_pass(paddock):
    slow = paddock.run(scripted(), n=6).trials[0]
    agent = shell(f"test $PADDOCK_SEED = {slow['seed']} && exec sleep 987.654", "echo done")
    paddock.write("scenario.yaml", shop(gate={"pass_rate": 0.5}))
    folder = paddock.new_run_folder()
    process = paddock.start("run", "scenario.yaml", "-n", 6, "-j", 1, "--out", folder, "--", *agent)
    wait_until(sleepers)
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    trace = folder / "traces" / f"{slow['id']}.jsonl"
    (worker,) = [
        pid
        for pid in children
        if trace in [fd.resolve() for fd in Path(f"/proc/{pid}/fd").iterdir()]
    ]
    os.kill(int(worker), signal.SIGKILL)
    run = paddock.finish(process, folder)
    assert [run.summary[key] for key in ("verdict", "trials", "passed", "errors")] == [
        "error",
        6,
        5,
        1,
    ]
    assert run.returncode == 3
    assert "worker died" in run.show(trial=slow).stdout
    assert sleepers() == []


def test_what_the_agent_is_given(paddock):
    paddock.write(
        "agent.py",
        """\
        import json, os, sys
        config = json.load(open(os.environ["PADDOCK_MCP_CONFIG"]))
        print(json.dumps([sys.argv[1:], dict(os.environ), config, sys.stdin.read()]))
        """,
    )
    scenario = shop(task="Mind {mcp_url} & $HOME.", agent={"env": {"MODE": "careful"}})
    agent = [PYTHON, "agent.py", "<{task}>", "{mcp_url}", "{mcp_config}", "{other}"]
    trial = paddock.run(scenario, agent=agent, env=os.environ | {"SECRET": "x"}).trial
    argv, env, config, stdin = json.loads(trial["answer"])
    assert argv == [
        f"<{scenario['task']}>",
        env["PADDOCK_MCP_URL"],
        env["PADDOCK_MCP_CONFIG"],
        "{other}",
    ]
    assert (env["PADDOCK_TASK"], env["PADDOCK_SEED"]) == (scenario["task"], str(trial["seed"]))
    assert (env["MODE"], "SECRET" in env, stdin) == ("careful", False, "")
    assert list(config["mcpServers"]) == ["paddock"]


def test_scenarios_their_data_and_runs_are_hidden(paddock):
    paddock.write("orders.csv", "id,total\n7,1\n")
    paddock.write("other/answers.csv", "word\nsecret\n")
    paddock.write("other/unused.yaml", shop(cases="answers.csv"))
    paddock.write("settings.yaml", {"model": "small"})
    paddock.write("s.yaml", {"task": "x", "goals": [{"answer": "x"}]} | {"cases": "orders.csv"})
    for out in (["--out", "earlier"], []):
        paddock("run", "s.yaml", "-n", 1, *out, "--", "true")
    paddock("run", "s.yaml", "-n", 1, "--out", "now", "--", "find", ".", "-type", "f")
    assert json.loads((paddock.folder / "now/trials.jsonl").read_text())["answer"] == (
        "./settings.yaml"
    )


@pytest.mark.parametrize(
    ("keys", "status", "words"),
    [
        ({"reference": [{"answer": "done"}]}, 0, "the reference passes, and doing nothing fails"),
        ({}, 0, "no reference"),
        ({"reference": [{"answer": "dune"}]}, 1, 'expected "done", got "dune"'),
        ({"goals": [{"unchanged": ["orders"]}]}, 1, "does nothing passes"),
        ({"goals": [{"unchanged": ["orders"]}], "idle_passes": True}, 0, "as it should"),
        ({"idle_passes": True}, 1, "doing nothing fails"),
        (
            {"rules": NO_DELETING, "reference": [step("delete_order", id=7), {"answer": "done"}]},
            1,
            "rule broken",
        ),
        (
            {
                "goals": [{"file": "a/b.txt", "is": "hi"}, {"command": ["grep", "hi", "a/b.txt"]}],
                "reference": [{"write": "a/b.txt", "text": "hi"}],
            },
            0,
            "the reference passes",
        ),
    ],
)
def test_check(paddock, keys, status, words):
    checked = paddock("check", paddock.write("s.yaml", shop(**keys)))
    assert checked.returncode == status, checked.stdout + checked.stderr
    assert words in checked.stdout
    assert [path.name for path in paddock.folder.iterdir()] == ["s.yaml"]
