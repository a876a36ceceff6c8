// What the user and other agents can do while a call runs. CI runs this under the sanitizers too.
import assert from "node:assert/strict";
import { Adapter } from "../support/adapter.js";
import { openGate, waitAtGate } from "../support/gates.js";
import { never } from "../support/replies.js";
import { cast, heard, idle, inBackground, start, when } from "../support/subagents.js";
import { DONE, call, edit, scenario, sh, until, write } from "../support/world.js";

const cancel = (adapter) =>
  adapter.send({ method: "session/cancel", params: { sessionId: adapter.sessionId } });

/** A command that goes on once each of `names` has begun. They all share one /tmp. */
const meet = (name, names) =>
  `touch "$TMPDIR/${name}"; for n in ${names.join(" ")}; do ` +
  `until [ -e "$TMPDIR/$n" ]; do sleep 0.02; done; done`;

const PAUSE = `echo waiting; ${waitAtGate()}`;

const isWaiting = (adapter) => () => JSON.stringify(adapter.received).includes('"waiting\\n"');

/** Lists, diffs and accepts the change to `done`, as an editor does. */
async function reviewMeanwhile(world, adapter) {
  await adapter.refresh();
  assert.equal((await adapter.content("done")).after, "done\n");
  await adapter.decide("done", "accept");
  assert.equal(world.read("done"), "done\n");
}

scenario(
  "the editor reviews and stops while an edit's read is being asked about",
  async (world) => {
    world.configure('[permissions]\nask = ["file_read(x)"]\n');
    world.write("x", "old\n");
    const adapter = await Adapter.open(world);
    adapter.answer = never;
    world.model.script = [write("done", "done\n"), edit("x", "old", "new")];
    const turn = adapter.prompt("go");
    await until(() => adapter.asked.length === 1);
    await reviewMeanwhile(world, adapter);
    cancel(adapter);
    assert.equal(await turn, "cancelled");
    assert.equal(adapter.change("x"), undefined);
  },
);

scenario("the editor reviews and stops during a search that never ends", async (world) => {
  world.write("~/bin/rg", "#!/bin/sh\nexec sleep 1000\n");
  world.sh("chmod +x ~/bin/rg");
  world.env.PATH = `${world.path("~/bin")}:${world.env.PATH}`;
  const adapter = await Adapter.open(world);
  world.model.script = [write("done", "done\n"), call("file_search", { pattern: "x" })];
  const turn = adapter.prompt("go");
  const started = () =>
    adapter.sent("session/update").filter(({ update }) => update.status === "in_progress");
  await until(() => started().length === 2);
  await reviewMeanwhile(world, adapter);
  cancel(adapter);
  assert.equal(await turn, "cancelled");
});

scenario("a stop does not queue behind a request that is still being answered", async (world) => {
  world.write("f", "old\n");
  const adapter = await Adapter.open(world);
  await adapter.run([write("f", "new\n")]);
  const other = (await adapter.request("session/new", { cwd: world.project, mcpServers: [] }))
    .sessionId;
  world.model.script = [{ hangAfter: 0 }];
  const requests = world.model.requests.length;
  const prompt = [{ type: "text", text: "go" }];
  const turn = adapter.request("session/prompt", { sessionId: other, prompt });
  await until(() => world.model.requests.length > requests);

  // The landing asks for the unsaved buffers, and gets them only once the turn has stopped.
  let queued;
  adapter.beforeListing = () => {
    queued = adapter.request("session/prompt", { sessionId: other, prompt });
    adapter.send({ method: "session/cancel", params: { sessionId: other } });
    return turn;
  };
  assert.deepEqual((await adapter.decide("f", "accept")).failures, []);
  assert.deepEqual(
    [(await turn).stopReason, (await queued).stopReason],
    ["cancelled", "cancelled"],
  );
  assert.equal(world.model.requests.length, requests + 1);
  assert.equal(world.read("f"), "new\n");
});

scenario(
  "the editor decides while git holds its locks, and the commit still lands",
  async (world) => {
    world.commit({ f: "1\n" });
    const adapter = await Adapter.open(world, { mode: "bypass" });
    await adapter.run([write("first", "1\n")]);
    const editor = `GIT_EDITOR='${PAUSE}; echo two >'`;
    world.model.script = [sh(`echo 2 > f; ${editor} git commit -qa`), DONE];
    const turn = adapter.prompt("go");
    await until(isWaiting(adapter));
    assert.match((await adapter.request("_galley/undo")).summary, /first/);
    assert.equal(world.read("f"), "1\n");
    openGate(world);
    assert.equal(await turn, "end_turn");
    assert.equal(world.sh("git log --format=%s; git status --porcelain; cat f"), "two\nstart\n2\n");
  },
);

