// A server of the official SDK that speaks only version 2026-07-28: on stdio, or with the argument
// `http` on a port that it prints. LOG names a file that hears of a call and its cancellation.
// With LIBRARY set it has instructions and a prompt too, and `grow` adds a prompt and a resource.
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { McpServer, createMcpHandler } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const text = (value) => ({ content: [{ type: "text", text: value }] });
const log = (method) => fs.appendFileSync(process.env.LOG, JSON.stringify({ method }) + "\n");
let hasGrown = false;
let handler;

const { LIBRARY } = process.env;
const said = (role, words) => ({ role, content: text(words).content[0] });

function addLibrary(server) {
  const argsSchema = z.object({ topic: z.string() });
  server.registerPrompt("Grüße senden", { description: "Send greetings", argsSchema }, (args) => ({
    messages: [said("user", "Greet me."), said("assistant", `Hello, ${args.topic}.`)],
  }));
}

function growLibrary(server) {
  server.registerPrompt("late", { description: "Came late" }, () => ({
    messages: [said("user", "Better late.")],
  }));
  server.registerResource("notes", "notes://today", {}, (uri) => ({
    contents: [{ uri: uri.href, text: "Buy milk." }],
  }));
}

function makeServer() {
  const options = { instructions: "Ask about the weather.", capabilities: { resources: {} } };
  const server = new McpServer({ name: "stateless", version: "1" }, LIBRARY ? options : {});
  if (LIBRARY) addLibrary(server);
  const addGrown = () =>
    LIBRARY ? growLibrary(server) : server.registerTool("grown", {}, () => text("new"));
  const inputSchema = z.object({ city: z.string().meta({ "x-mcp-header": "City" }) });
  server.registerTool("weather", { inputSchema }, ({ city }) => text(`Rain in ${city}.`));
  server.registerTool("grow", {}, () => {
    hasGrown = true;
    if (handler) handler.notify[LIBRARY ? "promptsChanged" : "toolsChanged"]();
    else addGrown();
    return text("grew");
  });
  server.registerTool("hang", {}, async ({ mcpReq }) => {
    log("hanging");
    await once(mcpReq.signal, "abort");
    log("aborted");
    return text("too late");
  });
  if (hasGrown) addGrown();
  return server;
}

if (process.argv[2] === "http") {
  handler = createMcpHandler(makeServer, { legacy: "reject" });
  const server = http.createServer(toNodeHandler(handler));
  server.listen(0, "127.0.0.1", () => console.log(`port ${server.address().port}`));
} else {
  serveStdio(makeServer, { legacy: "reject" });
}
