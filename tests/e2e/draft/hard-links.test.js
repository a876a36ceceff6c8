import assert from "node:assert/strict";
import fs from "node:fs";
import { Adapter } from "../support/adapter.js";
import { edit, numbered, scenario, sh } from "../support/world.js";

const TEXT = numbered(30);
const EDITED = TEXT.replace("line 1\n", "one\n");
const inode = (world, name) => fs.statSync(world.path(name)).ino;

function assertLinked(world, text) {
  assert.deepEqual([world.read("a"), world.read("sub/b")], [text, text]);
  assert.equal(inode(world, "a"), inode(world, "sub/b"));
}

function link(world) {
  world.commit({ a: TEXT });
  world.sh("mkdir sub; ln a sub/b");
}

for (const [way, change] of [
  ["a file tool", edit("sub/b", "line 1\n", "one\n")],
  ["a command", sh(`text=$(sed 1s/.*/one/ a); echo "$text" > a`)],
]) {
  scenario(`hard links change together through ${way}, and back`, async (world) => {
    link(world);
    const results = await world.run([change, sh("head -qn1 a sub/b")]);
    assert.equal(results[1], "one\none\n[exit status 0]");
    assert.equal(world.waiting.length, 1);
    assert.match((await world.galley("diff")).stdout, /^\+\+\+ b\/a$[^]*^\+\+\+ b\/sub\/b$/m);
    await world.galley("land", "sub/b");
    assertLinked(world, EDITED);
    await world.galley("undo");
    assertLinked(world, TEXT);
    await world.galley("land");
    assertLinked(world, EDITED);
  });
}

scenario("a decision on a hunk holds for each name, which the review lists", async (world) => {
  link(world);
  const adapter = await Adapter.open(world);
  await adapter.run([edit("a", "line 1\n", "one\n"), edit("sub/b", "line 30", "thirty")]);
  assert.equal(adapter.change("a").detail, "also its hard link sub/b");
  await adapter.decide("a", "accept", { hunks: [0] });
  assertLinked(world, EDITED);
  await adapter.decide("a", "reject");
  assert.equal(adapter.changes.size, 0);
  assert.deepEqual(await adapter.run([sh("tail -qn1 a sub/b")]), [
    "line 30\nline 30\n[exit status 0]",
  ]);
});

scenario("a link that is protected or outside the workspace keeps the old text", async (world) => {
  link(world);
  world.sh("ln a ~/outside; mkdir -p .git/hooks; ln a .git/hooks/pre-commit");
  await world.run([edit("a", "line 1\n", "one\n")], "--mode", "bypass");
  assertLinked(world, EDITED);
  assert.deepEqual([world.read("~/outside"), world.read(".git/hooks/pre-commit")], [TEXT, TEXT]);
});
