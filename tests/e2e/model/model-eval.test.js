// The evaluation's judge, tried with scripted models.
import assert from "node:assert/strict";
import { TASKS } from "../../eval/tasks.js";
import { refusal } from "../support/models.js";
import { CHECKOUT, DONE, GALLEY, scenario, sh, write } from "../support/world.js";

function evaluate(world, ...args) {
  world.env.GALLEY_BINARY = GALLEY;
  return world.finish(world.spawn(process.execPath, [`${CHECKOUT}/tests/eval/run.js`, ...args]));
}

scenario("every task passes with its solution", async (world) => {
  world.model.script = TASKS.flatMap(({ solution }) => [
    ...Object.entries(solution).map(([file, text]) => sh(`printf %s '${text}' > ${file}`)),
    DONE,
  ]);
  assert.match((await evaluate(world)).stdout, /scripted passed 10 of 10/);
});

scenario("no task passes by emptying its test", async (world) => {
  world.model.script = TASKS.flatMap(() => [sh(": > test.py"), DONE]);
  assert.match((await evaluate(world)).stdout, /passed 0 of 10/);
});

scenario(
  "a model that never ends is stopped, and one that never answers gets no score",
  async (world) => {
    world.model.script = [{ ...write("f", "x"), repeat: true }];
    assert.match(
      (await evaluate(world, "--steps", "2", "rename")).stdout,
      /rename +FAIL .* cancelled/,
    );
    world.model.script = [refusal("who?", 401)];
    const { status, stderr } = await evaluate(world);
    assert.equal(status, 1);
    assert.match(stderr, /who\?[^]*no score/);
  },
);
