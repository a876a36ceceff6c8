// The real git and git-lfs, whose filter writes a copy of each file that git looks at.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { Editor } from "../support/editor.js";
import { DONE, scenario, sh } from "../support/world.js";

const OK = "[exit status 0]";
const oid = (text) => createHash("sha256").update(text).digest("hex");
const objectOf = (text) => `objects/${oid(text).slice(0, 2)}/${oid(text).slice(2, 4)}/${oid(text)}`;

/** The user has changed `a.bin`, and only the time of `same.bin`. */
function makeRepository(world, setUp = "") {
  world.sh(`git init -q; ${setUp} git lfs install; git lfs track '*.bin'`);
  world.commit({ "a.bin": "old\n", "same.bin": "same\n" });
  world.write("a.bin", "new\n");
  world.sh("touch -d 2001-01-01 same.bin");
}

scenario("git reads an LFS repository in every mode, and nothing changes", async (world) => {
  makeRepository(world);
  const look = "git status --short | cat; git diff | grep ^+oid; git cat-file --filters HEAD:a.bin";
  const expected = ` M a.bin\n+oid sha256:${oid("new\n")}\nold\n${OK}`;
  const before = world.snapshot({ git: true });
  for (const mode of ["plan", "ask"]) {
    const [seen] = await world.run([sh(look)], "--mode", mode);
    assert.ok(seen.startsWith(expected), seen);
    assert.deepEqual(world.waiting, []);
    assert.deepEqual(world.snapshot({ git: true }), before);
  }
  const [seen] = await world.run([sh(look)], "--mode", "bypass");
  assert.ok(seen.startsWith(expected), seen);
  assert.deepEqual(world.waiting, []);
  assert.equal(world.sh("git status --short; git lfs fsck"), " M a.bin\nGit LFS fsck OK\n");
});

scenario("galley review compares the pointers of LFS files", async (world) => {
  makeRepository(world);
  world.write("untracked.bin", "more\n");
  world.model.script = [DONE];
  await world.galley("review");
  assert.match(world.lastRequest(), new RegExp(`Changed: a.bin[^]*\\+oid sha256:${oid("new\n")}`));
  assert.match(world.lastRequest(), /New, untracked: untracked.bin/);
  assert.doesNotMatch(world.lastRequest(), /same\.bin/);
});

scenario("a commit of an LFS file lands with its object", async (world) => {
  makeRepository(world);
  const commit = sh("git add a.bin && git commit -qm next");
  // A read-only command leaves a copy in the temp folder, which must not pass for the stored one.
  const editor = await Editor.open(world, { mode: "review" });
  await editor.run([sh("git status --short")]);
  await editor.setMode("ask");
  assert.equal((await editor.run([commit]))[1], OK);
  assert.equal(world.read(`.git/lfs/${objectOf("new\n")}`), "new\n");
  await world.run([sh("echo third > b.bin; git add b.bin; git commit -qm b")], "--mode", "bypass");
  assert.equal(world.read(`.git/lfs/${objectOf("third\n")}`), "third\n");
  assert.equal(world.sh("git status --short; git lfs fsck"), "Git LFS fsck OK\n");
  assert.equal(world.sh("git log --format=%s"), "b\nnext\nstart\n");
});

scenario("a repository that a command makes keeps its own LFS objects", async (world) => {
  makeRepository(world);
  const make = "git clone -q . $TMPDIR/c && cd $TMPDIR/c && cat a.bin && echo own > c.bin";
  const [seen] = await world.run([
    sh(`${make} && git add c.bin && cat .git/lfs/${objectOf("own\n")}`),
  ]);
  assert.equal(seen, `old\nown\n${OK}`);
});

scenario("an LFS store outside the repository has to be writable for a commit", async (world) => {
  const store = world.path("~/store");
  makeRepository(world, `git config lfs.storage ${store};`);
  const commit = sh("git commit -qam next");
  assert.deepEqual(await world.run([sh("git status --short")], "--mode", "plan"), [
    ` M a.bin\n${OK}`,
  ]);
  const [refused] = await world.run([commit], "--mode", "bypass");
  assert.match(refused, /keeps this repository's objects in .*store.*allow_write/);
  assert.equal(world.sh("git log --format=%s"), "start\n");
  world.configure(`[sandbox]\nwritable = ["${store}"]\n`);
  assert.deepEqual(await world.run([commit], "--mode", "bypass"), [OK]);
  assert.equal(world.read(`${store}/${objectOf("new\n")}`), "new\n");
});
