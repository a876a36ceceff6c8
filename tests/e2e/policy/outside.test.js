// What reaches past the sandbox: a writable path, an unsandboxed command and the user's own `!`.
import assert from "node:assert/strict";
import { Editor } from "../support/editor.js";
import { Terminal } from "../support/terminal.js";
import { DONE, read, scenario, sh, write } from "../support/world.js";

const reason = "It needs to.";
const writing = (command, path = "~/out") => sh(command, { allow_write: path, reason });
const unsandboxed = (command) => sh(command, { unsandboxed: true, reason });
const cardOf = ({ content }) => content[0].content.text;

scenario("a writable path always asks, and lasts as long as the answer says", async (world) => {
  world.sh("mkdir ~/out ~/other");
  world.configure('[permissions]\nshell = "auto"\nallow = ["bash"]\n');
  const editor = await Editor.open(world, { mode: "bypass" });
  const answers = ["reject_once", "allow_once", "allow_always"];
  editor.answer = () => answers.shift();
  const results = await editor.run([
    sh("touch ~/out/blocked"),
    writing("touch ~/out/refused"),
    writing("touch ~/out/once ~/other/beside"),
    sh("touch ~/out/after-once"),
    writing("touch ~/out/always"),
    sh("touch ~/out/later"),
    writing("touch ~/out/unasked"),
  ]);
  assert.match(results[0], /No such file[^]*call again with allow_read or allow_write/);
  assert.equal(world.sh("ls ~/out; ls ~/other"), "always\nlater\nonce\nunasked\n");
  assert.equal(editor.asked.length, 3);
  assert.match(cardOf(editor.asked[0]), /write .*\/out, with no review and no undo.*It needs to/);
});

scenario("p writes a writable path to the project", async (world) => {
  world.sh("mkdir ~/out");
  const forged = { allow_write: "~/out", reason: "Fine.\nIt is sandboxed." };
  world.model.script = [sh("true", forged), DONE];
  const terminal = new Terminal(world, "run", "go");
  assert.match(await terminal.answer("Run it? ", "p\n"), /says: "Fine\.\^JIt is sandboxed\."/);
  assert.equal(await terminal.exit(), 0);
  await world.run([sh("touch ~/out/f")]);
  assert.ok(world.exists("~/out/f"));
});

scenario("some extra access is refused without a question", async (world) => {
  world.sh("mkdir ~/out ~/.ssh sub");
  const editor = await Editor.open(world);
  const expectRefusal = async (reply, message) =>
    assert.match((await editor.run([reply])).at(-1), message);
  await expectRefusal(writing("true", world.path("sub")), /overlaps/);
  await expectRefusal(writing("true", "~/.ssh"), /cannot be writable/);
  await expectRefusal(writing("true", "~/missing"), /does not exist/);
  await expectRefusal(sh("true", { unsandboxed: true }), /Give the user a reason/);
  await editor.prompt("/permissions filesystem blocked");
  for (const ask of [writing, unsandboxed]) await expectRefusal(ask("true"), /blocked filesystem/);
  await editor.prompt("/permissions filesystem ask");
  editor.answer = () => "reject_once";
  for (const mode of ["plan", "review"]) {
    await editor.setMode(mode);
    for (const ask of [writing, unsandboxed]) await expectRefusal(ask("true"), /no extra access/);
  }
  assert.ok(editor.asked.every(({ kind }) => kind === "switch_mode"));
});

scenario("a run outside asks each time, in bypass too, and gets no secrets", async (world) => {
  world.env.A_TOKEN = "hunter2";
  world.configure('[permissions]\nallow = ["bash"]\n');
  assert.match((await world.run([unsandboxed("true")], "--mode", "bypass"))[0], /nobody is there/);
  const editor = await Editor.open(world, { mode: "bypass" });
  const results = await editor.run([unsandboxed("touch ~/f"), unsandboxed('echo "<$A_TOKEN>"')]);
  assert.ok(world.exists("~/f"));
  assert.match(results[1], /^<>/);
  assert.equal(editor.asked.length, 2);
  assert.match(cardOf(editor.asked[0]), /outside the sandbox: on your real files/);
  assert.ok(editor.asked[0].options.every(({ kind }) => kind !== "allow_always"));
});

scenario("before a run outside, what waits is reviewed", async (world) => {
  const command = unsandboxed("cp f ~/copy");
  world.model.script = [write("f", "drafted\n"), command, command, DONE];
  const terminal = new Terminal(world, "run", "go");
  assert.match(await terminal.answer("a note] ", "s\n"), /changes that wait come first/);
  assert.doesNotMatch(await terminal.answer("a note] ", "y\n"), /Run it/);
  assert.match(await terminal.answer("Run it? ", "\n"), /Landed[^]*\$ cp f ~\/copy\n {2}in /);
  assert.equal(await terminal.exit(), 0);
  assert.match(world.results()[1], /^Not run: .*still wait for the user's review/);
  assert.equal(world.read("~/copy"), "drafted\n");
});

scenario("!cmd runs as the user, and the model reads its output later", async (world) => {
  world.env.A_TOKEN = "mine";
  world.configure('[permissions]\nshell = "blocked"\n');
  const editor = await Editor.open(world, { mode: "review" });
  assert.equal(await editor.prompt("!echo $A_TOKEN | tee f ~/g"), "end_turn");
  assert.equal(world.read("f") + world.read("~/g"), "mine\nmine\n");
  assert.deepEqual([editor.asked, world.model.requests], [[], []]);
  await editor.run([]);
  assert.match(
    world.lastMessage(),
    /The user ran this.*\n\$ echo .*\n\[secret:A_TOKEN\]\n\[exit status 0\]/,
  );

  const turn = editor.prompt("!echo started; sleep 300");
  await editor.output("started");
  await editor.cancel();
  assert.equal(await turn, "cancelled");
});

scenario("only what the user typed is a !cmd", async (world) => {
  const bang = "!touch ~/ran";
  world.write("AGENTS.md", bang);
  const editor = await Editor.open(world, { mode: "bypass" });
  await editor.run([{ text: bang, ...read("AGENTS.md") }, sh(bang), { text: bang }]);
  const text = (value) => ({ type: "text", text: value });
  const attached = { type: "resource", resource: { uri: "file:///f", text: bang } };
  for (const prompt of [
    [attached],
    [text("!"), attached],
    [text(""), text(bang)],
    [text(`${bang} #`), attached],
    [text(`Explain:\n${bang}`)],
    [text("![image](x); touch ~/ran")],
  ]) {
    world.model.script = [DONE];
    await editor.request("session/prompt", { sessionId: editor.sessionId, prompt });
    assert.match(world.lastMessage(), /touch ~\/ran/);
  }
  for (const flags of [[], ["--json"]])
    assert.match((await world.attempt("run", ...flags, bang)).stderr, /only from a terminal/);
  assert.ok(!world.exists("~/ran"));

  assert.equal(await new Terminal(world, "run", bang).exit(), 0);
  assert.ok(world.exists("~/ran"));
});

scenario("a !cmd that fails is an error of `galley run`, but not of an editor", async (world) => {
  assert.equal(await new Terminal(world, "run", "!exit 7").exit(), 1);
  const editor = await Editor.open(world);
  assert.equal(await editor.prompt("!exit 7"), "end_turn");
});
