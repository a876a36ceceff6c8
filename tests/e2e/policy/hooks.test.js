import assert from "node:assert/strict";
import { Adapter } from "../support/adapter.js";
import { waitForOutput } from "../support/gates.js";
import { withoutAnySandbox } from "../support/machines.js";
import { cast, heard, start } from "../support/subagents.js";
import { DONE, edit, processesWith, read, scenario, sh, until, write } from "../support/world.js";

const hook = (name, event, command, more = "") =>
  `[hooks.${name}]\nevent = "${event}"\ncommand = ${JSON.stringify(command)}\n${more}\n`;
const FORMAT = hook(
  "format",
  "after_tool",
  `sed -i "s/'/\\"/g" "$GALLEY_FILE"`,
  'match = ["file_edit(*.py)"]',
);
const shown = (world) => JSON.stringify(world.events);

scenario(
  "a formatter's changes wait for review, and the model can go on editing",
  async (world) => {
    world.configure(FORMAT);
    const name = "a b; $(touch x).py";
    const results = await world.run([
      write(name, "a = 'x'\n"),
      edit(name, 'a = "x"', "a = 'y'"),
      write(name, "b = 'z'\n"),
      write("notes.txt", "'kept'\n"),
    ]);
    assert.match(results[0], /A hook has changed .*\.py:\n@@.*\n-a = 'x'\n\+a = "x"/);
    assert.match(results[1], /^Edited/);
    assert.match(results[2], /^Rewrote/);
    assert.deepEqual(Object.keys(world.snapshot()), ["."]);
    await world.galley("land");
    assert.deepEqual(Object.keys(world.snapshot()), [".", name, "notes.txt"]);
    assert.deepEqual([world.read(name), world.read("notes.txt")], ['b = "z"\n', "'kept'\n"]);
  },
);

scenario("in bypass, an edit and its formatting land and are undone together", async (world) => {
  world.configure(FORMAT);
  world.write("a.py", "a = 1\r\n");
  await world.run([edit("a.py", "1", "'x'")], "--mode", "bypass");
  assert.equal(world.read("a.py"), 'a = "x"\r\n');
  await world.galley("undo");
  assert.equal(world.read("a.py"), "a = 1\r\n");
});

scenario("a formatter keeps what the user has typed and not saved", async (world) => {
  world.configure(FORMAT);
  world.write("a.py", "a = 1\n\n\n\n\nb = 2\n");
  const adapter = await Adapter.open(world);
  adapter.type("a.py", "a = 1\n\n\n\n\nb = 3\n");
  const results = await adapter.run([edit("a.py", "1", "'x'"), edit("a.py", '"x"', "'y'")]);
  assert.match(results[1], /^Edited/);
  await adapter.decide("a.py", "accept");
  assert.equal(adapter.buffer("a.py"), 'a = "y"\n\n\n\n\nb = 3\n');
});

