import assert from "node:assert/strict";
import { Adapter } from "../support/adapter.js";
import { Editor } from "../support/editor.js";
import { openGate, waitAtGate } from "../support/gates.js";
import { Terminal } from "../support/terminal.js";
import { after, DONE, read, scenario, sh, until, write } from "../support/world.js";

for (const mode of ["plan", "review"]) {
  scenario(`in ${mode}, tools read and the OS refuses a command's writes`, async (world) => {
    world.commit({ f: "old\n" });
    const before = world.snapshot({ git: true, times: true });
    const results = await world.run(
      [
        read("f"),
        write("f", "x"),
        sh("echo x > f"),
        sh("git commit --allow-empty -m x"),
        sh("git status -s; echo ok > /tmp/t"),
      ],
      "--mode",
      mode,
    );
    assert.equal(results[0], "1\told\n");
    assert.match(results[1], new RegExp(`Nothing can be changed in ${mode} mode`));
    assert.match(results[2], /Read-only file system/);
    assert.match(results[3], /Read-only file system/);
    assert.equal(results[4], "[exit status 0]");
    assert.deepEqual(world.waiting, []);
    assert.deepEqual(world.snapshot({ git: true, times: true }), before);
  });
}

scenario("in ask, each command is confirmed and edits are not", async (world) => {
  const editor = await Editor.open(world);
  const answers = ["reject_once", undefined, "allow_once", "allow_always"];
  editor.answer = ({ kind }) => (kind === "execute" ? answers.shift() : "allow_once");
  const results = await editor.run([
    write("f", "x"),
    ...[1, 2, 3, 4, 5].map((number) => sh(`echo ${number}`)),
  ]);
  assert.deepEqual(
    results.slice(1).map((result) => result.match(/^\d|refused/)[0]),
    ["refused", "refused", "3", "4", "5"],
  );
  assert.deepEqual(
    editor.asked.map(({ title }) => title),
    ["echo 1", "echo 2", "echo 3", "echo 4", "Create f"],
  );
});

scenario("unattended, what would ask is refused and the draft is kept", async (world) => {
  world.model.script = [write("f", "x\n"), sh("touch g"), DONE];
  const { stdout } = await world.galley("run", "go");
  assert.match(world.results()[1], /nobody is there to ask/);
  assert.match(stdout, /With --mode draft, sandboxed commands run unasked/);
  assert.match(stdout, /In the draft, not in your files:\n {2}Create f\nGo on with galley diff/);
  assert.deepEqual(Object.keys(world.snapshot()), ["."]);
});

scenario("on a terminal, typing refuses with a reason and Escape stops", async (world) => {
  world.model.script = [sh("echo '\x1b[2Jhidden\u202e'"), sh("touch g")];
  const terminal = new Terminal(world, "run", "go");
  assert.match(await terminal.answer("Run it? ", "avoid that\n"), /echo '\^\[\[2Jhidden<U\+202E>'/);
  await terminal.answer("Run it? ", "\x1b");
  assert.equal(await terminal.exit(), 130);
  assert.match(world.results()[0], /refused this call, and says: avoid that/);
});

scenario("in bypass, each call lands before the next and is undone on its own", async (world) => {
  const seen = [];
  await world.run(
    [write("f", "1"), after(() => seen.push(world.read("f")), sh("printf 2 > f"))],
    "--mode",
    "bypass",
  );
  seen.push(world.read("f"));
  await world.galley("undo");
  assert.deepEqual([...seen, world.read("f")], ["1", "2", "1"]);
});

scenario(
  "filesystem = auto lands at once, and a blocked category is refused in bypass too",
  async (world) => {
    await world.run([write("f", "x")], "--set", "permissions.filesystem=auto");
    assert.equal(world.read("f"), "x");
    const [command] = await world.run(
      [sh("true")],
      "--mode",
      "bypass",
      "--set",
      "permissions.shell=blocked",
    );
    assert.match(command, /blocked shell access/);
    const [tool, writing] = await world.run(
      [read("f"), sh("echo y > f")],
      "--mode",
      "bypass",
      "--set",
      "permissions.filesystem=blocked",
    );
    assert.match(tool, /blocked filesystem access/);
    assert.match(writing, /Read-only file system/);
  },
);

