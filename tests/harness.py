"""Runs the real binary as a user would, and reads what it leaves."""

import json
import os
import subprocess
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("PADDOCK_BIN", ROOT / "build/paddock")).resolve()
CORPUS = (ROOT / os.environ.get("PADDOCK_CORPUS", "../shared/data")).resolve()
PYTHON = "/usr/bin/python3"
PATIENCE = 120


def corpus(relative):
    """A path in the outside data. Without it a test is skipped, except in CI."""
    path = (CORPUS / relative).resolve()
    if not path.exists():
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"{path} is absent; set PADDOCK_CORPUS")
    return path


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return result


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


@dataclass
class Run:
    """A finished command and the folder of its run."""

    paddock: "Paddock"
    folder: Path
    returncode: int
    stdout: str
    stderr: str

    @property
    def summary(self):
        return json.loads((self.folder / "summary.json").read_text())

    @property
    def trials(self):
        assert self.folder.exists(), self.stderr
        return json_lines((self.folder / "trials.jsonl").read_text())

    @property
    def trial(self):
        (only,) = self.trials
        return only

    def trace_path(self, trial=None):
        return self.folder / "traces" / f"{(trial or self.trial)['id']}.jsonl"

    def records(self, kind, trial=None):
        return [r for r in json_lines(self.trace_path(trial).read_text()) if r["type"] == kind]

    def show(self, *options, trial=None):
        return self.paddock("show", self.folder, (trial or self.trial)["id"], *options)

    def actions(self, trial=None):
        shown = self.show("--json", trial=trial)
        assert shown.returncode == 0, shown.stderr
        return json_lines(shown.stdout)


class Paddock:
    """The binary, started in `folder`, an empty workspace."""

    def __init__(self, temporary):
        self.folder = temporary / "work"
        self.folder.mkdir()
        self.runs = temporary / "runs"
        self.count = 0
        self.started = []

    def write(self, name, content):
        """Writes a file in the workspace: text as it is (dedented), anything else as YAML."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            path.write_bytes(content)
        elif isinstance(content, str):
            path.write_text(textwrap.dedent(content))
        else:
            path.write_text(yaml.safe_dump(content, sort_keys=False))
        return path

    def _options(self, options):
        defaults = {"cwd": self.folder, "encoding": "utf-8", "errors": "surrogateescape"}
        defaults |= {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        if "input" not in options:
            defaults["stdin"] = subprocess.DEVNULL
        return defaults | options

    def __call__(self, *arguments, **options):
        """Runs to the end. `options` are subprocess.run's."""
        options = {"timeout": PATIENCE} | self._options(options)
        return subprocess.run([BINARY, *map(str, arguments)], check=False, **options)

    def start(self, *arguments, **options):
        """Starts it, to be killed after the test if it still runs."""
        process = subprocess.Popen([BINARY, *map(str, arguments)], **self._options(options))
        self.started.append(process)
        return process

    def new_run_folder(self):
        self.count += 1
        return self.runs / str(self.count)

    def run(self, scenario, *arguments, n=1, agent=None, **options):
        """`paddock run`. `scenario` is a Path, or what write() takes; `agent` is a command."""
        if not isinstance(scenario, Path):
            scenario = self.write("scenario.yaml", scenario).name
        folder = self.new_run_folder()
        command = ["--", *agent] if agent else []
        done = self("run", scenario, "-n", n, "--out", folder, *arguments, *command, **options)
        return Run(self, folder, done.returncode, done.stdout, done.stderr)

    def finish(self, process, folder):
        """Waits for what start() started."""
        stdout, stderr = process.communicate(timeout=PATIENCE)
        return Run(self, folder, process.returncode, stdout, stderr)

    def close(self):
        for process in self.started:
            process.kill()
            process.wait()
            for pipe in (process.stdin, process.stdout, process.stderr):
                if pipe:
                    pipe.close()
