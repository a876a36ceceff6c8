import assert from "node:assert/strict";
import fs from "node:fs";
import { Editor, Wire } from "../support/editor.js";
import { faultIn } from "../support/schema.js";
import { DONE, read, scenario, sh, until, write } from "../support/world.js";

const INITIALIZE = { id: 0, method: "initialize", params: { protocolVersion: 7, unknown: true } };
const request = (id, rest) =>
  `{"jsonrpc":"2.0","id":${id},"method":"initialize","params":${rest}}\n`;

scenario("each bad message gets its error, and the server carries on", async (world) => {
  const wire = new Wire(world);
  const cases = [
    ["not json\n", null, -32700],
    [Buffer.from(request(1, '"\xff"'), "latin1"), 1, -32700],
    ["[]\n", null, -32600],
    ["7\n", null, -32600],
    ['{"id":2,"method":"initialize"}\n', 2, -32600],
    ['{"jsonrpc":"2.0","id":{},"method":"initialize"}\n', null, -32600],
    [request(3, "[".repeat(200) + "]".repeat(200)), 3, -32700],
    [request(4, "[".repeat(1_000_000)), 4, -32700],
    [request(5, "[".repeat(199) + "]".repeat(199)), 5, -32602],
    [{ id: "six", method: "_galley/nothing" }, "six", -32601],
    [{ id: 7, method: "session/new", params: { cwd: 1 } }, 7, -32602],
    [
      {
        id: 8,
        method: "session/prompt",
        params: { sessionId: "x", prompt: [{ type: "text", text: "hi" }] },
      },
      8,
      -32002,
    ],
  ];
  for (const [message, id, code] of cases) {
    const response = await wire.exchange(message);
    assert.deepEqual([response.id, response.error.code], [id, code], response.error.message);
  }
  wire.child.stdin.write(
    '\r\n{"jsonrpc":"2.0","method":"unknown"}\n{"jsonrpc":"2.0","id":99,"result":{}}\n',
  );
  const { id, result } = await wire.exchange(INITIALIZE);
  assert.deepEqual([id, result.protocolVersion], [0, 1]);
});

scenario("a message over 32 MiB is refused before it has ended", async (world) => {
  const wire = new Wire(world);
  const response = await wire.exchange(request(1, `"${"x".repeat(33 << 20)}`).slice(0, -2));
  assert.deepEqual([response.id, response.error.code], [1, -32600]);
  wire.child.stdin.write('more"}\n');
  assert.equal((await wire.exchange(INITIALIZE)).result.agentInfo.name, "galley");
});

scenario("the schema check can fail", () => {
  const update = { sessionUpdate: "tool_call", toolCallId: "1", title: "t", kind: "dance" };
  const message = { jsonrpc: "2.0", method: "session/update", params: { sessionId: "s", update } };
  assert.match(faultIn(message, new Map()), /not a SessionNotification/);
});

scenario(
  "a session is announced before its updates, with its modes in both forms",
  async (world) => {
    const editor = await Editor.open(world);
    const { modes, configOptions } = editor.session;
    assert.deepEqual(
      modes.availableModes.map(({ id }) => id),
      ["plan", "ask", "draft", "bypass", "review"],
    );
    assert.deepEqual([modes.currentModeId, configOptions[0].category], ["ask", "mode"]);
    await until(() => editor.received.length === 3);
    assert.equal(editor.received[1].result.sessionId, editor.sessionId);

    const params = { sessionId: editor.sessionId, configId: "mode", value: "plan" };
    assert.equal(
      (await editor.request("session/set_config_option", params)).configOptions[0].currentValue,
      "plan",
    );
    await assert.rejects(editor.setMode("yolo"), /no mode yolo/);
  },
);

scenario("text and thoughts stream, and a card is pending before it asks", async (world) => {
  const editor = await Editor.open(world);
  await editor.run([
    { thought: "Let me think about it.", text: "Here is a longer answer ✓", ...sh("echo '```'") },
  ]);
  const sent = editor.received
    .filter(({ method }) => method)
    .map(({ params }) => params.update ?? { asks: params.toolCall });
  const steps = sent.map((update) =>
    update.asks ? "asks" : (update.status ?? update.sessionUpdate),
  );
  assert.deepEqual(steps.slice(1, 9), [
    ...Array(2).fill("agent_thought_chunk"),
    ...Array(3).fill("agent_message_chunk"),
    "pending",
    "asks",
    "in_progress",
  ]);
  assert.deepEqual(editor.asked[0].rawInput, { command: "echo '```'" });
  assert.equal(
    sent.find(({ status }) => status === "completed").content[0].content.text,
    "````\n```\n[exit status 0]\n````",
  );
});

scenario("sessions run at once, each in a draft of its own", async (world) => {
  const editor = await Editor.open(world);
  const second = (await editor.newSession()).sessionId;
  editor.postponeReviews();
  world.model.script = [write("first", "x"), sh("echo busy; sleep 300")];
  const firstTurn = editor.prompt("one");
  await editor.output("busy");

  world.model.script = [read("first"), { text: "Second." }];
  assert.equal(await editor.prompt("two", second), "end_turn");
  assert.match(world.results()[0], /does not exist/);
  assert.deepEqual([editor.text(), editor.text(second)], ["", "Second."]);
  await editor.cancel();
  assert.equal(await firstTurn, "cancelled");
});

scenario("mentioned files reach the model, and audio is refused", async (world) => {
  const editor = await Editor.open(world);
  const prompt = (...blocks) =>
    editor.request("session/prompt", { sessionId: editor.sessionId, prompt: blocks });
  world.model.script = [DONE];
  await prompt(
    { type: "text", text: "compare" },
    { type: "resource_link", name: "a", uri: "file:///p/a" },
    { type: "resource", resource: { uri: "file:///p/b", text: "unsaved text" } },
  );
  assert.match(world.lastMessage(), /compare <file:\/\/\/p\/a>[^]*file:\/\/\/p\/b:\nunsaved text/);
  await assert.rejects(
    prompt({ type: "audio", data: "", mimeType: "audio/wav" }),
    /does not take audio/,
  );
});

scenario("a session that never had a turn leaves nothing behind, even if killed", async (world) => {
  const killed = await Editor.open(world);
  killed.child.kill("SIGKILL");
  await killed.child.closed;
  const editor = await Editor.open(world);
  editor.child.stdin.end();
  assert.deepEqual(await editor.child.closed, [0, null]);
  assert.deepEqual(fs.readdirSync(world.path("~/.local/state/galley/drafts")), []);
  assert.equal(world.mode("~/.local/state/galley"), 0o700);
});
