import assert from "node:assert/strict";
import fs from "node:fs";
import { Editor } from "../support/editor.js";
import { DONE, processesWith, read, scenario, sh, until, write } from "../support/world.js";

const SIDE_CHAT = { _meta: { galley: { sideChat: true } } };
const drafts = (world) => fs.readdirSync(world.path("~/.local/state/galley/drafts"));

scenario("a fork goes on in its parent's draft and sandbox, to their last user", async (world) => {
  const editor = await Editor.open(world);
  editor.postponeReviews();
  const marker = `${world.top}-server`;
  const serve = sh(`exec -a ${marker} sleep 300`, { background: true });
  await editor.run([write("f", "parent\n"), sh("echo shared > /tmp/note"), serve]);
  const parent = editor.sessionId;
  const fork = await editor.reopen("fork", parent);
  const results = await editor.run([sh("cat f /tmp/note; echo fork >> f")]);
  assert.match(results[0], /Created f/);
  assert.match(results.at(-1), /^parent\nshared\n/);

  editor.sessionId = parent;
  assert.equal((await editor.run([read("f")])).at(-1), "1\tparent\n2\tfork\n");
  assert.doesNotMatch(world.lastRequest(), /parent\nshared/);
  await editor.request("session/delete", { sessionId: parent });
  assert.ok(processesWith(marker).length > 0);
  editor.sessionId = fork;
  assert.match((await editor.run([read("f")])).at(-1), /fork/);
  await editor.request("session/delete", { sessionId: fork });
  await until(() => processesWith(marker).length === 0);
  assert.deepEqual(drafts(world), []);
});

scenario("forks from the command line share a draft until the last is deleted", async (world) => {
  await world.run([write("f", "x\n")]);
  const parent = world.sessionId;
  const copy = (await world.galley("sessions", "fork")).stdout.trim();
  await world.run([write("g", "y\n")], "--session", parent, "--fork");
  assert.deepEqual(
    world.waiting.map(({ path }) => path),
    ["f", "g"],
  );
  await world.galley("sessions", "delete", parent, world.sessionId);
  await world.galley("land", "--session", copy);
  assert.equal(world.read("f") + world.read("g"), "x\ny\n");
  await world.galley("sessions", "delete", copy);
  assert.deepEqual(drafts(world), []);
});

scenario("a side chat reads the draft while its parent works, and cannot write", async (world) => {
  const editor = await Editor.open(world);
  editor.postponeReviews();
  const parent = editor.sessionId;
  world.model.script = [write("f", "draft\n"), sh("echo busy; sleep 300")];
  const turn = editor.prompt("work");
  await editor.output("busy");

  await editor.reopen("fork", parent, SIDE_CHAT);
  await assert.rejects(editor.setMode("bypass"), /can only read/);
  await assert.rejects(editor.prompt("/undo"), /can only read/);
  await assert.rejects(editor.prompt("!touch mine"), /can only read/);
  const [seen, edited, ran] = (
    await editor.run([read("f"), write("f", "side\n"), sh("echo side > f")])
  ).slice(-3);
  assert.equal(seen, "1\tdraft\n");
  assert.match(edited, /Nothing can be changed/);
  assert.match(ran, /Read-only file system/);
  assert.deepEqual(editor.reviewed(), []);

  editor.sessionId = parent;
  await editor.cancel();
  assert.equal(await turn, "cancelled");
  assert.equal((await editor.run([read("f")])).at(-1), "1\tdraft\n");
});

scenario("two writers of one draft take turns", async (world) => {
  const editor = await Editor.open(world);
  await editor.run([]);
  const parent = editor.sessionId;
  const fork = await editor.reopen("fork", parent);
  world.model.script = [sh("echo busy; sleep 300")];
  const turn = editor.prompt("work");
  await editor.output("busy");
  await assert.rejects(editor.prompt("me too", parent), new RegExp(`${fork} shares this draft`));
  await editor.cancel();
  await turn;
});

scenario("what a fork leaves waiting does not land with its parent's bypass", async (world) => {
  const editor = await Editor.open(world, { mode: "bypass" });
  editor.postponeReviews();
  await editor.run([write("landed", "x")]);
  const parent = editor.sessionId;
  await editor.reopen("fork", parent);
  await editor.run([write("waits", "x")]);
  world.model.script = [write("later", "x"), DONE];
  await editor.prompt("go", parent);
  assert.deepEqual(fs.readdirSync(world.project), ["landed"]);
});
