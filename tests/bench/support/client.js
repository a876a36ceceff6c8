// A client of `galley acp` that does as little as it can, and notes when things happen.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { DONE, GALLEY, after, sh } from "../../e2e/support/world.js";
import { gapsBetween, recordExchanges } from "./exchanges.js";
import { median, now } from "./measure.js";
import { untilIdle } from "./processes.js";

/** With `required`, no figure can come from a run without the sandbox. */
export const SETTINGS = '[permissions]\nshell = "auto"\n[sandbox]\nmode = "required"\n';

const trivialCommands = (count) => Array.from({ length: count }, (_, at) => sh(`printf %s ${at}`));

function assertTrivialResults(results) {
  results.forEach((result, at) => assert.equal(result, `${at}\n[exit status 0]`));
}

/** Opens a session whose draft has the given back end. */
export async function openOn(world, draft, options) {
  world.env.GALLEY_DRAFT = draft;
  const client = await Client.open(world, options);
  assert.equal(client.backend, draft);
  return client;
}

export class Client {
  /** Takes each notification's method and parameters, and the time when it came. */
  onNotification = () => {};
  /** Takes the parameters of a request for permission, and returns its result. */
  answer = () => ({ outcome: { outcome: "cancelled" } });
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
    const clientInfo = { name: "bench", version: "1" };
    await client.request("initialize", { protocolVersion: 1, clientCapabilities, clientInfo });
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
    client.backend = result._meta?.galley?.draft;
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
    if (method) return this.send({ id, result: this.answer(params) });
    const { resolve, reject, sentAt } = this.#pending.get(id);
    this.#pending.delete(id);
    if (error) reject(new Error(error.message));
    else resolve({ result, at, ms: at - sentAt });
  }

  #failAll() {
    for (const { reject } of this.#pending.values()) reject(new Error("the server has ended"));
  }

  /** Gives the model its replies for the next turn. */
  script(replies) {
    this.world.model.script = [...replies, DONE];
    this.world.model.requests = [];
    this.exchanges = recordExchanges();
  }

  prompt(replies, text = "Go.") {
    this.script(replies);
    return this.request("session/prompt", { prompt: [{ type: "text", text }] });
  }

  /**
   * Has the model make `calls`. Returns their `results`, the time to the first request, and for
   * each call the time from the model's answer to its next request.
   */
  async turn(calls) {
    const sentAt = now();
    await this.prompt(calls);
    const { exchanges } = this;
    assert.equal(exchanges.length, calls.length + 1);
    return {
      results: this.world.results().slice(-calls.length),
      firstRequestMs: exchanges[0].received - sentAt,
      callMs: gapsBetween(exchanges),
    };
  }

  /** A turn of commands that do next to nothing. `commandMs` is their median. */
  async runCommands(count) {
    const turn = await this.turn(trivialCommands(count));
    assertTrivialResults(turn.results);
    return { ...turn, commandMs: median(turn.callMs) };
  }

  /** A reply that waits until Galley has nothing left to do, as the reply of a real model would. */
  whenIdle(reply) {
    return after(() => untilIdle(this.child.pid), reply);
  }

  /** The median of such commands, once the work that comes with a turn's start is over. */
  async steadyCommandMs(count) {
    const [first, second, ...rest] = trivialCommands(count + 1);
    const { results, callMs } = await this.turn([first, this.whenIdle(second), ...rest]);
    assertTrivialResults(results);
    return median(callMs.slice(1));
  }

  /** Returns the time that Galley took to carry out the verdict on all of the changes. */
  async decide(changes, verdict) {
    const decisions = changes.map(({ id, revision }) => ({ id, revision, verdict }));
    const { result, ms } = await this.request("_galley/decide", { decisions });
    assert.deepEqual(result.failures, []);
    return ms;
  }

  /**
   * Runs a command. Returns its result, the changes, and the time from the call's start until the
   * client had the last of them.
   */
  async listChanges(command) {
    const changes = new Map();
    let listedAt;
    this.onNotification = (method, { changed }, at) => {
      if (method !== "_galley/draft" || changed.length === 0) return;
      for (const change of changed) changes.set(change.id, change);
      listedAt = at;
    };
    const { results } = await this.turn([this.whenIdle(sh(command))]);
    this.onNotification = () => {};
    assert.match(results[0], /\[exit status 0\]/);
    const listMs = listedAt - this.exchanges[0].answered;
    return { result: results[0], changes: [...changes.values()], listMs };
  }

  async close() {
    this.child.stdin.end();
    await this.child.closed;
  }
}
