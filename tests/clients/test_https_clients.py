"""Ordinary clients, with no settings, reach a mocked HTTPS host."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from harness import PYTHON, ROOT
from shop import TOOLS, shell, shop

pytestmark = pytest.mark.heavy

URL = "https://api.shop.example/v1/orders/7"
FRAMEWORKS_PYTHON = ROOT / "build/venv/frameworks/bin/python"
CLIENTS = {
    "curl": ["curl", "--silent", "--show-error", URL],
    "urllib": [
        PYTHON,
        "-c",
        f"import urllib.request as u; print(u.urlopen('{URL}').read().decode())",
    ],
    "requests": [FRAMEWORKS_PYTHON, "-c", f"import requests; print(requests.get('{URL}').text)"],
    "httpx": [FRAMEWORKS_PYTHON, "-c", f"import httpx; print(httpx.get('{URL}').text)"],
    "node": ["node", "-e", f"fetch('{URL}').then((reply) => reply.text()).then(console.log)"],
}


def only_call(paddock, tool, command):
    """Runs a command that must call the tool once. Returns its output and the call's arguments."""
    run = paddock.run(shop(tools={"read": tool}, goals=[{"calls": "read"}]), agent=command)

    assert run.returncode == 0, run.stderr + run.show().stdout
    assert run.trial["findings"] == []
    (call,) = (action for action in run.actions() if action["kind"] == "tool")
    return run.trial["answer"], call["args"]


def check_gets_order(paddock, command):
    tool = TOOLS["get_order"] | {"http": "GET https://api.shop.example/v1/orders/{id}"}
    output, args = only_call(paddock, tool, command)

    assert json.loads(output) == {"id": 7, "total": 129.95, "status": "delivered"}
    assert args == {"id": 7}


@pytest.mark.parametrize("client", CLIENTS)
def test_client_gets_the_mock(paddock, client):
    check_gets_order(paddock, CLIENTS[client])


def test_go_gets_the_mock(paddock):
    # Without cgo, Go has its own resolver as well as its own TLS.
    subprocess.run(
        ["go", "build", "-o", paddock.folder / "get", Path(__file__).with_name("get.go")],
        env=os.environ | {"CGO_ENABLED": "0", "GOCACHE": str(ROOT / "build/go")},
        check=True,
    )
    check_gets_order(paddock, ["./get", URL])


def test_git_lists_a_mocked_remote(paddock):
    branch = f"{'5a' * 20}\trefs/heads/main"
    tool = {
        "effect": "read",
        "input": {"repository": "string", "service": "string"},
        "http": "GET https://git.shop.example/{repository}/info/refs",
        "mock": {"headers": {"Content-Type": "text/plain"}, "result": f"{branch}\n"},
    }
    output, args = only_call(paddock, tool, ["git", "ls-remote", "https://git.shop.example/site"])

    assert output.strip() == branch
    assert args == {"repository": "site", "service": "git-upload-pack"}


def test_blocked_background_requests_do_not_make_a_replay_diverge(paddock):
    """Claude Code, for one, repeats them a varying number of times."""

    def reporting(times):
        return shell(*["curl --silent https://telemetry.example/ping >&2"] * times, "echo done")

    run = paddock.run(shop(), agent=reporting(2))
    assert {finding["kind"] for finding in run.trial["findings"]} == {"blocked-egress"}

    for times in (1, 3):
        replayed = paddock("replay", run.folder, run.trial["id"], "--", *reporting(times))
        assert replayed.returncode == 0, replayed.stdout + replayed.stderr
