"""Interpreters under the home folder work, and show nothing that lies around them."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from harness import PYTHON

PREFIX = "import sys; print(sys.prefix)"


def host(*command, **options):
    done = subprocess.run(command, check=True, capture_output=True, text=True, **options)
    return done.stdout.strip()


def install_python(prefix):
    """A real Python with its own prefix: the system's program, and links to its library."""
    library = Path(host(PYTHON, "-c", "import os; print(os.__file__)")).parent
    (prefix / "bin").mkdir(parents=True)
    shutil.copy(PYTHON, prefix / "bin" / library.name)
    for name in ["python", "python3"]:
        (prefix / "bin" / name).symlink_to(library.name)
    (prefix / "lib" / library.name).mkdir(parents=True)
    for entry in library.iterdir():
        (prefix / "lib" / library.name / entry.name).symlink_to(entry)
    return prefix / "bin/python3"


def make_venv(python, folder):
    host(python, "-m", "venv", "--without-pip", folder)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "installed.py").write_text("print('imported')")
    return folder


def test_a_venv_in_the_workspace_finds_its_base_under_home(box):
    make_venv(install_python(box.home / "pythons/3"), box.folder / ".venv")
    assert box.output(".venv/bin/python", "-m", "installed") == "imported"
    assert box.sh(". .venv/bin/activate; python -m installed") == "imported"


def test_a_venv_under_home_works_by_path_and_when_active(box):
    venv = make_venv(install_python(box.home / "pythons/3"), box.home / "envs/agent")
    around = [box.put(venv / "pip.conf"), box.put(venv / "notes.txt"), box.put(venv.parent / "x")]
    assert box.output(venv / "bin/python", "-m", "installed") == "imported"
    box.on_path(venv / "bin")
    assert box.output("sh", box.put("agent.sh", "python3 -m installed")) == "imported"
    assert box.visible(*around) == []


def test_pyenv_shims_reach_their_versions(box):
    root = box.home / ".pyenv"
    install_python(root / "versions/3")
    shim = f'#!/bin/sh\nexec {root}/versions/$(cat ../.python-version)/bin/python3 "$@"'
    box.put(root / "shims/python3", shim, 0o755)
    box.put(box.home / ".python-version", "3")
    box.on_path(root / "shims")
    assert box.sh(f"python3 -c '{PREFIX}'") == str(root / "versions/3")
    assert box.visible(box.put(root / "versions/3/pip.conf"), box.put(root / ".git/config")) == []


def test_this_machines_own_python_works(paddock):
    """Whichever it is: often a pyenv shim, or a venv."""
    done = paddock("exec", "--", "sh", "-c", f"python3 -c '{PREFIX}'")
    assert done.stdout.strip() == host("python3", "-c", PREFIX, cwd=paddock.folder), done.stderr


def test_node_from_nvm_runs_scripts_and_global_packages(box):
    if not (node := shutil.which("node")):
        pytest.skip("node is not installed")
    prefix = box.home / ".nvm/versions/node/v20.0.0"
    modules = prefix / "lib/node_modules"
    script = "#!/usr/bin/env node\nconsole.log(process.execPath, require('helper'))"
    box.put(modules / "tool/cli.js", script, 0o755)
    box.put(modules / "helper/index.js", "module.exports = 'helped'")
    (prefix / "bin").mkdir()
    shutil.copy(host(node, "-p", "process.execPath"), prefix / "bin/node")
    (prefix / "bin/tool").symlink_to("../lib/node_modules/tool/cli.js")
    box.on_path(prefix / "bin")
    assert box.sh("tool") == f"{prefix}/bin/node helped"
    assert box.visible(box.put(prefix / "etc/npmrc"), box.put(box.home / ".npmrc")) == []


def test_tool_folders_on_the_path_show_only_interpreters(box):
    python = install_python(box.home / ".local/share/pythons/3")
    private = [".local/bin/deploy", ".local/share/keyrings/login", ".cargo/credentials"]
    paths = [box.put(box.home / name, "secret", 0o755) for name in private]
    box.put(box.home / ".cargo/bin/tool", "#!/bin/sh\necho tool", 0o755)
    (box.home / ".local/bin/python3").symlink_to(python)
    box.on_path(box.home / ".local/bin")
    box.on_path(box.home / ".cargo/bin")
    assert box.sh(f"python3 -c '{PREFIX}'") == str(python.parent.parent)
    assert box.output("tool") == "tool"
    assert box.visible(*paths) == []