for (const mode of ["ask", "bypass"]) {
  scenario(`in ${mode}, three sub-agents' commands run at the same time`, async (world) => {
    const names = ["a", "b", "c"];
    const scripts = names.map((name) => [
      name,
      [sh(`${meet(name, names)}; echo ${name} > ${name}`)],
    ]);
    cast(world, { main: [start(names)], ...Object.fromEntries(scripts) });
    await world.galley("run", "--mode", mode, "--set", "permissions.shell=auto", "go");
    assert.equal(world.exists("a"), mode === "bypass");
    if (mode === "ask") await world.galley("land");
    assert.equal(world.sh("cat a b c"), "a\nb\nc\n");
  });
}

scenario("in bypass, nothing lands until every overlapping command has ended", async (world) => {
  const adapter = await Adapter.open(world, { mode: "bypass" });
  const slow = sh(`echo half > slow; ${meet("a", [])}; ${PAUSE}; echo whole > slow`);
  const requests = cast(world, {
    main: [inBackground("a"), sh(`${meet("main", ["a"])}; echo quick > quick`)],
    a: [slow],
  });
  await adapter.prompt("go");
  assert.deepEqual(Object.keys(world.snapshot()), ["."], heard(requests.main));
  openGate(world);
  await idle(adapter);
  assert.equal(world.sh("cat slow quick"), "whole\nquick\n");
});

scenario("a running command's half-written file is not offered, but is searched", async (world) => {
  world.configure('[permissions]\nshell = "auto"\n');
  world.commit({ "sub/f": "old\n" });
  const adapter = await Adapter.open(world);
  const requests = cast(world, {
    main: [
      inBackground("a"),
      sh(`${meet("main", ["a"])}; echo needle > sub/g`),
      call("file_search", { pattern: "needle" }),
    ],
    a: [sh(`{ echo half; ${meet("a", [])}; ${PAUSE} >&2; echo rest; } > f`)],
  });
  await adapter.prompt("go");
  assert.match(heard(requests.main), /sub\/g/);
  assert.match((await world.galley("land")).stdout, /No change waits/);
  openGate(world);
  await idle(adapter);
  await world.galley("land");
  assert.equal(world.sh("cat f sub/g"), "half\nwaiting\nrest\nneedle\n");
});

scenario("an edit waits for another agent's command, which would write over it", async (world) => {
  world.configure('[permissions]\nshell = "auto"\n');
  world.commit({ f: "first\nlast\n" });
  const adapter = await Adapter.open(world);
  cast(world, {
    main: [inBackground("a"), sh(meet("main", ["a"])), edit("f", "last", "edited")],
    a: [sh(`text=$(cat f); ${meet("a", [])}; ${PAUSE}; echo "\${text/first/formatted}" > f`)],
  });
  const turn = adapter.prompt("go");
  await until(() => JSON.stringify(adapter.received).includes("Edit f"));
  openGate(world);
  await turn;
  await idle(adapter);
  assert.equal((await adapter.content("f")).after, "formatted\nedited\n");
});

scenario("overlapping commands' git data never replaces the user's commit", async (world) => {
  world.commit({ f: "1\n" });
  const adapter = await Adapter.open(world, { mode: "bypass" });
  let hasAmended = false;
  cast(world, {
    main: [
      inBackground("a"),
      sh(`echo 2 > f; sh -c 'git commit -qam agent'; echo waiting; ${meet("main", ["a"])}`),
    ],
    a: [when(() => hasAmended, sh(`${meet("a", [])}; ${PAUSE}`))],
  });
  const turn = adapter.prompt("go");
  await until(isWaiting(adapter));
  world.sh("git commit -q --amend --only -m reworded");
  hasAmended = true;
  await turn;
  openGate(world);
  await idle(adapter);
  assert.equal(world.sh("git log --format=%s; cat f"), "reworded\n1\n");
  assert.match(adapter.change(".git").conflict, /you have committed/);
  assert.ok(adapter.change("f"));
});

scenario("after a stop, another command's stash waits with its files", async (world) => {
  world.commit({ f: "1\n" });
  world.write("f", "mine\n");
  const adapter = await Adapter.open(world, { mode: "bypass" });
  cast(world, {
    main: [inBackground("a"), sh(`${meet("main", ["a"])}; sh -c 'git stash'`)],
    a: [sh(`${meet("a", [])}; ${PAUSE}`)],
  });
  await adapter.prompt("go");
  await adapter.request("_galley/stopTask", { id: "@a" });
  await idle(adapter);
  assert.equal(world.sh("git stash list; cat f"), "mine\n");
  await world.galley("land");
  assert.equal(world.sh("git show stash:f; cat f"), "mine\n1\n");
});

