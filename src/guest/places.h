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
/* The run's certificate alone, and after the system's own. */
#define GUEST_CERTIFICATE "/run/paddock/ca.pem"
#define GUEST_BUNDLE "/run/paddock/ca-bundle.pem"

/* IPv4 addresses, as numbers. 44.128.0.0/16 is set aside for tests, yet looks public, so it passes
 * an agent's own guard against private addresses. */
#define GUEST_ADDRESS 0x2c800002U  /* 44.128.0.2 */
#define GUEST_RESOLVER 0x2c800035U /* 44.128.0.53 */
#define GUEST_RESOLVER_TEXT "44.128.0.53"
#define GUEST_FIRST_NAMED 0x2c800101U /* 44.128.1.1: each name that is looked up gets the next */
#define DNS_PORT 53

/* The raw sockets that see what a sandbox sends to addresses other than its own. */
enum tap {
    TAP_TCP4,
    TAP_UDP4,
    TAP_ICMP4,
    TAP_TCP6,
    TAP_UDP6,
    TAP_ICMP6,
    TAP_COUNT
};
