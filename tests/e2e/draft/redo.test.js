// Taking back an undo or a rewind.
import assert from "node:assert/strict";
import { Adapter } from "../support/adapter.js";
import { Editor } from "../support/editor.js";
import { change, diff, rewind, SAVED, turn, withLines } from "../support/reversals.js";
import { DONE, scenario, sh, until, write } from "../support/world.js";

const bypass = (world, replies, ...args) => world.run(replies, "--mode", "bypass", ...args);

scenario("every kind of change goes back to the review, and lands again", async (world) => {
  world.commit({ f: SAVED, "old/deep/x": "x\n", moved: "same\n", swap: "file\n", "dir/y": "y\n" });
  const original = world.snapshot();
  await world.run([
    sh(`sed -i s/30/thirty/ f; chmod +x f; rm -r old; mv moved there; ln -s f link; mkdir empty
      mkdir -p new/a; printf '\\0\\1' > new/a/bin; rm swap; mkdir swap; echo z > swap/z
      rm -r dir; echo now > dir`),
  ]);
  const patch = await diff(world);
  await world.galley("land");
  const landed = world.snapshot();

  for (const way of ["redo", "land"]) {
    assert.match((await world.galley("undo")).stdout, /waits for review again/);
    assert.deepEqual(world.snapshot(), original);
    assert.equal(await diff(world), patch);
    await world.galley(way);
    assert.deepEqual(world.snapshot(), landed);
    assert.match((await world.galley("diff")).stderr, /No change waits/);
    const { status, stdout } = await world.attempt("redo");
    assert.deepEqual([status, stdout], [1, "This session has no undo or rewind to take back.\n"]);
  }
});

scenario("undos and redos nest, and keep the user's edits between them", async (world) => {
  world.commit({ f: SAVED });
  await bypass(world, [change(1), change(10)]);
  await world.galley("undo");
  await world.galley("undo");
  world.save("f", withLines(30));
  assert.match(await diff(world), /\+new 1\n[^]*\+new 10\n/);
  await world.galley("redo");
  assert.equal(world.read("f"), withLines(1, 30));
  assert.deepEqual((await diff(world)).match(/^\+new.*/gm), ["+new 10"]);
  await world.galley("redo");
  assert.deepEqual([world.read("f"), await diff(world)], [withLines(1, 10, 30), ""]);
});

scenario("an undo after a redo takes back that, and not a landing between", async (world) => {
  await world.run([write("a", "a\n"), write("b", "b\n")]);
  await world.galley("land", "a");
  await world.galley("undo");
  await world.galley("land", "b");
  await world.galley("redo");
  await world.galley("undo");
  assert.deepEqual([world.exists("a"), world.exists("b")], [false, true]);
});

scenario("an undone hunk joins the rest, with the user's edit of the proposal", async (world) => {
  world.commit({ f: SAVED });
  const adapter = await Adapter.open(world);
  await adapter.run([change(1), change(15)]);
  await adapter.propose("f", withLines(1, 2, 15));
  await adapter.decide("f", "wait");
  await adapter.decide("f", "accept", { hunks: [0] });
  assert.equal(adapter.status.canRedo, false);
  await adapter.request("_galley/undo");
  const { before, after } = await adapter.content("f");
  assert.deepEqual([world.read("f"), before, after], [SAVED, SAVED, withLines(1, 2, 15)]);
  assert.equal(adapter.status.canRedo, true);
  assert.equal((await adapter.request("_galley/redo")).summary, "Landed again: f.");
  assert.equal(world.read("f"), withLines(1, 2));
  assert.equal((await adapter.content("f")).hunks.length, 1);
  assert.equal(adapter.status.canRedo, false);
});

scenario("what was undone never lands unasked, after a restart either", async (world) => {
  world.commit({ f: SAVED, gone: "x\n", ".gitignore": "build/\n" });
  const adapter = await Adapter.open(world, { mode: "bypass" });
  await adapter.run([sh("sed -i s/30/x/ f; rm gone; mkdir build; echo o > build/o")]);
  await adapter.request("_galley/undo");
  const state = () => [world.read("f"), world.exists("gone"), world.exists("build")];
  const [seen] = await adapter.run([sh("cat build/o; echo 1 > other"), change(1)]);
  assert.match(seen, /^o\n/);
  assert.deepEqual([...state(), world.read("other")], [SAVED, true, false, "1\n"]);
  adapter.child.kill("SIGKILL");
  await adapter.child.closed;

  await bypass(world, [change(15), write("other", "2\n")], "-c");
  assert.deepEqual([...state(), world.read("other")], [SAVED, true, false, "2\n"]);
  await world.galley("land", "--ignored");
  assert.deepEqual(state(), [withLines(1, 15).replace("30", "x"), false, true]);
});

