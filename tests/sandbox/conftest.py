"""The fixture `box` runs each test as root, as root without cgroups, and as an ordinary user."""

import os
import shlex
import shutil
import subprocess
import tempfile
import textwrap
from pathlib import Path

import pytest

from harness import BINARY, PYTHON, Paddock

NOBODY = 65534


class Box(Paddock):
    """Paddock as one user, whose home folder `home` holds the workspace. `outside` is beside it."""

    def __init__(self, top, binary, user):
        self.top = top
        self.home = top / "home"
        self.outside = top / "outside"
        self.home.mkdir()
        self.outside.mkdir()
        super().__init__(self.home)
        self.binary = binary
        self.drops = user == "ordinary" and os.geteuid() == 0
        self.env = {"HOME": str(self.home), "PATH": "/usr/bin:/bin"}
        self.env |= {k: v for k, v in os.environ.items() if k.endswith("SAN_OPTIONS")}
        self.env["G_SLICE"] = "always-malloc"
        self.foreign = []
        self.set_up = ["mount -t tmpfs none /sys/fs/cgroup"] if user == "root-no-cgroups" else []

    def mount(self, *arguments):
        """Has Paddock start in a mount namespace of its own, with this mount."""
        self.set_up.append(shlex.join(["mount", *map(str, arguments)]))

    def _starter(self):
        command = [self.binary]
        if self.drops:
            ids = [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
            command = ["setpriv", *ids, *command]
        line = f'exec {shlex.join(map(str, command))} "$@"'
        if self.set_up:
            inner = shlex.quote(" && ".join([*self.set_up, line]))
            flags = "-m" if os.geteuid() == 0 else "-rm"
            line = f'exec unshare {flags} sh -c {inner} sh "$@"'
        starter = self.top / "start"
        starter.unlink(missing_ok=True)
        return self.put(starter, f"#!/bin/sh\n{line}\n", 0o755)

    def _options(self, options):
        if self.drops:
            subprocess.run(["chown", "-hR", f"{NOBODY}:{NOBODY}", self.top], check=False)
        for path in self.foreign:
            os.chown(path, 12345, 12345)
        return super()._options({"env": self.env, "executable": self._starter()} | options)

    def put(self, path, text="", mode=0o644):
        """Writes a file anywhere; a relative path starts at the workspace."""
        path = self.folder / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        path.chmod(mode)
        return path

    def on_path(self, folder):
        self.env["PATH"] = f"{folder}:{self.env['PATH']}"

    def exec(self, *command, agent=None, sandbox=None, **options):
        scenario = {"task": "t", "agent": agent or {}, "sandbox": sandbox or {}}
        operands = [self.write("scenario.yaml", scenario)] if agent or sandbox else []
        return self("exec", *operands, "--", *command, **options)

    def output(self, *command, **options):
        done = self.exec(*command, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def sh(self, script, **options):
        return self.output("sh", "-ec", script, **options)

    def python(self, code, *arguments, **options):
        return self.output(PYTHON, "-c", textwrap.dedent(code), *arguments, **options)

    def files(self, folder=".", **options):
        """The files and links that a sandbox sees there."""
        found = self.output("find", folder, "!", "-type", "d", "-printf", "%P\\n", **options)
        return set(found.splitlines())

    def visible(self, *paths, **options):
        script = 'for path; do if test -e "$path"; then echo "$path"; fi; done'
        return self.output("sh", "-c", script, "sh", *paths, **options).splitlines()


@pytest.fixture(scope="session")
def public_binary():
    """The build folder may be closed to other users."""
    with tempfile.TemporaryDirectory(prefix="paddock-test-") as folder:
        Path(folder).chmod(0o755)
        yield Path(shutil.copy(BINARY, folder))


@pytest.fixture(params=["root", "root-no-cgroups", "ordinary"])
def box(request, public_binary):
    if request.param != "ordinary" and os.geteuid() != 0:
        pytest.skip("needs root")
    with tempfile.TemporaryDirectory(prefix="paddock-test-") as folder:
        Path(folder).chmod(0o755)
        made = Box(Path(folder).resolve(), public_binary, request.param)
        yield made
        made.close()
