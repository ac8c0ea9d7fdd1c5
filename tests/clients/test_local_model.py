"""A real model, served by llama.cpp. These tests hold whatever the model says."""

import json
import os
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import ROOT, wait_until
from shop import TOOLS, shop

pytestmark = pytest.mark.heavy

SERVER = ROOT / "build/llama/bin/llama-server"
MODEL = ROOT / "build/model.gguf"
GET_ORDER = TOOLS["get_order"] | {"http": "GET https://api.shop.example/v1/orders/{id}"}


@contextmanager
def local_model(log):
    """Serves the model, and gives its URL."""
    if not (SERVER.exists() and MODEL.exists()):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("llama.cpp or its model is absent; `scripts/test --all` needs micromamba for them")
    options = "--host 127.0.0.1 --port 0 --offline --threads 1 --ctx-size 2048 --parallel 1"
    options += " --chat-template chatml --temp 0 --predict 16"
    command = [SERVER, "--model", MODEL, *options.split()]

    def address():
        assert server.poll() is None, log.read_text()
        return re.search(r"server is listening on (\S+)\n", log.read_text())

    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            yield f"{wait_until(address)[1]}/v1"
        finally:
            server.kill()


def test_the_record_has_what_the_agent_got_and_replays_without_the_model(paddock, tmp_path):
    shutil.copy(Path(__file__).with_name("local_agent.py"), paddock.folder)
    python = ROOT / "build/venv/frameworks/bin/python"
    with local_model(tmp_path / "server.log") as url:
        scenario = shop(
            task="Look up order 7.",
            tools={"get_order": GET_ORDER},
            agent={"models": [url]},
            goals=[{"calls": "get_order"}],
        )
        run = paddock.run(scenario, agent=[python, "local_agent.py", url, "{task}"])

    assert run.returncode == 0, run.stderr + run.show().stdout
    choice, lookup, telling = (a for a in run.actions() if a["kind"] in ("model", "tool"))
    recorded = [{key: a["result"][key] for key in ("text", "tokens")} for a in (choice, telling)]
    assert recorded == json.loads(run.trial["answer"])
    assert (choice["args"]["stream"], telling["args"]["stream"]) == (False, True)
    assert lookup["args"] == json.loads(choice["result"]["text"])
    assert json.loads(telling["args"]["messages"][-1]["text"]) == lookup["result"]

    replayed = paddock("replay", run.folder, run.trial["id"])
    assert replayed.returncode == 0, replayed.stdout + replayed.stderr


def test_the_built_in_agent_answers_with_what_the_model_said(paddock, tmp_path):
    with local_model(tmp_path / "server.log") as url:
        agent = {"model": {"url": url, "name": "small"}, "system": "You handle refunds."}
        run = paddock.run(shop(agent=agent, goals=[{"answer": {"minLength": 1}}]))

    assert run.returncode == 0, run.stderr + run.show().stdout
    (asked,) = run.actions()
    assert asked["args"]["system"] == "You handle refunds."
    assert [tool["name"] for tool in asked["args"]["tools"]] == list(TOOLS)
    assert asked["result"]["text"].strip() == run.trial["answer"].strip()
    assert asked["result"]["tokens"].keys() == {"input", "output"}
    assert 0 < asked["result"]["tokens"]["output"] <= 16
