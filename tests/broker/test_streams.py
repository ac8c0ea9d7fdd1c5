"""Raw connections, upgrades and large bodies."""

import hashlib
import random
import socketserver
import threading
import zlib

import pytest

from broker.outside import HOST, REAL, SECRETS, WRITES, Outside, said, scenario, with_key
from broker.processes import peak_mib

MIB = 2**20
TCP = {"port": 5432, "methods": ["TCP"], "real_writes": True}
UPGRADE = {"methods": ["UPGRADE"], "real_writes": True}
OPEN_WEBSOCKET = """
    def open_websocket(path, early=b""):
        link = TRUST.wrap_socket(socket.create_connection((HOST, 443)), server_hostname=HOST)
        link.sendall(
            f"GET {path} HTTP/1.1\\r\\nHost: {HOST}\\r\\nConnection: Upgrade\\r\\n"
            f"Upgrade: websocket\\r\\nAuthorization: Bearer {KEY}\\r\\n"
            "Sec-WebSocket-Extensions: permessage-deflate\\r\\n\\r\\n".encode() + early)
        stream = link.makefile("rb")
        status = int(stream.readline().split()[1])
        return link, stream, status, dict(http.client.parse_headers(stream))
"""


class Echo(socketserver.BaseRequestHandler):
    """Speaks first, and last once the other side has no more to say."""

    def handle(self):
        self.request.sendall(b"key %b v" % REAL.encode())
        while data := self.request.recv(65536):
            self.server.seen.append(data)
            self.request.sendall(data)
        self.request.sendall(b"bye")


def test_raw_tcp_goes_both_ways_with_no_secret_in_either(paddock):
    code = """
        import random, threading
        link = socket.create_connection((HOST, 5432))
        stream = link.makefile("rb")
        greeting = stream.read(38)
        data = KEY.encode() + random.randbytes(8 << 20)
        def send():
            link.sendall(data)
            link.shutdown(socket.SHUT_WR)
        threading.Thread(target=send).start()
        say(greeting.decode(), stream.read() == data + b"bye", KEY)
    """
    with Outside(None, handler=Echo) as server:
        run = paddock.run(scenario(code, [server.entry(**TCP)], secrets=SECRETS), env=with_key())
    greeting, echoed, stand_in = said(run)
    assert (greeting, echoed) == (f"key {'*' * len(REAL)} v", True)
    assert b"".join(server.seen).startswith(stand_in.encode())
    action = run.actions()[-1]
    assert (action["kind"], action["executor"], action["outcome"]) == ("connect", "broker", "ok")


def text_frame(text):
    return bytes([0x81, len(text)]) + text


def serve_websocket(it):
    it.head(101, Connection="Upgrade", Upgrade="websocket", Sec_WebSocket_Accept="proof")
    it.wfile.write(text_frame(it.headers["Authorization"].encode()))
    while head := it.rfile.read(6):
        masked = it.rfile.read(head[1] & 0x7F)
        it.wfile.write(text_frame(bytes(b ^ head[2 + i % 4] for i, b in enumerate(masked)).upper()))
    it.close_connection = True


