// The workload's tool on the TypeScript SDK's server, for one client. It prints its URL.
// This is the SDK at its fastest: one lasting session, plain JSON replies, and requests handed over
// already parsed, which saves a third of its time.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { NodeStreamableHTTPServerTransport } from "@modelcontextprotocol/node";
import { McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";

let total = 0;
const mcp = new McpServer({ name: "counter", version: "1.0.0" });
mcp.registerTool("add", { inputSchema: z.object({ amount: z.int() }) }, ({ amount }) => {
  total += amount;
  return { content: [{ type: "text", text: JSON.stringify({ total }) }] };
});

const transport = new NodeStreamableHTTPServerTransport({
  sessionIdGenerator: randomUUID,
  enableJsonResponse: true,
});
await mcp.connect(transport);

const http = createServer((request, response) => {
  let body = "";
  request.setEncoding("utf8");
  request.on("data", (chunk: string) => (body += chunk));
  request.on("end", () => void transport.handleRequest(request, response, JSON.parse(body)));
});
http.listen(0, "127.0.0.1", () => {
  console.log(`http://127.0.0.1:${String((http.address() as AddressInfo).port)}/mcp`);
});
