// What an editor's chat needs of the server: no text is lost, and every failure has a way on.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import { Adapter } from "../support/adapter.js";
import { never } from "../support/replies.js";
import { DONE, after, scenario, sh, until, write } from "../support/world.js";

const refusal = (status) => ({ status, body: { error: { message: "No" } } });

function send(editor, messageId, ...blocks) {
  const prompt = [{ type: "text", text: messageId }, ...blocks];
  return editor.request("session/prompt", { prompt, _meta: { galley: { messageId } } });
}

function deliveries(editor) {
  return editor.sent("_galley/delivered").map(({ messageId, turn }) => [messageId, turn]);
}

/** The chunks of the conversation, each with what its `_meta` says. */
function chunks(editor) {
  const updates = editor.sent("session/update").map(({ update }) => update);
  const shown = updates.filter(({ sessionUpdate }) => sessionUpdate.endsWith("_message_chunk"));
  return shown.map(({ content, _meta }) => ({ text: content.text, ...(_meta?.galley ?? {}) }));
}

/** Ends the server as a reload of the window does, and opens the session in a new one. */
async function reload(editor) {
  editor.child.stdin.end();
  await once(editor.child, "close");
  return Adapter.open(editor.world, { sessionId: editor.sessionId });
}

scenario("a queued message is delivered, withdrawn, or answered undelivered", async (world) => {
  const editor = await Adapter.open(world);
  const withdraw = async (messageId) =>
    (await editor.request("_galley/withdraw", { messageId })).withdrawn;
  const queue = async () => {
    void send(editor, "kept");
    const dropped = send(editor, "dropped");
    assert.equal(await withdraw("dropped"), true);
    assert.equal((await dropped).stopReason, "cancelled");
  };
  world.model.script = [after(queue, write("f", "x")), { hangAfter: 0 }];
  const turn = send(editor, "first");
  await until(() => world.model.requests.length === 2);
  const late = send(editor, "late");
  assert.equal(await withdraw("kept"), false);
  editor.send({ method: "session/cancel", params: { sessionId: editor.sessionId } });
  await Promise.all([turn, late]);
  await send(editor, "/mode");
  assert.deepEqual(deliveries(editor), [
    ["first", 1],
    ["kept", undefined],
    ["/mode", undefined],
  ]);
  assert.equal(world.lastMessage(), "kept");
  assert.doesNotMatch(world.lastRequest(), /dropped/);
});

scenario("a note reaches the model with any answer", async (world) => {
  const editor = await Adapter.open(world);
  editor.answer = () => ({ choice: "once", note: "but be quick" });
  assert.match((await editor.run([sh("echo ran")]))[0], /ran[^]*allowed this call.*but be quick/);

  editor.answer = () => ({ choice: "stop", note: "wrong folder" });
  world.model.script = [sh("true"), DONE];
  assert.equal(await editor.prompt("again"), "cancelled");
  await editor.prompt("/retry");
  assert.match(world.lastRequest(), /stopped at this call.*wrong folder/);
});

scenario("a note that stops at a plan reaches the model", async (world) => {
  const editor = await Adapter.open(world, { mode: "plan" });
  editor.answer = () => ({ choice: "stop", note: "wrong folder" });
  world.model.script = [{ text: "A" }, { text: "B" }];
  await editor.prompt("plan it");
  await editor.prompt("again");
  assert.match(world.lastMessage(), /stopped at your plan.*wrong folder/);
});

scenario("a delivery says whether the prompt holds a secret", async (world) => {
  const secret = "k3J9xQ2mZ7pL0vB8";
  world.write(".env", `API_TOKEN=${secret}\n`);
  const editor = await Adapter.open(world);
  world.model.script = [DONE, DONE];
  for (const text of [`/rename ${secret}`, "plain", `use ${secret}`]) await send(editor, text);
  const flags = editor.sent("_galley/delivered").map(({ holdsSecret }) => holdsSecret);
  assert.deepEqual(flags, [true, undefined, true]);
});

scenario("commands cannot read Neovim's history of prompts", async (world) => {
  world.write("~/.local/state/nvim/galley-prompts.jsonl", "an old prompt\n");
  world.write("~/.local/state/nvim/log", "a log\n");
  world.configure(`[sandbox]\nreadable = ["~"]\n`);
  const [result] = await world.run([sh(`cat ${world.path("~/.local/state/nvim")}/*`)]);
  assert.match(result, /a log/);
  assert.doesNotMatch(result, /an old prompt/);
});

scenario("a retry does not send a message without its images", async (world) => {
  const editor = await Adapter.open(world);
  const data =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
  world.model.script = [DONE];
  await send(editor, "look", { type: "image", mimeType: "image/png", data });
  // This is what a crash leaves just after the prompt is stored.
  world.query("DELETE FROM events WHERE id > (SELECT id FROM events WHERE kind = 'prompted')");
  await assert.rejects((await reload(editor)).prompt("/retry"), { message: /Send it again/ });
});

