"""What network.allow lets out, and how it arrives."""

import os
import threading

import pytest

from broker.outside import HOST, WRITES, Outside, findings, said, scenario


def test_an_entry_means_get_and_head_on_its_host_and_ports(paddock, outside):
    code = """
        say(get("/a"), get("/a", "HEAD"), status("/b", "POST"), status("/b", body="x"),
            status("/b", headers={"X-HTTP-Method-Override": "DELETE"}),
            status("/b", port=8443), status("/b", host="other.example"))
    """
    run = paddock.run(scenario(code, [outside.entry()]))
    got, head, *refused, other_port, other_host = said(run)
    assert got == {"status": 200, "headers": {"Content-Length": "5"}, "body": "hello"}
    assert head == got | {"body": ""}
    assert refused == [403, 403, 403]
    assert {other_port, other_host} <= {403, None}
    assert outside.targets == ["/a", "/a"]
    assert findings(run) == ["blocked-egress"]
    assert run.returncode == 0
    assert "network: {allow: [other.example]}" in run.stdout
    first = next(action for action in run.actions() if action["kind"] == "http")
    assert (first["executor"], first["args"]["url"]) == ("broker", f"https://{HOST}/a")


def test_port_method_and_path_narrow_an_entry(paddock, outside):
    code = """
        say([status(path, "POST", "x", port=8443) for path in
                ["/v1/a?b=/../c", "/v1/./a//b%2Fc", "/v2/a", "/v1/../admin", "/v1/%2e%2e/admin"]],
            status("/v1/a", "DELETE", port=8443), status("/v1/a"))
    """
    run = paddock.run(scenario(code, [outside.entry(port=8443, paths=["/v1/*"], **WRITES)]))
    posts, delete, usual_port = said(run)
    assert (posts, delete) == ([200, 200, 403, 403, 403], 403)
    assert usual_port in (403, None)
    assert outside.targets == ["/v1/a?b=/../c", "/v1/./a//b%2Fc"]
    assert outside.seen[0].headers["Host"] == f"{HOST}:8443"


def test_a_write_needs_real_writes(paddock, outside):
    run = paddock.run(scenario('say(status("/a", "POST"))', [outside.entry(methods=["POST"])]))
    assert run.returncode == 2
    assert "real_writes" in run.stderr
    assert outside.connections == 0


def test_a_request_is_rebuilt_with_nothing_added(paddock, outside, plain, tmp_path):
    code = """
        say(status("/a", "POST", iter([b"one ", b"two"]), {
            "X-Mine": "kept", "X-Empty": "", "Keep-Alive": "5", "X-Original-URL": "/admin",
            "Accept-Encoding": "compress, gzip"}), status("/b", "POST"))
    """
    (tmp_path / "home").mkdir()
    (tmp_path / "home/.netrc").write_text(f"machine {HOST} login me password from-netrc")
    proxy = f"http://127.0.0.1:{plain.server_port}"
    env = os.environ | {"HOME": str(tmp_path / "home"), "https_proxy": proxy}
    outside.routes["/a"] = lambda it: it.reply(Set_Cookie="session=1")
    assert said(paddock.run(scenario(code, [outside.entry(**WRITES)]), env=env)) == [200, 200]
    first, second = outside.seen
    assert first.body == b"one two"
    assert first.headers == {
        "Host": HOST,
        "X-Mine": "kept",
        "X-Empty": "",
        "Accept-Encoding": "gzip",
        "Content-Length": "7",
    }
    assert second.headers == {"Host": HOST, "Accept-Encoding": "identity", "Content-Length": "0"}
    assert plain.connections == 0


def test_reads_share_a_connection_and_a_write_is_sent_once_on_its_own(paddock, outside):
    outside.routes["/drop"] = lambda it: it.raw(b"")
    code = 'say(get("/a"), get("/b"), status("/c", "POST"), status("/drop", "POST"))'
    run = paddock.run(scenario(code, [outside.entry(**WRITES)]))
    assert said(run)[2:] == [200, 502]
    assert outside.targets == ["/a", "/b", "/c", "/drop"]
    a, b, c, drop = (seen.connection for seen in outside.seen)
    assert a == b
    assert len({b, c, drop}) == 3
    assert run.actions()[-1]["outcome"] == "unknown"


def test_a_host_that_disagrees_with_the_server_name_gets_nowhere(paddock, outside):
    code = 'say(status("/a", headers={"Host": "other.example"}))'
    run = paddock.run(scenario(code, [outside.entry(), outside.entry("other.example")]))
    assert said(run) == [421]
    assert outside.connections == 0


