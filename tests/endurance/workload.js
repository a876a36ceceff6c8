// Many sessions at once in one `galley acp`, on one project, in rounds that are all alike.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { Editor } from "../e2e/support/editor.js";
import { DONE, numbered, until } from "../e2e/support/world.js";
import { stepsOfTurn } from "./steps.js";
import { isAsleep, processesOf, usageOf } from "./usage.js";

/** One folder of the project, and whichever session works on it. */
class Seat {
  version = 0;
  #steps = [];
  #expected;

  constructor(editor, index) {
    this.editor = editor;
    this.folder = `seat-${index}`;
    this.mode = index % 2 === 0 ? "bypass" : "ask";
    this.isLasting = index % 4 < 2;
    editor.world.write(`${this.folder}/notes`, `version 0;\n${numbered(40)}`);
  }

  async open() {
    this.sessionId = (await this.editor.newSession()).sessionId;
    await this.editor.request("session/set_mode", { sessionId: this.sessionId, modeId: this.mode });
  }

  close() {
    return this.editor.request("session/close", { sessionId: this.sessionId });
  }

  /** The model's side of a turn. */
  reply({ messages }) {
    const result = messages.findLast(({ role }) => role === "tool")?.content;
    if (this.#expected) assert.ok(result.includes(this.#expected), `${this.folder}: ${result}`);
    const [reply, expected] = this.#steps.shift() ?? [DONE];
    this.#expected = expected;
    return { ...reply, calls: reply.calls?.map((made) => ({ ...made, id: randomUUID() })) };
  }

  async work(turns) {
    for (let turn = 0; turn < turns; turn++) {
      this.#steps = stepsOfTurn(this.folder, ++this.version);
      assert.equal(await this.editor.prompt(`Work on ${this.folder}.`, this.sessionId), "end_turn");
      assert.deepEqual(this.#steps, []);
      assert.equal(this.editor.world.read(`${this.folder}/count`), `${this.version}\n`);
    }
    await this.editor.prompt("/compact", this.sessionId);
  }
}

function scriptModel(world, seats) {
  const reply = (request) => {
    world.model.requests.length = 0;
    if (!request.tools) return { text: "Notes: all is well." };
    const prompts = request.messages.filter(({ role }) => role === "user");
    const [, index] = [...JSON.stringify(prompts).matchAll(/Work on seat-(\d+)/g)].at(-1);
    return seats[index].reply(request);
  };
  world.model.script = [Object.assign(reply, { repeat: true })];
}

/** A turn's thread ends after its answer, which on a busy machine may be much later. */
async function usageAtRest(editor) {
  const { pid } = editor.child;
  for (let last; ; await sleep(50)) {
    await until(() => isAsleep(pid) && processesOf(editor.world).every((each) => each.pid === pid));
    const usage = usageOf(editor.world, pid);
    if (isDeepStrictEqual(usage, last)) return usage;
    last = usage;
  }
}

/**
 * Half of the sessions last throughout, and the others are replaced each round. A round ends with
 * every conversation compacted, so that what is measured then is alike. Returns those measurements,
 * and the ones from `before` the first session and `after` the last.
 */
export async function endure(world, { sessions, rounds, turns, onRound = () => {} }) {
  world.configure('[permissions]\nshell = "auto"\n[sandbox]\nidle_timeout_s = 1\n');
  const editor = await Editor.start(world);
  const seats = Array.from({ length: sessions }, (_, index) => new Seat(editor, index));
  world.commit({ shared: numbered(2000) });
  scriptModel(world, seats);
  const before = await usageAtRest(editor);
  const samples = [];
  for (let round = 1; round <= rounds; round++) {
    for (const seat of seats.filter(({ isLasting }) => round === 1 || !isLasting)) {
      if (round > 1) await seat.close();
      await seat.open();
    }
    await Promise.all(seats.map((seat) => seat.work(turns)));
    samples.push(await usageAtRest(editor));
    onRound(round, samples.at(-1));
  }
  for (const seat of seats) await seat.close();
  return { before, samples, after: await usageAtRest(editor) };
}

/** Of all but memory, each round ends with the same, and closing the sessions gives it all back. */
export function assertSameCounts({ before, samples, after }) {
  const counts = (usage) => ({ ...usage, memoryKiB: undefined });
  for (const sample of samples) assert.deepEqual(counts(sample), counts(samples[0]));
  assert.deepEqual(counts(after), counts(before));
}
