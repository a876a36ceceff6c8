// node tests/endurance/run.js [ROUNDS]
// 20 sessions at once make 1,000 tool calls a round. It needs a build without sanitizers.
import assert from "node:assert/strict";
import { World } from "../e2e/support/world.js";
import { ScriptedModel } from "../model/server.js";
import { CALLS_PER_TURN } from "./steps.js";
import { assertSameCounts, endure } from "./workload.js";

const plan = { sessions: 20, turns: 5, rounds: Number(process.argv[2] ?? 30) };
const callsPerRound = plan.sessions * plan.turns * CALLS_PER_TURN;
const show = (moment, usage) => console.log(moment.padEnd(14), JSON.stringify(usage));

const median = (samples) => samples.map((usage) => usage.memoryKiB).toSorted((a, b) => a - b)[1];

// The first three rounds fill the allocator's arenas, and a single sample varies by about 1 MiB.
function assertSameMemory({ samples }) {
  const growth = median(samples.slice(-3)) - median(samples.slice(3, 6));
  console.log(`From rounds 4 to 6 to the last three, memory grew by ${growth} KiB.`);
  assert.ok(growth < 1536, "memory has grown");
}

assert.ok(plan.rounds >= 9, "give at least 9 rounds");
const world = new World(await ScriptedModel.start());
try {
  const onRound = (round, usage) => show(`${round * callsPerRound} calls`, usage);
  const measured = await endure(world, { ...plan, onRound });
  show("no session yet", measured.before);
  show("all closed", measured.after);
  assertSameCounts(measured);
  assertSameMemory(measured);
} finally {
  for (const fault of world.model.faults) console.error(fault);
  await world.dispose();
}
