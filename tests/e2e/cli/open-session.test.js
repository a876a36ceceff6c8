// The terminal's commands on a session that another process has open.
import assert from "node:assert/strict";
import fs from "node:fs";
import { Adapter } from "../support/adapter.js";
import { Editor } from "../support/editor.js";
import * as machines from "../support/machines.js";
import { Terminal } from "../support/terminal.js";
import { edit, numbered, scenario, sh, until, write } from "../support/world.js";

const names = (adapter) => [...adapter.changes.values()].map(({ name }) => name).sort();

scenario("the draft commands work, and the editor shows each result", async (world) => {
  const adapter = await Adapter.open(world);
  await adapter.run([write("kept", "new\n"), write("dropped", "x\n")]);
  assert.match((await world.galley("diff", "kept")).stdout, /^diff --git a\/kept [^]*\+new\n$/);

  assert.equal((await world.galley("land", "kept")).stdout, "Landed 1 change.\n");
  assert.equal(world.read("kept"), "new\n");
  await until(() => names(adapter).join() === "dropped" && adapter.status.canUndo);
  assert.deepEqual(adapter.sent("_galley/landed"), [{ paths: [world.path("kept")] }]);
  assert.match(JSON.stringify(adapter.received), /From the terminal: Landed 1 change\./);

  await world.galley("discard");
  await world.galley("undo");
  await until(() => names(adapter).join() === "kept" && !adapter.status.canUndo);
  assert.deepEqual(Object.keys(world.snapshot()), ["."]);
  await world.galley("redo");
  await world.galley("restore");
  await until(() => names(adapter).join() === "dropped" && !adapter.status.canRestore);
  assert.deepEqual(Object.keys(world.snapshot()), [".", "kept"]);
  await adapter.run([]);
  assert.match(
    world.lastMessage(),
    /Create kept: accepted[^]*Create dropped: rejected[^]*ran undo[^]*ran redo[^]*restored/,
  );
});

scenario(
  "land -p takes hunks and notes, and merges with the editor's unsaved text",
  async (world) => {
    world.write("f", numbered(30));
    const adapter = await Adapter.open(world);
    await adapter.run([edit("f", "line 2\n", "two\n"), edit("f", "line 29\n", "late\n")]);
    adapter.type("f", numbered(30).replace("line 15\n", "typed\n"));
    const terminal = new Terminal(world, "land", "-p");
    await terminal.answer("hunk 1 of 2", "y\n");
    await terminal.answer("hunk 2 of 2", "not this\n");
    assert.equal(await terminal.exit(), 0);
    assert.equal(
      adapter.buffer("f"),
      numbered(30).replace("line 2\n", "two\n").replace("line 15\n", "typed\n"),
    );
    assert.equal(world.read("f"), numbered(30));
    await until(() => adapter.status.unsentNotes === 1);
  },
);

scenario("a name that is not UTF-8 lands, however long the store's path is", async (world) => {
  world.env.XDG_STATE_HOME = world.path(`~/${"long".repeat(30)}`);
  const editor = await Editor.open(world);
  editor.postponeReviews();
  await editor.run([sh("echo x > $'caf\\xe9'")]);
  await world.galley("land");
  assert.deepEqual(fs.readdirSync(world.project, "latin1"), ["café"]);
  await until(() => editor.text().includes("From the terminal"));
});

scenario("a closed session's draft is reached through its open fork", async (world) => {
  await world.run([write("f", "x\n")]);
  const adapter = await Adapter.open(world, { sessionId: world.sessionId });
  const opening = { cwd: world.project, mcpServers: [] };
  const fork = await adapter.request("session/fork", opening);
  await adapter.request("session/close");
  // The adapter keeps one list for all of its sessions.
  await adapter.request("_galley/turns", fork);
  await world.galley("land", "--session", world.sessionId);
  assert.equal(world.read("f"), "x\n");
  await until(() => adapter.changes.size === 0);
  assert.match((await world.galley("sessions", "export", world.sessionId)).stdout, /Landed 1/);
});

scenario("they work again after the editor's process was killed", async (world) => {
  const adapter = await Adapter.open(world);
  await adapter.run([write("f", "x\n")]);
  adapter.child.kill("SIGKILL");
  await adapter.child.closed;
  await world.galley("land");
  assert.equal(world.read("f"), "x\n");
});

for (const [name, makeMachine] of [
  ["bubblewrap", () => {}],
  ["bubblewrap on a mirror", machines.withMirror],
  ["Landlock", (world) => machines.withoutPrograms(world, "bwrap")],
  ["Landlock on a mirror", machines.withoutUserNamespaces],
]) {
  scenario(
    `under ${name}, a command cannot reach the socket and land for itself`,
    async (world) => {
      makeMachine(world);
      const adapter = await Adapter.open(world);
      await adapter.run([write("f", "x\n")]);
      const socket = world.sh("find ~/.local/state/galley/drafts -maxdepth 2 -type s").trim();
      const connect = `python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect("${socket}")'`;
      world.sh(connect);
      const [result] = await adapter.run([sh(connect)]);
      assert.match(result, /FileNotFoundError|PermissionError/);
    },
  );
}

scenario("a suspended owner is named, and lands nothing when it resumes", async (world) => {
  const adapter = await Adapter.open(world);
  await adapter.run([write("f", "x\n")]);
  adapter.child.kill("SIGSTOP");
  const { status, stderr } = await world.attempt("land");
  adapter.child.kill("SIGCONT");
  assert.equal(status, 1);
  assert.match(stderr, /does not answer\. Is it suspended\?/);
  assert.match((await world.galley("diff")).stdout, /^\+x$/m);
  assert.ok(!world.exists("f"));
});
