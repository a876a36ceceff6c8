// What the model is told of a conflict, and how it redoes the change.
import assert from "node:assert/strict";
import { after, edit, numbered, read, scenario, sh, write } from "../support/world.js";

const TEXT = numbered(20);
const SAVED = TEXT.replace("line 1\n", "the user's\n");
const TWO_EDITS = [edit("f", "line 1\n", "agent's\n"), edit("f", "line 20\n", "twenty\n")];

scenario("the model is told once, and redoes its edit on the user's text", async (world) => {
  world.commit({ f: TEXT });
  const results = await world.run([
    ...TWO_EDITS,
    after(() => world.save("f", SAVED), sh("true")),
    read("f"),
    edit("f", "the user's\n", "the user's, and the agent's\n"),
  ]);
  assert.match(results[2], /Your change to f cannot land.*changed the same part/);
  assert.match(results[3], /the user's\n[^]*twenty/);
  assert.equal(world.lastRequest().match(/cannot land/g).length, 1);
  await world.galley("land");
  assert.equal(
    world.read("f"),
    SAVED.replace("user's", "user's, and the agent's").replace("line 20", "twenty"),
  );
});

scenario("a conflict from between two runs is told, and reading does not end it", async (world) => {
  world.commit({ f: TEXT });
  await world.run(TWO_EDITS);
  world.save("f", SAVED);
  await world.run([read("f")], "--continue");
  assert.match(world.lastRequest(), /Your change to f cannot land/);
  assert.equal((await world.attempt("land")).status, 1);
  world.save("f", TEXT);
  await world.galley("land");
  assert.match(world.read("f"), /^agent's\n/);
});

scenario("a write that has not read the user's text does not replace it", async (world) => {
  world.commit({ f: TEXT });
  await world.run([
    sh("sed -i 1s/.*/one/ f"),
    after(() => world.save("f", SAVED), write("f", "blind\n")),
  ]);
  assert.equal((await world.attempt("land")).status, 1);
  assert.equal(world.read("f"), SAVED);
});

scenario("a change below too many folders is refused, and can be dropped", async (world) => {
  world.commit();
  await world.run([sh('deep=$(printf "d/%.0s" {1..1000}); mkdir -p $deep; touch $deep/f shallow')]);
  assert.match(
    (await world.attempt("land")).stdout,
    /did not land: it lies below more than 200 folders/,
  );
  assert.equal(world.sh("ls"), "shallow\n");
  await world.galley("discard");
  assert.equal((await world.run([sh("ls")], "--continue")).at(-1), "shallow\n[exit status 0]");
});
