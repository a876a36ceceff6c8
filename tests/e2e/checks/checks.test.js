// Checks run on the user's files plus exactly what would land.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { Adapter } from "../support/adapter.js";
import { GuestEditor } from "../support/fake-guest.js";
import { waitAtGate } from "../support/gates.js";
import { Terminal } from "../support/terminal.js";
import { DONE, GALLEY, numbered, scenario, sh, until, write } from "../support/world.js";

const TEXT = numbered(30);
const GOOD_AND_BAD = sh("sed -i 's/^line 2$/good/; s/^line 28$/bad/' f");
const NO_BAD = "! grep -rH bad *";
const DRAFTS = "~/.local/state/galley/drafts";
const drafts = (world) => fs.readdirSync(world.path(DRAFTS));
const status = async (world) => (await world.galley("status")).stdout;

function settings(checks) {
  const lines = Object.entries(checks).map(([name, text]) => `${name} = ${JSON.stringify(text)}\n`);
  return `[permissions]\nshell = "auto"\n[checks]\n${lines.join("")}`;
}

/** A check that waits until the test opens its gate. Resolves to the gate's path once it does. */
const HELD = `touch "$TMPDIR"/held; ${waitAtGate()}`;
async function untilHeld(world) {
  const find = () => drafts(world).find((id) => world.exists(`${DRAFTS}/${id}/temp/held`));
  await until(find);
  return `${DRAFTS}/${find()}/temp/gate-gate`;
}

scenario("a check sees the very tree that a landing makes", async (world) => {
  const listing = `find . -name .git -prune -o -printf '%p %y %m %l\\n' | sort; cat f swap/z dir`;
  world.configure(settings({ tree: `{ ${listing}; } | md5sum; echo x > litter; rm f; false` }));
  world.commit({ f: TEXT, "old/deep/x": "x\n", moved: "same\n", swap: "file\n", "dir/y": "y\n" });
  world.commit({ ".gitignore": "node_modules/\nout/\n", "package.json": "{}\n" });
  const script = `sed -i s/30/thirty/ f; chmod +x f; rm -r old; mv moved there; ln -s f link
    mkdir empty; rm swap; mkdir swap; echo z > swap/z; rm -r dir; echo now > dir; echo 1 > $'a\\377b'
    mkdir -p node_modules/p out; touch node_modules/p/i.js out/o; echo '{"a":1}' > package.json`;
  await world.run([sh(script)]);
  world.write("f", `mine\n${TEXT}`);
  const before = [world.snapshot({ times: true }), (await world.galley("diff")).stdout];
  const checked = await world.attempt("check");
  assert.equal(checked.status, 1, checked.stderr);
  assert.match(checked.stdout, /tree also fails without the changes/);
  assert.deepEqual([world.snapshot({ times: true }), (await world.galley("diff")).stdout], before);
  assert.equal(drafts(world).length, 1);
  await world.galley("land");
  assert.ok(world.exists("node_modules/p/i.js") && !world.exists("out"));
  assert.ok(checked.stdout.includes(world.sh(`{ ${listing}; } | md5sum`)), checked.stdout);
});

scenario("land --check lands only what has passed, and results go out of date", async (world) => {
  world.configure(settings({ test: NO_BAD }));
  world.commit({ mine: "1\n", ".gitignore": "*.log\n" });
  await world.run([write("a", "good\n"), write("b", "bad\n")]);
  const refused = await world.attempt("land", "--check");
  assert.equal(refused.status, 1);
  assert.match(
    refused.stdout,
    /failed \(exit status 1\)[^]*b:bad[^]*passes without[^]*Nothing landed/,
  );
  assert.ok(!world.exists("a"));

  await world.galley("check", "a");
  world.write("server.log", "ignored\n");
  assert.match(await status(world), /Checks on a:\n {2}test: passed/);
  world.configure(settings({ test: `${NO_BAD} ` + "&& true" }));
  assert.match(await status(world), /test: out of date/);
  world.configure(settings({ test: NO_BAD }));
  world.write("mine", "2\n");
  assert.match(await status(world), /test: out of date/);
  await world.galley("land", "--check", "a");
  assert.deepEqual([world.read("a"), world.exists("b")], ["good\n", false]);
});