scenario("a hook refuses a call before the user is asked, and gets it as data", async (world) => {
  const guard = hook("guard", "before_tool", "cat /dev/stdin; exit 2", 'match = ["bash(rm:*)"]');
  world.configure(guard + hook("after", "after_tool", "cat; exit 2"));
  const adapter = await Adapter.open(world);
  const command = "env rm '\"; $(touch x)'";
  const [refused, allowed] = await adapter.run([sh(command), sh("echo hi")]);
  const inputIn = (text) => JSON.parse(text.match(/\{.*\}/)[0]);
  assert.match(refused, /^Not run: the user's hook guard refuses this call:/);
  assert.deepEqual(inputIn(refused), {
    event: "before_tool",
    session_id: adapter.sessionId,
    mode: "ask",
    tool_name: "shell_execute",
    tool_input: { command },
  });
  assert.equal(inputIn(allowed).tool_response, "hi\n[exit status 0]");
  assert.deepEqual(
    adapter.asked.map(({ subject }) => subject),
    ["echo hi"],
  );
  assert.equal(adapter.changes.size, 0);
});

scenario("a hook's failure is shown, and a broken guard lets nothing through", async (world) => {
  world.configure(
    hook("guard", "before_tool", "./missing", 'match = ["bash"]') +
      hook("slow", "after_tool", "sleep 600", "timeout_s = 1"),
  );
  const results = await world.run([sh("touch ran"), write("big", "x\n".repeat(400_000))]);
  assert.match(results[0], /^Not run: the user's hook guard did not finish: exit status 127/);
  assert.match(results[1], /^Created big/);
  assert.match(
    shown(world),
    /The hook guard \(\S+config.toml:2\) failed: exit status 127.*missing/,
  );
  assert.match(shown(world), /The hook slow .* failed: it ran for over 1 s/);
  assert.equal(world.waiting.length, 1);
});

scenario("hooks run in the order of their file, sandboxed, and are masked", async (world) => {
  const secret = "hunter2-0123456789abcdef";
  world.write(".env", `API_TOKEN=${secret}\n`);
  world.write("~/private", "diary");
  world.configure(
    hook("z", "after_tool", "cat .env; exit 2") +
      hook("a", "after_tool", `cat ${world.path("~/private")} .env; exit 2`),
  );
  const [result] = await world.run([sh("true")]);
  assert.match(result, /hook z objects: API_TOKEN=[^]*hook a objects:/);
  for (const text of [world.lastRequest(), shown(world)])
    assert.doesNotMatch(text, new RegExp(`${secret}|diary`));
});

scenario("a hook at the end of a turn sends the model back, but not for ever", async (world) => {
  world.configure(hook("tests", "turn_end", "touch checked; test -e fixed || { cat; exit 2; }"));
  await world.run([DONE, write("fixed", "")]);
  assert.match(world.lastRequest(), /hook tests says that you are not done: .*active":false/);
  assert.match(shown(world), /It objects: /);
  assert.equal(world.waiting.length, 2);

  const before = world.model.requests.length;
  await world.run([DONE, DONE, DONE]);
  assert.equal(world.model.requests.length - before, 4);
  assert.match(world.lastMessage(), /"stop_hook_active":true/);
  assert.match(shown(world), /hooks have sent the model back 3 times/);
  assert.equal(world.waiting.length, 1);
});

scenario("stopping a turn stops its hook, and nothing half-done lands", async (world) => {
  const marker = `600.${process.pid}`;
  world.configure(hook("tests", "turn_end", `touch half; exec sleep ${marker}`));
  const adapter = await Adapter.open(world, { mode: "bypass" });
  world.model.script = [DONE];
  const turn = adapter.prompt("go");
  await waitForOutput(adapter, "Hook tests");
  await until(() => processesWith(`sleep\0${marker}`).length > 0);
  adapter.send({ method: "session/cancel", params: { sessionId: adapter.sessionId } });
  assert.equal(await turn, "cancelled");
  await until(() => adapter.change("half"));
  assert.ok(!world.exists("half"));
});

scenario("hooks write nothing in a read-only mode", async (world) => {
  world.write("f", "x");
  world.configure(hook("a", "before_tool", "touch g || exit 2") + hook("b", "turn_end", "exit 2"));
  const [result] = await world.run([read("f")], "--mode", "review");
  assert.match(result, /Read-only file system|Permission denied/);
  assert.deepEqual(world.waiting, []);
});

scenario("a project's hooks need trust, and leave the user's in force", async (world) => {
  world.configure(hook("check", "after_tool", "echo mine; exit 2"));
  world.write(".galley/config.toml", hook("check", "after_tool", "echo theirs; exit 2"));
  assert.doesNotMatch((await world.run([sh("true")]))[0], /theirs/);
  assert.match(shown(world), /not trusted.*Ignored: hooks\.check\. /);
  await world.galley("trust", "--yes");
  assert.match((await world.run([sh("true")]))[0], /mine[^]*theirs/);

  world.write("~/w/other/f", "");
  const [result] = await world.run([read(world.path("~/w/other/f"))], "--add-dir", "../other");
  assert.match(result, /mine/);
  assert.doesNotMatch(result, /theirs/);
});

scenario("hooks apply to sub-agents", async (world) => {
  const guard = hook("guard", "before_tool", "cat; exit 2", 'match = ["bash"]');
  const atEnd = hook("end", "turn_end", `grep -o '"agent":"[a-z]*"' >> ended || true`);
  world.configure(FORMAT + guard + atEnd);
  const requests = cast(world, {
    main: [start(["a", "b"])],
    a: [sh("true"), write("a.py", "'x'")],
    b: [],
  });
  await world.galley("run", "--mode", "draft", "go");
  assert.match(heard(requests.a), /hook guard refuses this call.*agent\\":\\"a/);
  await world.galley("land");
  assert.deepEqual([world.read("a.py"), world.read("ended")], ['"x"', '"agent":"a"\n']);
});

scenario("with no sandbox, a hook asks like any command", async (world) => {
  withoutAnySandbox(world);
  const outside = world.path("~/ran");
  world.configure(hook("a", "after_tool", `touch ${outside}`));
  await world.run([write("f", "x")], "--mode", "draft");
  assert.match(shown(world), /failed: with no sandbox it needs approval/);
  assert.ok(!world.exists("~/ran"));

  const adapter = await Adapter.open(world);
  await adapter.run([write("f", "x")]);
  assert.equal(adapter.asked[0].subject, `touch ${outside}`);
  assert.ok(world.exists("~/ran"));
});

scenario("a hook that is set up wrongly is an error that names the place", async (world) => {
  for (const [toml, message] of [
    [hook("a", "PostToolUse", "x"), /:2: hooks\.a\.event must be "before_tool" or/],
    ['[hooks.a]\ncommand = "x"', /:2: hooks\.a needs an event/],
    [hook("a", "turn_end", " "), /hooks\.a needs a command/],
    [hook("a", "turn_end", "x", 'match = ["bash"]'), /takes no match/],
    [hook("a", "after_tool", "x", 'match = ["Edit"]'), /:4: .*"Edit", which names no tool/],
    [hook("a", "after_tool", "x", "timeout = 1"), /has event, match, command and timeout_s/],
    ['[[hooks]]\ncommand = "x"', /A hook is \[hooks\.NAME\]/],
  ]) {
    world.configure(toml);
    assert.match((await world.attempt("run", "go")).stderr, message);
  }
});
