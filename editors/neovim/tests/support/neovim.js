// Real Neovim in a terminal, with the plugin, the real server and the scripted model.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { DONE, GALLEY, scenario, until } from "../../../../tests/e2e/support/world.js";

export * from "../../../../tests/e2e/support/world.js";
export const NVIM = process.env.NEOVIM_BINARY ?? "/usr/bin/nvim";
export const PLUGIN = fileURLToPath(new URL("../..", import.meta.url));
const TERMINAL = fileURLToPath(new URL("terminal.lua", import.meta.url));

/** A process that has ended has none. */
function commandLine(pid) {
  try {
    return fs.readFileSync(`/proc/${pid}/cmdline`, "utf8");
  } catch {
    return "";
  }
}

const matches = (text, wanted) => (wanted.test ? wanted.test(text) : text.includes(wanted));

/** Writes a shell script, and returns its path. */
export function writeScript(world, name, lines) {
  world.write(name, `#!/bin/sh\n${lines}\n`);
  fs.chmodSync(world.path(name), 0o755);
  return world.path(name);
}

/** The galley that Neovim starts, which finds itself on the world's kind of machine. */
function programOf(world) {
  if (world.launcher.length === 0) return GALLEY;
  const words = [...world.launcher, GALLEY].map((word) => `'${word.replaceAll("'", "'\\''")}'`);
  return writeScript(world, "~/launcher", `exec ${words.join(" ")} "$@"`);
}

class Neovim {
  #waiting = [];

  async start(world, { files = [], columns = 80, lines = 24, cwd = world.project, init = "" }) {
    this.world = world;
    const folder = fs.mkdtempSync(path.join(world.top, "nvim-"));
    const setup = [
      `vim.opt.runtimepath:prepend(${JSON.stringify(PLUGIN)})`,
      `vim.g.galley = { program = ${JSON.stringify(programOf(world))}, decision_delay = 0 }`,
      `vim.api.nvim_create_autocmd("User", { pattern = "GalleyTurnEnd", command = "let g:turns += 1" })`,
      "vim.g.turns = 0",
    ];
    fs.writeFileSync(`${folder}/init.lua`, [...setup, init].join("\n"));
    const inner = [`${folder}/socket`, "-i", "NONE", "-u", `${folder}/init.lua`, "--", ...files];
    this.child = world.spawn(NVIM, ["--clean", "-l", TERMINAL, columns, lines, ...inner], { cwd });
    createInterface({ input: this.child.stdout }).on("line", (line) => {
      const [ok, result] = JSON.parse(line);
      const { resolve, reject } = this.#waiting.shift();
      if (ok) resolve(result);
      else reject(new Error(result));
    });
    await until(() => this.eval("v:vim_did_enter"));
    this.pid = await this.eval("getpid()");
    return this;
  }

