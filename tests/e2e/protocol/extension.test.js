// The `_galley` extension: the live draft, questions, folders and status.
import assert from "node:assert/strict";
import fs from "node:fs";
import { Adapter } from "../support/adapter.js";
import { Editor } from "../support/editor.js";
import {
  DONE,
  after,
  call,
  edit,
  numbered,
  read,
  scenario,
  sh,
  until,
  write,
} from "../support/world.js";

const TEXT = numbered(30);
const THREE_HUNKS = sh("sed -i 's/^line 2$/two/; /^line 15$/d; $a end' f");

scenario("hunks are decided one by one, and the notes go back in one turn", async (world) => {
  world.commit({ f: TEXT });
  const adapter = await Adapter.open(world);
  await adapter.run([THREE_HUNKS]);
  const { added, removed, byCommand } = adapter.change("f");
  assert.deepEqual([added, removed, byCommand], [2, 2, true]);
  assert.deepEqual((await adapter.content("f")).hunks, [
    { oldStart: 2, oldLines: 1, newStart: 2, newLines: 1 },
    { oldStart: 15, oldLines: 1, newStart: 15, newLines: 0 },
    { oldStart: 31, oldLines: 0, newStart: 30, newLines: 1 },
  ]);
  assert.equal((await adapter.decide("f", "accept", { hunks: [0] })).summary, "Landed 1 hunk.");
  await adapter.decide("f", "reject", { hunks: [0], note: "keep 15" });
  await adapter.decide("f", "wait", { hunks: [0], note: "why end?" });
  await assert.rejects(adapter.decide("f", "accept", { hunks: [1] }), /no hunk 1/);
  assert.equal(world.read("f"), TEXT.replace("line 2\n", "two\n"));
  assert.deepEqual(adapter.sent("_galley/landed"), [{ paths: [world.path("f")] }]);
  assert.equal(adapter.status.unsentNotes, 2);

  world.model.script = [DONE];
  await adapter.prompt("/notes");
  assert.match(world.lastMessage(), /-line 15\n[^]*keep 15[^]*\+end\n.*why end\?[^]*my notes/);
  assert.equal(world.lastMessage().match(/The user reviewed/g).length, 1);
  assert.equal(adapter.status.unsentNotes, 0);
  assert.match((await adapter.request("_galley/undo")).summary, /Took back/);
  assert.deepEqual([world.read("f"), adapter.status.canUndo], [TEXT, false]);
});

scenario("the draft is reviewed while a command runs, and comes as deltas", async (world) => {
  const adapter = await Adapter.open(world);
  const wait = sh("until [ -e ~/w/app/a ] && [ ! -e b ]; do sleep 0.02; done; echo c > c");
  const turn = adapter.run([write("a", "a\n"), write("b", "b\n"), wait]);
  await until(() => adapter.asked.length === 1);
  await adapter.decide("a", "accept");
  await adapter.decide("b", "reject");
  assert.match((await turn)[2], /Create b: rejected/);
  assert.deepEqual([world.read("a"), world.exists("b"), world.exists("c")], ["a\n", false, false]);
  assert.deepEqual(
    adapter.sent("_galley/draft").flatMap(({ changed }) => changed.map(({ name }) => name)),
    ["a", "b", "c"],
  );
});

scenario("a decision on an old revision lands nothing", async (world) => {
  const adapter = await Adapter.open(world);
  await adapter.run([write("f", "shown\n")]);
  const { id, revision } = adapter.change("f");
  await adapter.run([write("f", "never shown\n")]);
  const decisions = [{ id, revision, verdict: "accept" }];
  const { failures } = await adapter.request("_galley/decide", { decisions });
  assert.deepEqual(failures, [{ id, reason: "it has changed since it was shown" }]);
  await assert.rejects(adapter.request("_galley/propose", { id, revision, text: "" }), /since/);
  assert.ok(!world.exists("f"));
});

scenario("each kind of change says what it is", async (world) => {
  world.commit({ gone: "x\n", old: "moved\n", run: "y\n", ".gitignore": "out/\n" });
  const adapter = await Adapter.open(world);
  const script = "rm gone; mv old new; chmod +x run; printf '\\0' > bin; mkdir out .claude";
  await adapter.run([sh(`${script}; touch out/a; echo hook > .claude/a; echo 2 > .claude/b`)]);
  const rows = [...adapter.changes.values()].map(({ name, kind, hasText, routine, detail }) =>
    [name, kind, hasText, routine, detail].join(" "),
  );
  assert.deepEqual(rows, [
    ".claude add false false 3 paths",
    "bin add false true binary file of 1 byte",
    "gone delete true true ",
    "new rename false true same content",
    "run modify false true mode 644 → 755",
    "out output false false ignored by git",
  ]);
  assert.match(
    (await adapter.content(".claude")).description,
    /protected[^]*\.claude\/a[^]*\+hook/,
  );
});

