// Each test gets a home folder, a git repository and a scripted model of its own.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { ScriptedModel } from "../../model/server.js";
import { MACHINES } from "./machines.js";
import { RUNTIMES } from "./runtimes.js";

export const CHECKOUT = fileURLToPath(new URL("../../..", import.meta.url));
export const GALLEY = process.env.GALLEY_BINARY ?? path.join(CHECKOUT, "build/galley");
export const STORE = "~/.local/state/galley/galley.db";
export const MACHINE = process.env.GALLEY_TEST_MACHINE;
const GIT_STATUS =
  /^`git status --short` in .*\n## .*\n(?:[ A-Z?]{2} .*\n)*(?:\[(?:no changes|and \d+ more)\]\n)?/gm;
export const IS_ROOT = process.getuid() === 0;

export const call = (name, args) => ({ calls: [{ name, arguments: args }] });
export const sh = (command, more) => call("shell_execute", { command, ...more });
export const read = (file, more) => call("file_read", { path: file, ...more });
export const write = (file, content) => call("file_write", { path: file, content });
export const edit = (file, from, to, more) =>
  call("file_edit", { path: file, old_text: from, new_text: to, ...more });
export const DONE = { text: "Done." };

/** A reply that first lets the user do something, as if while the model was thinking. */
export const after = (action, reply) => async () => {
  await action();
  return reply;
};

export const numbered = (count) =>
  Array.from({ length: count }, (_, at) => `line ${at + 1}\n`).join("");

/** Returns a function that gives whole numbers below its argument, the same ones for each seed. */
export function seeded(seed) {
  let count = 0;
  return (limit) => createHash("sha1").update(`${seed} ${count++}`).digest().readUInt32BE() % limit;
}

export async function until(condition, what = condition.toString()) {
  const deadline = Date.now() + 30_000;
  while (!(await condition())) {
    assert.ok(Date.now() < deadline, `gave up waiting for ${what}`);
    await sleep(5);
  }
}

/** The processes on this machine whose command line has `marker`. */
export function processesWith(marker) {
  const commandLine = (pid) => {
    try {
      return fs.readFileSync(`/proc/${pid}/cmdline`, "utf8");
    } catch {
      return "";
    }
  };
  return fs
    .readdirSync("/proc")
    .filter((pid) => /^\d+$/.test(pid) && commandLine(pid).includes(marker));
}

/** An empty file is not opened, since the overlay leaves one that has no permissions. */
const contentOf = (file, stat) => (stat.size === 0n ? "" : fs.readFileSync(file, "latin1"));

/** Every path below a folder, with its kind, mode and bytes. */
export function snapshot(folder, { git = false, times = false } = {}) {
  const found = {};
  const visit = (name) => {
    const file = path.join(folder, name);
    const stat = fs.lstatSync(file, { bigint: true });
    const head = (stat.mode & 0o7777n).toString(8) + (times ? ` ${stat.mtimeNs}` : "");
    if (stat.isSymbolicLink()) found[name] = `link ${fs.readlinkSync(file)}`;
    else if (stat.isFile()) found[name] = `file ${head} ${contentOf(file, stat)}`;
    else found[name] = `${stat.isDirectory() ? "folder" : "special"} ${head}`;
    if (!stat.isDirectory()) return;
    for (const child of fs.readdirSync(file)) {
      if (git || child !== ".git") visit(path.join(name, child));
    }
  };
  visit(".");
  return found;
}

export class World {
  children = [];
  checks = [];
  cleanups = [];
  /** The words that galley is started through. */
  launcher = [];
  /** The last text given to `configure`, and what that adds to its `[sandbox]`. */
  configuration = "";
  sandboxSettings = {};

