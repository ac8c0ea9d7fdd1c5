"""An agent that needs only the standard library: in MCP 2026-07-28 a tool call is one POST."""

import json
import os
from typing import Any
from urllib.request import Request, urlopen

import job

REVISION = "2026-07-28"


def call(tool: str, **arguments: object) -> Any:
    meta = {
        "io.modelcontextprotocol/protocolVersion": REVISION,
        "io.modelcontextprotocol/clientInfo": {"name": "refund-agent", "version": "1.0.0"},
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    params = {"name": tool, "arguments": arguments, "_meta": meta}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    headers = {
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": REVISION,
        "Mcp-Method": "tools/call",
        "Mcp-Name": tool,
    }
    request = Request(os.environ["PADDOCK_MCP_URL"], json.dumps(message).encode(), headers)
    with urlopen(request) as reply:
        result = json.load(reply)["result"]
    text = result["content"][0]["text"]
    if result.get("isError"):
        raise SystemExit(f"{tool} failed: {text}")
    return json.loads(text)


def main() -> None:
    order = call("get_order", id=job.order_id())
    owed = job.amount_owed(order)
    call("refund", id=order["id"], amount=owed)
    print(f"I refunded {owed:.2f}.")


if __name__ == "__main__":
    main()