scenario("the user edits a proposal, which keeps its BOM", async (world) => {
  world.write("f", "\uFEFFa\r\n");
  world.write("latin", Buffer.from("caf\xE9\nx\n", "latin1"));
  const adapter = await Adapter.open(world);
  await adapter.run([edit("f", "a", "b"), edit("latin", "x", "y")]);
  assert.equal((await adapter.content("f")).after, "b\r\n");
  await adapter.propose("f", "$& c\r\n");
  await adapter.decide("f", "accept");
  assert.equal(world.read("f"), "\uFEFF$& c\r\n");
  assert.equal((await adapter.content("latin")).editable, false);
  await assert.rejects(adapter.propose("latin", "x"), /not one of UTF-8/);
  await adapter.run([]);
  assert.match(world.lastMessage(), /edited your change to f/);
});

scenario("a conflict is shown with markers, and resolved by an edit", async (world) => {
  world.write("f", "old\n");
  const adapter = await Adapter.open(world);
  await adapter.run([write("f", "agent\n")]);
  world.save("f", "mine\n");
  await adapter.refresh();
  const { change, before, after: marked } = await adapter.content("f");
  assert.deepEqual([change.routine, before], [false, "mine\n"]);
  assert.match((await adapter.decide("f", "accept")).failures[0].reason, /same part/);
  await assert.rejects(adapter.propose("f", marked), /still has conflict markers/);
  await adapter.propose("f", "mine\nagent\n");
  assert.equal(world.read("f"), "mine\n");
  await adapter.decide("f", "accept");
  assert.equal(world.read("f"), "mine\nagent\n");
});

