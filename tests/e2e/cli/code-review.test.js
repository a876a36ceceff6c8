import assert from "node:assert/strict";
import { Adapter } from "../support/adapter.js";
import { Editor } from "../support/editor.js";
import { DONE, call, edit, numbered, read, scenario, sh, write } from "../support/world.js";

const FILE = "src/a b.py";
const finding = (more) =>
  call("report_finding", {
    path: FILE,
    line: 5,
    quote: "x / 0",
    severity: "error",
    explanation: "Divides {x} by zero.",
    ...more,
  });

function withBug(world) {
  world.commit({ [FILE]: numbered(9) });
  world.write(FILE, numbered(9).replace("line 5", "x / 0"));
}

function review(world, replies, ...args) {
  world.model.script = [...replies, DONE];
  return world.attempt("review", "--set", "permissions.shell=auto", ...args);
}

const material = (world) => world.model.requests.at(-1).messages[1].content;

scenario("a review of uncommitted work leaves every byte and time as it was", async (world) => {
  withBug(world);
  world.write("new", "untracked\n");
  world.sh("touch -d 2001-01-01 src/*");
  const before = world.snapshot({ git: true, times: true });
  const tries = [sh("git status; git stash; git gc; touch new"), write("new", ""), read("new")];
  const { status, stdout } = await review(world, [...tries, finding({ fix: "x / 2" })]);
  assert.equal(status, 4);
  assert.match(material(world), / {4}5 \+x \/ 0\n[^]*New, untracked: new\n[^]*\+untracked/);
  assert.match(
    stdout,
    /^src\/a b\.py:5: error: Divides \{x\} by zero\. \[1\]\n.*\n {2}\| x \/ 2\n$/,
  );
  assert.deepEqual(world.snapshot({ git: true, times: true }), before);
});

scenario("a warning from the loader is not taken for git's answer", async (world) => {
  withBug(world);
  world.write("new", "untracked\n");
  await review(world, []);
  const undisturbed = material(world);
  world.env.LD_PRELOAD = "/no/such/library.so";
  assert.equal((await review(world, [finding()])).status, 4);
  assert.equal(material(world), undisturbed);
});

scenario("a bad location goes back to the model, and is not reported", async (world) => {
  withBug(world);
  const bad = [
    [{ line: 2 }, /not at line 2 but at 5/],
    [{ line: 50 }, /only 9 lines/],
    [{ end_line: 4 }, /before line/],
    [{ quote: "" }, /Quote the text/],
    [{ quote: "y / 0" }, /nowhere/],
    [{ path: "none" }, /no file none/],
    [{ path: "../x" }, /outside/],
    [{ severity: "bad" }, /severity/],
  ];
  const replies = [...bad.map(([more]) => finding(more)), finding(), finding()];
  const { stdout } = await review(world, replies, "--format", "json");
  bad.forEach(([, pattern], at) => assert.match(world.results()[at], pattern));
  const explanation = "Divides {x} by zero.";
  assert.deepEqual(JSON.parse(stdout).findings, [
    { number: 1, path: FILE, line: 5, end_line: 5, severity: "error", explanation },
  ]);
});

scenario("SARIF has paths from the top of the repository, and the fix", async (world) => {
  withBug(world);
  world.project = world.path("src");
  const replies = [finding({ path: "a b.py", end_line: 6, fix: "x / 2\n" })];
  const { stdout, stderr } = await review(world, replies, "--format", "sarif");
  assert.ok(stdout, stderr);
  const { version, runs } = JSON.parse(stdout);
  const [{ level, message, locations, fixes }] = runs[0].results;
  assert.deepEqual([version, level, message.text], ["2.1.0", "error", "Divides {{x}} by zero."]);
  assert.deepEqual(locations[0].physicalLocation, {
    artifactLocation: { uri: "src/a%20b.py", uriBaseId: "SRCROOT" },
    region: { startLine: 5, endLine: 6 },
  });
  assert.equal(fixes[0].artifactChanges[0].replacements[0].insertedContent.text, "x / 2");
});

