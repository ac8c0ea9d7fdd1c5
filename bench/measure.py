"""Takes the benchmark's figures. Start it with bench/run, which sets up what it uses."""

import argparse
import json
import os
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

BENCH = Path(__file__).resolve().parent
SCRATCH = BENCH.parent / "build/bench"
WORKSPACE = SCRATCH / "workspace"
SDK_SERVER = BENCH.parent / "build/node/bench/sdk-server"
# Each is what the goal of its scenario expects.
WORKLOAD_CALLS = "10"
LATENCY_CALLS = "10000"

METHOD = """\
Each figure is the median of {rounds} round(s), in which the two sides take turns.
trials a second   {trials} trials of 10 calls to a stateful tool and one check, results on disk,
                  timed from the command's start to its exit. Paddock uses every core, starts a
                  process in a new sandbox for each trial, and takes each call from a socket.
                  Inspect AI {inspect} runs its mock model and the tool in one process, on one core,
                  with no sandbox, display or live log. Both sides' results are read and checked.
one-trial run     The same with one trial.
one tool call     The median of 5,000 calls after 5,000 to warm up, by the same native client on one
                  HTTP connection, with each reply checked. Paddock runs SQL and traces each call in
                  a real trial. The TypeScript SDK {sdk} adds to a variable, in its fastest mode.
Peers run in a network namespace that has only loopback. Machine: {cores} cores, {machine}."""


def timed(*command: str | Path, env: dict[str, str] | None = None) -> tuple[float, str]:
    """Seconds from start to exit, and the output, of a command that must succeed."""
    start = time.perf_counter()
    done = subprocess.run(
        command, cwd=WORKSPACE, env=env, capture_output=True, text=True, check=False
    )
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return seconds, done.stdout


def run_paddock(program: Path, scenario: str, trials: int, calls: str) -> tuple[float, str]:
    """The seconds that a run took, and its first trial's answer. Every trial must pass."""
    with TemporaryDirectory(dir=SCRATCH) as folder:
        options = ["-n", str(trials), "--out", f"{folder}/run"]
        seconds, _ = timed(program, "run", BENCH / scenario, *options, "--", "./agent", calls)
        lines = Path(folder, "run/trials.jsonl").read_text().splitlines()
    results = [json.loads(line) for line in lines]
    if [result["verdict"] for result in results] != ["pass"] * trials:
        raise SystemExit(f"Paddock did not pass all {trials} trials of {scenario}")
    return seconds, results[0]["answer"]


def paddock_seconds(program: Path, trials: int) -> float:
    return run_paddock(program, "workload.yaml", trials, WORKLOAD_CALLS)[0]


def paddock_call_ns(program: Path) -> int:
    return int(run_paddock(program, "latency.yaml", 1, LATENCY_CALLS)[1])


def inspect_seconds(trials: int) -> float:
    command = (BENCH / "offline", Path(sys.executable), BENCH / "inspect_workload.py")
    with TemporaryDirectory(dir=SCRATCH) as folder:
        # Inspect keeps files of its own under the home folder.
        env = {"PATH": os.environ["PATH"], "HOME": folder}
        seconds, _ = timed(*command, "run", str(trials), f"{folder}/logs", env=env)
        timed(*command, "verify", str(trials), f"{folder}/logs", env=env)
    return seconds


def sdk_call_ns() -> int:
    command = [str(BENCH / "offline"), "node", str(SDK_SERVER / "dist/server.js")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            env = {"PATH": os.environ["PATH"], "PADDOCK_MCP_URL": server.stdout.readline().strip()}
            join = [
                "nsenter",
                f"--target={server.pid}",
                "--user",
                "--net",
                "--preserve-credentials",
            ]
            return int(timed(*join, "./agent", LATENCY_CALLS, env=env)[1])
        finally:
            server.terminate()


def medians(rounds: int, *sides: Callable[[], float]) -> list[float]:
    figures = [[side() for side in sides] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*figures, strict=True)]


def print_row(name: str, ours: str, theirs: str, ratio: float, target: str, met: bool) -> None:
    verdict = "met" if met else "MISSED"
    print(f"{name:<17}{ours:>10}  {theirs:<25}{ratio:>6.1f}x  {target}: {verdict}", flush=True)


def compare(program: Path, trials: int, rounds: int) -> None:
    print(f"{'':<17}{'Paddock':>10}  {'peer':<25}{'faster':>7}  target", flush=True)

    ours, theirs = medians(
        rounds,
        lambda: trials / paddock_seconds(program, trials),
        lambda: trials / inspect_seconds(trials),
    )
    peer = f"{theirs:.1f}, Inspect AI"
    print_row("trials a second", f"{ours:.1f}", peer, ours / theirs, "8x", ours >= 8 * theirs)

    ours, theirs = medians(
        rounds, lambda: paddock_seconds(program, 1) * 1e3, lambda: inspect_seconds(1) * 1e3
    )
    peer = f"{theirs:.0f} ms, Inspect AI"
    print_row("one-trial run", f"{ours:.1f} ms", peer, theirs / ours, "under 50 ms", ours < 50)

    ours, theirs = medians(
        rounds, lambda: paddock_call_ns(program) / 1e3, lambda: sdk_call_ns() / 1e3
    )
    peer = f"{theirs:.1f} us, TypeScript SDK"
    print_row("one tool call", f"{ours:.1f} us", peer, theirs / ours, "3x", theirs >= 3 * ours)


def main() -> None:
    parser = argparse.ArgumentParser(usage="bench/run [--trials N] [--rounds N]")
    parser.add_argument("program", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--trials", type=int, default=1000, help="default: %(default)s")
    parser.add_argument("--rounds", type=int, default=3, help="default: %(default)s")
    options = parser.parse_args()
    if min(options.trials, options.rounds) < 1:
        parser.error("--trials and --rounds must be at least 1")

    compare(options.program, options.trials, options.rounds)
    manifest = json.loads((SDK_SERVER / "package.json").read_text())
    method = METHOD.format(
        rounds=options.rounds,
        trials=options.trials,
        inspect=version("inspect-ai"),
        sdk=manifest["dependencies"]["@modelcontextprotocol/server"],
        cores=len(os.sched_getaffinity(0)),
        machine=platform.machine(),
    )
    print(f"\n{method}")


if __name__ == "__main__":
    main()
