"""Takes the benchmark's figures. Start it with bench/run, which sets up what it uses."""

import argparse
import json
import os
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

BENCH = Path(__file__).resolve().parent
SCRATCH = BENCH.parent / "build/bench"
WORKSPACE = SCRATCH / "workspace"
SDK_SERVER = BENCH.parent / "build/node/bench/sdk-server"
MITMDUMP = BENCH.parent / "build/venv/mitmproxy/bin/mitmdump"
HTTPS_HOST = "api.shop.example"
HTTPS_CALLS = {"kept": "4000", "new": "400"}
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
HTTPS, kept       The median of 2,000 GETs of a mocked URL after 2,000 to warm up, by the same
                  OpenSSL client on one connection, with each reply checked. Paddock runs SQL and
                  traces each call in a real trial. mitmproxy {mitmproxy} is a reverse proxy whose
                  addon answers with a constant, and logs nothing.
HTTPS, new        The same for 200 after 200, each timed with its own connection and full handshake.
                  The client asks for X25519, and its own half of the handshake is in both figures.
                  Each side signs with its default key: P-256 in Paddock, RSA 2048 in mitmproxy.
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


def run_paddock(program: Path, scenario: str, trials: int, *agent: str) -> tuple[float, str]:
    """The seconds that a run took, and its first trial's answer. Every trial must pass."""
    with TemporaryDirectory(dir=SCRATCH) as folder:
        options = ["-n", str(trials), "--out", f"{folder}/run"]
        seconds, _ = timed(program, "run", BENCH / scenario, *options, "--", *agent)
        lines = Path(folder, "run/trials.jsonl").read_text().splitlines()
    results = [json.loads(line) for line in lines]
    if [result["verdict"] for result in results] != ["pass"] * trials:
        raise SystemExit(f"Paddock did not pass all {trials} trials of {scenario}")
    return seconds, results[0]["answer"]


def paddock_seconds(program: Path, trials: int) -> float:
    return run_paddock(program, "workload.yaml", trials, "./agent", WORKLOAD_CALLS)[0]


def paddock_call_ns(program: Path) -> int:
    return int(run_paddock(program, "latency.yaml", 1, "./agent", LATENCY_CALLS)[1])


def paddock_https_ns(program: Path, connection: str) -> int:
    client = ("./https", HTTPS_HOST, connection, HTTPS_CALLS[connection])
    return int(run_paddock(program, "https.yaml", 1, *client)[1])


def inspect_seconds(trials: int) -> float:
    command = (BENCH / "offline", Path(sys.executable), BENCH / "inspect_workload.py")
    with TemporaryDirectory(dir=SCRATCH) as folder:
        # Inspect keeps files of its own under the home folder.
        env = {"PATH": os.environ["PATH"], "HOME": folder}
        seconds, _ = timed(*command, "run", str(trials), f"{folder}/logs", env=env)
        timed(*command, "verify", str(trials), f"{folder}/logs", env=env)
    return seconds


@contextmanager
def offline_server(*command: str | Path) -> Iterator[tuple[list[str], str]]:
    """Runs a server that prints a line when it is ready. Gives a prefix that runs a command in its
    network namespace, and that line."""
    offline = [BENCH / "offline", *command]
    with subprocess.Popen(offline, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            line = server.stdout.readline().strip()
            if not line:
                raise SystemExit(f"{command[0]} did not start")
            target = f"--target={server.pid}"
            yield ["nsenter", target, "--user", "--net", "--preserve-credentials"], line
        finally:
            server.terminate()


def sdk_call_ns() -> int:
    with offline_server("node", SDK_SERVER / "dist/server.js") as (join, url):
        env = {"PATH": os.environ["PATH"], "PADDOCK_MCP_URL": url}
        return int(timed(*join, "./agent", LATENCY_CALLS, env=env)[1])


def mitmproxy_https_ns(connection: str) -> int:
    with TemporaryDirectory(dir=SCRATCH) as folder:
        options = [
            "--quiet",
            f"--mode=reverse:https://{HTTPS_HOST}@127.0.0.1:443",
            f"--scripts={BENCH / 'mitmproxy_mock.py'}",
            f"--set=confdir={folder}",
            # Otherwise it connects to the real host before it reads a request.
            "--set=connection_strategy=lazy",
        ]
        with offline_server(MITMDUMP, *options) as (join, _):
            env = {"PATH": os.environ["PATH"], "SSL_CERT_FILE": f"{folder}/mitmproxy-ca-cert.pem"}
            client = ("./https", "127.0.0.1", connection, HTTPS_CALLS[connection])
            return int(timed(*join, *client, env=env)[1])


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


def compare_https(program: Path, connection: str, rounds: int) -> None:
    ours, theirs = medians(
        rounds,
        lambda: paddock_https_ns(program, connection) / 1e3,
        lambda: mitmproxy_https_ns(connection) / 1e3,
    )
    name, peer = f"HTTPS, {connection}", f"{theirs:.1f} us, mitmproxy"
    print_row(name, f"{ours:.1f} us", peer, theirs / ours, "5x", theirs >= 5 * ours)


def main() -> None:
    parser = argparse.ArgumentParser(usage="bench/run [--trials N] [--rounds N]")
    parser.add_argument("program", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--trials", type=int, default=1000, help="default: %(default)s")
    parser.add_argument("--rounds", type=int, default=3, help="default: %(default)s")
    options = parser.parse_args()
    if min(options.trials, options.rounds) < 1:
        parser.error("--trials and --rounds must be at least 1")

    compare(options.program, options.trials, options.rounds)
    for connection in HTTPS_CALLS:
        compare_https(options.program, connection, options.rounds)
    manifest = json.loads((SDK_SERVER / "package.json").read_text())
    method = METHOD.format(
        rounds=options.rounds,
        trials=options.trials,
        inspect=version("inspect-ai"),
        sdk=manifest["dependencies"]["@modelcontextprotocol/server"],
        mitmproxy=timed(MITMDUMP, "--version")[1].split()[1],
        cores=len(os.sched_getaffinity(0)),
        machine=platform.machine(),
    )
    print(f"\n{method}")


if __name__ == "__main__":
    main()
