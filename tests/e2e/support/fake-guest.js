// Sets up tests/guests/fake-agent.js as a guest, and scripts it through its prompts.
import assert from "node:assert/strict";
import path from "node:path";
import { Editor } from "./editor.js";
import { CHECKOUT } from "./world.js";

const FAKE = path.join(CHECKOUT, "tests/guests/fake-agent.js");

/** The settings of one guest. `steps` are for the prompts that have none. */
export function guestSettings(name, { flags = [], steps } = {}) {
  const command = JSON.stringify([process.execPath, FAKE, ...flags]);
  const env = steps ? `env.FAKE_STEPS = ${JSON.stringify(JSON.stringify(steps))}\n` : "";
  return `[agents.${name}]\ncommand = ${command}\n${env}`;
}

export const script = (...steps) => JSON.stringify(steps);

export class GuestEditor {
  constructor(editor) {
    this.editor = editor;
  }

  /** Opens an editor on a session of the guest `fake`. `toml` goes before its settings. */
  static async open(world, { mode = "draft", toml = "", clientCapabilities, ...guest } = {}) {
    world.configure(toml + "\n" + guestSettings("fake", guest));
    const editor = await Editor.start(world, { clientCapabilities });
    editor.sessionId = (await editor.newSession()).sessionId;
    editor.postponeReviews();
    await editor.setMode(mode);
    const opened = new GuestEditor(editor);
    await opened.set("model", "agent:fake");
    // The notices that a session starts with differ by machine.
    await opened.prompt("/mode");
    return opened;
  }

  /** Opens a stored session in a new editor. */
  static async reopen(world, how, sessionId) {
    const editor = await Editor.start(world);
    await editor.reopen(how, sessionId);
    editor.postponeReviews();
    return new GuestEditor(editor);
  }

  async set(configId, value) {
    const { sessionId } = this.editor;
    const params = { sessionId, configId, value };
    return (await this.editor.request("session/set_config_option", params)).configOptions;
  }

  /** Returns what was said in answer. */
  async prompt(text) {
    const before = this.editor.text().length;
    assert.equal(await this.editor.prompt(text), "end_turn");
    return this.editor.text().slice(before);
  }

  run(...steps) {
    return this.prompt(script(...steps));
  }

  /** All that the guest knows. `heard` is the prompt that asks for it, with Galley's notes. */
  async report() {
    const known = JSON.parse((await this.run({ report: true })).match(/«(.*)»/s)[1]);
    return { ...known, heard: known.prompts.at(-1) };
  }

  async close() {
    this.editor.child.stdin.end();
    await this.editor.child.closed;
  }
}