  #request(...call) {
    this.child.stdin.write(JSON.stringify(call) + "\n");
    return new Promise((resolve, reject) => {
      this.#waiting.push({ resolve, reject });
      setTimeout(reject, 30_000, new Error(`Neovim did not answer ${call}`)).unref();
    });
  }

  /** Neovim would not answer at a hit-enter prompt. */
  async #ask(...call) {
    await this.until(async () => !(await this.isBlocked()));
    return this.#request(...call);
  }

  async isBlocked() {
    return (await this.#request("nvim_get_mode")).blocking;
  }

  eval(expression) {
    return this.#ask("nvim_eval", expression);
  }

  lua(code, ...args) {
    return this.#ask("nvim_exec_lua", code, args);
  }

  keys(keys) {
    return this.#request("nvim_input", keys);
  }

  /** Types an Ex command, from any mode. */
  command(line) {
    return this.keys(`<C-\\><C-n>:${line.replaceAll("<", "<lt>")}<CR>`);
  }

  async screen() {
    return (await this.#request("screen")).join("\n");
  }

  /** Tells Neovim what a terminal does when its window loses the focus. */
  async loseFocus() {
    await this.lua("vim.cmd('autocmd FocusLost * let g:is_away = 1')");
    await this.#request("send", "\x1B[O");
    await this.has("get(g:, 'is_away')", 1);
  }

  /** What the terminal has been asked to show on the desktop. */
  desktopNotifications() {
    return this.#request("notifications");
  }

  async until(condition, what = condition.toString()) {
    try {
      await until(condition, what);
    } catch (error) {
      assert.fail(`${error.message}\n${await this.screen()}`);
    }
  }

  sees(wanted) {
    return this.until(async () => matches(await this.screen(), wanted), `${wanted} on the screen`);
  }

  /** Waits for an expression to have a value. */
  has(expression, value) {
    const wanted = JSON.stringify(value);
    const holds = async () => JSON.stringify(await this.eval(expression)) === wanted;
    return this.until(holds, `${expression} to be ${wanted}`);
  }

  buffer(name) {
    return this.eval(`getbufline('${name}', 1, '$')->join("\\n")`);
  }

  /** Waits for the transcript to have some text, folded or not. */
  reads(wanted) {
    const holds = async () => matches(await this.buffer("galley://chat"), wanted);
    return this.until(holds, `${wanted} in the chat`);
  }

  /** Waits for a file on disk to have exactly these bytes. */
  lands(name, content) {
    const { world } = this;
    const holds = () => world.exists(name) && world.read(name, null).equals(Buffer.from(content));
    return this.until(holds, `${name} to be ${JSON.stringify(content)}`);
  }

  /** Does something that starts a turn, and waits for its end. */
  async turn(replies, start) {
    const turns = await this.eval("g:turns");
    this.world.model.script = replies;
    await start();
    await this.has("g:turns", turns + 1);
  }

  /** Has the model make `replies`, and returns their results. */
  async run(replies) {
    await this.turn([...replies, DONE], () => this.command("Galley ask go"));
    return this.world.results().slice(-replies.length);
  }

  /** Goes to the card once it shows `wanted`, and presses keys there. */
  async answer(wanted, keys) {
    await this.sees(wanted);
    await this.command("Galley answer");
    await this.has("bufname()", "galley://question");
    await this.keys(keys);
  }

  /** Presses a key that asks first, and says yes. */
  async confirm(keys, question = "[y/N]") {
    await this.keys(keys);
    await this.until(async () => (await this.#request("nvim_get_mode")).mode === "c");
    await this.sees(question);
    await this.keys("y<CR>");
  }

  /** Sets some of the plugin's options. */
  configure(options) {
    return this.lua("vim.g.galley = vim.tbl_extend('force', vim.g.galley, ...)", options);
  }

  /** Opens the review, and waits for it to show `wanted`. */
  async review(wanted, name = "") {
    await this.command(`Galley changes ${name}`);
    await this.sees(wanted);
  }

  /** Answers Neovim's own `vim.ui.select`, with the item that has `wanted`. */
  async pick(wanted) {
    const item = new RegExp(`^(\\d+): .*${wanted}`, "m");
    await this.sees(item);
    await this.sees("Type number");
    await this.keys(`${(await this.screen()).match(item)[1]}<CR>`);
  }

  async servers() {
    const children = fs.readFileSync(`/proc/${this.pid}/task/${this.pid}/children`, "utf8");
    return children.split(" ").filter((pid) => commandLine(pid).endsWith("\0acp\0"));
  }

  /** Returns once the server has let go of the scenario's files too. */
  async kill() {
    if (!commandLine(this.pid)) return;
    const processes = [this.pid, ...(await this.servers())];
    process.kill(this.pid, "SIGKILL");
    await until(() => !processes.some(commandLine));
  }

  messages() {
    return this.eval("execute('messages')");
  }
}

/** A scenario whose body also gets a function that starts Neovim. No Lua error may be shown. */
export function journey(name, body) {
  scenario(name, async (world) => {
    const editors = [];
    const start = (options = {}) => {
      editors.push(new Neovim());
      return editors.at(-1).start(world, options);
    };
    try {
      await body(world, start);
      const last = editors.at(-1);
      assert.doesNotMatch(await last.messages(), /traceback|\.lua:\d|\b[EW]\d+:/);
    } finally {
      await Promise.all(editors.map((editor) => editor.kill()));
    }
  });
}

export const AUTO = '[permissions]\nshell = "auto"\n';
