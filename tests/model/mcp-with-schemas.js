// An MCP server on stdio with one tool for each schema in the JSON file that SCHEMAS names. Each
// tool answers with its arguments.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const schemas = JSON.parse(readFileSync(process.env.SCHEMAS, "utf8"));
const tools = Object.entries(schemas).map(([name, inputSchema]) => ({ name, inputSchema }));
const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "schemas", version: "1" },
  }),
  "tools/list": () => ({ tools }),
  "tools/call": (call) => ({ content: [{ type: "text", text: JSON.stringify(call.arguments) }] }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const answer = METHODS[method]
    ? { result: METHODS[method](params) }
    : { error: { code: -32601, message: "Method not found" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