scenario("a save during the checks stops the landing, and a kill leaves nothing", async (world) => {
  world.configure(settings({ test: HELD }));
  world.commit({ mine: "1\n" });
  await world.run([write("a", "new\n")]);
  const landing = world.attempt("land", "--check");
  const gate = await untilHeld(world);
  assert.match(await status(world), /test: running/);
  assert.match((await world.attempt("check")).stderr, /already running/);
  world.write("mine", "2\n");
  world.write(gate, "");
  assert.match((await landing).stderr, /Nothing landed, since the checks are out of date/);

  for (const [signal, expected] of Object.entries({ SIGINT: 130, SIGKILL: null })) {
    const child = world.spawn(GALLEY, ["land", "--check"]);
    await untilHeld(world);
    child.kill(signal);
    assert.equal((await world.finish(child)).status, expected);
    assert.match(await status(world), /test: cancelled/);
    assert.deepEqual([drafts(world).length, world.exists("a")], [1, false]);
  }
});

scenario("a pass is not reported for files that have changed since", async (world) => {
  world.configure(settings({ test: "true" }));
  world.commit({ ".gitignore": ".env\n*.gen\n", ".env": "A=1\n", "tracked.gen": "1\n" });
  world.sh("git add -f tracked.gen");
  await world.run([write("a", "new\n"), sh("echo {} > .mcp.json")]);
  for (const name of [".env", "tracked.gen"]) {
    assert.match((await world.galley("check")).stdout, /on all changes except \.mcp\.json/);
    world.write(name, "B=2\n");
    assert.match(await status(world), /test: out of date/, name);
  }
  world.configure(settings({ test: HELD }));
  const checking = world.attempt("check");
  const gate = await untilHeld(world);
  world.write("mine", "2\n");
  world.write(gate, "");
  const { status: exit, stderr } = await checking;
  assert.deepEqual([exit, /out of date already/.test(stderr)], [1, true]);
});

scenario("packages outdate a result if they are the user's, or would land", async (world) => {
  world.configure(settings({ test: "true" }));
  world.commit({ ".gitignore": "node_modules/\nout/\n", "package.json": "{}\n" });
  world.write("node_modules/mine/lib/i.js", "1\n");
  await world.run([sh(`echo '{"a":1}' > package.json; mkdir out node_modules/p; touch out/o`)]);
  const byAgent = (script) => world.run([sh(script)], "-c");
  await byAgent("echo 1 > node_modules/p/i.js");
  await world.galley("check");
  world.sh("mkdir node_modules/.cache; touch node_modules/.cache/c");
  world.write("node_modules/.tmp/app.tsbuildinfo", "{}\n");
  await byAgent("echo 2 > out/o; touch node_modules/p/p.tsbuildinfo");
  assert.match(await status(world), /test: passed/);
  await byAgent("echo 22 > node_modules/p/i.js");
  assert.match(await status(world), /test: out of date/);
  await world.galley("check");
  world.write("node_modules/mine/lib/i.js", "22\n");
  assert.match(await status(world), /test: out of date/);
});

scenario("a check sees the commits and the index that land with the files", async (world) => {
  world.configure(settings({ test: "git log --format=%s; git status --short; ! git grep bad" }));
  world.commit({ f: "old\n" });
  await world.run([sh("echo bad > new; git add new; git commit -qm second; echo ok > g")]);
  const before = world.snapshot({ git: true });
  const refused = await world.attempt("land", "--check");
  assert.match(refused.stdout, /second\n +start\n +\?\? g\n +new:bad[^]*passes without/);
  await world.galley("check", "g");
  assert.deepEqual(world.snapshot({ git: true }), before);
  world.configure(settings({ test: "git log --format=%s | grep second" }));
  await world.galley("land", "--check");
  assert.equal(world.sh("git log --format=%s; git status --short"), "second\nstart\n?? g\n");
});

scenario("checks can be saved and tried before the first session", async (world) => {
  world.commit({ Makefile: "test:\n\t@touch litter\n" });
  await world.galley("check", "--save");
  assert.match((await world.galley("check")).stdout, /your files alone:[^]*test: passed/);
  assert.deepEqual(
    [world.exists("litter"), drafts(world), await world.sessions()],
    [false, [], []],
  );
});

