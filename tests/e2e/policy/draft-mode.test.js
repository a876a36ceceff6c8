import assert from "node:assert/strict";
import { Adapter } from "../support/adapter.js";
import { Editor } from "../support/editor.js";
import { withoutAnySandbox } from "../support/machines.js";
import { stdio, use, WAIT } from "../support/mcp.js";
import { online, serveWheel } from "../support/network.js";
import { cast, start } from "../support/subagents.js";
import { Terminal } from "../support/terminal.js";
import { call, DONE, edit, scenario, sh, write } from "../support/world.js";

const PLAN = { text: "The plan." };
const modeOf = (editor) => editor.updatesOf("current_mode_update").at(-1)?.currentModeId;
const subjects = (adapter) => adapter.asked.map(({ subject }) => subject);

online("a day's work in draft mode asks only about a new host", async (world, internet) => {
  const wheel = serveWheel(world, internet);
  world.commit({ "app.py": "print(1 - 1)\n", ".gitignore": "lib/\n" });
  const before = world.snapshot();
  const adapter = await Adapter.open(world, { mode: "draft" });
  const pip = "python3 -m pip install -q --isolated --disable-pip-version-check --no-index";
  const results = await adapter.run([
    sh("git status --short && git log --oneline | head -5; for f in *.py; do wc -l $f; done"),
    edit("app.py", "1 - 1", "1 + 1"),
    sh('CI=1 python3 app.py > "$TMPDIR/log" 2>&1; test "$(cat "$TMPDIR/log")" = 2'),
    sh(`${pip} -t lib http://site.test/${wheel} && cat > requirements.txt <<'EOF'\ntiny\nEOF`),
    sh("exec python3 -m http.server 0 --bind 127.0.0.1", { background: true }),
    sh("PYTHONPATH=lib python3 -c 'import tiny' && git status --short"),
  ]);
  for (const result of results) assert.doesNotMatch(result, /Not run|exit status [1-9]/);
  assert.match(results.at(-1), /^fetched\n M app.py\n\?\? requirements.txt\n/);
  assert.deepEqual(subjects(adapter), ["site.test"]);
  assert.match(world.lastRequest(), /Mode: draft/);
  assert.deepEqual(world.snapshot(), before);
});

scenario("draft mode still asks about what acts outside the draft", async (world) => {
  const rules = '[permissions]\nweb = "ask"\nask = ["bash(touch:*)"]\ndeny = ["bash(rm:*)"]\n';
  world.configure(rules + stdio(world, "s"));
  const adapter = await Adapter.open(world, { mode: "draft" });
  adapter.answer = () => ({ choice: "refuse" });
  const results = await adapter.run([
    WAIT,
    use("s", "write", { path: world.path("made") }),
    sh("touch f"),
    sh("true", { unsandboxed: true, reason: "a test" }),
    call("web_fetch", { url: "http://site.invalid/" }),
    sh("rm f"),
  ]);
  assert.equal(adapter.asked.length, 4);
  assert.ok(!world.exists("made"));
  for (const { choices } of adapter.asked) assert.ok(choices.every(({ id }) => id !== "all"));
  assert.match(results.at(-1), /denies this/);
});

scenario("with no sandbox, draft mode asks before each command", async (world) => {
  withoutAnySandbox(world);
  const adapter = await Adapter.open(world, { mode: "draft" });
  await adapter.run([sh("true")]);
  assert.match(adapter.asked[0].detail, /There is no sandbox/);
  assert.ok(adapter.asked[0].choices.every(({ id }) => id !== "all"));
});

scenario("a card switches to draft mode, for sub-agents too", async (world) => {
  const editor = await Editor.open(world);
  editor.answer = (request) => {
    // The SDK's client picks by kind, so this leaves only the option for draft mode.
    const draft = request.options.filter(({ optionId }) => optionId === "draft");
    request.options.splice(0, Infinity, ...draft);
    return "allow_always";
  };
  cast(world, { main: [sh("echo 1"), start(["a"])], a: [sh("date > f")] });
  await editor.prompt("go");
  assert.equal(modeOf(editor), "draft");
  assert.deepEqual(
    editor.asked.map(({ title }) => title),
    ["echo 1", "Create f"],
  );
  assert.ok(!world.exists("f"));
});

scenario("a card never ends a read-only mode", async (world) => {
  const adapter = await Adapter.open(world);
  adapter.answer = async () => {
    await adapter.request("session/set_mode", { modeId: "review" });
    return { choice: "all" };
  };
  const results = await adapter.run([sh("touch f"), sh("touch g"), sh("touch h")]);
  assert.match(results[0], /stricter mode/);
  assert.match(results[2], /The workspace is read-only in this mode/);
  assert.deepEqual(
    adapter.asked.map(({ choices }) => choices.find(({ id }) => id === "all").label),
    [
      "Allow, and switch to draft mode: sandboxed commands run unasked",
      "Allow all sandboxed commands for this session",
    ],
  );
});

