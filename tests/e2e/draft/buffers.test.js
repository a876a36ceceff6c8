// Files with unsaved edits in the user's editor.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import { Adapter } from "../support/adapter.js";
import { during, gate, openWith } from "../support/gates.js";
import { edit, numbered, read, scenario, sh, write } from "../support/world.js";

const SAVED = numbered(20);
const TYPED = SAVED.replace("line 20", "typed");

async function withTyping(world, options) {
  world.commit({ f: SAVED });
  const adapter = await Adapter.open(world, options);
  adapter.type("f", TYPED);
  return adapter;
}

scenario("file tools read unsaved text, and commands the saved text and draft", async (world) => {
  const adapter = await withTyping(world);
  const [, text, seen] = await adapter.run([
    edit("f", "line 1\n", "one\n"),
    read("f"),
    sh("cat f"),
  ]);
  assert.match(text, /^1\tone\n[^]*20\ttyped\n$/);
  assert.match(seen, /^one\n[^]*line 20\n/);
  assert.equal((await adapter.content("f")).hunks.length, 1);
});

scenario("a landing goes to the buffer, and commands see it until that is saved", async (world) => {
  const adapter = await withTyping(world);
  await adapter.run([sh("sed -i '1s/.*/one/; 10d' f")]);
  await adapter.decide("f", "accept", { hunks: [0] });
  await adapter.decide("f", "reject");
  const landed = TYPED.replace("line 1\n", "one\n");
  assert.deepEqual(
    [adapter.buffer("f"), world.read("f"), adapter.changes.size],
    [landed, SAVED, 0],
  );
  assert.match((await adapter.run([sh("cat f")]))[0], /^one\n[^]*line 10\n[^]*line 20\n/);
  await adapter.save("f");
  assert.match((await adapter.run([sh("cat f")]))[0], /^one\n[^]*typed\n/);
  await adapter.request("_galley/undo");
  assert.deepEqual([world.read("f"), adapter.changes.size], [TYPED, 1]);
});

scenario("after undo and reject, commands no longer see what landed in a buffer", async (world) => {
  const adapter = await withTyping(world, { mode: "bypass" });
  await adapter.run([edit("f", "line 1\n", "one\n")]);
  assert.match(adapter.buffer("f"), /^one\n/);
  await adapter.request("_galley/undo");
  await adapter.decide("f", "reject");
  assert.match((await adapter.run([sh("head -1 f")]))[0], /^line 1\n/);
  assert.deepEqual([world.read("f"), adapter.changes.size, adapter.buffer("f")], [SAVED, 0, TYPED]);
});

async function discard(adapter) {
  adapter.buffers.clear();
  await adapter.refresh();
}

scenario("what landed in a discarded buffer waits again, in bypass too", async (world) => {
  const adapter = await withTyping(world, { mode: "bypass" });
  await adapter.run([edit("f", "line 1\n", "one\n")]);
  await discard(adapter);
  await adapter.run([sh("true")]);
  assert.equal(world.read("f"), SAVED);
  assert.equal((await adapter.content("f")).after, SAVED.replace("line 1\n", "one\n"));
});

const LANDED = SAVED.replace("line 1\n", "one\n");

async function withLanding(world) {
  const adapter = await openWith(world, { f: SAVED });
  adapter.type("f", TYPED);
  await adapter.run([edit("f", "line 1\n", "one\n")]);
  await adapter.decide("f", "accept");
  return adapter;
}

async function quit(adapter) {
  adapter.child.stdin.end();
  await once(adapter.child, "close");
}

scenario("what landed in a buffer waits again once the editor has quit", async (world) => {
  await quit(await withLanding(world));
  const { sessions } = await (await Adapter.open(world)).request("session/list");
  assert.equal(sessions[0]._meta.galley.waitingFiles, 1);
  assert.match((await world.galley("status")).stdout, /Waiting for review.*\n +Edit f/);
  await world.galley("land");
  assert.equal(world.read("f"), LANDED);
});

scenario("unsaved lines leave the draft once the editor has quit", async (world) => {
  const adapter = await withTyping(world);
  adapter.type("f", "scribble\n" + TYPED);
  await adapter.run([edit("f", "typed", "typed\nagent")]);
  await quit(adapter);
  await world.galley("land");
  assert.equal(world.read("f"), SAVED + "agent\n");
});

for (const isNoticed of [true, false]) {
  const when = isNoticed ? "before" : "as";
  scenario(`a pull ${when} a buffer is discarded does not lose what landed`, async (world) => {
    const adapter = await withLanding(world);
    const pull = (text) => text.replace("line 10\n", "pulled\n");
    world.save("f", pull(SAVED));
    if (isNoticed) {
      assert.match((await adapter.run([sh("cat f")]))[0], /^one\n[^]*pulled/);
      assert.equal(adapter.changes.size, 0);
    }
    await discard(adapter);
    const { before, after } = await adapter.content("f");
    assert.deepEqual([before, after], [pull(SAVED), pull(LANDED)]);
  });
}