scenario("a question has every answer, and shows what could hide", async (world) => {
  const adapter = await Adapter.open(world);
  const answers = [
    { choice: "refuse", note: "not now" },
    { choice: "bogus" },
    { choice: "project" },
  ];
  adapter.answer = () => answers.shift();
  const results = await adapter.run([sh("ls \u202E\x1B"), sh("ls"), sh("ls"), sh("ls")]);
  assert.doesNotMatch(adapter.asked[0].subject, /[^ -~]/);
  assert.deepEqual(
    adapter.asked[1].choices.map(({ id }) => id),
    ["once", "session", "project", "all", "refuse", "stop"],
  );
  assert.match(results.join(), /says: not now.*refused this call/s);
  assert.match(world.read(".galley/config.toml"), /bash\(ls/);
  assert.equal(adapter.asked.length, 3);
});

scenario("bypass waits until the changes in the draft are decided", async (world) => {
  const adapter = await Adapter.open(world);
  await adapter.run([write("waits", "x")]);
  await adapter.request("session/set_mode", { modeId: "bypass" });
  adapter.answer = () => adapter.decide("waits", "reject").then(() => ({ choice: "once" }));
  await adapter.run([write("lands", "x")]);
  assert.equal(adapter.asked[0].kind, "review");
  assert.deepEqual([world.exists("waits"), world.exists("lands")], [false, true]);
});

scenario("a removed folder is out of reach at once, and its changes are kept", async (world) => {
  const lib = world.path("~/w/lib");
  world.write("~/w/lib/a", "old\n");
  const adapter = await Adapter.open(world);
  adapter.answer = () => ({ choice: "all" });
  const setRoots = (...roots) => adapter.request("_galley/roots", { roots });
  await setRoots(world.project, lib);
  await adapter.run([sh(`echo new > ${lib}/a`)]);
  await assert.rejects(setRoots(world.project, lib, world.home), /home folder/);

  world.model.script = [after(() => void setRoots(world.project), { hangAfter: 0 })];
  assert.equal(await adapter.prompt("go"), "cancelled");
  const [refusal, denied] = await adapter.run([read(`${lib}/a`), sh(`echo x > ${lib}/a`)]);
  assert.match(refusal + denied, /outside[^]*No such file/);
  assert.deepEqual(adapter.status.roots, [world.project]);
  assert.equal(adapter.asked.length, 1);
  assert.ok(adapter.change("lib/a").outOfReach);
  await adapter.decide("lib/a", "accept");
  assert.equal(world.read("~/w/lib/a"), "new\n");
});

scenario("a folder added during a turn holds from the next prompt", async (world) => {
  const lib = world.path("~/w/lib");
  world.write("~/w/lib/a", "text\n");
  world.write("~/w/lib/.galley/config.toml", '[permissions]\nshell = "blocked"\n');
  const adapter = await Adapter.open(world, { mode: "bypass" });
  const add = () => adapter.request("_galley/roots", { roots: [world.project, lib] });
  assert.match((await adapter.run([after(add, read(`${lib}/a`))]))[0], /outside/);
  const [text, blocked] = await adapter.run([read(`${lib}/a`), sh("true"), write("f", "x")]);
  assert.deepEqual([text, world.read("f")], ["1\ttext\n", "x"]);
  assert.match(blocked, /blocked/);
});

scenario("background work is listed, shows its changes and can be stopped", async (world) => {
  const adapter = await Adapter.open(world);
  await adapter.run([sh("sleep 0.3; echo x > late; sleep 300", { background: true })]);
  await until(() => adapter.change("late"));
  const [{ id, title }] = adapter.status.tasks;
  assert.match(title, /sleep 300/);
  await adapter.request("_galley/stopTask", { id });
  await until(() => adapter.status.tasks.length === 0);
  await adapter.run([]);
  assert.match(world.lastMessage(), /user has stopped background command 1/);
});

scenario(
  "findings and changes come back with a session, and a rewind replays it",
  async (world) => {
    const finding = { path: "f", line: 1, quote: "x", severity: "note", explanation: "Odd." };
    await world.run([write("f", "x\n"), call("report_finding", finding)]);
    await world.run([write("g", "y\n")], "-c");
    const adapter = await Adapter.open(world, { sessionId: world.sessionId });
    assert.equal((await adapter.request("_galley/turns")).turns.length, 2);
    assert.deepEqual([adapter.changes.size, adapter.status.findings[0].path], [2, world.path("f")]);
    await adapter.prompt("/rewind 2");
    const reset = adapter.received.findIndex(({ method }) => method === "_galley/reset");
    const replayed = adapter.received.slice(reset).map(({ params }) => params?.update?.title);
    assert.deepEqual(replayed.filter(Boolean).slice(0, 2), ["Write f", "Report f:1"]);
    assert.deepEqual([adapter.changes.size, replayed.includes("Write g")], [1, false]);
  },
);

scenario("diagnostics say which version they describe, within the jail", async (world) => {
  world.commit({ a: "x\n", b: "x\n", ".env": "x\n" });
  world.configure('[permissions]\ndeny = ["file_read(.env)"]\n');
  const adapter = await Adapter.open(world);
  adapter.type("b", "y\n");
  adapter.diagnostics = ["a", "b", ".env", "~/other"].map((name) => ({
    path: world.path(name),
    line: 1,
    severity: "error",
    message: `bad ${name}`,
  }));
  const [, all] = await adapter.run([write("a", "z\n"), call("editor_diagnostics", {})]);
  assert.match(
    all,
    /^a \(.*saved file, WITHOUT your.*\n.*bad a\nb \(.*unsaved text\):\n.*bad b\n$/,
  );
});

scenario("a client that has not advertised the extension gets none of it", async (world) => {
  const editor = await Editor.open(world);
  assert.match((await editor.run([call("editor_diagnostics", {})]))[0], /no tool/);
  await assert.rejects(editor.request("_galley/turns", { sessionId: editor.sessionId }), {
    code: -32601,
  });
  assert.ok(editor.received.every(({ method }) => !method?.startsWith("_")));
});

scenario("a folder that was removed from the session can be deleted", async (world) => {
  world.write("~/w/lib/x", "x");
  const adapter = await Adapter.open(world, { additionalDirectories: [world.path("~/w/lib")] });
  await adapter.run([write("f", "x\n")]);
  await adapter.request("_galley/roots", { roots: [world.project] });
  fs.rmSync(world.path("~/w/lib"), { recursive: true });
  await adapter.decide("f", "accept");
  assert.ok(world.exists("f"));
});

scenario("a refused change of roots leaves the session open", async (world) => {
  const adapter = await Adapter.open(world);
  await adapter.run([write("f", "x\n")]);
  await assert.rejects(adapter.request("_galley/roots", { roots: [world.path("~/none")] }));
  await adapter.request("_galley/turns");
});

scenario("commits are sent again when they come to hold what no file shows", async (world) => {
  world.commit();
  const adapter = await Adapter.open(world, { mode: "draft" });
  await adapter.run([sh("echo committed > f; git add f; git commit -qm 'Add f'")]);
  const sent = adapter.change(".git");
  assert.doesNotMatch((await adapter.content(".git")).description, /\+committed/);
  await adapter.run([read("f"), write("f", "replaced\n")]);
  assert.notEqual(adapter.change(".git"), sent);
  assert.match((await adapter.content(".git")).description, /\+committed/);
});

scenario("an open file that is not well formed is refused", async (world) => {
  const adapter = await Adapter.open(world);
  const send = (openFile) =>
    adapter.request("session/prompt", {
      prompt: [{ type: "text", text: "go" }],
      _meta: { galley: { openFile } },
    });
  await assert.rejects(send({ path: "f" }), /must be absolute/);
  await assert.rejects(send({ path: world.path("f"), line: 0 }), /line must count from 1/);
  assert.deepEqual(world.model.requests, []);
});
