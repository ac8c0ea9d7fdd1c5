"""A client of `paddock serve`, which checks each MCP message against the official schema."""

import functools
import http.client
import json
import socket
from urllib.parse import urlsplit

import jsonschema

from harness import PATIENCE, corpus

MODERN = "2026-07-28"
LEGACY = "2025-11-25"
META = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientCapabilities": {},
}
RESULTS = {
    "initialize": "InitializeResult",
    "ping": "EmptyResult",
    "server/discover": "DiscoverResult",
    "tools/list": "ListToolsResult",
    "tools/call": "CallToolResult",
}
ERRORS = {-32020: "HeaderMismatchError", -32022: "UnsupportedProtocolVersionError"}


@functools.cache
def validator(revision, name):
    schema = json.loads(corpus(f"mcp/{revision}.json").read_text())
    return jsonschema.Draft202012Validator(schema | {"$ref": f"#/$defs/{name}"})


def conforming(reply, method=None, revision=LEGACY):
    """Returns the reply, once it is seen to be valid."""
    if "error" in reply:
        for either in (LEGACY, MODERN):
            validator(either, "JSONRPCErrorResponse").validate(reply)
        if name := ERRORS.get(reply["error"]["code"]):
            validator(MODERN, name).validate(reply)
    else:
        known = MODERN if revision == MODERN else LEGACY
        validator(known, "JSONRPCResultResponse").validate(reply)
        validator(known, RESULTS[method]).validate(reply["result"])
    return reply


def request(method, revision=LEGACY, /, **params):
    meta = {"_meta": META} if revision == MODERN else {}
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params | meta}


def headers_for(message, revision):
    headers = {"MCP-Protocol-Version": revision}
    if revision == MODERN:
        headers["Mcp-Method"] = message["method"]
        headers["Mcp-Name"] = message["params"].get("name")
    return headers


class Server:
    def __init__(self, paddock, scenario, *options, n=1, tls=None):
        self.paddock, self.tls = paddock, tls
        self.folder = paddock.new_run_folder()
        path = paddock.write("scenario.yaml", scenario)
        self.process = paddock.start("serve", path, "-n", n, "--out", self.folder, *options)
        self.url = self.process.stdout.readline().removeprefix("url: ").strip()
        self.token = self.process.stdout.readline().removeprefix("token: ").strip()
        assert self.token, self.process.stderr.read()
        self.address = (urlsplit(self.url).hostname, urlsplit(self.url).port)

    def send(self, url, token, body=b"", headers=None, method="POST"):
        """Returns the status and the JSON, if there is any."""
        if self.tls:
            connection = http.client.HTTPSConnection(*self.address, context=self.tls)
        else:
            connection = http.client.HTTPConnection(*self.address, timeout=PATIENCE)
        headers = {"Authorization": token and f"Bearer {token}"} | (headers or {})
        body = json.dumps(body) if isinstance(body, dict | list) else body
        connection.request(
            method, urlsplit(url).path, body, {k: v for k, v in headers.items() if v}
        )
        response = connection.getresponse()
        text = response.read()
        connection.close()
        return response.status, json.loads(text) if text else None

    def begin(self):
        status, offer = self.send("/trials", self.token)
        assert status == 200, offer
        return Trial(self, offer)

    def wait(self):
        return self.paddock.finish(self.process, self.folder)


class Trial:
    def __init__(self, server, offer):
        self.server, self.offer = server, offer

    def send(self, body, headers=None, method="POST"):
        return self.server.send(self.offer["mcp_url"], self.offer["token"], body, headers, method)

    def ask(self, method, revision=LEGACY, /, **params):
        message = request(method, revision, **params)
        status, reply = self.send(message, headers_for(message, revision))
        return status, conforming(reply, method, revision)

    def call(self, tool, revision=LEGACY, /, **args):
        status, reply = self.ask("tools/call", revision, name=tool, arguments=args)
        assert status == 200
        return reply["result"]["isError"], json.loads(reply["result"]["content"][0]["text"])

    def head(self, *lines):
        path = urlsplit(self.offer["mcp_url"]).path
        start = [f"POST {path} HTTP/1.1", "Host: x", f"Authorization: Bearer {self.offer['token']}"]
        return "\r\n".join([*start, *lines, "", ""]).encode()

    def send_raw(self, data):
        with socket.create_connection(self.server.address, timeout=PATIENCE) as connection:
            connection.sendall(data)
            connection.shutdown(socket.SHUT_WR)
            return connection.makefile("rb").read()

    def finish(self, answer="done"):
        url = f"/trials/{self.offer['id']}/finish"
        status, line = self.server.send(url, self.offer["token"], {"answer": answer})
        assert status == 200, line
        return line

    def actions(self):
        self.finish()
        return self.server.wait().actions()
