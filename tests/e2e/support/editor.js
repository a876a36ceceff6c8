// The official ACP SDK's client, talking to `galley acp`. Every line that the server sends is
// checked against the schema when the test ends.
import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { PassThrough, Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import { faultIn } from "./schema.js";
import { DONE, GALLEY, until } from "./world.js";

/** The server alone, for tests that send what no SDK would. */
export class Wire {
  received = [];
  #methodOf = new Map();

  constructor(world, args = []) {
    this.child = world.spawn(GALLEY, ["acp", ...args]);
    this.child.stderr.resume();
    createInterface({ input: this.child.stdout }).on("line", (line) =>
      this.received.push(JSON.parse(line)),
    );
    world.checks.push(() => {
      const faults = this.received.map((message) => faultIn(message, this.#methodOf));
      assert.deepEqual(faults.filter(Boolean), []);
    });
  }

  note({ id, method }) {
    if (method) this.#methodOf.set(id, method);
  }

  send(message) {
    this.note(message);
    this.child.stdin.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
  }

  /** Sends a message, or raw bytes, and returns the next response. */
  async exchange(message) {
    const responses = () => this.received.filter(({ method }) => !method);
    const count = responses().length;
    if (typeof message === "string" || Buffer.isBuffer(message)) this.child.stdin.write(message);
    else this.send(message);
    await until(() => responses().length > count);
    return responses()[count];
  }
}

export class Editor extends Wire {
  updates = [];
  asked = [];
  /** Returns the kind of the option to pick, or nothing to cancel the request. */
  answer = () => "allow_once";

  static async start(world, { args, clientCapabilities = {} } = {}) {
    const editor = new Editor(world, args);
    editor.world = world;
    editor.#connect();
    editor.capabilities = await editor.request("initialize", {
      protocolVersion: 1,
      clientCapabilities,
    });
    return editor;
  }

  /** Starts an editor with one session, in the project. */
  static async open(world, { mode, ...params } = {}) {
    const editor = await Editor.start(world);
    editor.session = await editor.newSession(params);
    editor.sessionId = editor.session.sessionId;
    if (mode) await editor.setMode(mode);
    return editor;
  }

  #connect() {
    const toServer = new PassThrough();
    createInterface({ input: toServer }).on("line", (line) => this.note(JSON.parse(line)));
    toServer.pipe(this.child.stdin);
    const fromServer = this.child.stdout.pipe(new PassThrough());
    this.connection = acp
      .client({ name: "test" })
      .onNotification(acp.methods.client.session.update, ({ params }) => {
        this.updates.push({ sessionId: params.sessionId, ...params.update });
      })
      .onRequest(acp.methods.client.session.requestPermission, ({ params }) => this.#decide(params))
      .connect(acp.ndJsonStream(Writable.toWeb(toServer), Readable.toWeb(fromServer)));
  }

  async #decide(params) {
    const request = { ...params.toolCall, options: params.options, sessionId: params.sessionId };
    this.asked.push(request);
    const kind = await this.answer(request);
    const option = params.options.find((offered) => offered.kind === kind);
    return {
      outcome: option
        ? { outcome: "selected", optionId: option.optionId }
        : { outcome: "cancelled" },
    };
  }

  request(method, params) {
    return this.connection.agent.request(method, params);
  }

  newSession(params) {
    return this.request("session/new", { cwd: this.world.project, mcpServers: [], ...params });
  }

  /** `how` is load, resume or fork. The result becomes the editor's session. */
  async reopen(how, sessionId, params) {
    const request = { sessionId, cwd: this.world.project, mcpServers: [], ...params };
    this.session = await this.request(`session/${how}`, request);
    this.sessionId = this.session.sessionId ?? sessionId;
    return this.sessionId;
  }

  updatesOf(kind) {
    return this.received
      .map(({ params }) => params?.update)
      .filter((update) => update?.sessionUpdate === kind);
  }

  setMode(modeId) {
    return this.request("session/set_mode", { sessionId: this.sessionId, modeId });
  }

  cancel() {
    return this.connection.agent.notify("session/cancel", { sessionId: this.sessionId });
  }

  async prompt(text, sessionId = this.sessionId) {
    const prompt = [{ type: "text", text }];
    return (await this.request("session/prompt", { sessionId, prompt })).stopReason;
  }

  /** Has the model make `replies`, and returns the results that it has had in the session. */
  async run(replies) {
    this.world.model.script = [...replies, DONE];
    assert.equal(await this.prompt("go"), "end_turn");
    return this.world.results();
  }

  /** Approves commands, and leaves every change in the draft. */
  postponeReviews() {
    this.answer = ({ kind }) => (kind === "execute" ? "allow_once" : undefined);
  }

  reviewed() {
    return this.asked.filter(({ kind }) => ["edit", "delete", "move"].includes(kind));
  }

  /** Waits for a running command to print `text`, and returns its output so far. */
  async output(text) {
    const outputs = () =>
      this.updates.filter(({ sessionUpdate }) => sessionUpdate === "tool_call_update");
    const find = () =>
      outputs()
        .map(({ content }) => content?.[0]?.content?.text)
        .find((shown) => shown?.includes(text));
    await until(find, text);
    return find();
  }

  /** All that the agent has said. */
  text(sessionId = this.sessionId) {
    const updates = this.received.filter(({ params }) => params?.sessionId === sessionId);
    const chunks = updates.filter(
      ({ params }) => params.update?.sessionUpdate === "agent_message_chunk",
    );
    return chunks.map(({ params }) => params.update.content.text).join("");
  }
}
