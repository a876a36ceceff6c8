// Interleaves the agent's commands with the user's saves, deletions, renames and checkouts, with
// decisions and with kills. Odd seeds run on a mirror.
import { Sequence } from "../support/interleaving/sequence.js";
import { withMirror } from "../support/machines.js";
import { scenario } from "../support/world.js";

const FIRST_SEED = Number(process.env.GALLEY_FIRST_SEED ?? 1);
const SEEDS = Number(process.env.GALLEY_SEEDS ?? 40);

for (let seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
  scenario(`nothing is lost, and nothing lands unseen: seed ${seed}`, async (world) => {
    if (seed % 2 === 1) withMirror(world);
    const sequence = new Sequence(world, seed);
    try {
      await sequence.run();
    } catch (failure) {
      throw new Error(`${failure.message}\nIn ${sequence.mode}:\n${sequence.log.join("\n")}`, {
        cause: failure,
      });
    }
  });
}
