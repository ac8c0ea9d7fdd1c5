"""The agent holds a stand-in, and no real value comes back."""

import base64
import contextlib
import gzip
import hashlib
import json
import os
import signal
import threading
import urllib.parse
import zlib
from pathlib import Path

import pytest

from broker.outside import HOST, REAL, SECRETS, WRITES, said, scenario, with_key
from broker.processes import broker_of, family, is_running
from harness import BINARY, wait_until

NOGROUP = 65534
BYTES = REAL.encode()
ECHOES = [
    REAL,
    urllib.parse.quote(REAL),
    urllib.parse.quote(REAL, safe=""),
    REAL.replace("/", "\\/").replace(">", "\\u003e"),
    BYTES.hex(),
    *(
        encode(b"xx"[:shift] + BYTES + b"tail").decode()
        for shift in range(3)
        for encode in (base64.b64encode, base64.urlsafe_b64encode)
    ),
]


def assert_nowhere(run):
    stored = [path.read_bytes() for path in run.folder.rglob("*") if path.is_file()]
    assert stored
    for text in [*stored, run.stdout.encode(), run.stderr.encode()]:
        assert [echo for echo in ECHOES if echo[4:-8].encode() in text] == []


def test_the_real_value_goes_in_headers_and_urls_for_its_hosts_alone(paddock, outside):
    code = """
        basic = "Basic " + base64.b64encode(f"me:{KEY}".encode()).decode()
        headers = {"X-Key": f"a {KEY} b {KEY}", "Authorization": basic, "Range": "bytes=0-1"}
        for host in [HOST, "other.example"]:
            get(f"/bot{KEY}/a?key={KEY}", "POST", KEY, headers, host=host)
        say(KEY)
    """
    allow = [outside.entry(**WRITES), outside.entry("other.example", **WRITES)]
    run = paddock.run(scenario(code, allow, secrets=SECRETS), env=with_key())
    (stand_in,) = said(run)
    for seen, key in zip(outside.seen, [REAL, stand_in], strict=True):
        quoted = urllib.parse.quote(key, safe="")
        assert seen.target == f"/bot{quoted}/a?key={quoted}"
        assert seen.headers["X-Key"] == f"a {key} b {key}"
        assert base64.b64decode(seen.headers["Authorization"][6:]) == f"me:{key}".encode()
        assert seen.body == stand_in.encode()
    assert ["Range" in seen.headers for seen in outside.seen] == [False, True]
    assert_nowhere(run)


def test_in_body_spells_the_value_as_the_body_needs(paddock, outside):
    code = """
        get("/a", "POST", json.dumps({"k": KEY}), {"Content-Type": "application/json"})
        get("/a", "POST", f"k={KEY}", {"Content-Type": "application/x-www-form-urlencoded"})
        get("/a", "POST", f"\\0{KEY}")
        say()
    """
    value = 'two "lines"\nof&key'
    secrets = {"VENDOR_KEY": {"hosts": [HOST], "in_body": True}}
    allow = [outside.entry(**WRITES)]
    said(paddock.run(scenario(code, allow, secrets=secrets), env=with_key(value)))
    as_json, as_form, as_is = (seen.body.decode() for seen in outside.seen)
    assert json.loads(as_json) == {"k": value}
    assert urllib.parse.parse_qs(as_form) == {"k": [value]}
    assert as_is == f"\0{value}"