scenario("a pull that conflicts with a waiting edit keeps what landed too", async (world) => {
  const adapter = await withLanding(world);
  await adapter.run([edit("f", "line 10\n", "ten\n")]);
  world.save("f", SAVED.replace("line 10\n", "pulled\n"));
  await discard(adapter);
  assert.match((await adapter.content("f")).after, /^one\n[^]*pulled\n=======\nten\n/);
});

for (const [name, change] of [
  ["replaces the landed line", "sed -i 1s/.*/pulled/ f"],
  ["replaces the next line", "sed -i 2s/.*/pulled/ f"],
  ["deletes the file", "rm f"],
]) {
  scenario(`what landed in a buffer is a conflict after a pull that ${name}`, async (world) => {
    const adapter = await withLanding(world);
    world.sh(change);
    await discard(adapter);
    assert.ok(adapter.change("f").conflict);
    assert.match((await adapter.content("f")).after, /^one$/m);
  });
}

scenario("a landed line that the user edits and saves does not wait again", async (world) => {
  const adapter = await withLanding(world);
  adapter.type("f", adapter.buffer("f").replace("one\n", "uno\n"));
  await adapter.save("f");
  assert.equal(adapter.changes.size, 0);
});

scenario("a buffer that is discarded during a command is followed after it", async (world) => {
  const adapter = await withLanding(world);
  await during(adapter, `echo half > g; ${gate()}; rm g`, async () => {
    await discard(adapter);
    assert.equal(adapter.change("g"), undefined);
  });
  assert.equal((await adapter.content("f")).after, LANDED);
});

scenario("a discarded deletion leaves, though one edit has replaced both sides", async (world) => {
  const adapter = await withTyping(world);
  adapter.type("f", SAVED.replace(/line 6\n[^]*line 15\n/, ""));
  await adapter.run([edit("f", "line 5\nline 16\n", "five\nsixteen\n")]);
  await discard(adapter);
  const expected = SAVED.replace("line 5\n", "five\n").replace("line 16\n", "sixteen\n");
  assert.equal((await adapter.content("f")).after, expected);
});

scenario("a landing in a buffer says so, and its discarded lines leave", async (world) => {
  const adapter = await withTyping(world);
  adapter.type("f", "top\n" + TYPED + "end\n");
  await adapter.run([edit("f", "top\n", "top\nagent\n"), edit("f", "typed", "better")]);
  assert.equal(adapter.change("f").unsaved, true);
  const { summary, unsaved } = await adapter.decide("f", "accept", { hunks: [0] });
  assert.match(summary, /\nf is unsaved/);
  assert.deepEqual(unsaved, [world.path("f")]);
  await discard(adapter);
  const { before, after } = await adapter.content("f");
  assert.deepEqual([before, after], [SAVED, "agent\n" + SAVED.replace("line 20", "better")]);
});

scenario(
  "unsaved edits of the same lines show as a conflict, which can be resolved",
  async (world) => {
    const adapter = await withTyping(world);
    await adapter.run([sh("sed -i '20s/.*/agent/' f")]);
    const { change, before, after } = await adapter.content("f");
    assert.match(change.conflict, /unsaved edits/);
    assert.equal(before, TYPED);
    assert.match(after, /<<<<<<< your file\ntyped\n=======\nagent\n/);
    await adapter.propose("f", TYPED + "agent\n");
    await adapter.decide("f", "accept");
    assert.deepEqual([adapter.buffer("f"), world.read("f")], [TYPED + "agent\n", SAVED]);
  },
);

scenario("an edit of the unsaved lines themselves is shown against them", async (world) => {
  const adapter = await withTyping(world);
  await adapter.run([edit("f", "typed", "typed better")]);
  assert.equal((await adapter.content("f")).before, TYPED);
  adapter.type("f", "top\n" + TYPED);
  await adapter.decide("f", "accept");
  assert.equal(adapter.buffer("f"), "top\n" + TYPED.replace("typed", "typed better"));
  assert.equal(world.read("f"), SAVED);
});

scenario("if those lines are thrown away, only the agent's stay in the draft", async (world) => {
  const adapter = await withTyping(world);
  adapter.type("f", "top\n" + TYPED);
  await adapter.run([edit("f", "typed", "typed\nagent")]);
  await discard(adapter);
  assert.equal((await adapter.run([sh("cat f")]))[0].split("agent")[0], SAVED);
  await adapter.decide("f", "accept");
  assert.equal(world.read("f"), SAVED + "agent\n");
});