scenario("each front end can carry out a plan in draft mode", async (world) => {
  const script = () => (world.model.script = [PLAN, sh("echo ran"), DONE]);
  script();
  const adapter = await Adapter.open(world, { mode: "plan" });
  adapter.answer = () => ({ choice: "draft" });
  await adapter.prompt("go");
  assert.equal(adapter.asked.length, 1);
  assert.match(world.results()[0], /^ran/);

  script();
  const editor = await Editor.open(world, { mode: "plan" });
  editor.answer = ({ options }) => {
    options.reverse();
    return "allow_always";
  };
  await editor.prompt("go");
  assert.equal(modeOf(editor), "draft");

  script();
  const terminal = new Terminal(world, "run", "--mode", "plan", "go");
  assert.match(await terminal.answer("Carry out this plan? ", "d\n"), /d yes, .*\(draft\)/);
  assert.equal(await terminal.exit(), 0);
  assert.match(world.results()[0], /^ran/);
});

scenario("bypass falls back to draft mode, if the session came from that", async (world) => {
  const editor = await Editor.open(world, { mode: "draft" });
  editor.answer = () => undefined;
  await editor.run([write("f", "waits")]);
  await editor.setMode("bypass");
  assert.match((await editor.run([sh("echo ran")])).at(-1), /^ran/);
  assert.match(editor.text(), /Staying in draft mode/);
  assert.ok(!world.exists("f"));

  await editor.setMode("bypass");
  await editor.request("session/close", { sessionId: editor.sessionId });
  await editor.reopen("resume", editor.sessionId);
  assert.equal(editor.session.modes.currentModeId, "draft");
});

scenario("/fix goes back to draft mode", async (world) => {
  world.commit({ f: "1\n" });
  world.write("f", "2\n");
  const editor = await Editor.open(world, { mode: "draft" });
  await editor.setMode("review");
  const finding = { path: "f", line: 1, quote: "2", severity: "error", explanation: "Wrong." };
  world.model.script = [call("report_finding", finding), DONE, DONE];
  await editor.prompt("/review");
  await editor.prompt("/fix 1");
  assert.equal(modeOf(editor), "draft");
});

scenario("filesystem = auto goes on landing when a card switches to draft mode", async (world) => {
  world.configure('[permissions]\nfilesystem = "auto"\n');
  const adapter = await Adapter.open(world);
  adapter.answer = () => ({ choice: "all" });
  await adapter.run([sh("touch f"), sh("touch g")]);
  assert.deepEqual(subjects(adapter), ["touch f"]);
  assert.ok(world.exists("f") && world.exists("g"));
});

scenario("agent.mode sets the mode of new sessions, but not from a project", async (world) => {
  const start = async (user, project, ...args) => {
    world.configure(`[agent]\nmode = "${user}"\n`);
    world.write(".galley/config.toml", project ? `[agent]\nmode = "${project}"\n` : "");
    if (args[0] === "trust") await world.galley(args.shift(), "--yes");
    await world.run([], ...args);
    return world
      .lastRequest()
      .match(/(?<=Mode: )\w+/g)
      .at(-1);
  };
  assert.equal(await start("draft"), "draft");
  assert.equal(await start("bypass", "", "-c"), "draft");
  assert.equal(await start("bypass"), "bypass");
  assert.equal(await start("draft", "", "--mode", "ask"), "ask");
  assert.equal(await start("ask", "draft"), "ask");
  assert.equal(await start("ask", "bypass", "trust"), "ask");
  assert.match(JSON.stringify(world.events), /config.toml:2: agent.mode is ignored/);
  const { stderr } = await world.attempt("run", "--set", "agent.mode=auto", "go");
  assert.match(stderr, /agent\.mode must be "plan" or "ask" or "draft"/);
});

scenario("a rule covers the cd, the redirections and the filters around it", async (world) => {
  world.configure('[permissions]\nallow = ["bash(echo:*)"]\nask = ["bash(wc:*)"]\n');
  world.write("src/f", "x\n");
  world.sh("ln -s src inside; ln -s /usr outside");
  const adapter = await Adapter.open(world);
  await adapter.run([sh("ln -s /etc new")]);
  const covered = [
    "cd src && echo a 2>&1 | grep -n a | tail -3",
    `cd ${world.project}/inside; echo a >/dev/null`,
  ];
  const others = ["cd outside && echo", "cd new && echo", "echo | tail src/f", "echo | wc -l"];
  const results = await adapter.run([...covered, ...others].map((command) => sh(command)));
  assert.match(results[0], /^1:a\n/);
  assert.deepEqual(subjects(adapter).slice(1), others);
});

scenario(
  "with no sandbox a cd needs a rule, since it may lead to the real files",
  async (world) => {
    withoutAnySandbox(world);
    world.configure('[permissions]\nallow = ["bash(touch:*)"]\n');
    world.sh(`ln -s ${world.project} ~/alias`);
    const results = await world.run([sh("touch f"), sh(`cd ${world.path("~/alias")} && touch g`)]);
    assert.match(results[0], /exit status 0/);
    assert.match(results[1], /nobody is there to ask/);
    assert.deepEqual(Object.keys(world.snapshot()), ["."]);
  },
);
