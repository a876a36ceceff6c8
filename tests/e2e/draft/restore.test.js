// Taking back a rejection.
import assert from "node:assert/strict";
import { Adapter } from "../support/adapter.js";
import { Editor } from "../support/editor.js";
import { change, diff, SAVED, withLines } from "../support/reversals.js";
import { DONE, scenario, sh, until, write } from "../support/world.js";

const blobs = (world) => world.sh("cat ~/.local/state/galley/drafts/*/blobs/* || true");

scenario("every kind of change comes back as it was", async (world) => {
  world.commit({ f: SAVED, "old/deep/x": "x\n", moved: "same\n", swap: "file\n", "dir/y": "y\n" });
  const script = `sed -i s/30/thirty/ f; chmod +x f; rm -r old; mv moved there; ln -s f link
    mkdir empty; mkdir -m 750 new; printf '\\0\\1' > new/bin; rm swap; mkdir swap; echo z > swap/z
    rm -r dir; echo now > dir; echo odd > $'a\\377b'`;
  await world.run([sh(script)]);
  const patch = await diff(world);
  const listing = "find . -name .git -prune -o -printf '%p %y %m\\n' | sort";
  const before = world.sh(listing);
  await world.galley("discard");
  assert.equal(await diff(world), "");
  assert.match((await world.galley("restore")).stdout, /^Back in the draft: .*dir.*, f,/);
  assert.deepEqual([await diff(world), world.sh(listing)], [patch, before]);
  assert.equal((await world.attempt("restore")).status, 1);
  await world.galley("land");
  assert.equal(
    world.sh("git status --short old; stat -c %a new; ls -d empty; rm a*b; ls old || true"),
    " D old/deep/x\n750\nempty\n",
  );
  assert.ok(!world.exists("old"));
});

scenario("restore goes back one discard at a time, or to the paths named", async (world) => {
  await world.run([sh("mkdir d; echo x | tee a b d/c d/e")]);
  await world.galley("discard", "a", "d/c");
  await world.galley("discard", "d");
  await world.galley("discard");
  const restored = async (...paths) => (await world.galley("restore", ...paths)).stdout;
  assert.equal(await restored("a"), "Back in the draft: a.\n");
  assert.equal(await restored(), "Back in the draft: b.\n");
  assert.equal(await restored("d/"), "Back in the draft: d/e.\n");
  assert.equal(await restored("."), "Back in the draft: d/c.\n");
  assert.match((await world.attempt("restore", "a")).stderr, /nothing .* is kept at .*app\/a/);
});

scenario("rejected hunks come back one by one, beside what has landed", async (world) => {
  world.commit({ f: SAVED });
  const adapter = await Adapter.open(world);
  await adapter.run([change(1), change(15), change(30)]);
  assert.equal(adapter.status.canRestore, false);
  await adapter.decide("f", "reject", { hunks: [0] });
  await adapter.decide("f", "reject", { hunks: [0] });
  await adapter.decide("f", "accept");
  assert.equal(adapter.status.canRestore, true);
  await adapter.request("_galley/restore");
  assert.equal((await adapter.content("f")).after, withLines(15, 30));
  await world.galley("restore");
  await until(() => !adapter.status.canRestore);
  const { before, after } = await adapter.content("f");
  assert.deepEqual([before, after], [withLines(30), withLines(1, 15, 30)]);
});

scenario("a restored change merges with the user's saves, or is a conflict", async (world) => {
  world.commit({ f: SAVED, g: "old\n" });
  await world.run([change(1), sh("echo agent > g")]);
  await world.galley("discard");
  world.save("f", withLines(30));
  world.save("g", "mine\n");
  await world.galley("restore");
  assert.match((await world.attempt("land")).stdout, /g did not land/);
  assert.deepEqual([world.read("f"), world.read("g")], [withLines(1, 30), "mine\n"]);
});

scenario("restoring over a newer change loses neither, and reaches each in turn", async (world) => {
  await world.run([write("f", "first\n")]);
  for (const text of ["second\n", "third\n"]) {
    await world.galley("discard");
    await world.run([sh(`printf '${text}' > f`)], "-c");
  }
  for (const text of ["second", "first", "third"]) {
    assert.match((await world.galley("restore")).stdout, /replaced newer changes.*: f\./);
    assert.match(await diff(world), new RegExp(`\\+${text}\\n`));
  }
});

