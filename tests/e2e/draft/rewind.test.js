import assert from "node:assert/strict";
import { Adapter } from "../support/adapter.js";
import { Editor } from "../support/editor.js";
import { Terminal } from "../support/terminal.js";
import { rewind, SAVED, turn } from "../support/reversals.js";
import { DONE, edit, numbered, read, scenario, sh, write } from "../support/world.js";

const TYPED = SAVED.replace("line 30", "typed");

scenario("conversation, draft and landed changes go back together", async (world) => {
  world.commit({ a: numbered(20), gone: "bye\n" });
  await turn(world, "first task", [edit("a", "line 1\n", "one\n"), write("waits", "1\n")]);
  await world.galley("land", "a");
  const [files, patch] = [world.snapshot(), (await world.galley("diff")).stdout];

  await turn(world, "second task", [sh("sed -i s/20/twenty/ a; rm gone; echo 2 >> waits")], "-c");
  await world.galley("land");
  await turn(world, "third task", [sh("mkdir d; echo x > d/new; chmod +x a")], "-c");
  assert.match((await world.galley("rewind")).stdout, /1 {2}first task\n +2 {2}second.*\n +3 /);

  const { stdout } = await rewind(world, "2");
  assert.match(stdout, /-line twenty\n.*\+line 20\n/);
  assert.match(stdout, /loses 2 turns.\nIn your files, these go back: a, gone, waits\./);
  assert.deepEqual(world.snapshot(), files);
  assert.equal((await world.galley("diff")).stdout, patch);
  await turn(world, "again", [], "-c");
  assert.match(world.lastRequest(), /first task/);
  assert.doesNotMatch(world.lastRequest(), /second task|third task/);
});

scenario("the user's later edits and other sessions' landings are spared", async (world) => {
  world.commit({ a: numbered(30), b: "old\n" });
  await world.run([edit("a", "line 1\n", "agent\n"), write("b", "agent\n")], "--mode", "bypass");
  const id = world.sessionId;
  await world.run([edit("a", "line 15\n", "other\n")], "--mode", "bypass");
  world.save("a", world.read("a").replace("line 30", "mine"));
  world.save("b", "mine\n");

  const { stdout } = await rewind(world, "--session", id, "1");
  assert.match(stdout, /overlap later ones: b\./);
  assert.equal(
    world.read("a"),
    numbered(30).replace("line 15", "other").replace("line 30", "mine"),
  );
  assert.equal(world.read("b"), "mine\n");
});

scenario("a fork's work in the same draft is spared", async (world) => {
  await world.run([write("parent", "x\n")]);
  const parent = world.sessionId;
  await world.run([write("fork", "y\n")], "--fork");
  await rewind(world, "--session", parent, "1");
  await world.galley("land", "--session", parent);
  assert.deepEqual([world.exists("parent"), world.exists("fork")], [false, true]);
});

scenario("a commit and a reset that the agent made go back", async (world) => {
  world.commit({ a: "old\n" });
  world.write("a", "uncommitted\n");
  const head = world.sh("git rev-parse HEAD");
  const script = "git reset --hard; echo x > n; git add n; git commit -m agent";
  await world.run([sh(script)], "--mode", "bypass");
  assert.match((await rewind(world, "1")).stdout, /branches and the index/);
  assert.equal(world.sh("git rev-parse HEAD"), head);
  assert.equal(world.sh("git status --porcelain"), " M a\n");
  assert.equal(world.read("a"), "uncommitted\n");
});

scenario("nothing goes back without a yes", async (world) => {
  await world.run([write("f", "x\n")], "--mode", "bypass");
  assert.equal((await world.attempt("rewind", "1")).status, 1);
  assert.match((await world.attempt("rewind", "-y", "7")).stderr, /no turn 7.*has 1 turn/);
  const terminal = new Terminal(world, "rewind", "1");
  await terminal.answer("Rewind? ", "\n");
  assert.equal(await terminal.exit(), 1);
  assert.ok(world.exists("f"));
});

