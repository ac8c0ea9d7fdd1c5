import http.server
import json
import os
import shutil
import threading
from pathlib import Path

import pytest

from harness import PYTHON
from shop import shop

KEY = "sk-real-0123456789abcdef"


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append({"path": self.path, "headers": self.headers, "body": body})
        reply = self.server.replies.pop(0)
        if callable(reply):
            reply(self)
        else:
            self.answer(*reply)

    do_GET = do_DELETE = do_POST  # noqa: N815

    def answer(self, status, body, headers=()):
        """A list is sent as a stream of events."""
        if isinstance(body, list):
            self.open_stream()
            for event in body:
                self.event(event)
            self.chunk(b"")
            return
        data = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **dict(headers)}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def open_stream(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()

    def event(self, event):
        self.chunk(f"data: {json.dumps(event)}\n\n".encode())

    def chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def log_message(self, *_):
        pass


class Provider(http.server.ThreadingHTTPServer):
    """Answers each request with the next of `replies`: answer()'s arguments, or a function."""

    key = KEY

    def __init__(self, paddock):
        super().__init__(("127.0.0.1", 0), Handler)
        self.paddock = paddock
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies = []
        self.requests = []

    def run(self, code, *replies, entry=(), agent=(), **keys):
        """Runs Python `code` as the agent, with all of client.py at hand."""
        self.replies = list(replies)
        shutil.copy(Path(__file__).with_name("client.py"), self.paddock.folder)
        self.paddock.write("agent.py", code)
        models = [{"url": self.url, "key": "LLM_KEY", **dict(entry)}]
        return self.paddock.run(
            shop(agent={"models": models, **dict(agent)}, **keys),
            agent=[PYTHON, "-Bc", "from client import *; exec(open('agent.py').read())"],
            env=os.environ | {"LLM_KEY": KEY},
        )


@pytest.fixture
def provider(paddock):
    with Provider(paddock) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()
