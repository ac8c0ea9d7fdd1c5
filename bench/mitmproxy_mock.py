"""A mitmproxy addon that answers as https.yaml does."""

from mitmproxy import http


def running() -> None:
    print("ready", flush=True)


def request(flow: http.HTTPFlow) -> None:
    if flow.request.path == "/v1/orders/7":
        order = b'{"id":7,"status":"delivered"}'
        flow.response = http.Response.make(200, order, {"Content-Type": "application/json"})
