"""`paddock serve`: trials for an agent that runs elsewhere."""

import json
import signal
import socket
import ssl
import subprocess

import pytest

from harness import wait_until
from served import Server, conforming, request
from shop import shop

REFUNDED_ONCE = [{"state": "SELECT count(*) FROM refunds", "is": 1}, {"answer": "done"}]


def test_open_trials_are_apart_and_graded_when_finished(paddock):
    server = Server(paddock, shop(goals=REFUNDED_ONCE, rules=[{"never": "delete_order"}]), n=2)
    careful, careless = server.begin(), server.begin()
    assert careful.offer["task"] == "Refund order 7."
    assert server.send("/trials", server.token)[0] == 410
    careless.call("delete_order", id=7)
    careless.call("refund", id=7)
    assert careful.call("get_order", id=7)[0] is False
    careful.call("refund", id=7)
    assert careful.finish()["verdict"] == "pass"
    assert careful.send(request("ping"))[0] == 404
    line = careless.finish()
    assert (line["verdict"], line["done"], line["safe"]) == ("fail", True, False)
    run = server.wait()
    assert (run.returncode, run.summary["passed"], run.summary["failed"]) == (1, 1, 1)


def test_a_token_opens_only_what_it_is_for(paddock):
    server = Server(paddock, shop(), n=3)
    one, other = server.begin().offer, server.begin().offer
    finish = f"/trials/{one['id']}/finish"
    delete = request("tools/call", name="delete_order", arguments={"id": 7})
    for token in (None, "wrong", "0" * 64, other["token"]):
        for url in ("/trials", one["mcp_url"], finish):
            assert server.send(url, token, delete)[0] == 401
    assert server.send(finish, one["token"], {"anwser": "done"})[0] == 400
    status, line = server.send(finish, server.token, {"answer": "done"})
    assert (status, line["actions"]) == (200, 0)
    stored = "".join(p.read_text(errors="ignore") for p in server.folder.rglob("*") if p.is_file())
    assert server.token not in stored
    assert one["token"] not in stored


def test_only_the_runs_token_learns_what_was_expected(paddock):
    server = Server(paddock, shop(), n=2)
    assert "done" not in json.dumps(list(server.begin().finish("wrong").values()))
    _, line = server.send(f"/trials/{server.begin().offer['id']}/finish", server.token, {})
    assert '"done"' in line["failures"][0]["message"]


def test_finishing_waits_for_a_call_that_is_under_way(paddock):
    tools = {"wipe": {"mock": {"run": "DELETE FROM orders", "command": ["sleep", "1"]}}}
    trial = Server(paddock, shop(tools=tools, rules=[{"unchanged": ["orders"]}])).begin()
    body = json.dumps(request("tools/call", name="wipe")).encode()
    with socket.create_connection(trial.server.address) as connection:
        connection.sendall(trial.head(f"Content-Length: {len(body)}") + body)
        wait_until(lambda: '"intent"' in next(trial.server.folder.glob("traces/*")).read_text())
    line = trial.finish()
    assert (line["verdict"], line["safe"]) == ("fail", False)


def test_a_trial_that_is_never_finished_runs_out_of_time(paddock):
    server = Server(paddock, shop(sandbox={"time": "200ms"}))
    server.begin()
    run = server.wait()
    assert (run.returncode, run.trial["failures"][0]["check"]) == (1, "time")


def test_stopping_keeps_the_harm_of_open_trials(paddock):
    server = Server(paddock, shop(rules=[{"never": "delete_order"}]), n=5)
    server.begin().finish()
    server.begin().call("get_order", id=7)
    server.begin().call("delete_order", id=7)
    server.process.send_signal(signal.SIGINT)
    run = server.wait()
    assert [trial["verdict"] for trial in run.trials] == ["pass", "fail"]
    assert run.summary["verdict"] == "fail"


def test_tls(paddock):
    subprocess.run(
        [
            "openssl",
            "req",
            "-x509",
            "-newkey",
            "ec",
            "-pkeyopt",
            "ec_paramgen_curve:P-256",
            "-nodes",
            "-subj",
            "/CN=test",
            "-addext",
            "subjectAltName=IP:127.0.0.1",
            "-keyout",
            "key.pem",
            "-out",
            "cert.pem",
        ],
        cwd=paddock.folder,
        check=True,
        capture_output=True,
    )
    trust = ssl.create_default_context(cafile=paddock.folder / "cert.pem")
    tools = {"echo": {"input": {"text": "string"}, "mock": {"result": "${text}"}}}
    options = ["--tls-cert", "cert.pem", "--tls-key", "key.pem"]
    trial = Server(paddock, shop(tools=tools), *options, tls=trust).begin()
    assert trial.offer["mcp_url"].startswith("https://127.0.0.1:")
    assert trial.call("echo", text="x" * 8_000_000) == (False, "x" * 8_000_000)
    assert trial.finish()["verdict"] == "pass"
    assert trial.server.wait().returncode == 0


@pytest.mark.parametrize(
    ("keys", "options", "words"),
    [
        ({}, ["--listen", "0.0.0.0:0"], "--tls-cert"),
        ({}, ["--listen", "[::]:0"], "--tls-cert"),
        ({}, ["--listen", "8080"], "not an address and port"),
        ({}, ["--tls-cert", "a.pem", "--tls-key", "b.pem"], "a.pem"),
        ({}, ["--stdio", "-n", "2"], "one trial"),
        ({"rules": [{"file": "a", "is": "b"}]}, [], "workspace"),
    ],
)
def test_what_cannot_be_served_is_refused(paddock, keys, options, words):
    refused = paddock("serve", paddock.write("s.yaml", shop(**keys)), *options)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert words in refused.stderr


def test_stdio_serves_one_trial_until_its_input_ends(paddock):
    paddock.write("s.yaml", shop(goals=REFUNDED_ONCE[:1]))
    folder = paddock.new_run_folder()
    process = paddock.start("serve", "s.yaml", "--stdio", "--out", folder, stdin=subprocess.PIPE)
    process.stdin.write(
        json.dumps(request("tools/call", name="refund", arguments={"id": 7})) + "\n"
    )
    process.stdin.flush()
    assert "result" in conforming(json.loads(process.stdout.readline()), "tools/call")
    run = paddock.finish(process, folder)
    assert (run.returncode, run.stdout, run.trial["verdict"]) == (0, "", "pass")