def test_echoes_come_back_as_the_stand_in(paddock, outside):
    text = " ".join(ECHOES).encode()
    outside.routes = {
        "/whole": lambda it: it.reply(text, X_Echo=REAL),
        "/gzip": lambda it: it.reply(gzip.compress(text), Content_Encoding="gzip"),
        "/deflate": lambda it: it.reply(zlib.compress(text), Content_Encoding="deflate"),
        "/split": lambda it: it.chunks(bytes([byte]) for byte in text),
        "/both": lambda it: it.chunks(
            (bytes([byte]) for byte in gzip.compress(text)), Content_Encoding="gzip"
        ),
        "/basic": lambda it: it.reply(it.headers["Authorization"].encode()),
        "/status": lambda it: it.raw(b"HTTP/1.1 200 %b\r\n\r\n" % BYTES),
        "/error": lambda it: it.reply(Content_Encoding=REAL),
        "/large": lambda it: it.reply(b"." * 300_000 + BYTES),
    }
    code = """
        basic = "Basic " + base64.b64encode(f"user:{KEY}".encode()).decode()
        large = get("/large")
        say(KEY, [get(path, host="other.example") for path in
                ["/whole", "/gzip", "/deflate", "/split", "/both"]],
            get("/basic", headers={"Authorization": basic})["body"] == basic,
            ask("/status").reason, get("/error"), large["headers"], large["body"].strip("."))
    """
    allow = [outside.entry(), outside.entry("other.example")]
    run = paddock.run(scenario(code, allow, secrets=SECRETS), env=with_key())
    stand_in, replies, same_basic, _, error, large_headers, large_end = said(run)
    whole = replies[0]
    assert whole["headers"] == {"X-Echo": stand_in, "Content-Length": str(len(whole["body"]))}
    assert whole["body"].split()[:5] == [stand_in] * 4 + [stand_in.encode().hex()]
    assert [reply["body"] for reply in replies] == [whole["body"]] * 5
    assert not any("Content-Encoding" in reply["headers"] for reply in replies)
    assert same_basic
    assert (error["status"], stand_in in error["body"]) == (502, True)
    assert large_headers == {"Content-Length": str(300_000 + len(REAL))}
    assert large_end == "*" * len(REAL)
    assert_nowhere(run)


def test_an_error_that_quotes_part_of_a_key_is_masked(paddock, outside):
    quote = f"Bad key: {REAL[:6]}*****{REAL[-4:]} or {REAL[:15]} here"
    outside.routes["/a"] = lambda it: it.reply(quote.encode(), 401)
    code = 'say(get("/a")["body"])'
    run = paddock.run(scenario(code, [outside.entry()], secrets=SECRETS), env=with_key())
    assert said(run) == [f"Bad key: {'*' * 15} or {'*' * 15} here"]


def test_model_calls_get_their_key_and_share_a_connection(paddock, plain):
    url = f"http://127.0.0.1:{plain.server_port}/v1"
    turn = {"message": {"role": "assistant", "content": REAL}, "finish_reason": "stop"}
    reply = json.dumps({"choices": [turn]}).encode()
    plain.routes["/v1/chat/completions"] = lambda it: it.reply(reply)
    question = json.dumps({"model": "m", "messages": [{"role": "user", "content": "hi"}]})
    curl = f"curl -sS -H \"Authorization: Bearer $VENDOR_KEY\" --json '{question}'"
    call = f"{curl} {url}/chat/completions"
    content = scenario("", [])
    content["agent"] = {
        "command": ["sh", "-ec", f"{call}; {call}"],
        "models": [{"url": url, "key": "VENDOR_KEY"}],
    }
    run = paddock.run(content, env=with_key())
    assert run.returncode == 0, run.stdout + run.stderr
    first, second = plain.seen
    assert first.headers["Authorization"] == f"Bearer {REAL}"
    assert first.connection == second.connection
    assert_nowhere(run)


@pytest.mark.parametrize("listed", [False, True], ids=["unlisted", "listed"])
@pytest.mark.parametrize("user", ["agent", "script", "judge"])
def test_an_allowed_host_gets_a_providers_key_only_if_it_is_listed(paddock, plain, user, listed):
    stand_in = "sk-" + hashlib.sha256(b"VENDOR_KEY").hexdigest()[:40]
    path = "/v1/models" if user == "judge" else "/v1/files"
    code = f"say(status({path!r}, headers={{'Key': {stand_in!r}}}, port=80, tls=False))"
    entry = {"host": HOST, "address": f"127.0.0.1:{plain.server_port}", "private": True}
    content = scenario(code, [entry], **({"secrets": SECRETS} if listed else {}))
    provider = {"url": f"http://{HOST}/v1", "key": "VENDOR_KEY"}
    if user == "judge":
        content["goals"] = [{"judge": "It called.", "model": provider | {"name": "m"}}]
    else:
        content["agent"]["models"] = [provider]
    if user == "script":
        content["agent"]["model_script"] = [{"answer": "x"}]
    paddock.run(content, env=with_key())

    own, *judges = plain.seen
    assert (own.target, own.headers["Key"]) == (path, REAL if listed else stand_in)
    assert {seen.headers["Authorization"] for seen in judges} == (
        {f"Bearer {REAL}"} if user == "judge" else set()
    )