scenario("what is restored in bypass waits for an answer", async (world) => {
  world.commit({ ".gitignore": "build/\n" });
  const adapter = await Adapter.open(world);
  await adapter.run([sh("echo x > f; mkdir build; echo o > build/o")]);
  await world.galley("discard");
  await adapter.request("session/set_mode", { modeId: "bypass" });
  await adapter.run([write("g", "1\n")]);
  await adapter.request("_galley/restore", { paths: ["f", world.path("build")] });
  await adapter.run([write("h", "1\n")]);
  assert.equal(world.sh("ls"), "g\nh\n");
  assert.equal(adapter.changes.size, 2);
});

scenario("ignored output comes back, and a build does not take it for fresh", async (world) => {
  world.commit({ ".gitignore": "build/\n", src: "old\n", "build/mine": "m\n", "build/gone": "g" });
  await world.run([
    sh("echo new > src; mkdir build/d; cp src build/d/o; rm build/gone; ln -s d build/l"),
  ]);
  await world.galley("discard");
  await world.galley("restore", "build");
  const [result] = (await world.run([sh("[ build/d/o -ot src ] && cat build/l/o")], "-c")).slice(
    -1,
  );
  assert.match(result, /^new\n/);
  await world.galley("land", "--ignored");
  assert.equal(world.sh("ls build; cat build/d/o src"), "d\nl\nmine\nnew\nold\n");
});

scenario("output that is too large to keep is named as it goes", async (world) => {
  world.commit({ ".gitignore": "big/\n" });
  await world.run([sh("mkdir big; truncate -s 2G big/file; echo x > f")]);
  const { stderr } = await world.galley("discard");
  assert.match(stderr, /ignored output in .*big cannot be brought back: it has 2.* keeps 1/);
  assert.equal((await world.galley("restore")).stdout, "Back in the draft: f.\n");
});

scenario("rejections go by age, and by size with output first", async (world) => {
  world.commit({ ".gitignore": "out/\n" });
  await world.run([sh("mkdir out; for f in old kept out/o new; do echo [$f] > $f; done")]);
  for (const name of ["old", "kept", "out", "new"]) await world.galley("discard", name);
  assert.match(blobs(world), /\[old\]/);
  world.query(`UPDATE reversals SET time = time - 31 * 86400 * 1000000000 WHERE id = 1;
    UPDATE reversals SET bytes = 600000000`);
  await world.galley("diff");
  assert.deepEqual(
    blobs(world)
      .match(/\[.*\]/g)
      .sort(),
    ["[kept]", "[new]"],
  );
  assert.equal((await world.attempt("restore", "out")).status, 1);
  await world.galley("restore", "kept");
});

for (const where of ["the session", "a fork"]) {
  scenario(`a restore in ${where} ends the note that outlasts a compaction`, async (world) => {
    await world.run([write("back", "x\n"), write("stays", "y\n")]);
    const id = world.sessionId;
    await world.galley("discard");
    await world.run([], "-c");
    if (where === "a fork") await world.galley("sessions", "fork");
    await world.galley("restore", "back");
    await world.run([], "--session", id);
    assert.match(world.lastMessage(), /no longer hold:\n- The user rejected.*Create back/);

    for (const last of ["go on", "and on"]) {
      world.model.script = [{ text: "A summary." }, DONE];
      await world.galley("run", "--session", id, "/compact");
      world.model.script = [DONE];
      await world.galley("run", "--session", id, last);
    }
    assert.match(world.lastRequest(), /^The user rejected this.*: Create stays/m);
    assert.doesNotMatch(world.lastRequest(), /^The user rejected this.*: Create back/m);
  });
}

scenario("a plain client's /restore leads to a review", async (world) => {
  const editor = await Editor.open(world);
  editor.answer = () => "reject_once";
  await editor.run([write("my file", "x\n")]);
  editor.answer = () => "allow_once";
  await editor.prompt("/restore my file");
  assert.equal(world.read("my file"), "x\n");
});
