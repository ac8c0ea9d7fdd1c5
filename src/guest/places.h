/* Where things are inside a sandbox. */
#pragma once

/* Above the ephemeral range, and unlikely to be wanted by the agent's own servers. */
#define GUEST_MCP_PORT 61080
#define GUEST_MCP_URL "http://127.0.0.1:61080/mcp"
/* One JSON-RPC message a line; paddock-mcp connects here. */
#define GUEST_MCP_SOCKET "/run/paddock/io/mcp.sock"
#define GUEST_MCP_CONFIG "/run/paddock/mcp.json"
#define GUEST_MCP_PROGRAM "/run/paddock/bin/paddock-mcp"
/* A writable folder that the worker can reach too. */
#define GUEST_EXCHANGE "/run/paddock/io"
#define GUEST_BIN "/run/paddock/bin"
#define GUEST_USER "agent"
#define GUEST_HOME "/run/paddock/home"
#define GUEST_HOSTNAME "sandbox"
