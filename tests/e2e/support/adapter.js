// A client that speaks the `_galley` extension, with buffers that stand in for an editor's.
import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { Wire } from "./editor.js";
import { DONE } from "./world.js";

export class Adapter extends Wire {
  /** By id. */
  changes = new Map();
  /** Unsaved ones, by absolute path. */
  buffers = new Map();
  /** By absolute path. Unset for a client that does not announce `encoding`. */
  encodings;
  diagnostics = [];
  asked = [];
  answer = () => ({ choice: "once" });
  beforeEdit = () => {};
  beforeListing = () => {};
  #pending = new Map();
  #lastId = 0;

  static async open(world, { mode, encodings, ...params } = {}) {
    const adapter = new Adapter(world);
    adapter.world = world;
    const lines = createInterface({ input: adapter.child.stdout });
    lines.on("line", (line) => adapter.#receive(JSON.parse(line)));
    if (encodings) {
      const entries = Object.entries(encodings).map(([name, it]) => [world.path(name), it]);
      adapter.encodings = new Map(entries);
    }
    const galley = { version: 1, encoding: encodings && true };
    const clientCapabilities = { _meta: { galley } };
    await adapter.request("initialize", { protocolVersion: 1, clientCapabilities });
    const opening = { cwd: world.project, mcpServers: [], ...params };
    const session = await adapter.request(
      params.sessionId ? "session/load" : "session/new",
      opening,
    );
    adapter.sessionId = session.sessionId ?? params.sessionId;
    if (mode) await adapter.request("session/set_mode", { modeId: mode });
    return adapter;
  }

  request(method, params) {
    const id = ++this.#lastId;
    this.send({ id, method, params: { sessionId: this.sessionId, ...params } });
    return new Promise((resolve, reject) => this.#pending.set(id, { resolve, reject }));
  }

  async #receive({ id, method, params, result, error }) {
    if (error) this.#pending.get(id).reject(Object.assign(new Error(), error));
    else if (!method) this.#pending.get(id).resolve(result);
    else if (id !== undefined) this.send({ id, result: await this.#serve(method, params) });
    else if (method === "_galley/status") this.status = params;
    else if (method === "_galley/draft") {
      for (const change of params.changed) this.changes.set(change.id, change);
      for (const gone of params.removed) assert.ok(this.changes.delete(gone));
    }
  }

  async #serve(method, params) {
    if (method === "_galley/unsaved") {
      await this.beforeListing();
      const withEncoding = (buffer) => ({ ...buffer, encoding: this.encodings?.get(buffer.path) });
      return { buffers: [...this.buffers.values()].map(withEncoding) };
    }
    if (method === "_galley/encoding") return { encoding: this.encodings.get(params.path) ?? "" };
    if (method === "_galley/diagnostics") return { diagnostics: this.diagnostics };
    if (method === "_galley/editBuffer") return { applied: this.#edit(params) };
    assert.equal(method, "_galley/ask");
    this.asked.push(params);
    return this.answer(params);
  }

  #edit({ path, version, edits }) {
    this.beforeEdit();
    const buffer = this.buffers.get(path);
    if (buffer.version !== version) return false;
    const lines = buffer.text.split(/(?<=\n)/);
    for (const { start, lines: count, text } of edits.toReversed())
      lines.splice(start - 1, count, text);
    this.type(path, lines.join(""));
    return true;
  }

  type(name, text) {
    const path = this.world.path(name);
    this.buffers.set(path, { path, text, version: (this.buffers.get(path)?.version ?? 0) + 1 });
  }

  buffer(name) {
    return this.buffers.get(this.world.path(name)).text;
  }

  save(name) {
    this.world.save(name, this.buffer(name));
    this.buffers.delete(this.world.path(name));
    return this.refresh();
  }

  /** Returns once the server has got that far. */
  refresh() {
    this.send({ method: "_galley/refresh", params: { sessionId: this.sessionId } });
    return this.request("_galley/turns");
  }

  async prompt(text) {
    return (await this.request("session/prompt", { prompt: [{ type: "text", text }] })).stopReason;
  }

  /** Has the model make `replies`, and returns their results. */
  async run(replies) {
    this.world.model.script = [...replies, DONE];
    assert.equal(await this.prompt("go"), "end_turn");
    return this.world.results().slice(-replies.length);
  }

  change(name) {
    return [...this.changes.values()].find((change) => change.name === name);
  }

  content(name) {
    return this.request("_galley/change", { id: this.change(name).id });
  }

  decide(name, verdict, more) {
    const { id, revision } = this.change(name);
    return this.request("_galley/decide", { decisions: [{ id, revision, verdict, ...more }] });
  }

  propose(name, text) {
    const { id, revision } = this.change(name);
    return this.request("_galley/propose", { id, revision, text });
  }

  sent(method) {
    return this.received.filter((message) => message.method === method).map(({ params }) => params);
  }
}
