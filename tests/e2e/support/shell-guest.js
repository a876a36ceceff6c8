// A shell that runs as a guest without a terminal, and does what a test tells it, line by line.
import assert from "node:assert/strict";
import { GALLEY, until } from "./world.js";

export class ShellGuest {
  #output = "";
  #count = 0;

  static async start(world, ...options) {
    const guest = new ShellGuest();
    guest.world = world;
    guest.errors = "";
    guest.child = world.spawn(GALLEY, ["guest", ...options, "--", "bash", "--norc"]);
    guest.child.stdout.setEncoding("utf8").on("data", (text) => (guest.#output += text));
    guest.child.stderr.setEncoding("utf8").on("data", (text) => (guest.errors += text));
    await guest.run("true");
    return guest;
  }

  /** Returns the output of a script, and its exit status. */
  async attempt(script) {
    const end = new RegExp(`end-${++this.#count} (\\d+)\n$`);
    this.#output = "";
    this.child.stdin.write(`{ ${script}\n} 2>&1 </dev/null; echo end-${this.#count} $?\n`);
    await until(() => end.test(this.#output) || this.child.exitCode !== null, script);
    assert.match(this.#output, end, this.errors);
    return { output: this.#output.replace(end, ""), status: Number(end.exec(this.#output)[1]) };
  }

  /** The same for a script that has to succeed. */
  async run(script) {
    const { output, status } = await this.attempt(script);
    assert.equal(status, 0, `${script}: ${output}`);
    return output;
  }

  /** Waits until a script prints this. */
  async sees(script, wanted) {
    let seen;
    await until(async () => (seen = (await this.attempt(script)).output) === wanted).catch(() =>
      assert.equal(seen, wanted, script),
    );
  }

  /** Returns once Galley has followed all that the user has done. It reads none of their files. */
  async followsUser() {
    // A new marker shows by itself, and each save of it takes a step of Galley's. The first of those
    // may have begun before the user's change, and the second has ended once the third shows.
    for (const round of ["new", "first", "second", "third"]) {
      const text = `${round} ${this.#count}`;
      this.world.save(".marker", text);
      await this.sees("cat .marker", text);
    }
  }

  async exit() {
    this.child.stdin.end("exit 0\n");
    assert.equal((await this.child.closed)[0], 0, this.errors);
  }
}
