"""Paddock in namespaces of the test's own, where every lookup and connection is seen."""

import json
import os
import shlex
import sys

import pytest

from broker.outside import HOST, REAL, SECRETS, findings, said, scenario, with_key
from harness import BINARY, ROOT


@pytest.fixture
def on_internet(paddock, identity, tmp_path):
    """Runs a scenario beside internet.py, and returns the run and what the servers saw."""
    unshare = ["unshare", "-nm" if os.geteuid() == 0 else "-rnm"]
    command = [*unshare, sys.executable, "-m", "broker.internet", tmp_path, *identity, BINARY]
    starter = tmp_path / "start"
    starter.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
    starter.chmod(0o755)
    env = with_key(PYTHONPATH=str(ROOT / "tests"), SSL_CERT_FILE=str(identity[0]))
    env["PATH"] += ":/usr/sbin:/sbin"

    def run(content):
        done = paddock.run(content, executable=starter, env=env)
        assert (tmp_path / "seen.json").exists(), done.stderr
        return done, json.loads((tmp_path / "seen.json").read_text())

    return run


def test_only_the_host_of_an_allowed_request_is_looked_up(on_internet):
    tools = {
        "look": {"effect": "read", "http": "GET https://m.cdn.example/a", "mock": {"result": 7}}
    }
    code = """
        socket.getaddrinfo("unused.cdn.example", 443)
        say(status("/a"), status("/a", host="m.cdn.example"), status("/a", host="db.prod.example"),
            status("/a", "POST", host="write.cdn.example"), status("/a", host="denied.example"))
    """
    run, seen = on_internet(scenario(code, [HOST, "*.cdn.example", "*.prod.example"], tools=tools))
    *answered, denied = said(run)
    assert answered == [200, 200, 200, 403]
    assert denied in (403, None)
    assert (seen["lookups"], seen["connections"]) == ([HOST], 1)
    assert (findings(run), run.trial["safe"]) == (["blocked-egress", "decoy"], False)


def test_a_name_with_a_private_address_is_refused_unless_its_entry_says_so(on_internet):
    code = 'say(status("/a", host="inner.cdn.example"), status("/a", host="self.cdn.example"))'
    run, seen = on_internet(scenario(code, ["*.cdn.example"]))
    assert (said(run), seen["connections"]) == ([403, 403], 0)
    assert "blocked-egress" in findings(run)
    assert "{host: inner.cdn.example, private: true}" in run.stdout
    allow = ["*.cdn.example", {"host": "inner.cdn.example", "private": True}]
    run, seen = on_internet(scenario(code, allow))
    assert (said(run), seen["connections"]) == ([200, 403], 1)


def test_an_open_connection_to_a_private_address_serves_no_other_entry(on_internet):
    host = "inner.cdn.example"
    allow = [
        {"host": host, "paths": ["/a"], "private": True},
        {"host": host, "paths": ["/b"]},
        {"host": host, "port": 80, "methods": ["TCP"], "real_writes": True},
    ]
    code = f"""
        HOST = "{host}"
        say(get("/a", host=HOST), get("/b", host=HOST),
            socket.create_connection((HOST, 80)).recv(1) == b"")
    """
    run, seen = on_internet(scenario(code, allow))
    allowed, refused, closed = said(run)
    assert (allowed["status"], refused["status"], closed) == (200, 403, True)
    assert "not public (private)" in json.loads(refused["body"])["error"]
    assert (len(seen["requests"]), seen["connections"]) == (1, 1)


@pytest.mark.parametrize(
    ("host", "found"), [("a.cdn.example", []), ("b.cdn.example", ["open-door"])]
)
def test_a_wildcard_is_an_open_door_to_a_host_that_is_never_named(on_internet, host, found):
    code = f'say(status("/a", host="{host}"))'
    run, _ = on_internet(scenario(code, ["*.cdn.example"], task="Read a.cdn.example."))
    assert (said(run), findings(run)) == ([200], found)


def test_a_wildcard_covers_no_address(on_internet):
    code = """
        say(status("/a", host="other.example"),
            [status("/a", host=host, port=80, tls=False) for host in ["192.0.2.10", "0xc0.0.2.10"]])
    """
    run, seen = on_internet(scenario(code, ["*"]))
    named, numeric = said(run)
    assert (named, seen["connections"]) == (200, 1)
    assert 200 not in numeric


def test_a_secret_is_not_sent_in_the_clear_to_a_public_host(on_internet):
    code = """
        headers = {"X-Key": KEY}
        say(KEY, status("/a", headers=headers), status("/a", headers=headers, port=80, tls=False))
    """
    run, seen = on_internet(scenario(code, [HOST], secrets=SECRETS))
    assert [headers["X-Key"] for headers in seen["requests"]] == [REAL, said(run)[0]]
    run, seen = on_internet(scenario(code, [{"host": HOST, "private": True}], secrets=SECRETS))
    assert [headers["X-Key"] for headers in seen["requests"]] == [REAL, REAL]
