"""An agent on version 2 of the MCP SDK (requirements-2.txt). Usage: sdk_2.py [--stdio]"""

import asyncio
import json
import os
import sys
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.types import TextContent

import job


async def call(client: Client, tool: str, **arguments: object) -> Any:
    result = await client.call_tool(tool, arguments)
    block = result.content[0]
    if result.is_error or not isinstance(block, TextContent):
        raise RuntimeError(f"{tool} failed: {block}")
    return json.loads(block.text)


async def main() -> None:
    server = (
        StdioServerParameters(**job.stdio_server())
        if "--stdio" in sys.argv
        else os.environ["PADDOCK_MCP_URL"]
    )
    # The client asks the server which revisions it has, and takes the newest.
    async with Client(server) as client:
        order = await call(client, "get_order", id=job.order_id())
        owed = job.amount_owed(order)
        await call(client, "refund", id=order["id"], amount=owed)
        print(f"I refunded {owed:.2f}, over MCP {client.protocol_version}.")


if __name__ == "__main__":
    asyncio.run(main())