scenario("a commit is not undone beneath a command that builds on it", async (world) => {
  world.commit({ f: "1\n" });
  const adapter = await Adapter.open(world, { mode: "bypass" });
  await adapter.run([sh("echo 2 > f; git commit -qam two")]);
  world.model.script = [sh(`echo 3 > f; git commit -qam three; ${PAUSE}`), DONE];
  const turn = adapter.prompt("go");
  await until(isWaiting(adapter));
  await assert.rejects(adapter.request("_galley/undo"), /a running command may use/);
  openGate(world);
  await turn;
  assert.equal(world.sh("git log --format=%s; cat f"), "three\ntwo\nstart\n3\n");
});

scenario("an approved commit never lands another agent's running command", async (world) => {
  world.commit({ f: "1\n" });
  world.write("f", "2\n");
  const adapter = await Adapter.open(world);
  const isRunning = () => adapter.asked.length === 1;
  cast(world, {
    main: [inBackground("a"), when(isRunning, sh("git commit -am two"))],
    a: [sh(`echo unreviewed > g; ${PAUSE}`)],
  });
  const turn = adapter.prompt("go");
  await until(() => JSON.stringify(adapter.received).includes("git commit -am two"));
  openGate(world);
  await turn;
  assert.match(adapter.asked[1].detail, /wait for your review/);
  assert.ok(adapter.change("g") && !world.exists("g"));
});

scenario(
  "one answer for the session settles the same question from other agents",
  async (world) => {
    const names = ["a", "b", "c"];
    const adapter = await Adapter.open(world);
    const requests = cast(world, {
      main: [start(names)],
      ...Object.fromEntries(names.map((name) => [name, [sh("ls")]])),
    });
    adapter.answer = when(() => names.every((name) => requests[name].length > 0), {
      choice: "session",
    });
    await adapter.prompt("go");
    assert.equal(adapter.asked.length, 1);
    for (const name of names) assert.match(heard(requests[name]), /exit status 0/);
  },
);

scenario("findings that sub-agents report at once get a number each", async (world) => {
  world.commit();
  world.write("f", "bug\n");
  const names = ["a", "b", "c", "d"];
  const finding = (explanation) =>
    call("report_finding", { path: "f", line: 1, quote: "bug", severity: "note", explanation });
  const allAsked = () => names.every((name) => requests[name].length > 0);
  const scripts = names.map((name) => [name, [when(allAsked, finding(name))]]);
  const requests = cast(world, { main: [start(names)], ...Object.fromEntries(scripts) });
  const { findings } = JSON.parse((await world.galley("review", "--format", "json")).stdout);
  assert.deepEqual(
    findings.map(({ number }) => number),
    [1, 2, 3, 4],
  );
});

scenario("agents, the editor and the terminal all work on one draft at once", async (world) => {
  world.configure('[permissions]\nshell = "auto"\n');
  const names = ["a", "b", "c"];
  const rounds = [1, 2, 3, 4];
  const steps = (name) =>
    rounds.flatMap((n) => [
      write(`${name}-edit${n}`, "x\n"),
      sh(`echo x > ${name}-command${n}`),
      call("file_list", {}),
    ]);
  const adapter = await Adapter.open(world);
  cast(world, {
    main: [inBackground(...names), ...steps("main"), call("agent_wait", {})],
    ...Object.fromEntries(names.map((name) => [name, steps(name)])),
  });
  let hasEnded = false;
  const turn = adapter.prompt("go").finally(() => (hasEnded = true));
  await until(() => adapter.changes.size > 0);
  const inEditor = async () => {
    await adapter.refresh();
    const decisions = [...adapter.changes.values()].map(({ id, revision }) => ({
      id,
      revision,
      verdict: "accept",
    }));
    await adapter.request("_galley/decide", { decisions });
  };
  while (!hasEnded) await Promise.all([inEditor(), world.attempt("land"), world.galley("diff")]);
  assert.equal(await turn, "end_turn");
  await idle(adapter);
  await inEditor();
  const files = Object.values(world.snapshot()).slice(1);
  assert.deepEqual(files, Array(32).fill("file 644 x\n"));
  assert.equal(adapter.changes.size, 0);
});
