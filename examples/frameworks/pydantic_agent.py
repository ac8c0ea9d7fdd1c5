"""An agent on Pydantic AI, with its tools from an MCP server. Arguments: MCP_URL TASK"""

import sys

from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset


def main(url: str, task: str) -> None:
    agent = Agent("openai:gpt-5", instructions="You handle refunds.", toolsets=[MCPToolset(url)])
    print(agent.run_sync(task).output)


if __name__ == "__main__":
    main(*sys.argv[1:])
