// A power loss leaves the newest files short or full of zeros. These tests do that damage by hand.
import assert from "node:assert/strict";
import { edit, numbered, read, scenario, sh, write } from "../support/world.js";

const TEXT = numbered(20);
const DRAFT = "~/.local/state/galley/drafts";
const inDraft = (world, name) => world.sh(`find ${DRAFT} -type f -name ${name}`).trim();
const restart = (world) => world.query("UPDATE drafts SET boot = 'an earlier one'");

for (const [name, damage] of [
  ["emptied", "truncate -s 0"],
  ["cut short", "truncate -s 30"],
  ["filled with zeros", "fallocate --zero-range -l 20 -o 0"],
]) {
  scenario(`a change that was ${name} is marked, and cannot land`, async (world) => {
    world.commit({ torn: TEXT, whole: TEXT });
    await world.run([sh("echo more >> torn; echo other >> whole"), write("added", TEXT)]);
    world.sh(`${damage} ${inDraft(world, "torn")}; ${damage} ${inDraft(world, "added")}`);
    restart(world);
    assert.match((await world.galley("diff")).stderr, /Edit torn \(conflict: .*incomplete/);
    const { stdout, status } = await world.attempt("land");
    assert.match(stdout, /added did not land: .*incomplete[^]*torn did not land: .*incomplete/);
    assert.equal(status, 1);
    assert.deepEqual([world.read("torn"), world.read("whole")], [TEXT, `${TEXT}other\n`]);
  });
}

scenario("the model is told of a torn change, and can write it again", async (world) => {
  world.commit({ f: TEXT });
  await world.run([edit("f", "line 1\n", "one\n")]);
  world.sh(`truncate -s 9 ${inDraft(world, "f")}`);
  await world.run([read("f"), edit("f", "line 2\n", "two\n")], "--continue");
  assert.match(world.lastRequest(), /f .*incomplete/);
  await world.galley("land");
  assert.equal(world.read("f"), TEXT.replace("line 2\n", "two\n"));
});

scenario("a change that the store never heard of is marked after a restart", async (world) => {
  world.commit({ f: TEXT });
  await world.run([sh("echo more >> f")]);
  world.query("DELETE FROM entries");
  restart(world);
  assert.match((await world.attempt("land")).stdout, /f did not land: .*incomplete/);
});

scenario("torn copies of whole changes are stored again", async (world) => {
  world.commit({ f: TEXT });
  await world.run([sh("echo more >> f")]);
  world.sh(`for blob in ${DRAFT}/*/blobs/*; do fallocate --zero-range -l 20 $blob; done`);
  restart(world);
  await world.galley("land");
  assert.equal(world.read("f"), `${TEXT}more\n`);
  await world.galley("undo");
  assert.equal(world.read("f"), TEXT);
});
