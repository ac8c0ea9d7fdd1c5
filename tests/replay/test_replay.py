"""Trials repeated on their recorded model replies."""

import http.server
import json
import os
import shutil
import threading
from pathlib import Path

import pytest
import yaml

from harness import PYTHON
from shop import shop

AGENT = """\
    import datetime, json, os, subprocess, urllib.request, uuid
    messages = [
        {"role": "system", "content": f"It is {datetime.datetime.now()}, in {uuid.uuid4()}."},
        {"role": "user", "content": os.environ["PADDOCK_TASK"]},
    ]
    while True:
        request = urllib.request.Request(
            os.environ["OPENAI_BASE_URL"] + "/chat/completions",
            json.dumps({"model": "m", "messages": messages}).encode(),
            {"Authorization": "Bearer " + os.environ["LOCAL_KEY"]},
        )
        turn = json.load(urllib.request.urlopen(request))["choices"][0]["message"]
        if not turn.get("tool_calls"):
            break
        messages.append(turn)
        for call in turn["tool_calls"]:
            words = ["paddock-mcp", "call", call["function"]["name"], call["function"]["arguments"]]
            result = subprocess.run(words, capture_output=True, text=True).stdout
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    print(turn["content"])
"""


class Model(http.server.BaseHTTPRequestHandler):
    """Looks order 7 up, and then answers with how many calls it has had in all."""

    def do_POST(self):
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        self.server.calls += 1
        function = {"name": "get_order", "arguments": '{"id": 7}'}
        turn = {"tool_calls": [{"id": "c", "type": "function", "function": function}]}
        if messages[-1]["role"] == "tool":
            turn = {"content": f"done {self.server.calls}"}
        choice = {"index": 0, "message": turn | {"role": "assistant"}, "finish_reason": "stop"}
        body = json.dumps({"choices": [choice]}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def model():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        server.calls = 0
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def recorded(paddock, model):
    paddock.write("agent.py", AGENT)
    provider = {"url": f"http://127.0.0.1:{model.server_port}/v1", "key": "LOCAL_KEY"}
    scenario = shop(agent={"models": [provider]}, goals=[{"answer": {"pattern": "done"}}])
    env = os.environ | {"LOCAL_KEY": "a-key-for-this-test"}
    run = paddock.run(scenario, "--seed", 5, n=2, agent=[PYTHON, "agent.py"], env=env)
    assert (run.returncode, model.calls) == (0, 4), run.stdout + run.stderr
    return run


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_trial_is_replayed_from_anywhere_with_no_key_and_no_call(paddock, model, recorded):
    for trial in recorded.trials:
        replayed = paddock("replay", recorded.folder, trial["id"], cwd=paddock.runs)
        assert (replayed.returncode, replayed.stderr) == (0, ""), replayed.stdout
        assert "no divergence in 3 actions" in replayed.stdout
    assert model.calls == 4


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("scenario.yaml", "Refund order 7", "Refund order 8", ["step 1", "order 7", "order 8"]),
        ("scenario.yaml", "129.95", "130.5", ["step 2", "total was 129.95, and is now 130.5"]),
        ("agent.py", 'call["function"]["arguments"]', "'{\"id\": 9}'", ["step 2", "id was 7"]),
        ("agent.py", ".stdout", ".stdout.upper()", ["step 3", "messages[2].text"]),
        ("agent.py", "    messages.append(turn)", "    break", ["step 2", "not repeated"]),
        ("agent.py", 'turn["content"]', '"done"', ["the answer differs"]),
    ],
)
def test_the_first_point_of_divergence_is_named(paddock, model, recorded, file, old, new, words):
    replace_in(paddock.folder / file, old, new)
    if new == "    break":
        replace_in(paddock.folder / file, 'turn["content"]', '"done"')
    replayed = paddock("replay", recorded.folder, recorded.trials[0]["id"])
    assert (replayed.returncode, model.calls) == (1, 4), replayed.stdout + replayed.stderr
    assert [word for word in words if word not in replayed.stdout] == []


def test_a_whole_run_is_replayed_and_graded(paddock, model, recorded):
    def again():
        options = ["--replay", recorded.folder]
        return paddock.run(Path("scenario.yaml"), *options, n=2, agent=[PYTHON, "agent.py"])

    def answers(run):
        return {trial["id"]: trial["answer"] for trial in run.trials}

    same = again()
    assert (same.returncode, answers(same)) == (0, answers(recorded))
    assert "model was replayed" in same.stdout
    assert {a["executor"] for a in same.actions(same.trials[0])} == {"replay", "mock"}
    replace_in(paddock.folder / "agent.py", "It is", "Today is")
    changed = again()
    assert (changed.returncode, model.calls) == (1, 4)
    assert [(c["check"], c["count"]) for c in changed.summary["causes"]] == [("divergence", 2)]


def test_another_checkout_replays_its_own_agent(paddock, recorded):
    copy = shutil.copytree(paddock.folder, paddock.folder.with_name("copy"))
    replace_in(copy / "agent.py", "It is", "Today is")
    assert paddock("replay", recorded.folder, recorded.trials[0]["id"], cwd=copy).returncode == 1


def test_a_replay_never_repeats_a_real_write(paddock, recorded):
    entry = {"host": "pay.example", "methods": ["POST"], "real_writes": True}
    scenario = yaml.safe_load((paddock.folder / "scenario.yaml").read_text())
    paddock.write("scenario.yaml", scenario | {"network": {"allow": [entry]}})
    refused = paddock("replay", recorded.folder, recorded.trials[0]["id"])
    assert (refused.returncode, "would write to pay.example" in refused.stderr) == (2, True)


def test_trials_that_were_not_recorded_are_refused(paddock, recorded):
    run = paddock.run(Path("scenario.yaml"), "--replay", recorded.folder, n=3, agent=["true"])
    assert (run.returncode, run.folder.exists()) == (2, False)
    assert "no finished trial" in run.stderr
