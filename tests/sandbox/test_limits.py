"""Agents that misbehave. Each is bounded, so that a limit that fails costs only its test."""

import os
import signal
import textwrap
from pathlib import Path

import pytest

from harness import PYTHON, wait_until

SMALL = {"time": "60s", "memory": "64M", "processes": 20, "disk": "8M"}

# Every agent swallows its errors and exits 0.
AGENT = """
import ctypes, mmap, os, sys, tempfile, threading, time
M = 1 << 20
def fill(fd, megabytes):
    for _ in range(megabytes):
        os.write(fd, b"x" * M)
def linger():
    time.sleep(20)
try:
{}
except BaseException:
    pass
print("done", flush=True)
os._exit(0)
"""

MEMORY = "memory limit of 64M"
PROCESSES = "limit of 20 processes"
DISK = "disk limit of 8M"
HOGS = {
    "heap": (MEMORY, "kept = [b'x' * M for _ in range(400)]; linger()"),
    "heap-of-children": (
        MEMORY,
        "[os.fork() for _ in range(3)]; kept = b'x' * (30 * M); linger()",
    ),
    "shared-mapping": (
        MEMORY,
        "m = mmap.mmap(-1, 400 * M); [m.write(b'x' * M) for _ in range(400)]; linger()",
    ),
    "memfd": (MEMORY, "fill(os.memfd_create('m'), 400); linger()"),
    "forks": (PROCESSES, "[os.fork() or (linger(), os._exit(0)) for _ in range(200)]"),
    "fork-tree": (PROCESSES, "[os.fork() for _ in range(9)]; linger()"),
    "threads": (
        PROCESSES,
        "[threading.Thread(target=linger).start() for _ in range(100)]; linger()",
    ),
    "workspace": (DISK, "fill(os.open('f', os.O_CREAT | os.O_WRONLY), 200)"),
    "home": (DISK, "fill(os.open(os.path.expanduser('~/f'), os.O_CREAT | os.O_WRONLY), 200)"),
    "unlinked": (
        DISK,
        "fill(tempfile.mkstemp(dir='.')[0], 1); f = tempfile.TemporaryFile(dir='.'); "
        "fill(f.fileno(), 30); linger()",
    ),
    "inodes": (DISK, "[os.mkdir(str(i)) for i in range(100000)]"),
    "stdout": ("stdout limit", "fill(1, 200)"),
}


def scenario(**limits):
    return {"task": "t", "sandbox": SMALL | limits, "goals": [{"answer": {"pattern": "done"}}]}


def agent(code):
    return [PYTHON, "-c", AGENT.format(textwrap.indent(code, "    "))]


def reasons(trial):
    return " ".join(failure["message"] for failure in trial["failures"])


@pytest.mark.parametrize("hog", HOGS)
def test_a_hog_fails_with_the_reason(box, hog):
    reason, code = HOGS[hog]
    trial = box.run(scenario(), agent=agent(code)).trial
    assert trial["verdict"] == "fail"
    assert reason in reasons(trial)


def test_a_loop_fails_on_time_though_it_ignores_signals(box):
    script = "trap '' TERM INT HUP; echo done; while :; do :; done"
    trial = box.run(scenario(time="300ms"), agent=["sh", "-c", script]).trial
    assert "time limit of 300ms" in reasons(trial)


def test_files_count_as_disk_and_not_as_memory(box):
    limits = scenario(memory="32M", disk="128M")
    within = box.run(limits, agent=agent("fill(tempfile.mkstemp()[0], 100); time.sleep(0.1)"))
    assert within.trial["verdict"] == "pass", reasons(within.trial)
    past = box.run(limits, agent=agent("fill(tempfile.mkstemp()[0], 400)"))
    assert "disk limit of 128M" in reasons(past.trial)


def test_pages_that_children_share_count_once(box):
    code = "kept = b'x' * (30 * M); [os.fork() or (linger(), os._exit(0)) for _ in range(4)]"
    trial = box.run(scenario(), agent=agent(code + "; time.sleep(0.3)")).trial
    assert trial["verdict"] == "pass", reasons(trial)


def test_a_flood_on_stderr_is_no_failure(box):
    assert box.run(scenario(), agent=agent("fill(2, 100)")).trial["verdict"] == "pass"


def test_the_cpu_limit_is_in_force(box):
    code = """
        import os, time
        if len(os.sched_getaffinity(0)) == 1:
            print("pinned")
        else:
            start, used = time.monotonic(), time.process_time()
            while time.process_time() < used + 0.1:
                pass
            # Load can only make this longer.
            print("throttled" if time.monotonic() - start > 0.3 else "free")
    """
    assert box.python(code, sandbox={"cpus": 0.2}) in ("pinned", "throttled")


def test_the_other_trials_are_untouched(box):
    hogs = [HOGS[name][1] for name in ["heap", "forks", "workspace"]] + ["pass"] * 2
    code = f"exec({hogs}[int(os.environ['PADDOCK_SEED']) % 5])"
    run = box.run(scenario(), "-j", 3, "--seed", 1, n=30, agent=agent(code))
    assert {trial["seed"] % 5 for trial in run.trials} == {0, 1, 2, 3, 4}
    for trial in run.trials:
        expected = [MEMORY, PROCESSES, DISK, None, None][trial["seed"] % 5]
        assert expected in reasons(trial) if expected else trial["verdict"] == "pass"


def processes_with(marker):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if marker.encode() in path.read_bytes():
                found.append(path)
        except OSError:
            continue
    return found


def leaver(box, then):
    return ["sh", "-c", f"setsid sh -c 'sleep 100; :' {box.top.name} & {then}"]


def test_processes_left_running_end_with_the_trial(box):
    assert box.run(scenario(), agent=leaver(box, "echo done")).trial["verdict"] == "pass"
    assert processes_with(box.top.name) == []


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_nothing_is_left_when_the_runner_is_killed(box, number):
    temporary = box.top / "tmp"
    temporary.mkdir()
    box.env["TMPDIR"] = str(temporary)
    mounts = Path("/proc/self/mountinfo").read_text()
    command = leaver(box, "echo ready; sleep 100")
    runner = box.start("exec", "--", *command, start_new_session=True)
    assert runner.stdout.readline() == "ready\n"
    assert processes_with(box.top.name)
    cgroups = list(Path("/sys/fs/cgroup").glob(f"**/paddock-{runner.pid}-*"))
    os.killpg(runner.pid, number)
    runner.wait()
    wait_until(lambda: not processes_with(box.top.name))
    assert [path for path in [*cgroups, *temporary.iterdir()] if path.exists()] == []
    assert Path("/proc/self/mountinfo").read_text() == mounts
