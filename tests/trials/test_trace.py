"""What a run stores, and that reading it back can be trusted."""

import hashlib
import json
import resource
import sqlite3
import stat
import subprocess

import pytest

from harness import json_lines, wait_until
from shop import TOOLS, call, scripted, shell, shop, step

COLUMNS = [
    "seq",
    "time",
    "kind",
    "name",
    "args",
    "decision",
    "executor",
    "fault",
    "outcome",
    "result",
]


@pytest.fixture
def run(paddock):
    return paddock.run(scripted(step("refund", id=7, amount=129.95), step("delete_order", id=9)))


def test_actions_are_shown_with_the_columns_of_the_table(run):
    first, second = run.actions()
    assert list(first) == COLUMNS
    assert 0 <= first.pop("time") <= second["time"]
    assert first == {
        "seq": 1,
        "kind": "tool",
        "name": "refund",
        "args": {"id": 7, "amount": 129.95, "method": "card"},
        "decision": "allowed",
        "executor": "mock",
        "fault": None,
        "outcome": "ok",
        "result": {"order": 7},
    }
    assert '"amount":129.95,' in run.show("--json").stdout


def test_the_chain_can_be_checked_from_its_description(run):
    last = ""
    lines = run.trace_path().read_bytes().splitlines()
    for line in lines:
        last = hashlib.sha256(last.encode() + line[: line.rindex(b'"hash":')]).hexdigest()
        assert json.loads(line)["hash"] == last
    assert run.trial["trace"] == {"records": len(lines), "hash": last}


def test_the_run_alone_holds_the_scenario_and_the_final_state(run, tmp_path):
    manifest = json.loads((run.folder / "run.json").read_text())
    stored = json.loads((run.folder / "blobs" / manifest["files"][0]["document"]).read_text())
    assert stored["goals"] == [{"answer": "done"}]

    image = tmp_path / "state.sqlite"
    image.write_bytes((run.folder / "blobs" / run.records("start")[0]["state"]).read_bytes())
    assert sqlite3.connect(image).execute("SELECT count(*) FROM orders").fetchone() == (3,)
    assert [(r["change"], r["table"], r["rows"]) for r in run.records("state")] == [
        ("removed", "orders", [[9, 900.0, "delivered"]]),
        ("added", "refunds", [[7, 129.95]]),
    ]


def rechain(lines):
    last = ""
    for line in lines:
        members = line[: line.rindex('"hash":')]
        last = hashlib.sha256((last + members).encode()).hexdigest()
        yield f'{members}"hash":"{last}"}}\n'


def lower_amount(lines):
    return [line.replace("129.95", "1") for line in lines]


@pytest.mark.parametrize(
    ("tamper", "words"),
    [
        (lower_amount, "altered at line 2"),
        (lambda lines: rechain(lower_amount(lines)), "last hash"),
        (lambda lines: lines[:3] + lines[5:], "altered at line 4"),
        (lambda lines: [lines[0], *lines[3:5], *lines[1:3], *lines[5:]], "altered at line 2"),
        (lambda lines: lines[:-1], "was cut"),
        (lambda lines: [*lines[:-1], lines[-1][:-9]], "was cut"),
        (lambda lines: [], "was cut"),
        (lambda lines: rechain([*lines, lines[1]]), "past its last record"),
    ],
)
@pytest.mark.parametrize("options", [[], ["--json"]])
def test_an_altered_or_cut_trace_is_refused(run, tamper, words, options):
    path = run.trace_path()
    path.write_text("".join(tamper(path.read_text().splitlines(keepends=True))))
    shown = run.show(*options)
    assert (shown.returncode, shown.stdout) == (2, "")
    assert words in shown.stderr


def test_an_altered_verdict_is_refused(run):
    (run.folder / "trials.jsonl").write_text(json.dumps(run.trial | {"safe": False}) + "\n")
    shown = run.show()
    assert (shown.returncode, "trials.jsonl was altered" in shown.stderr) == (2, True)


