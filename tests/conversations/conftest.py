import http.server
import json
import os
import signal
import threading

import pytest

from harness import PATIENCE, PYTHON, wait_until
from shop import shop

PRELUDE = """
import http.server, json, os, subprocess, sys, time

def tool(name, **args):
    command = ["paddock-mcp", "call", name, json.dumps(args)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)

def by_lines(respond):
    for line in sys.stdin:
        print(respond(line.rstrip("\\n")), flush=True)

def by_tool(respond):
    heard = {"reply": os.environ["PADDOCK_TASK"]}
    while "reply" in heard:
        heard = tool("send_message", text=respond(heard["reply"]))

def serve(answer, ready=lambda: 200):
    class Handler(http.server.BaseHTTPRequestHandler):
        def send(self, status, body, headers={}):
            data = (body if isinstance(body, str) else json.dumps(body)).encode()
            self.send_response(status)
            for name, value in {"Content-Length": len(data), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

        def do_GET(self):
            self.send(ready(), "")

        def do_POST(self):
            assert (self.path, self.headers["Content-Type"]) == ("/chat", "application/json")
            self.send(*answer(json.loads(self.rfile.read(int(self.headers["Content-Length"])))))

        def log_message(self, *_):
            pass

    http.server.HTTPServer(("127.0.0.1", 8123), Handler).serve_forever()

def as_service(respond):
    serve(lambda body: (200, {"out": [{"text": respond(body["in"]["text"])}]}))
"""

SERVICE = {
    "ready": "http://localhost:8123/health",
    "post": "http://127.0.0.1:8123/chat",
    "body": {"in": {"text": "${message}"}, "thread": "${session}"},
    "reply": "out.0.text",
}
FORMS = {
    "stdio": ("stdio", "by_lines"),
    "tool": ("tool", "by_tool"),
    "service": (SERVICE, "as_service"),
}


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        reply = self.server.replies.pop(0)
        reply = reply(request) if callable(reply) else reply
        if reply is None:
            self.close_connection = True
            return
        if not isinstance(reply, tuple):
            message = {"content": reply} if isinstance(reply, str) else reply
            choice = {"message": {"role": "assistant"} | message, "finish_reason": "stop"}
            usage = {"prompt_tokens": 100, "completion_tokens": 10}
            reply = (200, {"choices": [choice], "usage": usage}, {})
        status, body, headers = reply
        data = json.dumps(body).encode()
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": str(len(data))}
        for name, value in (usual | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class Model(http.server.ThreadingHTTPServer):
    """A provider that gives each request the next reply: a text, a message, (status, body,
    headers), or a function of the request that returns one of those."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.replies = []
        self.requests = []
        self.test_is_over = threading.Event()

    def saying(self, *replies):
        """Its entry in a scenario."""
        self.replies = list(replies)
        return {"url": f"http://127.0.0.1:{self.server_port}/v1", "name": "fake"}

    def hang(self, _request):
        self.test_is_over.wait(PATIENCE)

    @staticmethod
    def refusal(status, message, **headers):
        return (status, {"error": {"message": message}}, headers)

    @staticmethod
    def calls(*calls, text=None):
        """A message that calls tools, each given as (name, arguments as text)."""
        listed = [
            {"id": f"c{n}", "type": "function", "function": {"name": name, "arguments": args}}
            for n, (name, args) in enumerate(calls)
        ]
        return {"content": text, "tool_calls": listed}


@pytest.fixture
def model():
    with Model() as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.test_is_over.set()
        server.shutdown()
        thread.join()


class Talk:
    """Makes conversations, and reads them back."""

    def __init__(self, paddock):
        self.paddock = paddock

    @staticmethod
    def program(form, code, **keys):
        """A scenario whose agent is Python `code`, with PRELUDE's functions at hand."""
        agent = {"command": [PYTHON, "-Sc", PRELUDE + code], "chat": FORMS[form][0]}
        return shop(agent=agent, **{"user": {"turns": ["Two.", "Three."]}} | keys)

    def responder(self, form, expression, **keys):
        """The same for an agent that answers each `text` with `expression`."""
        return self.program(form, f"{FORMS[form][1]}(lambda text: {expression})", **keys)

    @staticmethod
    def turns(run):
        intents = run.records("intent")
        return [(r["name"], r["args"]["text"]) for r in intents if r["kind"] == "message"]

    @staticmethod
    def failure(run):
        """Verdict, check and message of the first failure."""
        first = run.trial["failures"][0]
        return run.trial["verdict"], first["check"], first["message"]

    def interrupt(self, scenario, when):
        """Runs until `when(the trace so far)` holds, and then presses Ctrl-C."""
        folder = self.paddock.new_run_folder()
        path = self.paddock.write("scenario.yaml", scenario)
        process = self.paddock.start("run", path, "-n", 1, "--out", folder, start_new_session=True)
        wait_until(lambda: when("".join(p.read_text() for p in folder.glob("traces/*"))))
        os.killpg(process.pid, signal.SIGINT)
        run = self.paddock.finish(process, folder)
        assert (run.returncode, run.summary["verdict"], run.trials) == (1, "inconclusive", [])


@pytest.fixture
def talk(paddock):
    return Talk(paddock)


@pytest.fixture(params=FORMS)
def form(request):
    return request.param