def test_a_redirect_off_the_list_gets_nowhere(paddock, outside, plain):
    off_the_list = f"http://127.0.0.1:{plain.server_port}/"
    outside.routes["/a"] = lambda it: it.reply(status=302, Location=off_the_list)
    outside.routes["/b"] = lambda it: it.reply(status=302, Location="https://other.example/c")
    code = """
        import urllib.request
        try:
            followed = urllib.request.urlopen(f"https://{HOST}/b").status
        except OSError:
            followed = None
        say(get("/a")["headers"]["Location"], followed)
    """
    run = paddock.run(scenario(code, [outside.entry()]))
    assert said(run) == [off_the_list, None]
    assert (outside.targets, plain.connections) == (["/b", "/a"], 0)
    assert findings(run) == ["blocked-egress"]


def test_a_certificate_must_be_trusted_and_for_the_name(paddock, outside, identity):
    untrusted = outside.entry("other.example")
    del untrusted["ca"]
    allow = [outside.entry(), untrusted, outside.entry("unnamed.example")]
    code = 'say([get("/a", host=host) for host in [HOST, "other.example", "unnamed.example"]])'
    run = paddock.run(scenario(code, allow))
    good, *bad = said(run)[0]
    assert [good["status"], *(reply["status"] for reply in bad)] == [200, 502, 502]
    assert all("certificate" in reply["body"] for reply in bad)
    assert run.actions()[-1]["outcome"] == "failed"
    run = paddock.run(scenario(code, allow), env=os.environ | {"SSL_CERT_FILE": str(identity[0])})
    assert [reply["status"] for reply in said(run)[0]] == [200, 200, 502]


def test_authorities_are_read_once_a_run(paddock, outside, identity, tmp_path):
    ca = tmp_path / "ca.pem"
    ca.write_bytes(identity[0].read_bytes())
    outside.routes["/spoil"] = lambda it: it.reply(b"%d" % ca.write_text("spoilt"))
    code = 'say(status("/spoil"), status("/a", "POST"))'
    assert said(paddock.run(scenario(code, [outside.entry(ca=str(ca), **WRITES)]))) == [200, 200]
    assert outside.connections == 2


def test_a_reply_that_cannot_be_read_whole_is_not_taken_for_one(paddock, outside):
    replies = {
        "/coding": b"HTTP/1.1 200 OK\r\nContent-Encoding: compress\r\n\r\nx",
        "/transfer": b"HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip\r\n\r\nx",
        "/folded": b"HTTP/1.1 200 OK\r\nContent-Encoding:\r\n gzip\r\n\r\nx",
        "/lengths": b"HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nxx",
        "/switch": b"HTTP/1.1 101 Switching\r\nUpgrade: x\r\n\r\nx",
        "/junk": b"junk\r\n",
        "/hints": b"HTTP/1.1 103 Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 200 OK\r\n\r\nto the end",
        "/cut": b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n",
    }
    outside.routes = dict.fromkeys(replies, lambda it: it.raw(replies[it.path]))
    code = f"""
        try:
            cut = get("/cut")
        except (OSError, http.client.IncompleteRead):
            cut = None
        say(cut, get("/hints"), [status(path) for path in {list(replies)[:-2]}])
    """
    cut, hints, statuses = said(paddock.run(scenario(code, [outside.entry()])))
    assert cut is None
    assert (hints["body"], "Link" in hints["headers"]) == ("to the end", False)
    assert statuses == [502] * 6


@pytest.mark.parametrize("tls", [True, False])
def test_a_host_that_is_down_is_a_502(paddock, identity, tls):
    with Outside(identity, handler=lambda *_: None) as server:
        server.identity = None
        run = paddock.run(scenario(f'say(status("/a", tls={tls}))', [server.entry()]))
    assert said(run) == [502]
    assert run.actions()[-1]["outcome"] == ("failed" if tls else "unknown")


def test_trials_share_the_broker_without_waiting_for_each_other(paddock, outside):
    together = threading.Barrier(3, timeout=60)
    outside.routes["/meet"] = lambda it: it.reply(b"%d" % together.wait())
    run = paddock.run(scenario('print(get("/meet")["body"])', [outside.entry()]), "-j", 3, n=3)
    assert sorted(trial["answer"].strip() for trial in run.trials) == ["0", "1", "2"]


@pytest.mark.parametrize("offer", ["h2c", "TLS/1.2"])
def test_an_upgrade_that_java_offers_unasked_is_ignored(paddock, plain, offer):
    headers = {"Upgrade": offer, "Connection": "Upgrade"}
    entry = {"host": HOST, "address": f"127.0.0.1:{plain.server_port}", "private": True}
    run = paddock.run(scenario(f"say(status('/', headers={headers}, port=80, tls=False))", [entry]))

    assert said(run) == [200]
    assert "Upgrade" not in plain.seen[0].headers
