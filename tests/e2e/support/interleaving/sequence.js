// One seeded sequence of commands, saves, decisions and kills, in a project of its own.
import assert from "node:assert/strict";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Adapter } from "../adapter.js";
import { call, seeded, sh, until } from "../world.js";
import { agentsLines, Oracle } from "./oracle.js";
import { actAsUser, Chooser, commandOfAgent, NAMES } from "./steps.js";

const ROUNDS = 2;
/** Says that the command has come this far, and waits until the test closes a FIFO. */
const PAUSE = ": > ~/shared/paused; read -r _ < ~/shared/resume";

export class Sequence {
  log = [];

  constructor(world, seed) {
    this.world = world;
    this.choose = new Chooser(seeded(seed));
    this.mode = this.choose.below(3) ? "ask" : "bypass";
  }

  async run() {
    this.#prepare();
    await this.#open();
    for (let round = 0; round < ROUNDS; round++) {
      await this.#command();
      await this.#between();
    }
    await this.#checkView();
  }

  #prepare() {
    const { world, choose } = this;
    world.configure(`[permissions]\nshell = "auto"\n[sandbox]\nwritable = ["~/shared"]\n`);
    for (const name of NAMES.slice(0, -1)) world.write(name, choose.text());
    world.write("~/shared/removed", "");
    world.write("~/shared/written", "");
    world.sh(`mkfifo ~/shared/resume
      git init -q --template=; git add -A; git commit -q -m start; git branch other`);
    this.oracle = new Oracle(world.project, this.mode === "bypass");
  }

  async #open() {
    const sessionId = this.adapter?.sessionId;
    this.adapter = await Adapter.open(this.world, { mode: "ask", sessionId });
    if (this.mode === "bypass")
      await this.adapter.request("session/set_mode", { modeId: "bypass" });
  }

  #judge(options) {
    const lines = (name) => this.world.read(`~/shared/${name}`).split("\n").filter(Boolean);
    this.oracle.removable = new Set(lines("removed"));
    this.oracle.written = new Set(lines("written"));
    this.oracle.afterGalley(options);
  }

  #user() {
    this.#judge();
    this.log.push(`user: ${actAsUser(this.world, this.choose)}`);
    this.oracle.afterUser();
  }

  async #command() {
    const { world, choose, adapter } = this;
    const script = commandOfAgent(choose, PAUSE);
    const background = choose.below(4) === 0;
    this.log.push(`${background ? "background" : "command"}: ${script.replace(PAUSE, "PAUSE")}`);
    fs.rmSync(world.path("~/shared/paused"), { force: true });
    const header = "REMOVED=~/shared/removed WRITTEN=~/shared/written\necho started\n";
    let hasEnded = false;
    const turn = adapter.run([sh(header + script, { background })]);
    if (background) hasEnded = /exit status/.test(await turn);
    else turn.then(() => (hasEnded = true));
    const hasEndedUnseen = () => background && adapter.status.tasks.length === 0;
    await until(() => hasEnded || hasEndedUnseen() || world.exists("~/shared/paused"));
    if (world.exists("~/shared/paused")) {
      if (await this.#whilePaused()) return;
      await (await fs.promises.open(world.path("~/shared/resume"), "w")).close();
    }
    let [result] = await turn;
    const id = Number(/with id (\d+)/.exec(result)?.[1]);
    while (/running in the background/.test(result)) {
      [result] = await adapter.run([call("shell_output", { id, wait_s: 30 })]);
    }
    this.#judge();
  }

  /** Returns whether it has killed Galley, and with that the command. */
  async #whilePaused() {
    for (let count = 1 + this.choose.below(3); count > 0; count--) {
      const step = this.choose.below(12);
      if (step < 8) this.#user();
      else if (step < 10) await this.#decide();
      else if (step === 10) await this.#rest();
      else return this.#kill();
    }
    // The command goes on before, while or after the watcher shows it the saves.
    await sleep(this.choose.pick([0, 0, 10, 50]));
    return false;
  }

  async #between() {
    for (let count = this.choose.below(4); count > 0; count--) {
      const step = this.choose.below(10);
      if (step < 4) this.#user();
      else if (step < 9) await this.#decide({ mayKill: true });
      else await this.#undo();
    }
  }

  /** Gives the watcher time to show the saves to the command. */
  #rest() {
    this.log.push("rest");
    return sleep(60);
  }

  async #kill() {
    this.log.push("kill");
    this.adapter.child.kill("SIGKILL");
    await this.adapter.child.closed;
    this.#judge({ mayWrite: true });
    if (this.choose.below(2)) {
      this.log.push(`user: ${actAsUser(this.world, this.choose)}`);
      this.oracle.afterUser();
    }
    await this.#open();
    this.#judge({ mayWrite: true });
    return true;
  }

  async #decide({ mayKill = false } = {}) {
    const { adapter, choose, oracle } = this;
    if (choose.below(2)) await adapter.refresh();
    const changes = [...adapter.changes.values()].sort((a, b) => a.name.localeCompare(b.name));
    if (changes.length === 0) return;
    const { id, revision, title } = choose.pick(changes);
    const shown = await adapter.request("_galley/change", { id }).catch(() => undefined);
    if (shown?.change.revision !== revision) return;
    const verdict = choose.below(4) ? "accept" : "reject";
    const hunks = shown.hunks.length > 1 && choose.below(2) ? [0] : undefined;
    this.log.push(`${verdict} ${title}${hunks ? ", first hunk" : ""}`);
    for (const line of this.#linesIn(shown, hunks)) oracle[`${verdict}ed`].add(line);
    if (verdict === "accept" && shown.change.hasText) oracle.noteAccepted(shown);
    const decided = adapter.request("_galley/decide", {
      decisions: [{ id, revision, verdict, hunks }],
    });
    if (mayKill && choose.below(6) === 0) {
      await Promise.race([decided, sleep(choose.below(8))]);
      await this.#kill();
      return;
    }
    this.log.push(`  ${JSON.stringify(await decided)}`);
    this.#judge({ mayWrite: verdict === "accept" || oracle.landsUnasked });
  }

  /** The agent's lines in what the user decides on. A rename shows none, and may carry any. */
  #linesIn(shown, hunks) {
    if (!shown.change.hasText) return this.oracle.written;
    if (!hunks) return agentsLines(shown.after);
    const { newStart, newLines } = shown.hunks[0];
    const lines = shown.after.split("\n").slice(newStart - 1, newStart - 1 + newLines);
    return agentsLines(lines.join("\n"));
  }

  async #undo() {
    const { summary } = await this.adapter.request("_galley/undo", {});
    this.log.push(`undo: ${summary}`);
    this.#judge({ mayWrite: true });
  }

  async #checkView() {
    const [result] = await this.adapter.run([
      sh("grep -r --exclude{-dir=.git,=.galley-landing*} ^ . ; find * -type f -empty"),
    ]);
    const [listing, status] = result.split("[exit status ");
    assert.ok(status, result);
    const view = {};
    for (const line of listing.split("\n").slice(0, -1)) {
      const [name, text] = line.replace(/^\.\//, "").split(":");
      if (name !== "find")
        view[name] = (view[name] ?? "") + (text === undefined ? "" : `${text}\n`);
    }
    this.#judge();
    const titles = [...this.adapter.changes.values()].map(({ title }) => title);
    this.log.push(`waiting: ${titles.join(", ")}`);
    this.oracle.checkView(
      view,
      titles.flatMap((title) => title.split(" ")),
    );
  }
}
