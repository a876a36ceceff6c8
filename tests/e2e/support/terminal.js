// Runs galley on a real pseudo-terminal, by way of script(1).
import { stripVTControlCharacters } from "node:util";
import { GALLEY, until } from "./world.js";

export const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;

export class Terminal {
  /** With its control sequences. */
  raw = "";
  #seen = 0;

  constructor(world, ...args) {
    const command = `exec ${[...world.launcher, GALLEY, ...args].map(quote).join(" ")}`;
    this.child = world.spawn("script", ["--quiet", "--return", "--command", command, "/dev/null"]);
    this.child.stdout.setEncoding("utf8").on("data", (text) => (this.raw += text));
  }

  get text() {
    return stripVTControlCharacters(this.raw).replaceAll("\r\n", "\n");
  }

  /** Waits for `text`, and returns what has been shown since the last wait. */
  async expect(text) {
    await until(() => this.text.includes(text, this.#seen)).catch(() => {
      throw new Error(`never showed "${text}":\n${this.text}`);
    });
    const shown = this.text.slice(this.#seen);
    this.#seen += shown.indexOf(text) + text.length;
    return shown;
  }

  async answer(prompt, keys) {
    const shown = await this.expect(prompt);
    this.child.stdin.write(keys);
    return shown;
  }

  async exit() {
    return (await this.child.closed)[0];
  }
}
