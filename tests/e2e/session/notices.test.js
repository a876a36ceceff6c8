// Notices are put in the store directly, so that these tests hold whatever causes one.
import assert from "node:assert/strict";
import { Adapter } from "../support/adapter.js";
import { Editor } from "../support/editor.js";
import { after, DONE, read, scenario, STORE, write } from "../support/world.js";

const [USER, MODEL] = [0, 1];

const notify = (world, reader, text) =>
  world.query(
    `INSERT INTO notices (draft, reader, text) SELECT id, ${reader}, '${text}' FROM drafts`,
  );

const noticesOf = (adapter) =>
  adapter
    .sent("session/update")
    .filter(({ update }) => update._meta?.galley?.voice === "notice")
    .map(({ update }) => update.content.text);

scenario("each draft command prints a notice once, on standard error", async (world) => {
  await world.run([write("f", "x\n"), write("g", "x\n")]);
  for (const command of [["diff"], ["land", "f"], ["undo"], ["discard"]]) {
    notify(world, USER, `Before ${command[0]}.`);
    const { stdout, stderr } = await world.galley(...command);
    assert.equal(stderr, `Before ${command[0]}.\n`);
    assert.doesNotMatch(stdout, /Before/);
  }
});

scenario(
  "a run shows notices and tells the model, at its start and after a call",
  async (world) => {
    await world.run([write("f", "x\n")]);
    notify(world, USER, "Early for you.");
    notify(world, MODEL, "Early for it.");
    const meanwhile = () => {
      assert.match(world.lastMessage(), /<galley>[^]*Early for it\./);
      notify(world, USER, "Late for you.");
      notify(world, MODEL, "Late for it.");
    };
    await world.run([after(meanwhile, read("f"))], "-c");
    assert.match(world.lastMessage(), /<galley>\nLate for it\./);
    assert.doesNotMatch(world.lastRequest(), /for you/);
    const shown = world.events.filter(({ type, text }) => type === "call" || / for /.test(text));
    assert.deepEqual(shown.map(({ type, text }) => (type === "call" ? type : text)).slice(-3), [
      "Early for you.",
      "call",
      "Late for you.",
    ]);

    notify(world, USER, "In text.");
    world.model.script = [DONE];
    assert.match((await world.galley("run", "-c", "go")).stdout, /In text\.\n[^]*Done/);
  },
);

scenario("galley sandbox prints a notice that is for any draft", async (world) => {
  await world.run([]);
  world.sh(`sqlite3 ${STORE} "INSERT INTO notices (reader, text) VALUES (0, 'For all.')"`);
  const { stdout, stderr } = await world.galley("sandbox", "--", "echo", "ran");
  assert.equal(stdout, "ran\n");
  assert.match(stderr, /For all\./);
});

scenario("a side chat and a code review leave the model's notices alone", async (world) => {
  await world.run([write("f", "x\n")]);
  const main = world.sessionId;
  notify(world, MODEL, "For the main one.");
  await world.run([read("f")], "--side");
  assert.doesNotMatch(world.lastRequest(), /For the main one/);
  world.model.script = [DONE];
  await world.galley("review", "--draft", "--session", main);
  assert.doesNotMatch(world.lastRequest(), /For the main one/);
  await world.run([], "--session", main);
  assert.match(world.lastMessage(), /For the main one/);
});

scenario("a plain client gets a notice with its next prompt", async (world) => {
  const editor = await Editor.open(world);
  await editor.run([]);
  notify(world, USER, "Plainly told");
  await editor.prompt("/usage");
  assert.match(editor.text(), /Plainly told/);
});

scenario("an editor gets a notice between turns, unless the terminal asks first", async (world) => {
  const adapter = await Adapter.open(world);
  await adapter.run([write("f", "x\n")]);
  notify(world, USER, "On refresh.");
  await adapter.refresh();
  assert.equal(noticesOf(adapter).at(-1), "On refresh.");
  notify(world, USER, "By the socket.");
  assert.equal((await world.galley("diff")).stderr, "By the socket.\n");
});
