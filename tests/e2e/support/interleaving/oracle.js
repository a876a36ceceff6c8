// Every line that the user or the agent writes is unique, so the oracle can tell where each has gone.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";

const usersLines = (text) => text.match(/^user \d+$/gm) ?? [];
export const agentsLines = (text) => text.match(/^agent \d+$/gm) ?? [];

/** The text of each file below a folder, without git's data and a landing's temporary files. */
function readFiles(top, folder = "", files = {}) {
  for (const entry of fs.readdirSync(path.join(top, folder), { withFileTypes: true })) {
    const name = path.join(folder, entry.name);
    if (entry.name === ".git" || entry.name.startsWith(".galley-landing")) continue;
    if (entry.isDirectory()) readFiles(top, name, files);
    else files[name] = fs.readFileSync(path.join(top, name), "utf8");
  }
  return files;
}

const allText = (files) => Object.values(files).join("\n");

export class Oracle {
  /** The lines that a command has read, and then meant to remove. */
  removable = new Set();
  replaced = new Set();
  /** The agent's lines that the user has been shown, and has accepted or rejected. */
  accepted = new Set();
  rejected = new Set();
  /** The agent's lines that a command has written, and those that have ever reached the user. */
  written = new Set();
  landed = new Set();

  constructor(project, landsUnasked) {
    this.project = project;
    this.landsUnasked = landsUnasked;
    this.afterUser();
  }

  /** A file that the agent has written from scratch replaces whatever its diff shows. */
  noteAccepted({ before, after }) {
    if (after === "" || usersLines(after).length > 0) return;
    for (const line of usersLines(before)) this.replaced.add(line);
  }

  afterUser() {
    this.files = readFiles(this.project);
  }

  /** Judges what Galley has done to the user's files since the last call. */
  afterGalley({ mayWrite = this.landsUnasked } = {}) {
    const files = readFiles(this.project);
    if (!mayWrite) assert.deepEqual(files, this.files, "a file has changed without a decision");
    const kept = new Set(usersLines(allText(files)));
    for (const line of usersLines(allText(this.files))) {
      const isAccountedFor = [kept, this.removable, this.replaced].some((lines) => lines.has(line));
      assert.ok(isAccountedFor, `"${line}" is lost`);
    }
    for (const line of agentsLines(allText(files))) {
      assert.ok(this.landsUnasked || this.accepted.has(line), `"${line}" landed unseen`);
      this.landed.add(line);
    }
    this.files = files;
  }

  /** Takes the files as commands see them, and the names that the waiting changes have. */
  checkView(view, waitingNames) {
    const waits = (name) => waitingNames.some((each) => `${name}/`.startsWith(`${each}/`));
    for (const name of Object.keys({ ...view, ...this.files })) {
      if (!waits(name)) assert.equal(view[name], this.files[name], `the draft's ${name} is stale`);
    }
    const shown = new Set(agentsLines(allText(view)));
    for (const line of this.written) {
      const isAccountedFor = [shown, this.landed, this.rejected, this.removable];
      assert.ok(
        isAccountedFor.some((lines) => lines.has(line)),
        `"${line}" is lost`,
      );
    }
  }
}
