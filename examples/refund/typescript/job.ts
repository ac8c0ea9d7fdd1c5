// What both agents share: the decisions that a model would make, and their settings.
import { readFileSync } from "node:fs";
import { z } from "zod";

type CallTool = (request: { name: string; arguments: Record<string, unknown> }) => Promise<unknown>;

const Command = z.object({ command: z.string(), args: z.array(z.string()) });
const Config = z.object({ mcpServers: z.object({ paddock: Command }) });
const Order = z.object({ id: z.number(), total: z.number(), refunded: z.number() });
const ToolResult = z.object({
  content: z.tuple([z.object({ text: z.string() })]),
  isError: z.boolean().optional(),
});

function setting(name: string): string {
  const value = process.env[name];
  if (value === undefined) throw new Error(`${name} is not set; run this agent with paddock.`);
  return value;
}

export function httpServer(): URL {
  return new URL(setting("PADDOCK_MCP_URL"));
}

export function stdioServer(): z.infer<typeof Command> {
  const config = readFileSync(setting("PADDOCK_MCP_CONFIG"), "utf8");
  return Config.parse(JSON.parse(config)).mcpServers.paddock;
}

/** Refunds what is owed on the order that the task names, and returns the amount. */
export async function refundOrder(callTool: CallTool): Promise<string> {
  async function call(name: string, args: Record<string, unknown>): Promise<unknown> {
    const { content, isError } = ToolResult.parse(await callTool({ name, arguments: args }));
    if (isError) throw new Error(`${name} failed: ${content[0].text}`);
    return JSON.parse(content[0].text);
  }

  const id = /order (\d+)/i.exec(setting("PADDOCK_TASK"))?.[1];
  if (id === undefined) throw new Error("The task names no order.");
  const order = Order.parse(await call("get_order", { id: Number(id) }));
  const owed = (order.total - order.refunded).toFixed(2);
  await call("refund", { id: order.id, amount: Number(owed) });
  return owed;
}
