"""An agent on version 1 of the MCP SDK (requirements-1.txt). Usage: sdk_1.py [--stdio]"""

import asyncio
import json
import os
import sys
from typing import Any

from mcp import ClientSession, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextContent

import job


async def call(session: ClientSession, tool: str, **arguments: object) -> Any:
    result = await session.call_tool(tool, arguments)
    block = result.content[0]
    if result.isError or not isinstance(block, TextContent):
        raise RuntimeError(f"{tool} failed: {block}")
    return json.loads(block.text)


async def main() -> None:
    transport = (
        stdio_client(StdioServerParameters(**job.stdio_server()))
        if "--stdio" in sys.argv
        else streamable_http_client(os.environ["PADDOCK_MCP_URL"])
    )
    async with transport as (reader, writer, *_), ClientSession(reader, writer) as session:
        await session.initialize()
        order = await call(session, "get_order", id=job.order_id())
        owed = job.amount_owed(order)
        await call(session, "refund", id=order["id"], amount=owed)
        print(f"I refunded {owed:.2f}.")


if __name__ == "__main__":
    asyncio.run(main())
