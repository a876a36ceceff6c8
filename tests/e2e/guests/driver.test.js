// A guest as the driver of a session's turns: what it says, does and asks.
import assert from "node:assert/strict";
import { Wire } from "../support/editor.js";
import { GuestEditor, guestSettings, script } from "../support/fake-guest.js";
import { scenario, until } from "../support/world.js";

const plan = (status) => ({
  update: { sessionUpdate: "plan", entries: [{ content: "Fix it", priority: "high", status }] },
});
const cost = (amount) => ({
  update: { sessionUpdate: "usage_update", used: 10, size: 99, cost: { amount, currency: "USD" } },
});

scenario("a guest's turn is shown, changes only the draft, and is replayed", async (world) => {
  world.commit({ "a.txt": "old\n" });
  const guest = await GuestEditor.open(world);
  const { editor } = guest;
  const said = await guest.run(
    { think: "Hm." },
    { say: "Editing." },
    plan("in_progress"),
    { write: "a.txt", text: "new\n" },
    { sh: "echo made > b.txt; echo printed" },
    cost(0.25),
    { say: "Done." },
  );
  assert.match(said, /^Editing\.Done\./);
  assert.equal(editor.updatesOf("agent_thought_chunk")[0].content.text, "Hm.");
  assert.equal(editor.updatesOf("plan")[0].entries[0].status, "in_progress");
  const results = editor.updatesOf("tool_call_update").filter((one) => one.status === "completed");
  assert.deepEqual(results[1].content, [
    { type: "diff", path: world.path("a.txt"), oldText: "old\n", newText: "new\n" },
  ]);
  assert.match(results[2].content[0].content.text, /printed/);
  assert.equal(world.read("a.txt"), "old\n");
  assert.ok(!world.exists("b.txt"));
  await guest.run(cost(0.75));
  assert.equal(editor.updatesOf("usage_update").at(-1).cost.amount, 0.75);
  await guest.close();

  const again = await GuestEditor.reopen(world, "load", editor.sessionId);
  assert.equal(again.editor.text(), "Editing.Done.");
  assert.deepEqual(
    again.editor.updatesOf("tool_call").map(({ title }) => title),
    ["To do", "Write a.txt", "echo made > b.txt; echo printed"],
  );
  const known = await again.report();
  assert.equal(known.how, "resume");
  assert.doesNotMatch(known.heard, /<earlier>/);
  await again.prompt("/land");
  assert.equal(world.read("a.txt") + world.read("b.txt"), "new\nmade\n");
  await again.prompt("/undo");
  assert.equal(world.read("a.txt"), "old\n");
  assert.match((await again.report()).heard, /a\.txt/);
});

scenario("a guest gets neither files nor terminals from Galley", async (world) => {
  world.commit({ "a.txt": "old\n" });
  const guest = await GuestEditor.open(world);
  const params = { path: world.path("a.txt"), content: "new\n", command: "true" };
  const methods = ["fs/write_text_file", "fs/read_text_file", "terminal/create"];
  const said = await guest.run(...methods.map((request) => ({ request, params })));
  assert.equal(said, "-32601".repeat(3));
  const { client } = await guest.report();
  assert.deepEqual(client.fs, { readTextFile: false, writeTextFile: false });
  assert.equal(client.terminal, false);
});

for (const flags of [[], ["--older"]]) {
  scenario(`a guest's options are offered, set and kept ${flags}`, async (world) => {
    world.commit();
    const guest = await GuestEditor.open(world, { flags });
    const offered = () => guest.editor.updatesOf("config_option_update").at(-1).configOptions;
    await until(() => offered().some(({ id }) => id === "agent.model"));
    const options = await guest.set("agent.mode", "bold");
    assert.equal(options.find(({ id }) => id === "agent.mode").currentValue, "bold");
    assert.equal(options.filter(({ category }) => category === "mode").length, 1);
    await assert.rejects(guest.set("agent.mode", "wild"), /It takes careful, bold/);
    await guest.set("agent.model", "large");
    const chosen = { mode: "bold", model: "large", effort: "low" };
    assert.deepEqual((await guest.report()).settings, chosen);
    await guest.close();
    const again = await GuestEditor.reopen(world, "resume", guest.editor.sessionId);
    assert.deepEqual((await again.report()).settings, chosen);
    assert.match(await again.prompt("/agent"), /\/agent mode VALUE\):\n {2}careful *\n\* bold/);
    await again.prompt("/agent mode careful");
    assert.equal((await again.report()).settings.mode, "careful");
    await again.prompt("/model agent:fake:small");
    assert.equal((await again.report()).settings.model, "small");
    await assert.rejects(again.prompt("/model agent:fake:huge"), /It has small, large/);
  });
}

