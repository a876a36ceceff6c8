import assert from "node:assert/strict";
import { Adapter } from "../support/adapter.js";
import { Editor } from "../support/editor.js";
import { AUTO, WAIT, sandboxed, use } from "../support/mcp.js";
import {
  HANG,
  cast,
  heard,
  idle,
  inBackground,
  isSleep,
  sleeps,
  start,
  when,
} from "../support/subagents.js";
import { Terminal } from "../support/terminal.js";
import { DONE, call, processesWith, read, scenario, sh, until, write } from "../support/world.js";

scenario("sub-agents work at once in one draft, each from a fresh context", async (world) => {
  const names = ["a", "b", "c", "d"];
  const allAsked = () => names.every((name) => requests[name].length > 0);
  const scripts = names.map((name) => [
    name,
    [when(allAsked, sh(`cat seed > ${name}`)), start(["deeper"]), { text: `Report ${name}.` }],
  ]);
  const main = [write("seed", "x\n"), start([...names, "fifth"]), read("d")];
  const requests = cast(world, { main, ...Object.fromEntries(scripts) });
  const { stdout } = await world.galley("run", "--set", "permissions.shell=auto", "private words");

  assert.doesNotMatch(heard(requests.a), /private words/);
  assert.match(heard(requests.a), /no tool agent_start/);
  const afterwards = JSON.stringify(requests.main[2].messages);
  assert.match(afterwards, /4 sub-agents are running already/);
  for (const name of names) assert.ok(afterwards.includes(`Report ${name}.`));
  assert.match(stdout, / {2}b \$ cat seed > b {2}exit status 0\n/);
  assert.deepEqual(
    [requests.main.at(-1).messages.at(-1).content, world.exists("a")],
    ["1\tx\n", false],
  );
  assert.match((await world.galley("sessions", "export")).stdout, /c: Report/);
});

scenario(
  "a sub-agent cannot use a blocked category, a denied command or other roots",
  async (world) => {
    world.configure('[permissions]\nweb = "blocked"\ndeny = ["bash(rm:*)"]\n');
    const editor = await Editor.open(world, { mode: "bypass" });
    const block = async () => {
      const params = { sessionId: editor.sessionId, configId: "shell", value: "blocked" };
      await editor.request("session/set_config_option", params);
      return sh("touch f");
    };
    const fetch = call("web_fetch", { url: "http://example.test/" });
    const requests = cast(world, {
      main: [start(["a"])],
      a: [fetch, sh("rm x"), read("../x"), block],
    });
    await editor.prompt("go");
    assert.match(heard(requests.a), /blocked web.*denies this.*outside.*blocked shell/);
    assert.ok(!world.exists("f"));
  },
);

scenario(
  "one that was started in plan stays read-only after the plan is approved",
  async (world) => {
    const editor = await Editor.open(world, { mode: "plan" });
    editor.answer = () => "allow_always";
    const late = when(() => world.exists("planned"), write("f", "x"));
    const main = [
      inBackground("a"),
      { text: "A plan." },
      write("planned", "x"),
      call("agent_wait", {}),
    ];
    const requests = cast(world, { main, a: [late, sh("touch f")] });
    await editor.prompt("go");
    assert.match(heard(requests.a), /Nothing can be changed in plan.*Read-only file system/);
    assert.ok(!world.exists("f"));
  },
);

scenario("in bypass, each agent's call lands whole, and can be undone", async (world) => {
  world.commit();
  const commit = (name) =>
    sh(`echo 1 > ${name}; sleep 0.1; git add ${name}; git commit -m ${name}`);
  cast(world, { main: [inBackground("a", "b"), commit("m")], a: [commit("a")], b: [commit("b")] });
  await world.galley("run", "--mode", "bypass", "go");
  assert.equal(world.sh("git status --porcelain; git rev-list --count HEAD"), "4\n");
  await world.galley("rewind", "--yes", "1");
  assert.equal(world.sh("ls; git rev-list --count HEAD"), "1\n");
});

scenario("its question has its name, and a refusal reaches its parent too", async (world) => {
  const requests = cast(world, { main: [start(["tester"])], tester: [sh("make deploy")] });
  const terminal = new Terminal(world, "run", "go");
  assert.match(await terminal.answer("Run it? ", "never deploy\n"), /tester asks:\n\$ make deploy/);
  assert.equal(await terminal.exit(), 0);
  assert.match(heard(requests.tester), /says: never deploy/);
  assert.match(heard(requests.main), /refused this call: make deploy\. never deploy/);
});

