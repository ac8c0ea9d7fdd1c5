"""An agent on the OpenAI Agents SDK, with its tools from an MCP server. Arguments: MCP_URL TASK"""

import asyncio
import sys

from agents import Agent, Runner
from agents.mcp import MCPServerStreamableHttp


async def main(url: str, task: str) -> None:
    async with MCPServerStreamableHttp({"url": url}) as shop:
        agent = Agent(name="support", instructions="You handle refunds.", mcp_servers=[shop])
        result = await Runner.run(agent, task)
    print(result.final_output)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