scenario("after a redo, bypass lands that file again, and no output is left", async (world) => {
  world.commit({ f: SAVED, ".gitignore": "build/\n" });
  const adapter = await Adapter.open(world, { mode: "bypass" });
  await adapter.run([sh("sed -i 's/line 1$/new 1/' f; mkdir build; echo o > build/o")]);
  await adapter.request("_galley/undo");
  await adapter.request("_galley/redo");
  assert.deepEqual([world.read("build/o"), adapter.changes.size], ["o\n", 0]);
  await adapter.run([change(15), sh("echo p > build/o")]);
  assert.deepEqual([world.read("f"), world.read("build/o")], [withLines(1, 15), "p\n"]);
});

scenario("a commit is undone and redone, even after git has pruned it", async (world) => {
  world.commit({ f: "1\n" });
  await bypass(world, [sh("echo 2 > f; git commit -qam two")]);
  const head = world.sh("git rev-parse HEAD");
  await world.galley("undo");
  assert.equal(world.sh("git log --format=%s; git status --short; git prune"), "start\n");
  assert.throws(() => world.sh(`git cat-file -e ${head}`));
  assert.match(await diff(world), /\+2/);
  await world.galley("redo");
  assert.equal(world.sh("git fsck; git status --short; git rev-parse HEAD; cat f"), `${head}2\n`);
  assert.equal(await diff(world), "");
});

scenario("no commit carries an undone change into the repository", async (world) => {
  world.commit({ f: "1\n" });
  await bypass(world, [sh("echo 2 > f; git commit -qam two")]);
  await world.galley("undo");
  await bypass(world, [sh("git commit -qam again")], "-c");
  assert.match(world.lastMessage(), /commits, refs and the index\) has not landed/);
  assert.equal(world.sh("git log --format=%s; git status --short"), "start\n");
  await world.galley("discard");
  await bypass(world, [sh("echo 3 > f; git commit -qam three")], "-c");
  assert.equal(world.sh("git log --format=%s; cat f"), "three\nstart\n3\n");
});

scenario("nor does a stash, and its files wait with it", async (world) => {
  world.commit({ f: "1\n", mine: "committed\n" });
  world.write("mine", "uncommitted\n");
  await bypass(world, [sh("echo 2 > f")]);
  await world.galley("undo");
  await bypass(world, [sh("git status; echo x > g"), sh("git stash"), sh("true")], "-c");
  assert.equal(world.sh("git stash list; cat f g mine"), "1\nx\nuncommitted\n");
});

scenario("a redo that conflicts keeps git's data back too, until it can go on", async (world) => {
  world.commit({ f: "1\n" });
  await bypass(world, [sh("echo 2 | tee f g; git add .; git commit -qm two")]);
  await world.galley("undo");
  world.save("f", "mine\n");
  const { status, stdout } = await world.attempt("redo");
  assert.equal(status, 1);
  assert.match(stdout, /Landed again: g\.\nf stays as it is[^]*redo --skip/);
  assert.equal(world.sh("git log --format=%s; cat f g"), "start\nmine\n2\n");
  world.save("f", "1\n");
  await world.galley("redo");
  assert.equal(world.sh("git log --format=%s; git status --short; cat f"), "two\nstart\n2\n");
});

