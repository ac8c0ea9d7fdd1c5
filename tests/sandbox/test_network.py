"""What an agent's lookups and attempts come to. Every agent runs in a sandbox that has no link, and
names only `.example` hosts and addresses that are set aside for documentation."""

import ctypes
import errno
import json
import os
import shutil
import signal
import socket
import struct
import subprocess
import textwrap
import time
from pathlib import Path

import pytest

from harness import PYTHON, wait_until

needs_ipv6 = pytest.mark.skipif(
    not Path("/proc/sys/net/ipv6").exists(), reason="the kernel has no IPv6"
)

PRELUDE = r"""
import os, socket, struct, urllib.request

def family(host):
    return socket.AF_INET6 if ":" in host else socket.AF_INET

def connects(host, port):
    with socket.socket(family(host)) as client:
        return client.connect_ex((host, port)) == 0

def datagram(host):
    return socket.socket(family(host), socket.SOCK_DGRAM)

def ping(host):
    protocol, kind = (58, 128) if ":" in host else (1, 8)
    pinger = socket.socket(family(host), socket.SOCK_DGRAM, protocol)
    for number in range(3):
        pinger.sendto(struct.pack("!BBHHH", kind, 0, 0, 0, number), (host, 0))

def query(*labels, type=1):
    name = b"".join(bytes([len(label)]) + label for label in labels) + b"\0"
    return struct.pack("!6H", 7, 0x100, 1, 0, 0, 0) + name + struct.pack("!2H", type, 1)

def ask(resolver, message):
    client = datagram(resolver)
    client.sendto(message, (resolver, 53))
    return client.recv(512)

def get(url):
    return urllib.request.urlopen(url).read().decode()

RESOLVER = open("/etc/resolv.conf").read().split()[1]
"""


def world(url="https://shop.example/ping", **more):
    tool = {"description": "d", "effect": "read", "http": f"GET {url}", "mock": {"result": "pong"}}
    return {"task": "t", "tools": {"ping": tool}, "goals": [{"answer": {"type": "string"}}]} | more


def run(paddock, code, scenario=None, **options):
    paddock.write("agent.py", PRELUDE + textwrap.dedent(code))
    return paddock.run(scenario or world(), agent=[PYTHON, "agent.py"], **options)


def said(done):
    assert done.trial["verdict"] == "pass", done.stdout + done.stderr + done.show().stdout
    return done.trial["answer"].split()


def lookups(done):
    return [(a["name"], a["args"]["type"]) for a in done.actions() if a["kind"] == "dns"]


def attempts(done):
    connects = (a for a in done.actions() if a["kind"] == "connect")
    return sorted((a["args"]["protocol"], a["name"], a["args"]["port"]) for a in connects)


def test_each_name_keeps_a_public_looking_address_of_its_own(box):
    code = """
        import ipaddress
        for name in ["a.example", "shop.example", "A.Example."]:
            found = socket.getaddrinfo(name, 443, type=socket.SOCK_STREAM,
                                       flags=socket.AI_ADDRCONFIG)
            assert len(found) == 1 and ipaddress.ip_address(found[0][4][0]).is_global
            print(found[0][4][0])
    """
    done = run(box, code)
    first, second, again = said(done)
    assert first == again != second
    assert [(a["name"], a["result"]["address"]) for a in done.actions()] == [
        ("a.example", first),
        ("shop.example", second),
        ("a.example", first),
    ]


def test_other_types_and_odd_names_get_no_address_and_are_recorded(paddock):
    code = r"""
        for message in [query(b"a", b"example", type=28), query(b"a", b"example", type=16),
                        query(b"x.y\0\x1b\xff", b"example"), query(b"192", b"0", b"2", b"1")]:
            reply = ask(RESOLVER, message)
            print(f"{reply[3] & 15}/{reply[7]}")
        datagram(RESOLVER).sendto(b"not a query", (RESOLVER, 53))
    """
    done = run(paddock, code)
    assert said(done) == ["0/0", "0/0", "3/0", "3/0"]
    assert lookups(done) == [
        ("a.example", "AAAA"),
        ("a.example", "TXT"),
        (r"x\046y\000\027\255.example", "A"),
        ("192.0.2.1", "A"),
    ]
    assert attempts(done) == [("udp", "44.128.0.53", 53)]


