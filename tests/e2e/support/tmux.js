// Runs a shell in tmux, for tests that look at the screen as a user sees it.
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { quote } from "./terminal.js";
import { GALLEY, processesWith, until } from "./world.js";

const shows = (text, wanted) =>
  typeof wanted === "string" ? text.includes(wanted) : wanted.test(text);

/** The end of the screen when no turn runs and nothing is typed. */
export const IDLE = /\n\n>\n {2}\w+ mode.*$/;
export const SHELL_PROMPT = /\nshell\$$/;

/** Galley ends by itself once its terminal is gone, and cleans up on the way. */
function untilEnded(pids) {
  return until(() => !processesWith(GALLEY).some((pid) => pids.includes(pid)), "galley to end");
}

export class Tmux {
  #world;
  #socket;
  #log;

  /** Starts bash, in which `galley` is the program under test. */
  static async start(world, { columns = 80, rows = 24 } = {}) {
    const tmux = new Tmux();
    tmux.#world = world;
    const folder = fs.mkdtempSync(path.join(world.top, "tmux-"));
    tmux.#socket = path.join(folder, "socket");
    tmux.#log = path.join(folder, "output");
    const program = [...world.launcher, GALLEY].map(quote).join(" ");
    const pids = path.join(folder, "pids");
    const wrapper = `#!/bin/sh\necho $$ >>${quote(pids)}\nexec ${program} "$@"\n`;
    fs.writeFileSync(path.join(folder, "galley"), wrapper, { mode: 0o755 });
    fs.writeFileSync(pids, "");
    world.cleanups.push(() => untilEnded(fs.readFileSync(pids, "utf8").split("\n")));
    fs.writeFileSync(tmux.#log, "");
    // tmux would run its commands in the account's shell, which `nobody` does not have.
    const env = { ...world.env, SHELL: "/bin/sh" };
    world.spawn("tmux", ["-D", "-u", "-f", "/dev/null", "-S", tmux.#socket], { env });
    // With -N, a client fails while the server is not yet there, and does not start another.
    await until(() => tmux.command("set", "-g", "status", "off").then(Boolean, () => false));
    const shell = `PATH=${quote(folder)}:$PATH HISTFILE= PS1='shell$ ' exec bash --norc`;
    await tmux.command("new-session", "-d", "-x", `${columns}`, "-y", `${rows}`, shell);
    await tmux.command("pipe-pane", `cat >>${quote(tmux.#log)}`);
    await tmux.expect("shell$");
    return tmux;
  }

  /** The same, and then starts a conversation with a command line. */
  static async converse(world, line = "galley", size = {}) {
    const tmux = await Tmux.start(world, size);
    await tmux.send(line);
    await tmux.expect(IDLE);
    return tmux;
  }

  command(...args) {
    const { project: cwd, env } = this.#world;
    return promisify(execFile)("tmux", ["-N", "-u", "-S", this.#socket, ...args], { cwd, env });
  }

  /** The scrollback and the screen, without trailing spaces or empty rows. */
  async text(...options) {
    const { stdout } = await this.command("capture-pane", "-p", "-S", "-", ...options);
    return stdout.replace(/ +$/gm, "").trimEnd();
  }

  /** All that the programs have written, with its control sequences. */
  get raw() {
    return fs.readFileSync(this.#log, "utf8");
  }

  /** Waits until the text has each string or pattern, and returns it. */
  async expect(...wanted) {
    let text;
    const hasAll = async () => {
      text = await this.text();
      return wanted.every((one) => shows(text, one));
    };
    await until(hasAll).catch(() => {
      throw new Error(`never showed ${wanted.join(" and ")}:\n${text}`);
    });
    return text;
  }

  /** Presses keys by tmux's names, such as `C-c` and `Up`. */
  press(...keys) {
    return this.command("send-keys", ...keys);
  }

  type(text) {
    const bytes = [...Buffer.from(text)].map((byte) => byte.toString(16));
    return this.command("send-keys", "-H", ...bytes);
  }

  send(line) {
    return this.type(`${line}\r`);
  }

  /** Waits until a question with this prompt has the keyboard, and answers it. */
  async answer(prompt, line) {
    const isAsked = async () => {
      const [asked, gap, status] = (await this.text()).split("\n").slice(-3);
      return asked.includes(prompt) && gap === "" && / mode/.test(status);
    };
    await until(isAsked).catch(async () => {
      throw new Error(`never asked ${prompt}:\n${await this.text()}`);
    });
    await this.send(line);
  }

  /** Empties the screen and the scrollback, at the shell's prompt. */
  async clear() {
    await this.send("printf '\\e[H\\e[2J\\e[3J'");
    await this.expect(/^shell\$$/);
  }

  async paste(text) {
    const file = `${this.#log}.pasted`;
    fs.writeFileSync(file, text);
    await this.command("load-buffer", file);
    await this.command("paste-buffer", "-p");
  }

  /** Leaves the conversation, whose prompt must be empty. */
  async leave() {
    await this.press("C-d");
    return this.expect(SHELL_PROMPT);
  }
}