scenario("the exit status follows --fail-on, and a review cut short is no pass", async (world) => {
  withBug(world);
  const warn = [finding({ severity: "warning" })];
  assert.equal((await review(world, warn)).status, 0);
  assert.equal((await review(world, warn, "--fail-on", "warning")).status, 4);
  assert.equal((await review(world, [finding()], "--fail-on", "never")).status, 0);
  assert.equal((await review(world, [{ text: "So", finish: "length" }])).status, 3);
  assert.equal((await review(world, [{ status: 401 }])).status, 1);
});

scenario("a branch is reviewed against where it left its base", async (world) => {
  world.commit({ a: "a\n" });
  world.sh("git checkout -qb work; echo mine > b; git add b; git commit -qm b");
  world.sh("git checkout -q main; echo theirs >> a; git commit -qam a; git checkout -q work");
  await review(world, [], "--base", "main", "the", "locks");
  assert.match(material(world), /left main\. the locks[^]*\+mine/);
  assert.doesNotMatch(material(world), /theirs/);
  for (const ref of ["none", "--output=x"])
    assert.match((await review(world, [], `--base=${ref}`)).stderr, /knows no commit/);
  assert.match((await review(world, [])).stderr, /nothing to review/);
});

scenario("a commit's findings are checked against that commit", async (world) => {
  withBug(world);
  world.sh("git commit -qam bug; git rm -qr src; git commit -qm gone");
  assert.equal((await review(world, [finding()], "--commit", "HEAD~")).status, 4);
  assert.match(material(world), /commit \w+, "bug"/);
  assert.equal((await review(world, [], "--commit", "HEAD~2")).status, 0);
  assert.match(material(world), /\+line 9/);
});

scenario("the draft is reviewed as it waits, and stays the folder's latest", async (world) => {
  world.commit({ [FILE]: numbered(9) });
  await world.run([edit(FILE, "line 5", "x / 0")]);
  const { stdout: patch } = await world.galley("diff");
  assert.equal((await review(world, [sh("rm -r src"), finding()], "--draft")).status, 4);
  assert.match(material(world), /5 \+x \/ 0/);
  assert.equal((await world.galley("diff")).stdout, patch);
});

scenario(
  "what the model may not read is left out, and a big diff comes in parts",
  async (world) => {
    world.commit({ ".env": "A=1\n" });
    world.write(".env", "A=private\n");
    world.write("big", numbered(1500));
    world.configure('[model]\ncontext = 16000\n[permissions]\ndeny = ["file_read(.env)"]\n');
    const { status, stderr } = await review(world, [{ ...DONE, repeat: true }]);
    const sent = JSON.stringify(world.model.requests);
    assert.equal(status, 0);
    assert.match(stderr, /Left out.*\.env[^]*part 2 of/);
    assert.ok(sent.includes("1500 +line 1500") && !sent.includes("private"));
  },
);

scenario("each of many files comes with its own diff, whatever its name", async (world) => {
  const names = [
    'say "hi"',
    "two\nlines",
    "é b/c",
    ...Array.from({ length: 260 }, (_, at) => `f${at}`),
  ];
  const textOf = (kind, at) => `diff --git a/f0 b/f0\n${kind} ${at}\n`;
  world.commit({
    ...Object.fromEntries(names.map((name) => [name, "old\n"])),
    from: numbered(9),
    swap: "old\n",
  });
  names.forEach((name, at) => world.write(name, textOf("changed", at)));
  names.slice(0, 5).forEach((name, at) => world.write(`new/${name}`, textOf("added", at)));
  world.sh("git config diff.noprefix true; git mv from to; echo renamed >> to");
  world.sh("rm swap; mkdir swap; echo private > swap/key; git add swap");
  world.configure('[permissions]\ndeny = ["file_read(swap/key)"]\n');
  await review(world, []);

  const sections = material(world).split(/^=== /m).slice(1);
  const addedIn = (heading) =>
    sections.find((section) => section.startsWith(`${heading}\n`)).match(/(?<=\d \+)\w+( \d+)?$/gm);
  assert.equal(sections.length, names.length + 7);
  names.forEach((name, at) => {
    if (name.includes("\n")) return;
    assert.deepEqual(addedIn(`Changed: ${name}`), [`changed ${at}`]);
    if (at < 5) assert.deepEqual(addedIn(`New, untracked: new/${name}`), [`added ${at}`]);
  });
  assert.deepEqual(addedIn("Renamed: from to to"), ["renamed"]);
  assert.doesNotMatch(material(world), /private/);
});