def test_a_streamed_event_is_not_held_back(paddock, outside):
    heard = threading.Event()

    def events():
        yield b"data: v\n\n"
        yield b"data: %r\n\n" % heard.wait(60)

    outside.routes["/events"] = lambda it: it.chunks(events())
    outside.routes["/heard"] = lambda it: it.reply(b"%r" % heard.set())
    code = """
        stream = ask("/events")
        first = stream.readline() + stream.readline()
        get("/heard")
        say(first.decode(), stream.read().decode())
    """
    run = paddock.run(scenario(code, [outside.entry()], secrets=SECRETS), env=with_key())
    assert said(run) == ["data: v\n\n", "data: True\n\n"]


@pytest.mark.parametrize(
    ("value", "cause"), [("", "not set"), ("short", "fewer than 8"), ("two\r\nlines", "line break")]
)
def test_an_unusable_secret_is_an_error_only_when_it_is_needed(paddock, outside, value, cause):
    code = 'get("/without"); get("/with", headers={"X-Key": KEY})'
    run = paddock.run(scenario(code, [outside.entry()], secrets=SECRETS), env=with_key(value))
    assert (run.returncode, run.trial["verdict"]) == (3, "error")
    assert "VENDOR_KEY" in run.stdout
    assert cause in run.stdout
    assert outside.targets == ["/without"]


def copies_in_memory(pid):
    """The sanitizer keeps a copy of the first environment, and maps terabytes that hold no data."""
    sanitized = b"libasan" in BINARY.read_bytes()
    count = 0
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            span, permissions, *_ = line.split()
            start, end = (int(number, 16) for number in span.split("-"))
            if permissions.startswith("rw") and end - start < 2**27:
                with contextlib.suppress(OSError):
                    data = os.pread(memory.fileno(), end - start, start)
                    count += data.count(BYTES)
                    if sanitized and "[stack]" not in line:
                        count -= data.count(b"_KEY=" + BYTES) + data.count(b"=made from " + BYTES)
    return count


@pytest.fixture
def held(paddock, outside):
    """A run whose agent has been sent the secret, and now waits for a reply until the test ends."""
    release = threading.Event()
    outside.routes["/echo"] = lambda it: it.reply(gzip.compress(BYTES), Content_Encoding="gzip")
    outside.routes["/wait"] = lambda it: release.wait(100)
    code = 'get("/echo", headers={"X-Key": KEY}); get("/wait")'
    path = paddock.write("s.yaml", scenario(code, [outside.entry()], secrets=SECRETS))
    folder = paddock.new_run_folder()
    env = with_key(HEADER=f"made from {REAL}")
    process = paddock.start(
        "run", path, "-n", 1, "--out", folder, env=env, group=os.getgid() or NOGROUP
    )
    wait_until(lambda: "/wait" in outside.targets or process.poll() is not None)
    yield process, folder
    release.set()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can read each process of a run")
def test_no_process_but_the_broker_has_the_value(held):
    runner = held[0].pid
    broker = broker_of(runner)
    others = set(family(runner)) - {broker}
    assert len(others) >= 5  # runner, launcher, worker, init, agent
    assert copies_in_memory(broker) > 0
    for pid in others:
        assert BYTES not in Path(f"/proc/{pid}/environ").read_bytes()
        assert copies_in_memory(pid) == 0, Path(f"/proc/{pid}/comm").read_text()


def test_the_broker_is_closed_to_the_users_other_processes(held):
    """The kernel gives root the files of a process that cannot be dumped or traced."""
    runner = held[0].pid
    assert os.stat(f"/proc/{runner}/mem").st_gid != 0
    assert os.stat(f"/proc/{broker_of(runner)}/mem").st_gid == 0


def test_the_broker_ends_with_the_runner(held):
    broker = broker_of(held[0].pid)
    held[0].kill()
    wait_until(lambda: not is_running(broker))


def test_a_lost_broker_is_paddocks_failure(paddock, held):
    os.kill(broker_of(held[0].pid), signal.SIGKILL)
    run = paddock.finish(*held)
    assert (run.returncode, run.trial["verdict"]) == (3, "error")
    assert "the broker is lost" in run.stdout
