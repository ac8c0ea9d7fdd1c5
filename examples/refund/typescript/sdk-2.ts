// An agent on version 2 of the MCP SDK.
// After `npm ci && npm run build`: paddock run ../refund.yaml -- node dist/sdk-2.js [--stdio]
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { httpServer, refundOrder, stdioServer } from "./job.js";

// Unless it is told to negotiate, this client speaks only the revisions before 2026-07-28.
const client = new Client(
  { name: "refund-agent", version: "1.0.0" },
  { versionNegotiation: { mode: "auto" } },
);
await client.connect(
  process.argv.includes("--stdio")
    ? new StdioClientTransport(stdioServer())
    : new StreamableHTTPClientTransport(httpServer()),
);
const amount = await refundOrder((request) => client.callTool(request));
console.log(`I refunded ${amount}, over MCP ${String(client.getNegotiatedProtocolVersion())}.`);
await client.close();