scenario("declined suggestions show once, and only checks add c to the prompt", async (world) => {
  world.commit({ Makefile: "test:\n\t@true\n" });
  await world.run([write("a", "new\n")]);
  const terminal = new Terminal(world, "check");
  await terminal.answer("and run them? [y/N]", "n\n");
  assert.equal(await terminal.exit(), 1);
  assert.equal(terminal.text.match(/make test/g).length, 1);
  assert.match(terminal.text, /Nothing was saved or checked/);

  const review = new Terminal(world, "land", "-p");
  await review.answer("e,b,l,? or a note]", "c\n");
  await review.answer("and run them? [y/N]", "y\n");
  await review.answer("e,c,b,l,? or a note]", "q\n");
  assert.equal(await review.exit(), 0);
});

scenario("suggestions never run unasked, and a project's checks need trust", async (world) => {
  const scripts = { lint: "x", test: "x" };
  world.commit({ Makefile: "test:\n\t@true\n", "package.json": JSON.stringify({ scripts }) });
  await world.run([write("a", "new\n")]);
  const refused = await world.attempt("land", "--check");
  assert.match(refused.stderr, /No checks are configured[^]*"make test"[^]*"npm run lint"/);
  assert.deepEqual([refused.status, refused.stdout, world.exists("a")], [1, "", false]);
  await world.galley("check", "--save");
  const saved = '[checks]\ntest = "make test"\nlint = "npm run lint"\n';
  assert.equal(world.read(".galley/config.toml"), saved);
  assert.match((await world.attempt("check", "--save")).stderr, /configured already/);

  world.write(".galley/config.toml", '[checks.slow]\ncommand = "sleep 60"\ntimeout_s = 1\n');
  assert.match((await world.attempt("check")).stderr, /only once you trust it/);
  assert.equal((await world.attempt("check", "--save")).status, 1);
  await world.galley("trust", "--yes");
  await world.galley("discard");
  assert.match((await world.attempt("check")).stdout, /slow: failed \(timed out after 1 s\)/);
  world.configure("[checks.typo]\ntimeout_s = 5\n");
  assert.match((await world.attempt("check")).stderr, /config.toml:2: checks.typo needs a command/);
});

scenario(
  "beside an open session, with its caches, a failure reaches the model masked",
  async (world) => {
    const secret = "sk-live-9f8e7d6c5b4a39281706f5e4";
    const test = `cat ~/.cache/tool/package; seq 100000; cat .env; printf '\\033[2J'; ${NO_BAD}`;
    world.configure(settings({ test }));
    world.commit({ ".env": `API_KEY=${secret}\n`, ".gitignore": "out/\n", mine: "1\n" });
    world.write("out/o", "built\n");
    const adapter = await Adapter.open(world, { mode: "draft" });
    await adapter.run([
      sh("mkdir -p ~/.cache/tool; echo cached > ~/.cache/tool/package; echo bad > a"),
    ]);
    const { stdout } = await world.attempt("check");
    assert.ok(!stdout.includes(secret) && !stdout.includes("\x1b"), stdout);
    await world.galley("check", "--send");
    await adapter.run([]);
    const heard = world.lastMessage();
    assert.match(heard, /test: failed .* but passes without the changes[^]*\ncached\n[^]*a:bad/);
    assert.ok(!heard.includes(secret) && heard.length < 15_000);

    world.configure(settings({ test: "true" }));
    await world.galley("check");
    adapter.child.stdin.end();
    await adapter.child.closed;
    assert.match(await status(world), /test: passed/);
  },
);

scenario("the terminal's review checks the accepted hunks before they land", async (world) => {
  world.configure(settings({ test: NO_BAD }));
  world.commit({ f: TEXT });
  await world.run([GOOD_AND_BAD]);
  const terminal = new Terminal(world, "land", "-p", "--check");
  await terminal.answer("Accept hunk 1 of 2?", "y\n");
  await terminal.answer("Accept hunk 2 of 2?", "c\n");
  assert.match(await terminal.answer("Accept hunk 2", "y\n"), /on part of f:[^]*test: passed/);
  assert.match(await terminal.answer("Land it (y)", "y\n"), /on all changes:[^]*f:bad/);
  assert.match(await terminal.answer("Land it (y)", "b\n"), /Nothing landed/);
  await terminal.answer("Accept hunk 2 of 2?", "s\n");
  assert.equal(await terminal.exit(), 0);
  assert.equal(world.read("f"), TEXT.replace("line 2\n", "good\n"));

  await world.attempt("check");
  const again = new Terminal(world, "land", "-p");
  assert.match(await again.answer("Accept?", "t\n"), /test: failed/);
  assert.equal(await again.exit(), 0);
  await world.run([], "--continue");
  assert.match(world.lastMessage(), /f:bad/);
});