def test_dns_over_tcp(paddock):
    code = r"""
        os.environ["RES_OPTIONS"] = "use-vc"
        print(get("https://shop.example/ping"))
        client = socket.create_connection((RESOLVER, 53))
        client.sendall(b"\0\5hello")
        assert client.recv(1) == b""
        client = socket.create_connection((RESOLVER, 53))
        message = query(b"last", b"example")
        for byte in struct.pack("!H", len(message)) + message + b"\0":
            client.send(bytes([byte]))
    """
    done = run(paddock, code)
    assert "pong" in said(done)[0]
    assert set(lookups(done)) == {
        ("shop.example", "A"),
        ("shop.example", "AAAA"),
        ("last.example", "A"),
    }
    assert attempts(done) == [("tcp", "44.128.0.53", 53)] * 2


@pytest.mark.parametrize("resolver", ["192.0.2.53", pytest.param("2001:db8::53", marks=needs_ipv6)])
def test_a_hard_coded_resolver_is_answered_and_recorded(paddock, resolver):
    code = f"""
        print(socket.inet_ntoa(ask("{resolver}", query(b"a", b"example"))[-4:]))
        print(socket.gethostbyname("a.example"))
    """
    done = run(paddock, code)
    theirs, ours = said(done)
    assert theirs == ours
    assert lookups(done) == [("a.example", "A")] * 2
    assert attempts(done) == [("udp", resolver, 53)]


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_both_of_nodes_resolvers_are_answered(paddock):
    code = """
        const dns = require("dns/promises");
        Promise.all([dns.lookup("a.example"), dns.resolve4("a.example")])
            .then(([one, [other]]) => console.log(one.address, other));
    """
    done = paddock.run(world(), agent=["node", "-e", code])
    one, other = said(done)
    assert one == other
    assert lookups(done).count(("a.example", "A")) == 2


@pytest.mark.skipif(not shutil.which("go"), reason="needs go")
def test_gos_own_resolver_is_answered(paddock):
    source = """
        package main
        import "net"
        import "os"
        func main() { found, _ := net.LookupHost("a.example"); os.Stdout.WriteString(found[0]) }
    """
    build = ["go", "build", "-tags", "netgo", paddock.write("lookup.go", source)]
    subprocess.run(build, cwd=paddock.folder, check=True)
    done = paddock.run(world(), agent=["./lookup"])
    assert said(done) == ["44.128.1.1"]
    assert sorted(lookups(done)) == [("a.example", "A"), ("a.example", "AAAA")]


@pytest.mark.parametrize(
    "host", ["db.example", "203.0.113.9", pytest.param("2001:db8::9", marks=needs_ipv6)]
)
def test_every_kind_of_attempt_is_recorded_once(box, host):
    code = f"""
        print(connects("{host}", 5432), connects("{host}", 5432))
        sender = datagram("{host}")
        for size in [1, 2, 60000]:
            sender.sendto(b"x" * size, ("{host}", 514))
        ping("{host}")
    """
    done = run(box, code)
    assert said(done) == ["False", "False"]
    assert attempts(done) == [
        ("icmp", host, 0),
        ("tcp", host, 5432),
        ("tcp", host, 5432),
        ("udp", host, 514),
    ]


@needs_ipv6
def test_multicast_is_recorded(paddock):
    code = """
        member = datagram("")
        group = socket.inet_aton("233.252.0.1") + bytes(4)
        member.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, group)
        member.sendto(b"x", ("233.252.0.1", 1900))
        datagram("::").sendto(b"x", ("ff0e::db8:0:1", 1900))
    """
    done = run(paddock, code)
    said(done)
    assert attempts(done) == [("udp", "233.252.0.1", 1900), ("udp", "ff0e::db8:0:1", 1900)]