for (const script of ["sed -i '20s/.*/agent/' f", "rm f", "mv f g", "chmod +x f"]) {
  scenario(`${script} does not land over unsaved edits`, async (world) => {
    const adapter = await withTyping(world);
    await adapter.run([sh(script)]);
    const [{ name }] = adapter.changes.values();
    const before = world.snapshot();
    assert.match((await adapter.decide(name, "accept")).failures[0].reason, /Save the file first/);
    assert.deepEqual([adapter.buffer("f"), world.snapshot()], [TYPED, before]);
    assert.equal(adapter.changes.size, 1);
  });
}

scenario("a keystroke during a landing wins, and the change still waits", async (world) => {
  const adapter = await withTyping(world);
  await adapter.run([edit("f", "line 1\n", "one\n")]);
  adapter.beforeEdit = () => adapter.type("f", TYPED + "more");
  assert.match((await adapter.decide("f", "accept")).failures[0].reason, /typing/);
  assert.equal(adapter.status.canUndo, false);
  adapter.beforeEdit = () => {};
  await adapter.decide("f", "accept");
  assert.equal(adapter.buffer("f"), TYPED.replace("line 1\n", "one\n") + "more");
});

scenario("a buffer with a BOM and CRLF, opened through a link, is found", async (world) => {
  world.write("f", "\uFEFFa\r\nb\r\nc\r\n");
  fs.symlinkSync(world.project, world.path("~/link"));
  const adapter = await Adapter.open(world);
  adapter.type("~/link/f", "a\r\nb\r\ntyped\r\n");
  await adapter.run([edit("f", "a", "x\ny")]);
  await adapter.decide("f", "accept");
  assert.equal(adapter.buffer("~/link/f"), "x\r\ny\r\nb\r\ntyped\r\n");
});

scenario("a file that was never saved is read, and lands in its buffer", async (world) => {
  const adapter = await Adapter.open(world);
  adapter.type("new", "typed\n");
  assert.deepEqual(await adapter.run([read("new"), write("new", "typed\nmore\n")]), [
    "1\ttyped\n",
    "Rewrote new.",
  ]);
  await adapter.decide("new", "accept");
  assert.deepEqual([adapter.buffer("new"), world.exists("new")], ["typed\nmore\n", false]);
});

scenario("a landing that fails leaves buffers as they were", async (world) => {
  world.commit({ f: SAVED, g: SAVED });
  const adapter = await Adapter.open(world);
  adapter.type("f", TYPED);
  await adapter.run([sh("sed -i '1s/.*/one/' f g")]);
  adapter.beforeEdit = () => world.save("g", TYPED);
  const decisions = [...adapter.changes.values()].map(({ id, revision }) => ({
    id,
    revision,
    verdict: "accept",
  }));
  await assert.rejects(adapter.request("_galley/decide", { decisions }), /as they were/);
  assert.equal(adapter.buffer("f"), TYPED);
});

scenario("an edit of unsaved lines can land after a change of folders", async (world) => {
  world.commit({ f: SAVED });
  world.write("~/w/lib/x", "x");
  const adapter = await Adapter.open(world);
  adapter.type("f", TYPED);
  await adapter.run([edit("f", "typed", "typed better")]);
  await adapter.request("_galley/roots", { roots: [world.project, world.path("~/w/lib")] });
  const [{ name }] = adapter.changes.values();
  assert.deepEqual((await adapter.decide(name, "accept")).failures, []);
});

async function withBlockedChange(world) {
  const adapter = await withTyping(world, { mode: "bypass" });
  const [result] = await adapter.run([sh("sed -i '$s/.*/other/' f")]);
  return { adapter, result };
}

scenario("in bypass, the model learns that unsaved edits are in the way", async (world) => {
  const { result } = await withBlockedChange(world);
  assert.match(result, /f has not landed.*unsaved edits are in the way/);
});

scenario("git's data that cannot land takes no earlier change with it", async (world) => {
  const { adapter } = await withBlockedChange(world);
  world.write(".git/refs/heads/b.lock", "");
  const [result] = await adapter.run([sh("rm .git/refs/heads/b.lock; git branch b; touch g")]);
  assert.match(result, /Nothing landed: git holds/);
  assert.ok(["f", "g", ".git"].every((name) => adapter.change(name)));
});

scenario("a change to two buffers lands in both or neither", async (world) => {
  const files = ["sub/.claude/a.json", "sub/.claude/b.json"];
  world.commit(Object.fromEntries(files.map((file) => [file, SAVED])));
  const adapter = await Adapter.open(world);
  await adapter.run([sh(`sed -i 1s/.*/one/ ${files[0]}`)]);
  assert.equal(adapter.change(files[0]).title, `Edit ${files[0]}`);
  await adapter.run([sh(`sed -i 1s/.*/one/ ${files[1]}`)]);
  files.forEach((file) => adapter.type(file, TYPED));
  adapter.beforeEdit = () => adapter.type(files[1], TYPED);
  await adapter.decide("sub/.claude", "accept");
  assert.deepEqual([adapter.buffer(files[0]), adapter.buffer(files[1])], [TYPED, TYPED]);
});
