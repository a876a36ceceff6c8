// Whether the 10,000th call of a session costs what the first ones did.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { DONE, World, numbered } from "../e2e/support/world.js";
import { CALLS_PER_TURN, stepsOfTurn } from "../endurance/steps.js";
import { SETTINGS, openOn } from "./support/client.js";
import { gapsBetween } from "./support/exchanges.js";
import { median } from "./support/measure.js";
import { untilIdle, usageOfTree } from "./support/processes.js";

const CONTEXT_TOKENS = 32_000;
const BYTES_PER_TOKEN = 4;
const TURNS_PER_LANDING = 5;

/** A session of mixed calls, whose changes an editor accepts every few turns. */
class LongSession {
  /** For each turn, the mean time of its calls. */
  callMs = [];
  /** What the process tree held after each turn in which Galley compacted the conversation. */
  usages = [];
  #changes = new Map();

  static async open(world, draft) {
    world.configure(`${SETTINGS}[model]\ncontext = ${CONTEXT_TOKENS}\n`);
    world.commit({ "work/notes": `version 0;\n${numbered(40)}`, shared: numbered(2000) });
    const session = new LongSession();
    session.client = await openOn(world, draft, { isExtended: true });
    session.client.onNotification = (method, { changed, removed }) => {
      if (method !== "_galley/draft") return;
      for (const id of removed) session.#changes.delete(id);
      for (const change of changed) session.#changes.set(change.id, change);
    };
    return session;
  }

  /** Returns whether the conversation was compacted. */
  async #prompt(version) {
    const steps = stepsOfTurn("work", version);
    let expected;
    let isCompacted = false;
    const reply = ({ tools, messages, bytes }) => {
      isCompacted ||= !tools;
      if (!tools) return { text: "Notes: all is well." };
      const result = messages.findLast(({ role }) => role === "tool")?.content;
      if (expected) assert.ok(result.includes(expected), `${expected} is not in: ${result}`);
      const [next, proof] = steps.shift() ?? [DONE];
      expected = proof;
      const usage = { input: Math.round(bytes / BYTES_PER_TOKEN), cached: 0, output: 20 };
      return { ...next, usage, calls: next.calls?.map((made) => ({ ...made, id: randomUUID() })) };
    };
    const { result } = await this.client.prompt([Object.assign(reply, { repeat: true })]);
    assert.equal(result.stopReason, "end_turn");
    assert.deepEqual(steps, []);
    return isCompacted;
  }

  async turn() {
    const version = this.callMs.length + 1;
    const isCompacted = await this.#prompt(version);
    const { exchanges, world, child } = this.client;
    this.callMs.push(gapsBetween(exchanges).reduce((sum, ms) => sum + ms) / CALLS_PER_TURN);
    if (version % TURNS_PER_LANDING === 0) {
      await this.client.decide([...this.#changes.values()], "accept");
      assert.equal(world.read("work/count"), `${version}\n`);
    }
    if (!isCompacted) return;
    await untilIdle(child.pid);
    this.usages.push(usageOfTree(child.pid));
  }
}

/** The history grows until it is compacted, so only the moments after a compaction are alike. */
function usageRows(usages) {
  assert.ok(usages.length >= 3, "there were too few compactions to compare. Give more --calls.");
  // Until the first compaction, the allocator's arenas are still filling.
  const later = usages.slice(1);
  const size = Math.ceil(later.length / 5);
  const row = (what, field, unit, limit) => {
    const values = later.map((usage) => usage[field]);
    const [early, late] = [values.slice(0, size), values.slice(-size)].map(median);
    const shown = `${Number(early.toFixed(1))}${unit}`;
    return [`${what} at the end, against ${shown} early on`, late / early, "×", limit];
  };
  return [
    row("Allocated memory", "mib", " MiB", 1.1),
    row("Open descriptors", "descriptors", "", 1),
    row("Threads", "threads", "", 1),
    row("Processes", "processes", "", 1),
  ];
}

export async function endurance(world, { draft = "overlay", calls = 10_000 }) {
  const turns = Math.ceil(calls / CALLS_PER_TURN);
  const compared = Math.ceil(turns / 10);
  const old = await LongSession.open(world, draft);
  while (old.callMs.length < turns - compared) await old.turn();

  // The machine's speed drifts, so the early calls are those of a new session, taken in turn.
  const newWorld = new World(world.model);
  world.cleanups.push(() => newWorld.dispose());
  const young = await LongSession.open(newWorld, draft);
  while (old.callMs.length < turns) {
    await young.turn();
    await old.turn();
  }
  const [earlyMs, lateMs] = [young.callMs, old.callMs.slice(-compared)].map(median);
  const total = (turns * CALLS_PER_TURN).toLocaleString("en");
  return [
    [`A call at the end of ${total}, after ${old.usages.length} compactions`, lateMs, "ms"],
    ["That against the first calls of a session", lateMs / earlyMs, "×", 1.2],
    ...usageRows(old.usages),
  ];
}
