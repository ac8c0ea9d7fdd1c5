// An agent on the Vercel AI SDK, with its tools from an MCP server. Arguments: MCP_URL TASK
import { createMCPClient } from "@ai-sdk/mcp";
import { openai } from "@ai-sdk/openai";
import { stepCountIs, streamText } from "ai";

const [url, prompt] = process.argv.slice(2);
if (!url || !prompt) throw new Error("usage: vercel-agent.js MCP_URL TASK");

const shop = await createMCPClient({ transport: { type: "http", url } });
const result = streamText({
  model: openai("gpt-5"),
  system: "You handle refunds.",
  prompt,
  tools: await shop.tools(),
  stopWhen: stepCountIs(10),
});
console.log(await result.text);
await shop.close();
