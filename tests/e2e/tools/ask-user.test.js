// The tool with which the model asks the user a question.
import assert from "node:assert/strict";
import { Adapter } from "../support/adapter.js";
import { Editor, Wire } from "../support/editor.js";
import { cast, start } from "../support/subagents.js";
import { DONE, call, scenario, until } from "../support/world.js";

const ask = (choices, question = "Which store?") => call("ask_user", { question, choices });

scenario("an editor's user picks, writes or skips, and a replay does not ask", async (world) => {
  const adapter = await Adapter.open(world);
  const answers = [
    { choice: "once", note: "SQLite" },
    { choice: "once", note: " Neither " },
    { choice: "refuse" },
  ];
  adapter.answer = () => answers.shift();
  const results = await adapter.run([
    ask(["SQLite", "Post\x1Bgres", "SQLite"]),
    ask('[{"label": "One"}, 2]'),
    ask(undefined, "Why?\r\nSay."),
  ]);
  assert.deepEqual(results.slice(0, 2), ["The user answers: SQLite", "The user answers: Neither"]);
  assert.match(results[2], /skipped/);
  const [first, second, third] = adapter.asked;
  assert.deepEqual([first.kind, first.detail], ["model", "Which store?"]);
  assert.match(first.suggestions.join(), /^SQLite,Post[ -~]+gres$/);
  assert.deepEqual(second.suggestions, ["One", "2"]);
  assert.deepEqual([third.detail, third.suggestions], ["Why?\nSay.", undefined]);

  await adapter.request("session/close");
  const again = await Adapter.open(world, { sessionId: adapter.sessionId });
  assert.match(
    JSON.stringify(again.sent("session/update")),
    /"summary":"SQLite".*Ask: Which store/,
  );
  assert.deepEqual(again.asked, []);
});

scenario("a stop ends the question, and a bad one is never asked", async (world) => {
  const adapter = await Adapter.open(world);
  adapter.answer = () => new Promise(() => {});
  world.model.script = [ask([], " "), ask([..."abcdefghij"]), ask([""]), ask("a, b"), ask(["a"])];
  const turn = adapter.prompt("go");
  await until(() => adapter.asked.length > 0);
  adapter.send({ method: "session/cancel", params: { sessionId: adapter.sessionId } });
  assert.equal(await turn, "cancelled");
  assert.deepEqual(adapter.asked[0].suggestions, ["a"]);
  await adapter.run([]);
  assert.match(
    world.results().join("\n"),
    /question must have.*\n.*at most 9.*\nEach choice.*\n.*list of strings.*\nNo answer: the user stopped/,
  );
});

scenario("a plain client with forms gets one", async (world) => {
  const wire = new Wire(world);
  const clientCapabilities = { elicitation: { form: {} } };
  const opening = { protocolVersion: 1, clientCapabilities };
  await wire.exchange({ id: "a", method: "initialize", params: opening });
  const folder = { cwd: world.project, mcpServers: [] };
  const { result } = await wire.exchange({ id: "b", method: "session/new", params: folder });
  world.model.script = [ask(["SQLite", "Postgres"]), ask(), DONE];
  const params = { sessionId: result.sessionId, prompt: [{ type: "text", text: "go" }] };
  const turn = wire.exchange({ id: "c", method: "session/prompt", params });

  const forms = () => wire.received.filter(({ method }) => method === "elicitation/create");
  await until(() => forms().length === 1);
  assert.equal(forms()[0].params.message, "Which store?");
  assert.deepEqual(forms()[0].params.requestedSchema.properties.choice.enum, [
    "SQLite",
    "Postgres",
  ]);
  const content = { choice: "Postgres", text: "version 16" };
  wire.send({ id: forms()[0].id, result: { action: "accept", content } });
  await until(() => forms().length === 2);
  wire.send({ id: forms()[1].id, result: { action: "decline" } });
  await turn;
  assert.equal(world.results()[0], "The user answers: Postgres\nversion 16");
  assert.match(world.results()[1], /skipped/);
});

scenario(
  "without anyone to answer, the model is told to decide or to end its turn",
  async (world) => {
    const advice = /Nobody can answer.*end your turn with the question/;
    assert.match((await world.run([ask(["a", "b"])]))[0], advice);
    const editor = await Editor.open(world);
    assert.match((await editor.run([ask(["a", "b"])]))[0], advice);
    assert.deepEqual(editor.asked, [], "a client may grant permission requests unseen");
  },
);

scenario("a sub-agent does not have the tool", async (world) => {
  const adapter = await Adapter.open(world);
  const requests = cast(world, { main: [start(["helper"])], helper: [ask(["a"])] });
  await adapter.prompt("go");
  const hasTool = ([{ tools }]) => tools.some((tool) => tool.function.name === "ask_user");
  assert.deepEqual([hasTool(requests.main), hasTool(requests.helper)], [true, false]);
  assert.deepEqual(adapter.asked, []);
});
