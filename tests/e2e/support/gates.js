// Lets a test act in the middle of a command: the command says that it has come to a gate, and
// waits until the test opens that.
import fs from "node:fs";
import { Adapter } from "./adapter.js";
import { call, sh, until } from "./world.js";

let markers = 0;

export const waitAtGate = (name = "gate") =>
  `until [ -e "$TMPDIR"/gate-${name} ]; do sleep 0.01; done`;
export const gate = (name = "gate") => `echo at "${name}"; ${waitAtGate(name)}`;

export const waitForOutput = (adapter, text) =>
  until(() => JSON.stringify(adapter.sent("session/update")).includes(text), text);

/** Commits the files, and opens a session whose commands run unasked. */
export function openWith(world, files, { mode, settings = "" } = {}) {
  world.configure(`[permissions]\nshell = "auto"\n${settings}`);
  world.commit(files);
  return Adapter.open(world, { mode });
}

/** The temp folder is the one place outside the draft that both the test and a command can use. */
export function openGate(world, name = "gate") {
  const drafts = "~/.local/state/galley/drafts";
  for (const id of fs.readdirSync(world.path(drafts)))
    world.write(`${drafts}/${id}/temp/gate-${name}`, "");
}

/** Runs a command, and `action` while that is at its gate. Returns the command's result. */
export async function during(adapter, command, action, name = "gate") {
  const turn = adapter.run([sh(command)]);
  await waitForOutput(adapter, `at ${name}`);
  await action();
  openGate(adapter.world, name);
  return (await turn)[0];
}

/** Returns once the draft has followed all that the user has done, though a command runs. */
export async function untilFollowed(adapter) {
  const { world } = adapter;
  const marker = `followed-${++markers}`;
  world.write("marker", marker);
  await waitForOutput(adapter, marker);
}

/** For the start of a command, which `untilFollowed` then waits for. The project needs the file. */
export const REPORT_MARKER = "while sleep 0.02; do cat marker; done &";

/** A background command, whose output the model is made to read. */
export class Background {
  output = "";

  static async start(adapter, command) {
    const job = new Background();
    job.adapter = adapter;
    [job.output] = await adapter.run([sh(command, { background: true })]);
    job.id = Number(/with id (\d+)/.exec(job.output)[1]);
    return job;
  }

  async waitFor(pattern) {
    for (let attempt = 0; !pattern.test(this.output); attempt++) {
      if (attempt === 20) throw new Error(`no ${pattern} in: ${this.output}`);
      this.output += await this.adapter.run([call("shell_output", { id: this.id, wait_s: 1 })]);
    }
  }

  stop() {
    return this.adapter.run([call("shell_stop", { id: this.id })]);
  }
}
