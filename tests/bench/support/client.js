// A client of `galley acp` that does as little as it can, and notes when things happen.
import assert from "node:assert/strict";
import { subscribe } from "node:diagnostics_channel";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { DONE, GALLEY, sh } from "../../e2e/support/world.js";
import { median, now } from "./measure.js";

/** With `required`, no figure can come from a run without the sandbox. */
export const SETTINGS = '[permissions]\nshell = "auto"\n[sandbox]\nmode = "required"\n';

/** When the scripted model had each request for a reply, and when it had answered. */
let exchanges = [];
subscribe("http.server.request.start", ({ request, response }) => {
  if (request.method !== "POST") return;
  const exchange = {};
  exchanges.push(exchange);
  request.on("end", () => (exchange.received = now()));
  response.on("prefinish", () => (exchange.answered = now()));
});

export class Client {
  /** Takes each notification's method and parameters, and the time when it came. */
  onNotification = () => {};
  #pending = new Map();
  #lastId = 0;

  /**
   * `isExtended` makes it a client of `_galley`, as the editors' adapters are. `command` starts
   * another agent in Galley's place.
   */
  static async start(world, { isExtended = false, command = [GALLEY, "acp"] } = {}) {
    const client = new Client();
    client.world = world;
    // The shell waits, so that the time to fork Node does not count.
    client.child = world.spawn("sh", ["-c", 'echo; read -r _; exec "$@"', "sh", ...command]);
    client.child.stderr.resume();
    client.lines = createInterface({ input: client.child.stdout });
    await once(client.lines, "line");
    client.lines.on("line", (line) => client.#receive(now(), JSON.parse(line)));
    client.child.closed.then(() => client.#failAll());
    client.startedAt = now();
    client.child.stdin.write("\n");
    const clientCapabilities = isExtended ? { _meta: { galley: { version: 1 } } } : {};
    await client.request("initialize", { protocolVersion: 1, clientCapabilities });
    return client;
  }

  /** Starts a server with a new session. `startMs` is how long that took. */
  static async open(world, options) {
    const client = await Client.start(world, options);
    const { result, at } = await client.request("session/new", {
      cwd: options?.cwd ?? world.project,
      mcpServers: [],
    });
    client.sessionId = result.sessionId;
    client.backend = result._meta?.galley.draft;
    client.startMs = at - client.startedAt;
    return client;
  }

  send(message) {
    this.child.stdin.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
  }

  /** Returns the `result`, the time `at` which it came, and the `ms` that it took. */
  request(method, params) {
    const id = ++this.#lastId;
    const sentAt = now();
    this.send({ id, method, params: { sessionId: this.sessionId, ...params } });
    return new Promise((resolve, reject) => this.#pending.set(id, { resolve, reject, sentAt }));
  }

  #receive(at, { id, method, params, result, error }) {
    if (method && id === undefined) return this.onNotification(method, params, at);
    if (method === "_galley/unsaved") return this.send({ id, result: { buffers: [] } });
    if (method) return this.send({ id, result: { outcome: { outcome: "cancelled" } } });
    const { resolve, reject, sentAt } = this.#pending.get(id);
    if (error) reject(new Error(error.message));
    else resolve({ result, at, ms: at - sentAt });
  }

  #failAll() {
    for (const { reject } of this.#pending.values()) reject(new Error("the server has ended"));
  }

  prompt(replies, text = "Go.") {
    this.world.model.script = [...replies, DONE];
    this.world.model.requests = [];
    exchanges = [];
    return this.request("session/prompt", { prompt: [{ type: "text", text }] });
  }

  /**
   * Has the model make `calls`. Returns their `results`, the time to the first request, and for
   * each call the time from the model's answer to its next request.
   */
  async turn(calls) {
    const sentAt = now();
    await this.prompt(calls);
    assert.equal(exchanges.length, calls.length + 1);
    return {
      results: this.world.results().slice(-calls.length),
      firstRequestMs: exchanges[0].received - sentAt,
      callMs: calls.map((_, at) => exchanges[at + 1].received - exchanges[at].answered),
    };
  }

  /** A turn of commands that do next to nothing. `commandMs` is their median. */
  async runCommands(count) {
    const turn = await this.turn(Array.from({ length: count }, (_, at) => sh(`printf %s ${at}`)));
    turn.results.forEach((result, at) => assert.equal(result, `${at}\n[exit status 0]`));
    return { ...turn, commandMs: median(turn.callMs) };
  }

  async close() {
    this.child.stdin.end();
    await this.child.closed;
  }
}