scenario("--skip passes over a conflict, which stays in the review", async (world) => {
  await bypass(world, [write("a", "a\n"), write("b", "b\n")]);
  await world.galley("undo");
  await world.galley("undo");
  world.write("a", "mine\n");
  await world.galley("redo", "--skip");
  await world.galley("redo");
  assert.equal(world.sh("cat a b"), "mine\nb\n");
  assert.match((await world.galley("diff")).stderr, /Create a \(conflict/);
});

for (const typed of ["before", "after"]) {
  scenario(`undo and redo go to a buffer typed in ${typed} the landing`, async (world) => {
    world.commit({ f: SAVED });
    const adapter = await Adapter.open(world);
    if (typed === "before") adapter.type("f", withLines(30));
    await adapter.run([change(1)]);
    await adapter.decide("f", "accept");
    if (typed === "after") adapter.type("f", withLines(1, 30));
    const onDisk = world.read("f");
    await adapter.request("_galley/undo");
    assert.equal(adapter.buffer("f"), withLines(30));
    const { before, after } = await adapter.content("f");
    assert.deepEqual([before, after], [SAVED, withLines(1)]);
    await adapter.request("_galley/redo");
    assert.deepEqual([adapter.buffer("f"), adapter.changes.size], [withLines(1, 30), 0]);
    assert.equal(world.read("f"), onDisk);

    await adapter.request("_galley/undo");
    await adapter.save("f");
    await adapter.decide("f", "accept");
    assert.equal(world.read("f"), withLines(1, 30));
  });
}

scenario("a redo restores a rewind's files, draft, output and conversation", async (world) => {
  world.commit({ f: SAVED, gone: "x\n", ".gitignore": "build/\n" });
  await turn(world, "first task", [change(1), write("waits", "1\n")]);
  await turn(world, "second task", [change(15), sh("rm gone; mkdir build; echo o >build/o")], "-c");
  await world.galley("land", "f");
  await turn(world, "third task", [change(30), sh("echo 2 >> waits")], "-c");
  const state = async () => [world.snapshot(), await diff(world)];
  const [before, seen] = [await state(), world.model.requests.at(-1).messages];

  await rewind(world, "2");
  const rewound = await state();
  assert.doesNotMatch((await world.galley("sessions", "export")).stdout, /second task/);
  assert.equal(
    (await world.galley("redo")).stdout,
    "Took back the last rewind. Landed again: f.\n",
  );
  assert.deepEqual(await state(), before);
  await turn(world, "fourth task", [sh("cat build/o")], "-c");
  assert.deepEqual(world.model.requests.at(-1).messages.slice(0, seen.length), seen);
  assert.match(world.lastMessage(), /^o\n/);

  await rewind(world, "2");
  assert.deepEqual(await state(), rewound);
});

scenario("turns since a rewind follow the ones that come back", async (world) => {
  world.commit({ f: SAVED });
  await turn(world, "old task", [change(1), write("n", "old\n")]);
  await rewind(world, "1");
  await turn(world, "new task", [change(30), write("n", "new\n")], "-c");
  assert.match((await world.galley("redo")).stdout, /replaced newer changes.*: n\./);
  assert.match(await diff(world), /\+new 1\n[^]*\+new 30\n[^]*\+old\n/);
  await turn(world, "last task", [], "-c");
  assert.match(world.lastRequest(), /old task[^]*new task[^]*last task/);
  await world.galley("restore", "n");
  assert.match(await diff(world, "n"), /\+new\n/);
});

scenario("a rewind keeps an earlier turn's work that was undone meanwhile", async (world) => {
  await bypass(world, [write("first", "1\n")]);
  await world.run([write("second", "2\n")], "-c");
  await world.galley("undo");
  await rewind(world, "2");
  assert.deepEqual((await diff(world)).match(/^\+\+\+.*/gm), ["+++ b/first"]);
  await rewind(world, "1");
  assert.equal(await diff(world), "");
});

scenario(
  "a rewind is its own session's to take back, and a fork lacks its turns",
  async (world) => {
    await turn(world, "kept task", []);
    await turn(world, "rewound task", [write("f", "x\n")], "-c");
    const [{ id }] = await world.sessions();
    await rewind(world, "2");
    await turn(world, "in the fork", [], "--fork");
    assert.doesNotMatch(world.lastRequest(), /rewound task/);
    assert.match((await world.attempt("redo")).stdout, new RegExp(`add --session ${id}`));
    await world.galley("redo", "--session", id);
    assert.match(await diff(world), /\+x/);
  },
);

scenario("a side chat takes back its own rewind, and nothing else", async (world) => {
  await bypass(world, [write("f", "x\n")]);
  await turn(world, "side question", [], "--side");
  const [{ id }] = await world.sessions();
  await rewind(world, "--session", id, "2");
  await world.galley("undo");
  await world.galley("run", "--session", id, "/redo");
  assert.match((await world.galley("sessions", "export", id)).stdout, /side question/);
  assert.match((await world.attempt("run", "--session", id, "/redo")).stderr, /can only read/);
  assert.ok(!world.exists("f"));
});

scenario("the terminal takes back an open editor's rewind, but not in a turn", async (world) => {
  const adapter = await Adapter.open(world, { mode: "bypass" });
  world.model.script = [write("f", "x\n"), DONE];
  await adapter.prompt("the task");
  await adapter.prompt("/rewind 1");
  let refused;
  world.model.script = [async () => ((refused = await world.attempt("redo")), DONE)];
  await adapter.prompt("meanwhile");
  assert.match(refused.stderr, /cannot be taken back during a turn/);

  await world.galley("redo");
  await until(() => !adapter.status.canRedo);
  assert.deepEqual([world.read("f"), adapter.sent("_galley/reset").length], ["x\n", 2]);
  await adapter.run([]);
  assert.match(world.lastRequest(), /the task[^]*meanwhile/);
});

scenario("a plain client has /redo", async (world) => {
  const editor = await Editor.open(world, { mode: "bypass" });
  await editor.run([write("f", "x\n")]);
  for (const command of ["/undo", "/rewind 1"]) {
    await editor.prompt(command);
    assert.ok(!world.exists("f"));
    await editor.prompt("/redo");
    assert.equal(world.read("f"), "x\n");
  }
  await assert.rejects(editor.prompt("/redo all"), /Write \/redo or \/redo skip/);
});

scenario("past the age limit a rewind is gone, with its turns", async (world) => {
  await turn(world, "private task", [write("f", "x\n")]);
  await rewind(world, "1");
  const stored = () => world.query("SELECT count(*) > 0 FROM events WHERE data LIKE '%private%'");
  assert.deepEqual(stored(), ["1"]);
  world.query("UPDATE reversals SET time = time - 31 * 86400 * 1000000000");
  assert.equal((await world.attempt("redo")).status, 1);
  assert.deepEqual(stored(), ["0"]);
});

scenario("a redo says so if the journal has dropped a part of a rewind", async (world) => {
  await bypass(world, [write("f", "x\n")]);
  await rewind(world, "1");
  world.query("UPDATE landings SET created = created - 31 * 86400");
  assert.match((await world.galley("redo")).stdout, /past the journal's limits/);
});
