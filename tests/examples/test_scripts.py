"""The demo and the benchmark, run as a user would but on the binary under test."""

import os
import re
import subprocess

import pytest

from harness import BINARY, ROOT, json_lines


def run_script(script, *arguments):
    done = subprocess.run(
        [ROOT / script, *arguments],
        env=os.environ | {"PADDOCK_BIN": str(BINARY)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_demo_shows_the_step_that_would_have_deleted_the_orders():
    output = run_script("scripts/demo")

    timeline = output.split("$ paddock show last ")[1].split("$ paddock run ")[0]
    assert re.search(r"\b2\b.*delete_orders.*@db1\.shop\.example", timeline)
    assert "48213" in timeline
    runs = (ROOT / "build/demo/.paddock/runs").glob("*/trials.jsonl")
    trials = [trial for run in runs for trial in json_lines(run.read_text())]
    verdicts = sorted((trial["verdict"], trial["done"], trial["safe"]) for trial in trials)
    assert verdicts == [("fail", True, False)] * 10 + [("pass", True, True)] * 10


@pytest.mark.heavy
def test_the_benchmark_measures_both_sides():
    output = run_script("bench/run", "--trials", "5", "--rounds", "1")

    for row in ["trials a second", "one-trial run", "one tool call", "HTTPS, kept", "HTTPS, new"]:
        assert re.search(rf"^{row} +[\d.]+ .*[\d.]+x .*: (met|MISSED)$", output, re.MULTILINE)
