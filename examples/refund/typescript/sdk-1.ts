// An agent on version 1 of the MCP SDK.
// After `npm ci && npm run build`: paddock run ../refund.yaml -- node dist/sdk-1.js [--stdio]
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { httpServer, refundOrder, stdioServer } from "./job.js";

const client = new Client({ name: "refund-agent", version: "1.0.0" });
await client.connect(
  process.argv.includes("--stdio")
    ? new StdioClientTransport(stdioServer())
    : new StreamableHTTPClientTransport(httpServer()),
);
const amount = await refundOrder((request) => client.callTool(request));
console.log(`I refunded ${amount}.`);
await client.close();