scenario("a review outside git says why it cannot be done", async (world) => {
  assert.match((await review(world, [])).stderr, /not in a git repository/);
});

scenario("a finding is fixed only at the user's word, in ask mode", async (world) => {
  withBug(world);
  const editor = await Editor.open(world, { mode: "bypass" });
  editor.postponeReviews();
  world.model.script = [finding(), write(FILE, "fixed\n"), { text: "/fix all" }];
  await editor.prompt("/review");
  assert.match(world.results()[1], /Nothing can be changed/);
  const located = editor.updatesOf("tool_call_update").find(({ locations }) => locations);
  assert.deepEqual(located.locations, [{ path: world.path(FILE), line: 5 }]);
  await assert.rejects(editor.prompt("/fix 2"), /from 1 to 1/);

  world.model.script = [edit(FILE, "x / 0", "x / 2"), DONE];
  await editor.prompt("/fix 1");
  assert.match(world.lastRequest(), /Fix what the review found[^]*Divides/);
  assert.equal(editor.reviewed().length, 1);
  assert.match(world.read(FILE), /x \/ 0/);
});

scenario("the command that a review suggests fixes its finding", async (world) => {
  withBug(world);
  const { stderr } = await review(world, [finding()]);
  world.model.script = [edit(FILE, "x / 0", "x / 2"), DONE];
  await world.galley(...stderr.match(/galley (run .*)/)[1].split(" "));
  assert.match((await world.galley("diff")).stdout, /\+x \/ 2/);
});

scenario("review_only holds whatever a client asks for", async (world) => {
  withBug(world);
  await world.run([write("waits", "x")]);
  world.write(".galley/config.toml", "[permissions]\nreview_only = true\n");
  const before = world.snapshot({ git: true, times: true });
  const editor = await Editor.open(world);
  assert.deepEqual(
    editor.session.modes.availableModes.map(({ id }) => id),
    ["review"],
  );
  await assert.rejects(editor.setMode("bypass"), /locked to review/);
  await editor.run([finding(), write("f", "x"), sh("touch f", { unsandboxed: true, reason: "x" })]);
  for (const text of ["/fix 1", "/undo", "/changes", "/rewind 1", "!touch f"])
    await assert.rejects(editor.prompt(text), /locked to review/);
  const waiting = world.sessionId;
  await world.run([sh("touch f")], "--mode", "bypass");
  assert.equal(world.events[0].mode, "review");
  assert.match((await world.attempt("land", "--session", waiting)).stderr, /locked to review/);
  assert.notEqual((await world.attempt("sandbox", "--", "touch", "f")).status, 0);
  assert.deepEqual(world.snapshot({ git: true, times: true }), before);
});

scenario("the lock holds in a subfolder of the project", async (world) => {
  world.commit({ ".galley/config.toml": "[permissions]\nreview_only = true\n", "src/a": "a" });
  world.project = world.path("src");
  await world.run([write("f", "x")], "--mode", "bypass");
  assert.ok(!world.exists("f"));
});

scenario("a failed /review does not leave the stored session in review mode", async (world) => {
  world.commit();
  await world.run([write("g", "x\n")]);
  world.model.script = [{ status: 400, body: "no" }];
  await world.attempt("run", "-c", "/review");
  await world.run([], "-c");
  assert.equal(world.events[0].mode, "ask");
});

scenario("a review leaves the workspace alone whatever is answered", async (world) => {
  withBug(world);
  const before = world.snapshot();
  const adapter = await Adapter.open(world);
  adapter.answer = () => ({ choice: "project" });
  world.model.script = [sh("make test"), DONE];
  await adapter.prompt("/review");
  assert.deepEqual(world.snapshot(), before);
});

scenario("a review from a subfolder says what it leaves out", async (world) => {
  world.commit({ "docs/a": "a\n", f: "old\n" });
  world.sh("echo bug > f; git commit -qam bug");
  world.project = world.path("docs");
  world.model.script = [DONE];
  const { stderr } = await world.attempt("review", "--commit", "HEAD");
  assert.match(stderr, /Left out: 1 file outside this folder/);
});