scenario("an editor gets the preview as diffs, and the session goes on", async (world) => {
  world.commit({ f: "old\n" });
  const editor = await Editor.open(world);
  await editor.run([read("f")]);
  await editor.run([write("f", "new\n")]);
  await editor.prompt("/rewind 2");
  const { oldText, newText } = editor.asked.at(-1).content[1];
  assert.deepEqual([oldText, newText, world.read("f")], ["new\n", "old\n", "old\n"]);
  assert.deepEqual(await editor.run([write("f", "again\n")]), ["1\told\n", "Rewrote f."]);
});

scenario("rewind takes back what landed after review --draft", async (world) => {
  world.commit({ f: "old\n" });
  await world.run([edit("f", "old", "new")]);
  world.model.script = [DONE];
  await world.galley("review", "--draft");
  await world.galley("land");
  const { stdout } = await rewind(world, "1");
  const diff = (await world.galley("diff")).stdout;
  assert.deepEqual([world.read("f"), diff], ["old\n", ""], stdout + diff);
});

scenario("rewinding a fork spares its parent's landed work", async (world) => {
  await world.run([write("parent", "x\n")]);
  await world.run([write("fork", "y\n")], "--fork");
  await world.galley("land");
  const { stdout } = await rewind(world, "2");
  assert.deepEqual([world.exists("parent"), world.exists("fork")], [true, false], stdout);
});

scenario("rewinding a fork does not revive what its parent rewound", async (world) => {
  await world.run([write("parent", "x\n")]);
  const parent = world.sessionId;
  await world.run([write("fork", "y\n")], "--fork");
  await rewind(world, "--session", parent, "1");
  await rewind(world, "--session", world.sessionId, "2");
  assert.equal((await world.galley("diff")).stdout, "");
});

scenario("rewind spares what the user wrote into a proposal", async (world) => {
  world.commit({ f: SAVED });
  const adapter = await Adapter.open(world);
  await adapter.run([edit("f", "line 1\n", "one\n")]);
  await adapter.run([write("g", "x\n")]);
  await adapter.propose("f", TYPED.replace("line 1\n", "one\n"));
  await adapter.decide("f", "accept");
  await adapter.prompt("/rewind 2");
  assert.match((await adapter.run([sh("tail -1 f")]))[0], /^typed\n/);
});

scenario("a rewind asks again if changes landed while it asked", async (world) => {
  const adapter = await Adapter.open(world);
  await adapter.run([write("f", "x\n")]);
  adapter.answer = async () => {
    if (adapter.asked.length === 1) await adapter.decide("f", "accept");
    return { choice: "once" };
  };
  await adapter.prompt("/rewind 1");
  assert.match(adapter.asked[1].detail, /In your files, these go back: f/);
});

scenario("the preview counts ignored files, and says if git's data may stay", async (world) => {
  world.commit({ ".gitignore": "data/\n" });
  await world.run(
    [sh("mkdir data; echo x > data/results; echo x > f; git add f")],
    "--mode",
    "bypass",
  );
  world.sh("echo x > mine; git add mine");
  const { stdout } = await rewind(world, "1");
  assert.match(stdout, /ignored folders goes back: 1 file\.\nGit's data has changed since/);
  assert.ok(!world.exists("data"));
});

scenario("a file with unsaved edits is saved before it is rewound", async (world) => {
  world.commit({ f: SAVED });
  const adapter = await Adapter.open(world);
  await adapter.run([edit("f", "line 1\n", "one\n")]);
  await adapter.run([edit("f", "line 15\n", "fifteen\n")]);
  await adapter.decide("f", "accept");
  adapter.type("f", world.read("f").replace("line 30", "typed"));
  await assert.rejects(adapter.prompt("/rewind 2"), /Save or revert these first: f/);
  await adapter.save("f");
  await adapter.prompt("/rewind 2");
  assert.equal(world.read("f"), TYPED);
  assert.equal((await adapter.content("f")).after, TYPED.replace("line 1\n", "one\n"));
});