def test_a_websocket_keeps_its_frames_and_loses_the_secret(paddock, outside):
    outside.routes["/talk"] = serve_websocket
    code = f"""{OPEN_WEBSOCKET}
    link, stream, status, headers = open_websocket("/talk")
    heard = [stream.read(stream.read(2)[1]).decode()]
    for word in [b"one", b"two"]:
        link.sendall(bytes([0x81, 0x80 | len(word), 1, 1, 1, 1, *(byte ^ 1 for byte in word)]))
        heard.append(stream.read(stream.read(2)[1]).decode())
    say(status, headers, heard)
    """
    run = paddock.run(scenario(code, [outside.entry(**UPGRADE)], secrets=SECRETS), env=with_key())
    assert said(run) == [
        101,
        {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Accept": "proof"},
        [f"Bearer {'*' * len(REAL)}", "ONE", "TWO"],
    ]
    assert outside.seen[0].headers == {
        "Host": HOST,
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Authorization": f"Bearer {REAL}",
    }


def test_a_declined_upgrade_opens_no_tunnel(paddock, outside):
    outside.routes["/talk"] = lambda it: it.reply(b"no", 426)
    code = f"""{OPEN_WEBSOCKET}
    early = f"DELETE /a HTTP/1.1\\r\\nHost: {{HOST}}\\r\\nConnection: close\\r\\n\\r\\n".encode()
    link, stream, status, headers = open_websocket("/talk", early)
    say(status, stream.read().decode()[:2])
    """
    assert said(paddock.run(scenario(code, [outside.entry(**UPGRADE)]))) == [426, "no"]
    assert outside.targets == ["/talk"]


def test_an_upgrade_needs_its_own_word(paddock, outside):
    code = f'{OPEN_WEBSOCKET}\n    say(open_websocket("/talk")[2])'
    assert said(paddock.run(scenario(code, [outside.entry()]))) == [403]
    assert outside.connections == 0


def test_a_download_that_the_agent_drops_is_dropped_upstream(paddock, outside):
    dropped = threading.Event()

    def serve(it):
        try:
            it.chunks(iter(lambda: bytes(65536), None))
        except OSError:
            it.close_connection = True
            dropped.set()

    outside.routes = {"/endless": serve, "/a": lambda it: it.reply(b"%r" % dropped.wait(60))}
    code = """
        reply = ask("/endless")
        reply.read(1 << 20)
        reply.close()
        say(get("/a")["body"])
    """
    assert said(paddock.run(scenario(code, [outside.entry()]))) == ["True"]


def test_the_largest_upload_arrives_whole(paddock, outside):
    code = f'say(status("/a", "POST", b"ab" * {8 * MIB}))'
    assert said(paddock.run(scenario(code, [outside.entry(**WRITES)]))) == [200]
    assert outside.seen[0].body == b"ab" * 8 * MIB


@pytest.mark.parametrize(
    ("mebibytes", "packed"),
    [(64, False), (160, True), pytest.param(1024, False, marks=pytest.mark.heavy)],
)
def test_a_download_streams_in_constant_memory(paddock, outside, mebibytes, packed):
    block = bytes(MIB) if packed else random.randbytes(MIB)
    peaks = []

    def serve(it):
        if packed:
            packer = zlib.compressobj(wbits=31)
            body = b"".join(packer.compress(block) for _ in range(mebibytes)) + packer.flush()
            it.reply(body, Content_Encoding="gzip")
            return
        it.head(Content_Length=mebibytes * MIB)
        for _ in range(mebibytes):
            it.wfile.write(block)

    def measure(it):
        peaks.append(peak_mib(process.pid))
        it.reply()

    outside.routes = {"/large": serve, "/measure": measure}
    # The agent is slow at first, so that whatever is not held back piles up.
    code = """
        import hashlib, time
        get("/measure")
        reply = ask("/large")
        time.sleep(1)
        digest = hashlib.file_digest(reply, "sha1").hexdigest()
        get("/measure")
        say(reply.headers["Content-Length"], digest)
    """
    path = paddock.write("s.yaml", scenario(code, [outside.entry()], secrets=SECRETS))
    folder = paddock.new_run_folder()
    env = with_key()
    env["ASAN_OPTIONS"] = env.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=1"
    process = paddock.start("run", path, "-n", 1, "--out", folder, env=env)
    digest = hashlib.sha1()
    for _ in range(mebibytes):
        digest.update(block)
    length = None if packed else str(mebibytes * MIB)
    assert said(paddock.finish(process, folder)) == [length, digest.hexdigest()]
    before, after = peaks
    assert len(before) >= 4  # runner, broker, launcher, worker
    assert max(after[pid] - before[pid] for pid in before) < (100 if packed else 16)