scenario("answering stop to a foreground sub-agent stops the turn", async (world) => {
  const editor = await Editor.open(world);
  editor.answer = () => "reject_always";
  const requests = cast(world, { main: [start(["a", "b"])], a: [sh("ls")], b: [HANG] });
  assert.equal(await editor.prompt("go"), "cancelled");
  assert.deepEqual([editor.asked[0].title, requests.main.length], ["a: ls", 1]);
});

scenario("stop ends the foreground ones, and the others go on in sight", async (world) => {
  const adapter = await Adapter.open(world);
  const marker = `${world.top}-front`;
  const main = [inBackground("back", "other"), start(["front"])];
  const back = [
    { ...read("f"), usage: { input: 900, output: 30 } },
    when(() => isStopped, sh("echo x > late")),
    { text: "Back is done." },
  ];
  const requests = cast(world, {
    main,
    back,
    other: [HANG],
    front: [sh(`exec -a ${marker} sleep 300`)],
  });
  let isStopped = false;
  const turn = adapter.prompt("go");
  await until(sleeps(world, marker));
  await until(() => requests.back.length === 2);
  adapter.send({ method: "session/cancel", params: { sessionId: adapter.sessionId } });
  assert.equal(await turn, "cancelled");
  assert.deepEqual(processesWith(marker), []);
  const [first, second, ...rest] = adapter.status.tasks;
  assert.deepEqual(
    [first.kind, first.title, second.id, rest],
    ["agent", "back: Read f", "@other", []],
  );
  assert.equal(first.tokens, 930);

  isStopped = true;
  await until(() => adapter.change("late") && adapter.status.tasks.length === 1);
  const { title, taskId } = adapter.asked.at(-1);
  assert.deepEqual([title, taskId], ["Sub-agent back asks: Run this command?", "@back"]);
  await adapter.request("_galley/stopTask", { id: "@other" });
  await until(() => adapter.status.tasks.length === 0);
  await adapter.prompt("and?");
  assert.match(heard(requests.main), /Back is done\..*other has ended.*It was stopped/);
});

scenario("/tasks stops them all, a fork waits for them, and closing ends them", async (world) => {
  const editor = await Editor.open(world);
  const parent = editor.sessionId;
  const requests = cast(world, {
    main: [inBackground("a", "b"), DONE, inBackground("c")],
    a: [HANG],
    b: [HANG],
    c: [HANG],
  });
  await editor.prompt("go");
  await until(() => requests.a.length + requests.b.length === 2);
  await editor.reopen("fork", parent);
  await assert.rejects(editor.prompt("go"), /is at work/);
  await editor.prompt("/tasks stop all", parent);
  assert.match(editor.text(parent), /Stopping @a.*\nStopping @b/);
  await editor.prompt("go", parent);
  editor.child.stdin.end();
  assert.deepEqual(await editor.child.closed, [0, null]);
});

scenario(
  "a sub-agent's failure is its report, and its findings are the review's",
  async (world) => {
    world.commit();
    world.write("f", "bug\n");
    const finding = { path: "f", line: 1, quote: "bug", severity: "error", explanation: "A bug." };
    const a = [call("report_finding", finding), { status: 401 }];
    const requests = cast(world, { main: [start(["a"])], a });
    const { status, stdout } = await world.attempt("review");
    assert.deepEqual([status, stdout], [4, "f:1: error: A bug. [1]\n"]);
    assert.match(heard(requests.main), /a has ended.*401/);
  },
);

scenario("filesystem auto does not land what a running sub-agent wrote before", async (world) => {
  const adapter = await Adapter.open(world);
  const marker = `${world.top}-nap`;
  cast(world, { main: [inBackground("a")], a: [sh(`echo x > f; exec -a ${marker} sleep 300`)] });
  await adapter.prompt("go");
  await until(sleeps(world, marker));
  assert.match(adapter.asked[0].detail, /wait for your review/);
  await adapter.prompt("/permissions filesystem auto");
  await adapter.prompt("hello");
  for (const pid of processesWith(marker).filter((each) => isSleep(world, each)))
    process.kill(Number(pid));
  await idle(adapter);
  assert.ok(!world.exists("f"), "f landed unreviewed");
});