  constructor(model) {
    this.model = model;
    this.top = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "galley-test-")));
    this.home = path.join(this.top, "home");
    this.project = path.join(this.home, "w/app");
    fs.mkdirSync(this.project, { recursive: true });
    this.env = {
      HOME: this.home,
      PATH: "/usr/bin:/bin",
      LANG: "C.UTF-8",
      TERM: "xterm",
      GIT_CONFIG_NOSYSTEM: "1",
      GALLEY_BASE_URL: model.url,
      GALLEY_MODEL: "scripted",
      // No test may depend on the language servers that a machine happens to have.
      GALLEY_LSP_PRESETS: "off",
    };
    this.write(
      "~/.gitconfig",
      "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n",
    );
    if (MACHINE) ({ ...MACHINES, ...RUNTIMES })[MACHINE](this);
  }

  /** Paths are relative to the project, or start with `~/`. */
  path(name) {
    return name.startsWith("~/")
      ? path.join(this.home, name.slice(2))
      : path.resolve(this.project, name);
  }

  write(name, content) {
    fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), content);
  }

  /** Writes as editors do: to a new file, which then takes the name. */
  save(name, content) {
    this.write(`${name}.saving`, content);
    fs.renameSync(this.path(`${name}.saving`), this.path(name));
  }

  read(name, encoding = "utf8") {
    return fs.readFileSync(this.path(name), encoding);
  }

  exists(name) {
    return fs.lstatSync(this.path(name), { throwIfNoEntry: false }) !== undefined;
  }

  mode(name) {
    return fs.statSync(this.path(name)).mode & 0o7777;
  }

  snapshot(options) {
    return snapshot(this.project, options);
  }

  configure(toml) {
    this.configuration = toml;
    const added = Object.entries(this.sandboxSettings)
      .map(([key, value]) => `\n${key} = ${JSON.stringify(value)}`)
      .join("");
    const whole = !added || /^\[sandbox\]$/m.test(toml) ? toml : `${toml}\n[sandbox]\n`;
    const text = added ? whole.replace(/^\[sandbox\]$/m, (header) => header + added) : toml;
    this.write("~/.config/galley/config.toml", text);
  }

  /** Runs a command as the user. */
  sh(command, { cwd = this.project, input = "" } = {}) {
    return execFileSync("bash", ["-ec", command], {
      cwd,
      env: this.env,
      input,
      encoding: "utf8",
      stdio: "pipe",
    });
  }

  /** The rows that the store has for a query. */
  query(sql) {
    const input = `.timeout 10000\n${sql};`;
    return this.sh(`sqlite3 ${STORE}`, { input }).split("\n").slice(0, -1);
  }

  commit(files = {}) {
    for (const [name, content] of Object.entries(files)) this.write(name, content);
    this.sh("git init -q; git add -A; git commit -q --allow-empty -m start");
  }

  spawn(program, args, options = {}) {
    const [first, ...rest] = [...(program === GALLEY ? this.launcher : []), program, ...args];
    const child = spawn(first, rest, { cwd: this.project, env: this.env, ...options });
    child.stdin.on("error", () => {});
    child.closed = once(child, "close");
    this.children.push(child);
    return child;
  }

  async finish(child) {
    const stdout = [];
    const stderr = [];
    child.stdout.on("data", (chunk) => stdout.push(chunk));
    child.stderr.on("data", (chunk) => stderr.push(chunk));
    child.stdin.end();
    const [status] = await child.closed;
    const bytes = Buffer.concat(stdout);
    return { status, bytes, stdout: bytes.toString(), stderr: Buffer.concat(stderr).toString() };
  }

  /** Runs galley without a terminal. */
  attempt(...args) {
    return this.finish(this.spawn(GALLEY, args));
  }

  /** The same, where it has to succeed. */
  async galley(...args) {
    const result = await this.attempt(...args);
    assert.equal(result.status, 0, result.stdout + result.stderr);
    return result;
  }

  /** Has the model make `replies`, with commands allowed. Returns the results that it got. */
  async run(replies, ...args) {
    this.model.script = [...replies, DONE];
    const { stdout } = await this.galley(
      "run",
      "--json",
      "--set",
      "permissions.shell=auto",
      ...args,
      "go",
    );
    this.events = stdout.trimEnd().split("\n").map(JSON.parse);
    this.waiting = this.events.at(-1).changes;
    return this.results();
  }

  /** Leaves out git's status, which on a mirror comes with a turn's first result. */
  results() {
    const { messages } = this.model.requests.at(-1);
    return messages
      .filter(({ role }) => role === "tool")
      .map(({ content }) => content.replace(GIT_STATUS, "").replace("\n<galley>\n</galley>", ""));
  }

  lastMessage() {
    return this.model.requests.at(-1).messages.at(-1).content;
  }

  /** The text of every message in the last request. */
  lastRequest() {
    return this.model.requests
      .at(-1)
      .messages.map(({ content }) => content)
      .join("\n");
  }

  /** Of the last `run`. */
  get sessionId() {
    return this.events[0].id;
  }

  async sessions(...args) {
    const { stdout } = await this.galley("sessions", "--json", ...args);
    return stdout.split("\n").slice(0, -1).map(JSON.parse);
  }

  async dispose() {
    this.model.stop();
    for (const child of this.children) child.kill("SIGKILL");
    await Promise.all(this.children.map((child) => child.closed));
    await Promise.all(this.cleanups.map((cleanup) => cleanup()));
    // A program whose terminal or caller has just gone may still be changing its own files.
    const remove = () => spawnSync("sh", ["-c", 'chmod -R u+rwX "$0"; rm -rf "$0"', this.top]);
    await until(() => remove().status === 0, `the removal of ${this.top}`);
  }
}

export function scenario(name, body) {
  test(name, { timeout: 240_000 }, async () => {
    const world = new World(await ScriptedModel.start());
    try {
      await body(world);
      assert.deepEqual(world.model.faults, []);
      for (const check of world.checks) check();
    } finally {
      await world.dispose();
    }
  });
}