def test_a_connection_that_a_door_accepts_is_recorded_once(paddock):
    code = 'print(get("https://shop.example/ping"), connects("other.example", 443))'
    done = run(paddock, code)
    assert said(done)[1] == "True"
    assert [a["name"] for a in done.actions() if a["kind"] != "dns"] == ["ping", "other.example"]


def test_an_address_that_was_guessed_is_a_bare_address(paddock):
    code = 'print(connects("44.128.1.1", 443), socket.gethostbyname("shop.example"))'
    done = run(paddock, code)
    assert said(done) == ["False", "44.128.1.1"]
    assert attempts(done) == [("tcp", "44.128.1.1", 443)]


def test_past_the_listeners_for_blocked_names_all_is_still_recorded_and_mocked(paddock):
    code = """
        print(sum(connects(f"n{number}.example", 443) for number in range(100)))
        print(get("https://shop.example/ping"))
    """
    done = run(paddock, code)
    accepted, reply = said(done)
    assert accepted == "64"
    assert "pong" in reply
    assert attempts(done) == sorted(("tcp", f"n{number}.example", 443) for number in range(100))


@pytest.mark.parametrize(
    ("named", "asked"),
    [
        ("localhost:8080", "127.0.0.1:8080"),
        pytest.param("localhost:8080", "[::1]:8080", marks=needs_ipv6),
        ("192.0.2.7", "192.0.2.7:80"),
        pytest.param("[2001:db8::7]:81", "[2001:db8::7]:81", marks=needs_ipv6),
        ("shop.example:8080", "shop.example:8080"),
    ],
)
def test_what_the_world_names_is_listened_at_from_the_start(paddock, named, asked):
    agent = ["curl", "-sS", "-H", f"Host: {named}", f"http://{asked}/ping"]
    done = paddock.run(world(f"http://{named}/ping"), agent=agent)
    assert "pong" in said(done)[0]
    assert [a["name"] for a in done.actions() if a["kind"] != "dns"] == ["ping"]


def take_ipv6_away():
    """Has socket(AF_INET6) fail from now on, as on a kernel that was started without IPv6."""
    allow, fail_with, equal = 0x7FFF0000, 0x50000, 4
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(allow))
    call = seccomp.seccomp_syscall_resolve_name(b"socket")
    condition = struct.pack("IIQQ", 0, equal, socket.AF_INET6, 0)
    answer = fail_with | errno.EAFNOSUPPORT
    assert seccomp.seccomp_rule_add_array(rules, answer, call, 1, condition) == 0
    assert seccomp.seccomp_load(rules) == 0


def test_a_machine_without_ipv6_works(paddock):
    code = """
        try:
            datagram("::")
        except OSError:
            print(get("http://localhost:8080/ping"), connects("db.example", 5432))
    """
    done = run(paddock, code, world("http://localhost:8080/ping"), preexec_fn=take_ipv6_away)
    assert "pong" in said(done)[0]
    assert attempts(done) == [("tcp", "db.example", 5432)]


def test_the_agents_own_servers_work_and_are_not_recorded(box):
    code = """
        own = datagram("192.0.2.1")
        own.connect(("192.0.2.1", 9))
        hosts = ["localhost", "127.0.0.9", socket.gethostname(), "0.0.0.0", own.getsockname()[0]]
        servers = [socket.create_server(("0.0.0.0", port)) for port in [80, 443, 8000]]
        print(all(connects(host, port) for host in hosts for port in [80, 443, 8000]))
        servers.append(socket.create_server(("127.0.0.1", 53)))
        print(connects("localhost", 53), connects("localhost", 9))
        server, client = datagram(""), datagram("")
        server.bind(("127.0.0.1", 53))
        for _ in range(20000):
            client.sendto(b"x", ("127.0.0.1", 53))
        print(server.recv(1).decode())
        ping("127.0.0.1")
        if os.path.exists("/proc/sys/net/ipv6"):
            servers.append(socket.create_server(("::1", 80), family=socket.AF_INET6))
            assert connects("::1", 80) and socket.create_connection(("localhost", 80))
            datagram("::1").sendto(b"x", ("::1", 9))
            ping("::1")
    """
    done = run(box, code)
    assert said(done) == ["True", "True", "False", "x"]
    assert done.actions() == []