scenario("a plan's edits are sent with any answer, and outlast a reload", async (world) => {
  let editor = await Adapter.open(world, { mode: "plan" });
  const edit = (text) => fs.appendFileSync(editor.asked[0].document, text);
  editor.answer = () => {
    if (editor.asked.length > 1) return never();
    edit("Edit one\n");
    return { choice: "refuse" };
  };
  const editMeanwhile = () => edit("Edit two\n");
  world.model.script = [{ text: "A" }, after(editMeanwhile, { text: "B" }), { text: "C" }];
  void editor.prompt("plan it");
  await until(() => editor.asked.length === 2);
  assert.match(world.lastRequest(), /Edit one[^]*not approved[^]*Edit two/);

  edit("Edit three\n");
  editor = await reload(editor);
  assert.ok(chunks(editor).at(-1).unfinished);
  editor.answer = () => ({ choice: "once", note: "and test it" });
  world.model.script = [DONE];
  await editor.prompt("/retry");
  assert.match(world.lastMessage(), /C\nEdit three[^]*approved[^]*and test it/);

  edit("Edit four\n");
  await editor.run([]);
  assert.match(world.lastMessage(), /Edit four[^]*go$/);
  await editor.run([]);
  assert.equal(world.lastMessage(), "go");
});

scenario("a model's error has its cause, and a retry sends the message once", async (world) => {
  const editor = await Adapter.open(world);
  const failure = async (text, reply) => {
    world.model.script = [reply];
    return (await editor.prompt(text).catch((error) => error)).data.galley;
  };
  for (const status of [401, 404, 400]) {
    const text = status === 401 ? "only once" : "/retry";
    const { cause, needsSetUp } = await failure(text, refusal(status));
    assert.match(cause, new RegExp(`answered ${status}: "No"`));
    assert.doesNotMatch(cause, /GALLEY_|model\.\w|\[model\]/);
    assert.ok(needsSetUp);
  }
  assert.equal((await failure("/retry", refusal(402))).needsSetUp, false);
  world.model.script = [DONE];
  assert.equal(await editor.prompt("/retry"), "end_turn");
  assert.deepEqual(world.model.requests.at(-1).messages, world.model.requests[0].messages);
  assert.deepEqual((await editor.request("_galley/turns")).turns.length, 1);
  await assert.rejects(editor.prompt("/retry"), { message: /nothing to retry/ });

  world.commit({ reviewed: "old\n" });
  world.write("reviewed", "x\n");
  await failure("/review", refusal(401));
  await assert.rejects(editor.prompt("/retry"), { message: /again with \/review/ });
});

scenario("a silent model is named, and a turn that a reload cuts off is marked", async (world) => {
  let editor = await Adapter.open(world);
  const waits = () => editor.sent("_galley/waiting").map(({ text }) => text);
  world.model.script = [{ text: "Half of a long reply", hangAfter: 2 }];
  void editor.prompt("first");
  await until(() => chunks(editor).some(({ voice }) => !voice));
  assert.match(waits().join("\n"), /^\S+ at http.* has not answered yet\.\n.* has sent no more\.$/);

  editor = await reload(editor);
  assert.match(chunks(editor).at(-1).text, /did not finish\. \/retry/);
  editor.answer = never;
  world.model.script = [sh("true")];
  void editor.prompt("second");
  await until(() => editor.asked.length === 1);
  assert.equal(waits().at(-1), "");

  editor = await reload(editor);
  const marks = chunks(editor).flatMap(({ turn, unfinished }) => turn ?? unfinished ?? []);
  assert.deepEqual(marks, [1, true, 2, true]);
  world.model.script = [DONE];
  await editor.prompt("/retry");
  assert.doesNotMatch(world.lastRequest(), /refused this call/);
  assert.equal(chunks(await reload(editor)).at(-1).text, DONE.text);
});

scenario("a model is checked with a prompt only when that is asked for", async (world) => {
  const editor = await Adapter.open(world);
  const check = (params) => editor.request("_galley/checkModel", params);
  assert.equal((await check({ cwd: world.project })).ready, true);
  assert.deepEqual(await check({ model: "anthropic" }), {
    ready: false,
    text: "There is no API key for api.anthropic.com.",
  });
  assert.equal(world.model.requests.length, 0);

  world.model.script = [refusal(404), { text: "OK" }];
  const wrong = await check({ model: "typo", ask: true });
  assert.equal(wrong.ready, false);
  assert.match(wrong.text, /no model named typo/);
  assert.deepEqual(await check({ model: "right", ask: true }), { ready: true, text: "right" });
});

scenario("a title names a file, and a listing says which drafts are shared", async (world) => {
  const editor = await Adapter.open(world);
  const link = (name) => ({ type: "resource_link", name, uri: `file:///p/src/${name}` });
  world.model.script = [DONE];
  await send(editor, "Is a<b in @src/a.py and", link("a.py"), link("b%20c.py"));
  assert.match(world.lastMessage(), /file:\/\/\/p\/src\/a\.py/);
  const title = "Is a<b in @src/a.py and b c.py";
  assert.equal((await editor.request("_galley/turns")).turns[0].text, title);

  const listed = async () => {
    const { sessions } = await editor.request("session/list");
    return sessions.map((it) => [it.title, it._meta.galley.sharesDraft]);
  };
  assert.deepEqual(await listed(), [[title, undefined]]);
  await editor.request("session/fork", { cwd: world.project, mcpServers: [] });
  assert.deepEqual(await listed(), [
    [`Fork: ${title}`, true],
    [title, true],
  ]);
  assert.equal(editor.sent("session/update").at(-1).update.title, `Fork: ${title}`);
});
