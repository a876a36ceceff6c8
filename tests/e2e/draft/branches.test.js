// The user switches branch while changes wait.
import assert from "node:assert/strict";
import { edit, numbered, scenario, sh, write } from "../support/world.js";

const TEXT = numbered(30);
const withOne = TEXT.replace("line 1\n", "one\n");

/** The other branch has all of one change, a part of one, a conflict, and lacks or has moved files. */
async function prepare(world) {
  const names = ["whole", "part", "conflict", "merged", "absent", "deleted", "moved/f"];
  world.commit(Object.fromEntries(names.map((name) => [name, `${TEXT}${name}\n`])));
  world.write("absent", "a text of its own\n");
  world.sh(`git commit -qam more; git checkout -qb other
    sed -i 1s/.*/one/ whole part; sed -i 1s/.*/theirs/ conflict; sed -i 15s/.*/theirs/ merged
    git rm -q absent deleted; git mv moved elsewhere; echo same > added
    git add -A; git commit -qm other; git checkout -q main`);
  await world.run([
    sh("sed -i 1s/.*/one/ whole part conflict merged absent moved/f; rm deleted"),
    edit("part", "line 30", "thirty"),
    write("added", "same\n"),
  ]);
}

scenario("both are told of a switch, and switching back restores the draft", async (world) => {
  await prepare(world);
  const before = (await world.galley("diff")).stdout;
  world.sh("git checkout -q other");
  const there = await world.galley("diff");
  assert.match(there.stderr, /branch has changed from main to other/);
  assert.deepEqual(there.stdout.match(/(?<=^diff --git a\/)\S+/gm), ["merged", "part"]);
  await world.run([], "--continue");
  assert.match(world.lastRequest(), /branch has changed from main to other/);

  world.sh("git checkout -q main");
  assert.equal((await world.galley("diff")).stdout, before);
  await world.galley("land");
  assert.equal(world.read("whole"), `${withOne}whole\n`);
  assert.ok(!world.exists("deleted") && !world.exists("elsewhere"));
});

scenario("what is decided or redone on the other branch stays so", async (world) => {
  await prepare(world);
  world.sh("git checkout -q other");
  await world.galley("discard", "part");
  await world.run([write("added", "redone\n")], "--continue");
  world.sh("git checkout -q main");
  const { stdout, stderr } = await world.galley("diff");
  assert.doesNotMatch(stdout, /a\/part|\+same/);
  assert.match(stdout + stderr, /added/);
});

scenario("a switch is no news while nothing waits", async (world) => {
  world.commit();
  await world.run([sh("true")]);
  world.sh("git checkout -qb other");
  await world.run([], "--continue");
  assert.doesNotMatch(world.lastRequest(), /branch has changed/);
});

scenario("a change outlasts a stash, a pull and the stash's return", async (world) => {
  world.commit({ f: TEXT });
  world.write("f", TEXT.replace("line 3\n", "line 3\ndebug()\n"));
  await world.run([edit("f", "debug()\n", "")]);
  world.sh("git stash -q");
  assert.equal((await world.galley("diff")).stdout, "");
  world.sh("sed -i 's/line 20/upstream/' f; git commit -qam upstream; git stash pop -q");
  await world.galley("land");
  assert.equal(world.read("f"), TEXT.replace("line 20", "upstream"));
});