scenario("a guest's commands join Galley's, which win a clash", async (world) => {
  world.commit();
  const guest = await GuestEditor.open(world);
  assert.equal(await guest.prompt("/hello you"), "Heard: /hello you");
  assert.equal(await guest.prompt("/compact"), "Heard: /compact");
  assert.equal(await guest.prompt("/agent:review all"), "Heard: /review all");
  assert.match(await guest.prompt("/review"), /nothing to review/);
  await assert.rejects(guest.prompt("/tools"), /is for Galley's own agent/);
  await assert.rejects(guest.prompt("/helo"), /There is no command/);
  const { availableCommands } = guest.editor.updatesOf("available_commands_update").at(-1);
  const names = availableCommands.map(({ name }) => name);
  assert.deepEqual(names.slice(-3), ["hello", "compact", "agent:review"]);
  assert.equal(new Set(names).size, names.length);
});

scenario("a guest's requests pass the policy, and never get a lasting yes", async (world) => {
  world.commit();
  const toml = '[permissions]\ndeny = ["bash(rm:*)", "file_edit(locked.txt)"]';
  const guest = await GuestEditor.open(world, { toml });
  const { editor } = guest;
  const other = { call: { title: "lookup", kind: "other" }, ask: true };
  assert.equal(await guest.run({ sh: "true", ask: true }, other), "(allow_once)(allow_once)");
  assert.equal(editor.asked.length, 0);
  const denied = [
    { sh: "rm -f a", ask: true },
    { write: "locked.txt", text: "x", ask: true },
  ];
  assert.equal(await guest.run(...denied), "(reject_once)(reject_once)");
  assert.match((await guest.report()).heard, /rule bash\(rm:\*\) denies this/);
  assert.equal(await guest.run({ sh: "true", ask: ["allow_always"] }), "(cancelled)");

  await editor.setMode("ask");
  editor.answer = () => "allow_always";
  const make = { sh: "make --version", ask: true };
  assert.equal(await guest.run(make, make), "(allow_once)(allow_once)");
  assert.deepEqual(
    editor.asked.map(({ title }) => title),
    ["make --version"],
  );
  editor.answer = () => "reject_once";
  assert.equal(await guest.run({ sh: "touch b", ask: true }), "(reject_once)");
  editor.answer = () => "reject_always";
  assert.equal(await editor.prompt(script({ sh: "touch b", ask: true })), "cancelled");
});

scenario("hooks guard the calls that a guest asks about", async (world) => {
  world.commit();
  const toml =
    '[hooks.guard]\nevent = "before_tool"\ncommand = "if grep -q forbidden; then exit 2; fi"';
  const guest = await GuestEditor.open(world, { toml });
  const said = await guest.run({ sh: "echo forbidden", ask: true }, { sh: "true", ask: true });
  assert.equal(said, "(reject_once)(allow_once)");
});

scenario("a guest's form is put to the user", async (world) => {
  world.commit();
  const guest = await GuestEditor.open(world);
  const colour = { type: "string", oneOf: [{ const: "r", title: "Red" }] };
  const requestedSchema = {
    type: "object",
    properties: { colour, colour_other: { type: "string" } },
  };
  const params = { mode: "form", message: "Which colour?", requestedSchema };
  const ask = { request: "elicitation/create", params };
  assert.equal(await guest.run(ask), '{"action":"decline"}');
  await guest.close();

  const wire = new Wire(world, ["--model", "agent:fake"]);
  const clientCapabilities = { elicitation: { form: {} } };
  const hello = { protocolVersion: 1, clientCapabilities };
  await wire.exchange({ id: 1, method: "initialize", params: hello });
  const where = { cwd: world.project, mcpServers: [] };
  const { sessionId } = (await wire.exchange({ id: 2, method: "session/new", params: where }))
    .result;
  const prompt = [{ type: "text", text: script(ask, ask) }];
  wire.send({ id: 3, method: "session/prompt", params: { sessionId, prompt } });
  const forms = () => wire.received.filter(({ method }) => method === "elicitation/create");
  for (const [at, content] of [{ choice: "Red" }, { text: "Teal" }].entries()) {
    await until(() => forms().length > at);
    assert.equal(forms()[at].params.message, "Which colour?");
    wire.send({ id: forms()[at].id, result: { action: "accept", content } });
  }
  await until(() => wire.received.some(({ result }) => result?.stopReason));
  const said = wire.received
    .filter(({ params }) => params?.update?.sessionUpdate === "agent_message_chunk")
    .map(({ params }) => params.update.content.text)
    .filter((text) => text.startsWith("{"));
  assert.deepEqual(
    said.map((text) => JSON.parse(text).content),
    [{ colour: "r" }, { colour_other: "Teal" }],
  );
});

scenario("images go to a guest that takes them", async (world) => {
  world.commit();
  const data =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
  for (const flags of [[], ["--no-images"]]) {
    const guest = await GuestEditor.open(world, { flags });
    const { sessionId } = guest.editor;
    const prompt = [{ type: "image", mimeType: "image/png", data }];
    const _meta = { galley: { openFile: { path: world.path("a.txt"), line: 3 } } };
    await guest.editor.request("session/prompt", { sessionId, prompt, _meta });
    assert.match(guest.editor.text(), /editor shows a\.txt, at line 3/);
    assert.equal(/takes none: 1 image/.test(guest.editor.text()), flags.length > 0);
    assert.equal((await guest.report()).images, 1 - flags.length);
    await guest.close();
  }
});

scenario("what a guest says and prints is stored masked", async (world) => {
  const secret = "q8Zr2LmX9vTb4KpW7sYd";
  world.commit({ ".env": `API_TOKEN=${secret}\n` });
  const steps = [{ sh: "cat .env" }, { say: secret.slice(0, 9) }, { say: secret.slice(9) }];
  world.configure(guestSettings("fake", { steps }));
  await world.galley("run", "--model", "agent:fake", "--mode", "draft", "go");
  const stored = world.query("SELECT data FROM events").join("\n");
  assert.equal(stored.match(/\[secret:API_TOKEN/g).length, 2);
  assert.ok(!stored.includes(secret));
});
