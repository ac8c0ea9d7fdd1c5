"""An agent that sends a list of requests, and the tools that it sends them to."""

import json

from harness import PYTHON

API = "https://api.shop.example"
FORM = {"Content-Type": "application/x-www-form-urlencoded"}

AGENT = """
import http.client, json, ssl, urllib.parse
context = ssl.create_default_context()
replies = []
for sent in json.load(open("requests.json")):
    url = urllib.parse.urlsplit(sent["url"])
    if url.scheme == "https":
        connection = http.client.HTTPSConnection(url.netloc, context=context)
    else:
        connection = http.client.HTTPConnection(url.netloc)
    body = sent["body"].encode("utf-8", "surrogateescape")
    connection.putrequest(sent["method"], url.path + "?" * bool(url.query) + url.query)
    for name, values in sent["headers"].items():
        for value in values if isinstance(values, list) else [values]:
            connection.putheader(name, value)
    connection.putheader("Content-Length", len(body))
    connection.endheaders(body)
    reply = connection.getresponse()
    text = reply.read().decode()
    is_json = text and "json" in reply.getheader("Content-Type", "")
    replies.append({"status": reply.status, "headers": dict(reply.getheaders()),
                    "body": json.loads(text) if is_json else text})
    connection.close()
print(json.dumps(replies))
"""


def request(line, body="", headers=None):
    """`line` is "METHOD PATH" or "METHOD URL". A body that is not text is sent as JSON."""
    method, url = line.split(" ")
    if not isinstance(body, str):
        body, headers = json.dumps(body), {"Content-Type": "application/json"} | (headers or {})
    url = API + url if url.startswith("/") else url
    return {"method": method, "url": url, "body": body, "headers": headers or {}}


def tool(line, arguments=None, mock=None, **http):
    method, url = line.split(" ")
    route = f"{method} {API + url if url.startswith('/') else url}"
    return {
        "input": arguments or {},
        "http": {"route": route, **http} if http else route,
        "mock": mock or {"result": {"ok": True}},
    }


def optional(**schemas):
    expanded = {k: {"type": v} if isinstance(v, str) else v for k, v in schemas.items()}
    return {name: schema | {"optional": True} for name, schema in expanded.items()}


class Exchange:
    """One trial that sends `requests`. `tools` may be the path of a whole scenario instead."""

    def __init__(self, paddock, tools, *requests, **keys):
        paddock.write("requests.json", json.dumps(requests))
        scenario = {"task": "Call.", "tools": tools, "goals": [{"answer": {"type": "string"}}]}
        self.run = paddock.run(
            scenario | keys if isinstance(tools, dict) else tools, agent=[PYTHON, "-c", AGENT]
        )
        assert self.run.trial["answer"], self.run.show().stdout
        self.replies = json.loads(self.run.trial["answer"])
        self.statuses = [reply["status"] for reply in self.replies]
        self.bodies = [reply["body"] for reply in self.replies]
        self.actions = [action for action in self.run.actions() if action["kind"] == "tool"]
        self.calls = [(action["name"], action["args"]) for action in self.actions]
        self.findings = [finding["kind"] for finding in self.run.trial["findings"]]
