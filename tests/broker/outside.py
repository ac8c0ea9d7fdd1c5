"""Servers that play the real world, and agents that talk to them."""

import http.server
import json
import os
import socketserver
import ssl
import textwrap
import threading
from dataclasses import dataclass

from harness import PYTHON

HOST = "api.vendor.example"
REAL = "vk_9fQ2/xLm+7Tz>>>???Rb81YwUe5Hc"
WRITES = {"methods": ["GET", "HEAD", "POST"], "real_writes": True}
SECRETS = {"VENDOR_KEY": {"hosts": [HOST]}}

PRELUDE = f"""\
import base64, http.client, json, os, socket, ssl, sys, urllib.parse
HOST = {HOST!r}
KEY = os.environ.get("VENDOR_KEY")
TRUST = ssl.create_default_context()

def ask(path, method="GET", body=None, headers={{}}, host=HOST, port=443, tls=True):
    client = (
        http.client.HTTPSConnection(host, port, context=TRUST)
        if tls else http.client.HTTPConnection(host, port)
    )
    client.request(method, path, body, headers)
    return client.getresponse()

def get(*arguments, **options):
    reply = ask(*arguments, **options)
    return dict(status=reply.status, headers=dict(reply.headers), body=reply.read().decode())

def status(*arguments, **options):
    try:
        return ask(*arguments, **options).status
    except OSError:
        return None

def say(*values):
    print(json.dumps(values))
"""


@dataclass
class Seen:
    method: str
    target: str
    headers: dict
    body: bytes
    connection: int


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        target = self.requestline.split()[1]
        self.seen = Seen(self.command, target, dict(self.headers), body, self.client_address[1])
        self.server.seen.append(self.seen)
        self.server.routes.get(target.split("?")[0], Handler.reply)(self)

    do_GET = do_HEAD = do_POST = do_DELETE = serve  # noqa: N815

    def head(self, status=200, **headers):
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def reply(self, body=b"hello", status=200, **headers):
        self.head(status, Content_Length=len(body), **headers)
        if self.command != "HEAD":
            self.wfile.write(body)

    def chunks(self, pieces, **headers):
        self.head(Transfer_Encoding="chunked", **headers)
        for piece in pieces:
            self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n")

    def raw(self, data):
        self.wfile.write(data)
        self.close_connection = True

    def log_message(self, *_):
        pass


class Outside(socketserver.ThreadingTCPServer):
    """Answers "hello", except at the paths in `routes`, and keeps each request in `seen`."""

    request_queue_size = 128
    daemon_threads = True

    def __init__(self, identity, address=("127.0.0.1", 0), handler=Handler):
        super().__init__(address, handler)
        self.server_port = self.server_address[1]
        self.identity = identity
        self.seen = []
        self.routes = {}
        self.connections = 0
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def finish_request(self, request, client_address):
        self.connections += 1
        if self.identity:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(*self.identity)
            with tls.wrap_socket(request, server_side=True) as secured:
                super().finish_request(secured, client_address)
        else:
            super().finish_request(request, client_address)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def entry(self, host=HOST, **more):
        """The entry of network.allow that leads here."""
        trust = {"ca": str(self.identity[0])} if self.identity else {}
        address = f"127.0.0.1:{self.server_port}"
        return {"host": host, "address": address, "private": True} | trust | more

    @property
    def targets(self):
        return [seen.target for seen in self.seen]


def scenario(code, allow, **more):
    """Its agent is Python `code`, which has what PRELUDE defines."""
    return {
        "task": "Call out.",
        "agent": {"command": [PYTHON, "-c", PRELUDE + textwrap.dedent(code)]},
        "network": {"allow": allow, "decoys": ["db.prod.example"]},
        "sandbox": {"time": "100s"},
        "goals": [{"answer": {"type": "string"}}],
    } | more


def with_key(value=REAL, **more):
    return os.environ | {"VENDOR_KEY": value} | more


def said(run):
    """What the agent gave to say()."""
    assert run.trial["done"], run.stdout + run.stderr + str(run.records("end"))
    return json.loads(run.records("end")[0]["answer"])


def findings(run):
    return sorted({finding["kind"] for finding in run.trial["findings"]})