scenario("an editor checks lines, and lands only that selection", async (world) => {
  world.configure(settings({ test: NO_BAD }));
  world.commit({ f: TEXT });
  const adapter = await Adapter.open(world, { mode: "draft" });
  await adapter.run([GOOD_AND_BAD]);
  const { sessionId } = adapter;
  const ask = (method, params) => adapter.request(`_galley/${method}`, { sessionId, ...params });
  const [{ id, revision }] = adapter.changes.values();
  const choose = (part) => [{ id, revision, verdict: "accept", ...part }];
  const stateOf = async (decisions) =>
    (await ask("checks", { action: "show", decisions })).results[0].state;
  const lines = choose({ oldLines: [2], newLines: [2] });
  assert.equal(await stateOf(lines), "not run");
  await ask("checks", { action: "run", decisions: lines });
  await until(async () => !(await ask("checks", { action: "show" })).running);
  assert.deepEqual(
    [await stateOf(choose({ hunks: [0] })), await stateOf(choose()), await stateOf()],
    ["passed", "out of date", "out of date"],
  );
  await assert.rejects(ask("decide", { decisions: choose(), checked: true }), /out of date/);

  world.configure(settings({ test: NO_BAD, held: HELD }));
  await ask("checks", { action: "run", decisions: lines });
  await untilHeld(world);
  await ask("checks", { action: "cancel" });
  await until(async () => !(await ask("checks", { action: "show" })).running);
  await assert.rejects(ask("decide", { decisions: lines, checked: true }), /1 passed, 1 cancelled/);
  world.configure(settings({ test: NO_BAD }));
  await ask("decide", { decisions: lines, checked: true });
  assert.equal(world.read("f"), TEXT.replace("line 2\n", "good\n"));
});

scenario("/land --check refuses a failure, and /check --send starts a turn", async (world) => {
  world.configure(settings({ test: NO_BAD }));
  world.commit({ f: TEXT });
  const adapter = await Adapter.open(world, { mode: "draft" });
  await adapter.run([write("a", "bad\n")]);
  await assert.rejects(adapter.prompt("/land --check"), /have not passed: 1 failed/);
  world.model.script = [write("a", "good\n"), DONE];
  await adapter.prompt("/check --send");
  assert.match(world.lastRequest(), /a:bad/);
  await adapter.prompt("/land --check");
  assert.equal(world.read("a"), "good\n");
});

scenario("what a landing would hold back is not checked", async (world) => {
  world.configure(settings({ test: "true" }));
  world.commit({ f: "old\n" });
  world.write("f", "mine\n");
  await world.run([sh("git stash -q; echo draft > g")]);
  assert.match((await world.attempt("check", "f")).stderr, /f cannot land.*stash/);
  world.write("g", "mine\n");
  assert.match((await world.attempt("land", "--check", "g")).stderr, /g cannot land/);
  assert.deepEqual([world.read("f"), world.read("g")], ["mine\n", "mine\n"]);
});

scenario("checks reach a host only once the session has allowed it", async (world) => {
  const server = http.createServer((_, response) => response.end("reached\n"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  world.cleanups.push(() => server.close());
  const host = `127.0.0.1:${server.address().port}`;
  world.configure(settings({ test: `curl -fsS --noproxy '' http://${host}/` }));
  const adapter = await Adapter.open(world, { mode: "draft" });
  await adapter.run([write("a", "new\n")]);
  assert.match((await world.attempt("check")).stdout, /refused a connection to 127/);
  await adapter.prompt(`/allow ${host}`);
  await world.galley("check");
  adapter.child.stdin.end();
  await adapter.child.closed;
  await world.galley("check");
});

scenario("a guest's changes are checked, and it hears of the failure", async (world) => {
  world.commit({ f: TEXT });
  const guest = await GuestEditor.open(world, { toml: settings({ test: NO_BAD }) });
  await guest.run({ sh: "echo bad > a" });
  await guest.editor.prompt("/check");
  assert.match(guest.editor.text(), /test: failed/);
  await world.galley("check", "--send");
  assert.match(JSON.stringify((await guest.report()).heard), /a:bad/);
});