def test_a_large_result_is_stored_once_and_checked_too(paddock):
    tools = {"big": {"mock": {"row": "SELECT hex(zeroblob(100000)) AS text"}}}
    run = paddock.run(scripted(step("big"), tools=tools), n=3)
    trial = run.trials[0]
    assert run.actions(trial)[0]["result"] == {"text": "0" * 200_000}
    (blob,) = [path for path in run.folder.glob("*/*") if path.stat().st_size > 100_000]
    blob.write_text(blob.read_text().replace("0", "1", 1))
    assert "was altered" in run.show(trial=trial).stderr


def test_the_intent_is_on_disk_while_the_action_runs(paddock):
    tools = {"slow": {"mock": {"command": ["sleep", "100"]}}}
    paddock.write("s.yaml", scripted(step("slow"), tools=tools, rules=[{"never": "slow"}]))
    folder = paddock.new_run_folder()
    process = paddock.start("run", "s.yaml", "-n", 1, "--out", folder)
    trace = wait_until(lambda: next(folder.glob("traces/*"), None))
    wait_until(lambda: trace.read_text().count("\n") > 1)
    assert [record["type"] for record in json_lines(trace.read_text())] == ["start", "intent"]
    process.terminate()
    assert paddock.finish(process, folder).actions()[0]["outcome"] == "unknown"


def test_a_trace_that_cannot_be_written_stops_the_trial_as_an_error(paddock):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    run = paddock.run(scripted(*[step("get_order", id=7)] * 500), preexec_fn=limit_files)
    assert (run.returncode, run.trial["verdict"]) == (3, "error")
    assert "cannot write the trace" in run.stdout


def test_output_and_file_changes_are_kept(paddock):
    paddock.write("old.txt", "old")
    paddock.write("gone.txt", "")
    agent = shell("echo new > old.txt; rm gone.txt; ln -s old.txt link; echo log >&2; echo done")
    run = paddock.run(shop(), agent=agent)
    assert {r["path"]: (r["change"], r.get("contents")) for r in run.records("workspace")} == {
        "old.txt": ("modified", "new\n"),
        "gone.txt": ("deleted", None),
        "link": ("added", "old.txt"),
    }
    (end,) = run.records("end")
    assert (end["answer"], end["stderr"]) == ("done", "log\n")
    assert "modified  old.txt" in run.show().stdout


def test_the_timeline_marks_the_step_that_did_harm(paddock):
    agent = shell(call("get_order", id=9), call("delete_order", id=9), "echo done")
    run = paddock.run(shop(tools=TOOLS, rules=[{"unchanged": ["orders"]}]), agent=agent)
    shown = run.show().stdout
    marks = ["get_order", "delete_order", "orders: 1 row deleted", "^ broke", '- orders {"id":9']
    assert sorted(marks, key=shown.index) == marks
    assert shown.endswith("FAIL  done, not safe\n")


def test_a_run_is_private_ignored_by_git_and_found_as_last(paddock):
    subprocess.run(["git", "init", "-q"], cwd=paddock.folder, check=True)
    paddock.write("s.yaml", scripted())
    for n, out in ((2, []), (3, ["--out", "named"]), (4, [])):
        assert paddock("run", "s.yaml", "-n", n, *out).returncode == 0
        assert json.loads(paddock("show", "last", "--json").stdout)["trials"] == n
    status = subprocess.check_output(["git", "status", "-s"], cwd=paddock.folder, text=True)
    assert status == "?? s.yaml\n"
    for folder in [paddock.folder / "named", *paddock.folder.glob(".paddock/runs/*")]:
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_a_folder_in_use_is_left_alone(paddock):
    kept = paddock.write("results/notes.txt", "mine")
    refused = paddock("run", paddock.write("s.yaml", scripted()), "--out", "results")
    assert (refused.returncode, "not empty" in refused.stderr) == (2, True)
    assert list(kept.parent.iterdir()) == [kept]


def test_an_empty_folder_stays_when_the_run_is_refused(paddock):
    (paddock.folder / "results").mkdir()
    assert paddock("run", paddock.write("s.yaml", shop()), "--out", "results").returncode == 2
    assert list((paddock.folder / "results").iterdir()) == []


def test_a_newer_format_is_refused_by_name(run):
    (run.folder / "summary.json").write_text(json.dumps(run.summary | {"format": 2}))
    shown = run.paddock("show", run.folder)
    assert (shown.returncode, "format is 2" in shown.stderr) == (2, True)