scenario("a sub-agent from plan cannot write through a sandboxed server", async (world) => {
  world.configure(AUTO + sandboxed(world, "s", { more: 'read_only = ["write"]' }));
  const adapter = await Adapter.open(world, { mode: "plan" });
  adapter.answer = () => ({ choice: "all" });
  const late = when(() => world.exists("planned"), use("s", "write", { path: "f" }));
  const main = [WAIT, inBackground("a"), { text: "A plan." }, WAIT, write("planned", "x")];
  const requests = cast(world, { main: [...main, call("agent_wait", {})], a: [late] });
  await adapter.prompt("go");
  assert.match(requests.main[1].messages.at(-1).content, /^s: ready/);
  assert.ok(!world.exists("f"), "a read-only sub-agent's write landed");
});

scenario(
  "a sub-agent from before a switch to bypass still has its commit reviewed",
  async (world) => {
    world.commit({ f: "1\n" });
    world.write("f", "2\n");
    const adapter = await Adapter.open(world);
    let go = false;
    cast(world, {
      main: [inBackground("a")],
      a: [when(() => go, sh("git commit -am two"))],
    });
    await adapter.prompt("go");
    await adapter.request("session/set_mode", { modeId: "bypass" });
    go = true;
    await idle(adapter);
    assert.equal(world.sh("git rev-list --count HEAD"), "1\n");
    await adapter.decide(".git", "accept");
    assert.equal(world.sh("git rev-list --count HEAD"), "2\n");
  },
);

scenario("a running sub-agent is told what the user rejects", async (world) => {
  const adapter = await Adapter.open(world);
  let go = false;
  const requests = cast(world, {
    main: [inBackground("a")],
    a: [write("f", "x\n"), when(() => go, sh("true"))],
  });
  await adapter.prompt("go");
  await until(() => adapter.change("f"));
  await adapter.decide("f", "reject", { note: "never make f" });
  go = true;
  await idle(adapter);
  assert.ok(heard(requests.a).includes("never make f"), "it was not told");
});

scenario("a host allowed for the session's fetches holds for all its agents", async (world) => {
  const adapter = await Adapter.open(world);
  adapter.answer = () => ({ choice: "session" });
  const fetch = call("web_fetch", { url: world.model.url + "/models" });
  cast(world, { main: [start(["a"]), fetch], a: [fetch] });
  await adapter.prompt("go");
  const asked = adapter.asked.filter(({ detail }) => /wants to reach/.test(detail));
  assert.equal(asked.length, 1, JSON.stringify(adapter.asked.map(({ choices }) => choices[1])));
});

scenario("a rewind that stops an earlier turn's sub-agent says so", async (world) => {
  const adapter = await Adapter.open(world);
  const requests = cast(world, { main: [inBackground("a")], a: [{ hangAfter: 0 }] });
  await adapter.prompt("go");
  await adapter.prompt("two");
  await adapter.prompt("/rewind 2");
  await adapter.prompt("three");
  assert.ok(
    /sub-agents were stopped/.test(heard(requests.main)),
    "the model still expects its report",
  );
});

scenario("a rejection keeps what a sub-agent wrote after it was shown", async (world) => {
  const editor = await Editor.open(world);
  const marker = `${world.top}-nap`;
  const shown = () => editor.reviewed().length > 0;
  editor.answer = async ({ kind }) => {
    if (kind === "execute") return "allow_once";
    if (editor.reviewed().length > 1) return undefined;
    await until(sleeps(world, marker));
    return "reject_once";
  };
  cast(world, {
    main: [write("f", "main\n"), inBackground("a")],
    a: [when(shown, sh(`echo unseen >> f; exec -a ${marker} sleep 300`))],
  });
  await editor.prompt("go");
  assert.equal(editor.reviewed()[1].content[0].newText, "main\nunseen\n");
});

scenario("/review waits for sub-agents, whose mode it would change", async (world) => {
  const editor = await Editor.open(world);
  cast(world, { main: [inBackground("a")], a: [HANG] });
  await editor.prompt("go");
  await assert.rejects(editor.prompt("/review"), /Sub-agents are at work/);
});

scenario("Ctrl-C stops galley run while a background sub-agent asks", async (world) => {
  const isAsking = () => terminal.text.includes("Run it? ");
  const main = [inBackground("a"), when(isAsking, { text: "Meanwhile." })];
  cast(world, { main, a: [sh("ls")] });
  const terminal = new Terminal(world, "run", "go");
  await terminal.answer("Run it? ", "\x03");
  assert.equal(await terminal.exit(), 130);
});
