// A fork with its own copy of the draft.
import assert from "node:assert/strict";
import { scenario, sh, write } from "../support/world.js";

const WORK = `echo new >> a.txt; git commit -qam second; rm -r gone; mkdir -p new/empty; echo n > new/n
  ln -s a.txt link; chmod +x run; rm out/stale; mkdir out/deep; echo built > out/deep/b
  ln -s deep/b out/link; chmod 555 out/deep; touch -d 2020-01-01 out/deep/b`;
const LOOK = `git log --format=%s; git status --short; cat a.txt out/link; stat -c %Y out/deep/b
  find . -name .git -prune -o -printf '%p %y %m\\n' | sort`;

scenario("the copy has the changes, commits and output, and is independent", async (world) => {
  world.commit({ "a.txt": "old\n", "gone/g": "g\n", run: "true\n", ".gitignore": "out\n" });
  world.write("out/stale", "x\n");
  world.write("out/kept", "x\n");
  const [, seen] = await world.run([sh(WORK), sh(LOOK)]);
  assert.match(seen, /^second\nstart\n[^]*built/);
  const [parent, waiting] = [world.sessionId, world.waiting];

  assert.equal((await world.run([sh(LOOK)], "--own-draft")).at(-1), seen);
  assert.deepEqual(world.waiting, waiting);
  const fork = world.sessionId;
  await world.run([sh("echo fork >> new/n; rm out/link")], "-c");
  assert.equal((await world.run([sh(LOOK)], "--session", parent)).at(-1), seen);

  await world.galley("sessions", "delete", "--force", parent);
  const before = world.snapshot();
  await world.galley("land", "--session", fork);
  assert.equal(world.sh("git log --format=%s; cat new/n"), "second\nstart\nn\nfork\n");
  await world.galley("undo", "--session", fork);
  assert.deepEqual(world.snapshot(), before);
});

scenario(
  "each undoes only its own landings, and keeps what the other has landed",
  async (world) => {
    world.commit({ "a.txt": "old\n" });
    await world.run([write("landed.txt", "x\n")], "--mode", "bypass");
    await world.run([sh("echo new >> a.txt")], "-c");
    const parent = world.sessionId;
    const fork = (await world.galley("sessions", "fork", "--own-draft")).stdout.trim();
    await world.attempt("undo", "--session", fork);
    assert.ok(world.exists("landed.txt"));

    await world.galley("land", "--session", fork);
    assert.equal((await world.galley("diff", "--session", parent)).stdout, "");
    await world.galley("undo", "--session", fork);
    assert.equal(world.read("a.txt"), "old\n");
    assert.match((await world.galley("diff", "--session", parent)).stdout, /\+new/);
    await world.galley("undo", "--session", parent);
    assert.ok(!world.exists("landed.txt"));
  },
);

scenario("a conflict stays one in the copy", async (world) => {
  world.commit({ "a.txt": "old\n" });
  await world.run([sh("echo agent > a.txt")]);
  world.save("a.txt", "mine\n");
  await world.galley("sessions", "fork", "--own-draft");
  assert.equal((await world.attempt("land")).status, 1);
  assert.equal(world.read("a.txt"), "mine\n");
});