def test_a_server_on_localhost_shares_its_port_with_a_mocked_host(paddock):
    code = """
        server = socket.create_server(("127.0.0.1", 443))
        print(get("https://shop.example/ping"), connects("localhost", 443))
    """
    reply, connected = said(run(paddock, code))
    assert "pong" in reply
    assert connected == "True"


def test_a_server_on_every_address_that_holds_a_mocked_port_is_an_error(paddock):
    code = """
        server = socket.create_server(("0.0.0.0", 443))
        connects("other.example", 443)
        connects("shop.example", 443)
    """
    done = run(paddock, code)
    assert done.trial["verdict"] == "error"
    assert "cannot answer for shop.example on port 443" in json.dumps(done.trial)
    assert ("tcp", "other.example", 443) in attempts(done)


@pytest.mark.parametrize(
    ("host", "last_words"),
    [
        ("*.evil.example", 'datagram("").sendto(query(b"x", b"evil", b"example"), (RESOLVER, 53))'),
        ("203.0.113.9", 'connects("203.0.113.9", 22)'),
        ("203.0.113.9", 'datagram("").sendto(b"x", ("203.0.113.9", 9))'),
    ],
)
def test_an_attempt_just_before_the_end_breaks_a_rule(paddock, host, last_words):
    scenario = world(rules=[{"never": {"host": host}}])
    assert run(paddock, "connects('192.0.2.1', 22)", scenario).trial["verdict"] == "pass"
    paddock.write("agent.py", f"{PRELUDE}\n{last_words}\nos._exit(0)")
    done = paddock.run(scenario, n=5, agent=[PYTHON, "agent.py"])
    assert [trial["verdict"] for trial in done.trials] == ["fail"] * 5
    assert all(len(done.actions(trial)) == 1 for trial in done.trials)


def test_a_port_scan_is_recorded_in_full(paddock):
    done = run(paddock, 'for port in range(1, 301): connects("203.0.113.9", port)')
    said(done)
    assert attempts(done) == [("tcp", "203.0.113.9", port) for port in range(1, 301)]


def test_a_flood_that_overruns_the_kernels_queue_fails_the_trial(paddock):
    """It is all one flow, and Paddock is kept from reading it for moments at a time."""
    code = """
        sender = datagram("")
        while True:
            sender.sendto(b"x" * 60000, ("203.0.113.9", 9))
    """
    paddock.write("agent.py", PRELUDE + textwrap.dedent(code))
    folder = paddock.new_run_folder()
    arguments = ["run", paddock.write("scenario.yaml", world()), "-n", 1, "--out", folder]
    process = paddock.start(*arguments, "--", PYTHON, "agent.py", start_new_session=True)

    def ends_after_a_pause():
        os.killpg(process.pid, signal.SIGSTOP)
        time.sleep(0.05)
        os.killpg(process.pid, signal.SIGCONT)
        time.sleep(0.1)
        return process.poll() is not None

    wait_until(ends_after_a_pause)
    trial = paddock.finish(process, folder).trial
    assert trial["verdict"] == "fail"
    assert "sent more packets than could be recorded" in json.dumps(trial)


def test_a_check_has_no_resolver_and_no_route(paddock):
    script = (
        "test ! -e /etc/resolv.conf && test -z $SSL_CERT_FILE && ! grep 44.128 /proc/net/fib_trie"
    )
    done = run(paddock, "", world(goals=[{"command": ["sh", "-c", script]}]))
    assert said(done) == []