scenario("a change of mode never lands what waits", async (world) => {
  const editor = await Editor.open(world);
  editor.postponeReviews();
  await editor.run([write("f", "waits\n")]);

  await editor.setMode("review");
  assert.match((await editor.run([sh("cat f; echo x > f")])).at(-1), /^waits\n.*Read-only/);
  await editor.setMode("bypass");
  await editor.run([write("g", "x")]);
  assert.match(editor.text(), /Staying in ask mode/);
  assert.deepEqual(Object.keys(world.snapshot()), ["."]);

  editor.answer = ({ title }) => (title === "Create f" ? "reject_once" : "allow_once");
  await editor.setMode("bypass");
  await editor.run([write("h", "x")]);
  assert.deepEqual(Object.keys(world.snapshot()), [".", "g", "h"]);
  assert.equal(editor.asked.at(-1).title, "Create g");
});

scenario("a mode that is chosen during a turn holds from the next call", async (world) => {
  const editor = await Editor.open(world, { mode: "bypass" });
  const results = await editor.run([
    write("a", "x"),
    after(() => editor.setMode("review"), write("b", "x")),
  ]);
  assert.match(results[1], /Nothing can be changed in review mode[^]*Mode: review/);
  assert.deepEqual(Object.keys(world.snapshot()), [".", "a"]);
});

for (const [option, mode, reviews] of [
  ["allow_once", "ask", 1],
  ["allow_always", "bypass", 0],
]) {
  scenario(`an approved plan is carried out in ${mode}`, async (world) => {
    const editor = await Editor.open(world, { mode: "plan" });
    editor.answer = () => option;
    await editor.run([{ text: "1. Write f." }, write("f", "x")]);
    assert.equal(editor.asked[0].kind, "switch_mode");
    assert.match(editor.asked[0].content[0].content.text, /^1\. Write f\.\n/);
    assert.equal(editor.updates.findLast(({ currentModeId }) => currentModeId).currentModeId, mode);
    assert.equal(editor.reviewed().length, reviews);
    assert.equal(world.read("f"), "x");
  });
}

scenario("a plan can be sent back with a note, or declined", async (world) => {
  world.model.script = [{ text: "First plan." }, { text: "Second plan." }];
  const terminal = new Terminal(world, "run", "--mode", "plan", "go");
  await terminal.answer("this plan? ", "add tests\n");
  await terminal.answer("this plan? ", "n\n");
  assert.equal(await terminal.exit(), 0);
  assert.match(world.lastMessage(), /not approved your plan, and says: add tests/);
});

scenario("leaving bypass and coming back between turns lands nothing that waits", async (world) => {
  world.commit();
  const adapter = await Adapter.open(world, { mode: "bypass" });
  const late = `${waitAtGate()}; touch late; sleep 300`;
  await adapter.run([sh(late, { background: true })]);
  await adapter.request("session/set_mode", { modeId: "ask" });
  openGate(world);
  await until(() => adapter.change("late"));
  await adapter.request("session/set_mode", { modeId: "bypass" });
  adapter.answer = () => ({});
  await adapter.run([]);
  assert.ok(adapter.change("late") && !world.exists("late"));
});

scenario("ignored output lands from the first call after a switch to bypass", async (world) => {
  world.commit({ ".gitignore": "build/\n" });
  const adapter = await Adapter.open(world);
  const toBypass = () => adapter.request("session/set_mode", { modeId: "bypass" });
  await adapter.run([after(toBypass, sh("mkdir build; echo 1 > build/a"))]);
  assert.equal(world.read("build/a"), "1\n");
});
