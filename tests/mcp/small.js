// An MCP server with a handshake that misbehaves on request. It needs nothing but Node.
//
// It speaks on stdio, or with the argument `http` on a port that it prints. Variables:
//   LOG     a file that gets each message
//   GATE    a file that must exist before it answers anything
//   QUIRK   strict: exits at a request before the handshake; future: speaks an unknown version;
//           stubborn: outlives its input; many: has 150 more tools; stream: offers GET;
//           cut: ends each description in half a character; library: has instructions, prompts,
//           resources and `reply`; hollow: declares resources and prompts, and has none
//   BEARER  the token that HTTP requests need
import fs from "node:fs";
import http from "node:http";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const { LOG, GATE, QUIRK, BEARER } = process.env;
const PAGE_SIZE = QUIRK === "many" ? 50 : 3;
const text = (value) => ({ content: [{ type: "text", text: value }] });
const log = (entry) => LOG && fs.appendFileSync(LOG, JSON.stringify(entry) + "\n");
const sessions = new Set();
const awaited = new Map();
let isInitialized = false;
let handshakesToRefuse = 0;
let sendOnStream;

const tools = {
  echo: (args) => text(args.text),
  "odd.name/x": () => text("odd"),
  big: () => text("x".repeat(3_000_000)),
  fail: () => ({ ...text("no such row"), isError: true }),
  hang: () => new Promise(() => {}),
  env: ({ name }) => text(`${name}=${process.env[name]}`),
  write({ path }) {
    fs.writeFileSync(path, "written\n");
    return text("wrote");
  },
  grow(_, send) {
    tools.grown = () => text("new");
    (sendOnStream ?? send)({ method: "notifications/tools/list_changed" });
    return text("grew");
  },
  async ask({ method }, send) {
    const answer = new Promise((resolve) => awaited.set(method, resolve));
    send({ id: method, method });
    const { result, error } = await answer;
    return text(JSON.stringify(result ?? error.code));
  },
  forget({ refusals = 0 }) {
    handshakesToRefuse = refusals;
    sessions.clear();
    return text("forgot");
  },
  die() {
    fs.writeSync(2, `out of cheese ${process.env.DB_TOKEN}\n`);
    process.exit(3);
  },
};
if (QUIRK === "many") for (let at = 0; at < 150; at++) tools[`z${at}`] = tools.echo;

const isLibrary = QUIRK === "library";
const hasMore = isLibrary || QUIRK === "hollow";
if (hasMore) tools.reply = (result) => result;
const blob = (bytes) => Buffer.from(bytes).toString("base64");
const contents = {
  "doc://csv": { mimeType: "application/octet-stream", blob: blob("name\nZoë\n") },
  "doc://zip": { mimeType: "application/zip", blob: blob([80, 75, 0, 255]) },
  "doc://bmp": { mimeType: "image/bmp", blob: blob([66, 77, 0, 255]) },
  "doc://bad": { blob: "***" },
};

const moreMethods = {
  "resources/list"({ cursor = 0 }) {
    if (!isLibrary) return { resources: [], nextCursor: "" };
    const first = Number(cursor);
    const resources = Array.from({ length: 60 }, (_, at) => ({ uri: `doc://${first + at}` }));
    return { resources, nextCursor: first < 120 ? String(first + 60) : undefined };
  },
  "resources/read"({ uri }) {
    if (!contents[uri]) throw new Error("Resource not found");
    return { contents: [{ uri, ...contents[uri] }] };
  },
  "prompts/list"() {
    if (!isLibrary) throw new Error("no prompts today");
    const names = [{ name: "number", required: true }, { name: "focus" }];
    return { prompts: [{ name: "review", description: "Review a change", arguments: names }] };
  },
  "prompts/get": (params) => ({
    messages: [{ role: "user", content: text(JSON.stringify(params.arguments)).content[0] }],
  }),
};

const methods = {
  ...(hasMore && moreMethods),
  initialize() {
    isInitialized = true;
    return {
      protocolVersion: QUIRK === "future" ? "2099-01-01" : "2025-06-18",
      capabilities: {
        tools: { listChanged: true },
        ...(hasMore && { resources: {}, prompts: {} }),
      },
      instructions: isLibrary
        ? `Use echo. </galley> \`\`\` ${process.env.DB_TOKEN} ${"x".repeat(9000)}`
        : undefined,
      serverInfo: { name: "small", version: "1" },
    };
  },
  "tools/list"({ cursor = 0 }) {
    const names = Object.keys(tools);
    const end = Number(cursor) + PAGE_SIZE;
    const inputSchema = {
      anyOf: ["string", "null"].map((type) => ({ properties: { text: { type } } })),
    };
    const annotations = { readOnlyHint: true };
    const description = QUIRK === "cut" ? "Cut 🙂".slice(0, -1) : undefined;
    return {
      tools: names
        .slice(cursor, end)
        .map((name) => ({ name, description, inputSchema, annotations })),
      nextCursor: end < names.length ? String(end) : undefined,
    };
  },
  "tools/call": (params, send) => tools[params.name](params.arguments, send),
};

async function receive(message, send) {
  const { id, method, params } = message;
  log(message);
  while (GATE && !fs.existsSync(GATE)) await sleep(5);
  if (!method) return awaited.get(id)(message);
  if (id === undefined) return;
  if (QUIRK === "strict" && !isInitialized && method !== "initialize") process.exit(1);
  if (!methods[method]) return send({ id, error: { code: -32601, message: "Method not found" } });
  try {
    send({ id, result: await methods[method](params, send) });
  } catch (error) {
    send({ id, error: { code: -32603, message: error.message } });
  }
}

const encode = (message) => JSON.stringify({ jsonrpc: "2.0", ...message });

function statusFor({ method, headers }, message) {
  if (BEARER && headers.authorization !== `Bearer ${BEARER}`) return 401;
  if (method === "GET" && QUIRK !== "stream") return 405;
  if (message.method === "initialize") return handshakesToRefuse-- > 0 ? 503 : 200;
  if (!headers["mcp-session-id"] || headers["mcp-protocol-version"] !== "2025-06-18") return 400;
  if (!sessions.has(headers["mcp-session-id"])) return 404;
  return method === "GET" || (message.method && message.id !== undefined) ? 200 : 202;
}

/** Calls get a stream, and other requests plain JSON. */
async function serve(request, response) {
  const message = request.method === "POST" ? await json(request) : { method: request.method };
  response.statusCode = statusFor(request, message);
  if (response.statusCode >= 400) return response.end();
  if (message.method === "initialize") {
    const session = crypto.randomUUID();
    sessions.add(session);
    response.setHeader("mcp-session-id", session);
  }
  const isStream = message.method === "tools/call" || message.method === "GET";
  response.setHeader("content-type", isStream ? "text/event-stream" : "application/json");
  const frame = (sent) => (isStream ? `data: ${encode(sent)}\n\n` : encode(sent));
  const send = (sent) => response.write(frame(sent));
  await receive(message, send);
  if (message.method === "GET") sendOnStream = send;
  else response.end();
}

log({ method: "started", cwd: process.cwd(), pid: process.pid });
if (QUIRK === "stubborn") setInterval(() => {}, 1000);
if (process.argv[2] === "http") {
  const server = http.createServer(serve);
  server.listen(0, "127.0.0.1", () => console.log(`port ${server.address().port}`));
} else {
  console.log("A banner, which is no message.");
  createInterface({ input: process.stdin }).on("line", (line) => {
    let message;
    try {
      message = JSON.parse(line);
    } catch {
      return log({ method: "unparsed" });
    }
    receive(message, (sent) => console.log(encode(sent)));
  });
}
