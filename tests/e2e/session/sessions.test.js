import assert from "node:assert/strict";
import fs from "node:fs";
import { Adapter } from "../support/adapter.js";
import { Editor } from "../support/editor.js";
import { DONE, GALLEY, call, read, scenario, sh, until, write } from "../support/world.js";

const STATE = "~/.local/state/galley";
const todos = (...statuses) =>
  call("todo_write", { items: statuses.map((status, at) => ({ text: `step ${at}`, status })) });

scenario("a later process goes on with the same history and draft", async (world) => {
  world.commit({ "AGENTS.md": "Use tabs." });
  await world.run([write("f", "first\n")]);
  const [first, before] = [world.sessionId, world.model.requests.at(-1)];
  const results = await world.run([read("f")], "--continue");
  const after = world.model.requests.at(-1);
  assert.equal(world.sessionId, first);
  assert.equal(results.at(-1), "1\tfirst\n");
  assert.deepEqual(after.messages.slice(0, before.messages.length), before.messages);
  assert.deepEqual(after.tools, before.tools);
  assert.ok(!world.exists("f"));
});

scenario("each request starts with the bytes of the one before, across modes", async (world) => {
  const editor = await Editor.open(world);
  await editor.run([write("f", "x"), sh("printf '\\xff'; false")]);
  await editor.setMode("review");
  await editor.run([read("f")]);
  await editor.setMode("bypass");
  await editor.run([todos("pending")]);
  const texts = world.model.requests.map(({ tools, messages }) =>
    JSON.stringify([tools, ...messages]).slice(0, -1),
  );
  texts.slice(1).forEach((text, at) => assert.ok(text.startsWith(texts[at]), `request ${at + 1}`));
});

scenario("bypass is not resumed, and what happened in between is told", async (world) => {
  await world.run([write("landed", "x")], "--mode", "bypass");
  await world.galley("undo");
  await world.run([write("waits", "x")], "-c");
  assert.match(world.lastRequest(), /The user ran undo/);
  assert.equal(world.events[0].mode, "ask");
  await world.galley("discard");
  await world.run([], "-c");
  assert.match(world.lastMessage(), /Create waits: rejected/);
});

scenario("a file that changed while the session was closed is stale", async (world) => {
  world.write("f", "one\n");
  await world.run([read("f")]);
  world.write("f", "two\n");
  assert.match((await world.run([write("f", "three\n")], "-c")).at(-1), /changed since you read/);
});

