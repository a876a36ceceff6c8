// What Zed, CodeCompanion and acpx send, and what they rely on.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { Editor, Wire } from "../support/editor.js";
import { PIXEL } from "../support/models.js";
import { DONE, scenario, until } from "../support/world.js";

const LISTS = "~/.local/state/galley/model-lists";
const FILE = { type: "resource", resource: { uri: "file:///p/a.py", text: "attached text" } };
const LINK = { type: "resource_link", name: "b", uri: "file:///p/b.py" };

const text = (words) => ({ type: "text", text: words });
const listOf = (...names) => ({ data: names.map((id) => ({ id })) });
const modelOption = ({ configOptions }) => configOptions.find(({ id }) => id === "model");
const modelsIn = (holder) =>
  modelOption(holder)
    .options.map(({ value }) => value)
    .filter((value) => !value.startsWith("agent:"));

/** The models that the client was told of last. */
function offered(editor) {
  return modelsIn(editor.updatesOf("config_option_update").at(-1) ?? editor.session);
}

function send(editor, ...prompt) {
  editor.world.model.script = [DONE];
  return editor.request("session/prompt", { sessionId: editor.sessionId, prompt });
}

scenario("the picker has the server's models, from a list that is kept", async (world) => {
  world.model.pages["/v1/models"] = listOf("scripted", "other");
  const first = await Editor.open(world);
  await until(() => offered(first).includes("other"));
  const choice = { sessionId: first.sessionId, configId: "model", value: "other" };
  await first.request("session/set_config_option", choice);
  await first.run([]);
  assert.equal(world.model.requests[0].model, "other");

  world.model.pages["/v1/models"] = listOf("scripted", "newer");
  const [list] = fs.readdirSync(world.path(LISTS));
  fs.utimesSync(world.path(`${LISTS}/${list}`), 0, 0);
  const second = await Editor.open(world);
  await until(() => offered(second).includes("newer"));
  assert.ok(!offered(second).includes("other"));

  const visits = world.model.visits.length;
  assert.deepEqual(modelsIn((await Editor.open(world)).session), offered(second));
  assert.equal(world.model.visits.length, visits);
});

scenario("a session opens while a server keeps its list back", async (world) => {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const slow = http.createServer(async ({ url }, response) => {
    await released;
    response.writeHead(url === "/v1/models" ? 200 : 404).end(JSON.stringify(listOf("late")));
  });
  await once(slow.listen(0, "127.0.0.1"), "listening");
  world.cleanups.push(() => slow.close());
  world.env.GALLEY_BASE_URL = `http://127.0.0.1:${slow.address().port}/v1`;
  const editor = await Editor.open(world);
  assert.deepEqual(modelsIn(editor.session), ["default"]);
  release();
  await until(() => offered(editor).includes("late"));
});

scenario("galley acp --model is the model of new sessions", async (world) => {
  const editor = await Editor.start(world, { args: ["--model", "unlisted"] });
  const session = await editor.newSession();
  assert.equal(modelOption(session).currentValue, "unlisted");
  assert.ok(modelsIn(session).includes("unlisted"));
  editor.sessionId = session.sessionId;
  await editor.run([]);
  assert.equal(world.model.requests[0].model, "unlisted");
});

scenario("a slash command is found among what the client attaches", async (world) => {
  world.write(".galley/commands/greet.md", "Greet $ARGUMENTS now.");
  const editor = await Editor.open(world);
  const context = text("Sharing the following file as context: a.py");
  const usages = [
    [FILE, text("/help")],
    [text(""), LINK, text(" /help")],
    [context, text("/help")],
    [text("/help"), LINK],
  ];
  for (const blocks of usages) await send(editor, ...blocks);
  assert.equal(editor.text().match(/List the commands/g).length, usages.length);
  await send(editor, FILE, text("/mode plan"), LINK);
  assert.equal(editor.updatesOf("current_mode_update").at(-1).currentModeId, "plan");
  await editor.setMode("ask");
  await assert.rejects(send(editor, context, text("/mode bypass")));
  assert.deepEqual(world.model.requests, []);

  await send(editor, FILE, context, text("/greet Ann"));
  assert.match(world.lastMessage(), /Greet Ann now\.[^]*as context: a\.py[^]*attached text/);
  await send(editor, text("In "), LINK, text(" /help is broken"));
  assert.match(world.lastMessage(), /b\.py> +\/help is broken/);
  await send(editor, LINK, text(" /tmp is full"));
  assert.match(world.lastMessage(), /b\.py> +\/tmp is full/);
  await send(editor, context, text("Explain it."));
  assert.match(world.lastMessage(), /a\.py\n\nExplain it\./);
});

scenario("an embedded picture is shown, and half a character is no error", async (world) => {
  const editor = await Editor.open(world);
  const resource = { uri: "file:///p/a.png", mimeType: "image/png", blob: PIXEL };
  await send(editor, text("cut \ud83d here"), { type: "resource", resource });
  const sent = world.model.requests[0].raw.toString();
  assert.ok(sent.includes("cut \ufffd here") && sent.includes(PIXEL));
});

scenario("no line of JSON holds a character that ends lines", async (world) => {
  const words = "a\u2028b\u2029c\u0085d";
  const editor = await Editor.open(world);
  const chunks = [];
  editor.child.stdout.on("data", (chunk) => chunks.push(chunk));
  world.model.script = [{ text: words }, { text: words }];
  await editor.prompt(words);
  assert.equal(editor.text(), words);
  const { stdout } = await world.galley("run", "--json", "go");
  for (const output of [Buffer.concat(chunks).toString(), stdout]) {
    assert.doesNotMatch(output, /[\u2028\u2029\u0085]/);
    assert.match(output, /a\\u2028b/);
  }
});

scenario("deleting a session that does not exist succeeds", async (world) => {
  const request = { id: 1, method: "session/delete", params: { sessionId: "gone" } };
  assert.deepEqual(await new Wire(world).exchange(request), { jsonrpc: "2.0", id: 1, result: {} });
});