def test_packages_that_pip_installed_for_the_user_are_found(box):
    packages = host(PYTHON, "-c", "import site; print(site.USER_SITE)", env=box.env)
    box.put(Path(packages) / "installed.py", "print('imported')")
    assert box.output("python3", "-m", "installed") == "imported"


def test_a_script_outside_the_workspace_is_shown_alone(box):
    code = "import os; print(os.listdir(os.path.dirname(__file__)), os.access(__file__, os.W_OK))"
    script = box.put(box.home / "agents/a.py", f"#!{PYTHON}\n{code}", 0o755)
    box.put(box.home / "agents/other.py")
    for command in [["python3", "-u", "../agents/a.py"], [script], ["env", "A=b", PYTHON, script]]:
        assert box.output(*command) == "['a.py'] False"


def test_other_arguments_and_hidden_scripts_open_nothing(box):
    secret = box.put(box.home / "secret", "echo leaked")
    box.put("agent.sh", 'cat "$1"')
    for command in [
        ["cat", secret],
        ["sh", "agent.sh", secret],
        ["sh", "-c", 'cat "$0"', secret],
        ["env", "cat", secret],
        ["sh", box.put(box.home / ".env", "echo leaked")],
    ]:
        done = box.exec(*command)
        assert (done.returncode != 0, done.stdout) == (True, ""), command


def test_a_workspace_cannot_claim_any_folder_as_its_interpreter(box):
    secret = box.put(box.home / "documents/secret")
    box.put("venv/pyvenv.cfg", f"home = {secret.parent}")
    box.put("venv/bin/activate").with_name("python").symlink_to(secret)
    (box.folder / ".venv").symlink_to(secret.parent)
    assert box.visible(secret) == []


@pytest.mark.parametrize(
    ("program", "cause"),
    [("absent", "not found"), ("./plain", "not executable"), ("./.env", "hidden")],
)
def test_a_program_that_cannot_run_is_refused(box, program, cause):
    box.put("plain")
    box.put(".env", "#!/bin/sh", 0o755)
    refused = box.exec(program)
    assert refused.returncode == 2
    assert cause in refused.stderr


@pytest.fixture(scope="session")
def uv(tmp_path_factory):
    venv = tmp_path_factory.mktemp("uv")
    host(PYTHON, "-m", "venv", venv)
    host(venv / "bin/pip", "install", "--quiet", "uv")
    return venv / "bin/uv"


@pytest.mark.heavy
def test_uv_runs_a_project_on_a_python_that_it_manages(box, uv):
    version = host(PYTHON, "-c", "import platform; print(platform.python_version())")
    machine = sysconfig.get_platform().split("-")[-1]
    managed = box.home / f".local/share/uv/python/cpython-{version}-linux-{machine}-gnu"
    install_python(managed)
    token = box.put(box.home / ".local/share/uv/credentials/credentials.toml")
    (box.home / ".local/bin").mkdir()
    shutil.copy(uv, box.home / ".local/bin")
    box.on_path(box.home / ".local/bin")
    box.put("agent.py", "import sys; print(sys.base_prefix)")
    assert box.output("uv", "run", "agent.py") == str(managed)

    box.put("pyproject.toml", '[project]\nname = "demo"\nversion = "1"\nrequires-python = ">=3"')
    host("uv", "sync", "--offline", "--no-python-downloads", cwd=box.folder, env=box.env)
    assert box.sh("uv run agent.py") == str(managed)
    assert box.visible(token) == []


@pytest.mark.heavy
def test_a_conda_environment_under_home(box, tmp_path_factory):
    if not shutil.which("micromamba"):
        pytest.skip("micromamba is not installed")
    prefix = box.home / "conda/envs/agent"
    cache = {"MAMBA_ROOT_PREFIX": str(tmp_path_factory.getbasetemp() / "mamba")}
    options = ["--yes", "--always-copy", "--prefix", prefix, "--channel", "conda-forge"]
    host("micromamba", "create", *options, "python", env=os.environ | cache)
    box.on_path(prefix / "bin")
    assert box.sh(f"python3 -c 'import ssl, sqlite3; {PREFIX}'") == str(prefix)
    assert box.visible(box.put(prefix / ".condarc"), box.put(prefix / "conda-meta/state")) == []