scenario("sessions are listed, renamed, exported and deleted", async (world) => {
  await world.run([{ text: "I will *look*.", ...sh("echo '```'; echo x > f") }]);
  const id = world.sessionId;
  await world.galley("sessions", "rename", id, "Zoë's", "work");
  const [{ title, waiting_files: waiting, open }] = await world.sessions();
  assert.deepEqual([title, waiting, open], ["Zoë's work", 1, false]);
  assert.match((await world.galley("sessions")).stdout, /just now +Zoë's work {2}1 file waiting/);
  const { stdout } = await world.galley("sessions", "export");
  assert.match(stdout, /^# Zoë's work\n\n## You\n\ngo\n\n## Galley\n\nI will \*look\*\.\n\n````/);

  assert.match((await world.attempt("sessions", "delete", id)).stderr, /1 file waiting.*--force/);
  await world.galley("sessions", "delete", "--force", id);
  assert.deepEqual(await world.sessions("--all"), []);
  assert.deepEqual(fs.readdirSync(world.path(`${STATE}/drafts`)), []);
  assert.deepEqual(world.query("SELECT id FROM events UNION SELECT id FROM drafts"), []);
  assert.match((await world.attempt("run", "--session", id, "go")).stderr, /no session/);
});

scenario("a session that never had a turn leaves nothing behind", async (world) => {
  const editor = await Editor.open(world);
  await editor.prompt("/tools");
  await editor.request("session/close", { sessionId: editor.sessionId });
  assert.deepEqual(await world.sessions("--all"), []);
  assert.deepEqual(fs.readdirSync(world.path(`${STATE}/drafts`)), []);
});

scenario("the store is private, and holds no key even if one is read or typed", async (world) => {
  const key = "sk-test-0123456789abcdef";
  world.env.GALLEY_API_KEY = key;
  world.write("notes", `the key is ${key}\n`);
  world.model.script = [read("notes"), sh("cat notes"), { text: `It is ${key}.` }];
  const { stderr } = await world.galley("run", "--mode", "bypass", `use ${key}`);
  const filesWith = (text) => world.sh(`grep -rslF '${text}' ${STATE} || true`);
  assert.deepEqual([filesWith(key), filesWith("[secret:GALLEY_API_KEY]") !== ""], ["", true]);
  assert.ok(!stderr.includes(key));
  assert.match((await world.galley("sessions", "export")).stdout, /It is .*\.\n/);
  assert.deepEqual([world.mode(STATE), world.mode(`${STATE}/galley.db`)], [0o700, 0o600]);
});

scenario("load replays a session, and resume does not", async (world) => {
  await world.run([{ text: "Looking.", ...sh("echo seen") }, todos("completed", "in_progress")]);
  const editor = await Editor.start(world);
  const { sessions } = await editor.request("session/list", { cwd: world.project });
  assert.deepEqual(
    sessions.map(({ sessionId, title }) => [sessionId, title]),
    [[world.sessionId, "go"]],
  );
  await editor.reopen("resume", world.sessionId);
  assert.equal(editor.text(), "");
  await editor.reopen("load", world.sessionId);
  assert.equal(editor.updatesOf("user_message_chunk")[0].content.text, "go");
  assert.equal(editor.text(), "Looking.Done.");
  assert.match(editor.updatesOf("tool_call")[0].content[0].content.text, /seen/);
  assert.deepEqual(
    editor.updatesOf("plan")[0].entries.map(({ status }) => status),
    ["completed", "in_progress"],
  );
  await editor.request("session/delete", { sessionId: world.sessionId });
  await assert.rejects(editor.reopen("load", world.sessionId), { code: -32002 });
});

scenario("a stored root does not come back, but its changes do with it", async (world) => {
  const other = world.path("~/w/lib");
  world.write("~/w/lib/a", "old\n");
  await world.run([write(`${other}/a`, "new\n")], "--add-dir", other);
  const editor = await Editor.start(world);
  editor.postponeReviews();
  await editor.reopen("resume", world.sessionId);
  const [refusal, seen] = (await editor.run([read(`${other}/a`), sh(`cat ${other}/a`)])).slice(-2);
  assert.match(refusal, /outside/);
  assert.doesNotMatch(seen, /new/);
  await editor.reopen("resume", world.sessionId, { additionalDirectories: [other] });
  assert.equal((await editor.run([read(`${other}/a`)])).at(-1), "1\tnew\n");
});

scenario("a session that is open elsewhere says so", async (world) => {
  const [first, second] = [await Editor.open(world), await Editor.start(world)];
  await first.run([]);
  const { sessions } = await second.request("session/list", {});
  assert.equal(sessions[0]._meta.galley.open, true);
  const { sessionId } = first;
  await assert.rejects(second.reopen("load", sessionId), /open in another Galley process/);
  await assert.rejects(second.request("session/delete", { sessionId }), /open in another/);
  assert.match((await world.attempt("run", "-c", "go")).stderr, /open in another/);
  assert.match((await world.galley("sessions", "export")).stdout, /Done\./);
  await first.request("session/close", { sessionId });
  await second.reopen("load", sessionId);
  assert.equal(second.text(), "Done.");
});

scenario("several processes write the store at once", async (world) => {
  const reply = ({ messages }) =>
    messages.length < 30 ? todos(...messages.map(() => "pending")) : DONE;
  world.model.script = [Object.assign(reply, { repeat: true })];
  await Promise.all(["a", "b", "c", "d"].map((task) => world.galley("run", task)));
  assert.deepEqual((await world.sessions()).map(({ title }) => title).sort(), [..."abcd"]);
});

scenario("the to-do list is shown, and a wrong one goes back to the model", async (world) => {
  world.model.script = [todos("completed", "in_progress", "pending"), todos("later"), DONE];
  const { stdout } = await world.galley("run", "go");
  assert.match(stdout, /1 of 3 done\n {2}\[x\] step 0\n {2}\[>\] step 1\n {2}\[ \] step 2\n/);
  assert.match(world.results()[1], /status.*pending, in_progress/);
});

scenario("galley discard stores no API key", async (world) => {
  const key = "sk-test-0123456789abcdef";
  world.env.OPENAI_API_KEY = key;
  world.commit({ "run.sh": `KEY=${key}\n` });
  await world.run([sh("echo KEY= > run.sh")]);
  await world.galley("discard");
  assert.deepEqual(world.query(`SELECT kind FROM events WHERE data LIKE '%${key}%'`), []);
});

scenario("deleting a session rolls back its interrupted landing first", async (world) => {
  world.sh("mkdir d; for i in $(seq 1000 1059); do echo mine > d/$i; done");
  await world.run([sh("for f in d/*; do echo agent > $f; done")]);
  const landing = world.spawn(GALLEY, ["land"]);
  const watcher = fs.watch(
    world.path("d"),
    (_, name) => name === "1001" && landing.kill("SIGKILL"),
  );
  await landing.closed;
  watcher.close();
  await world.galley("sessions", "delete", "--force", world.sessionId);
  assert.match(world.sh("cat d/* | sort | uniq -c"), /^ *60 \w+\n$/);
});

scenario("after a kill, delete still wants --force for what a command wrote", async (world) => {
  const editor = await Editor.open(world);
  world.model.script = [sh("echo work > f; echo busy; sleep 300")];
  editor.prompt("work").catch(() => {});
  await editor.output("busy");
  editor.child.kill("SIGKILL");
  await editor.child.closed;
  await until(async () => !(await world.sessions())[0].open);
  assert.equal((await world.attempt("sessions", "delete", editor.sessionId)).status, 1);
});

scenario("a further root that is gone holds up nothing, and its changes return", async (world) => {
  world.write("~/w/lib/a", "old\n");
  const lib = world.path("~/w/lib");
  await world.run([write("f", "x\n"), write(`${lib}/a`, "new\n")], "--add-dir", lib);
  fs.renameSync(lib, `${lib}-away`);
  assert.match((await world.galley("land")).stderr, /lib is gone, so its changes are set aside/);
  fs.renameSync(`${lib}-away`, lib);
  await world.galley("land");
  assert.equal(world.read("f") + world.read("~/w/lib/a"), "x\nnew\n");
});

scenario("a look at an old session does not make it the one that lands", async (world) => {
  await world.run([write("old", "1\n")]);
  const old = world.sessionId;
  await world.run([write("new", "1\n")]);
  await world.galley("rewind", "--session", old);
  await world.galley("land");
  assert.deepEqual([world.exists("old"), world.exists("new")], [false, true]);
});

scenario("resuming in a folder that is not there leaves the session open", async (world) => {
  const adapter = await Adapter.open(world);
  await adapter.run([write("f", "1\n")]);
  const elsewhere = { cwd: world.path("missing"), mcpServers: [] };
  await assert.rejects(adapter.request("session/resume", elsewhere), /missing/);
  await adapter.decide("f", "accept");
  assert.equal(world.read("f"), "1\n");
});
