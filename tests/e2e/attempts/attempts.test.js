// Several attempts at one task: running, comparing and picking them.
import assert from "node:assert/strict";
import { attemptsIn, scriptModels, withModels } from "../support/attempts.js";
import { guestSettings } from "../support/fake-guest.js";
import { refusal } from "../support/models.js";
import { Terminal } from "../support/terminal.js";
import { DONE, GALLEY, after, scenario, sh, until, write } from "../support/world.js";

const BOTH = withModels("one", "two");

scenario("attempts run at once on a dirty tree, and only the picked one lands", async (world) => {
  world.commit({ "a.txt": "old\n" });
  await world.run([write("earlier.txt", "x\n")]);
  world.write("a.txt", "dirty\n");
  // Neither gets its first reply until both have asked.
  const asked = new Set();
  const together = (reply) => async (request) => {
    asked.add(request.model);
    await until(() => asked.size === 2);
    return reply;
  };
  const models = {
    one: [together(sh("echo one >> a.txt")), { ...DONE, usage: { input: 70, output: 7 } }],
    two: [together(sh("echo two >> a.txt; echo b > 'b c.txt'"))],
  };
  scriptModels(world, models, '[permissions]\nfilesystem = "auto"');
  const before = world.snapshot();
  const { stdout } = await world.galley("run", "--json", "--mode", "bypass", ...BOTH, "go");
  assert.deepEqual(world.snapshot(), before);
  const [one, two] = attemptsIn(stdout);
  assert.deepEqual(one.files, [{ path: "a.txt", added: 1, removed: 0 }]);
  assert.deepEqual([two.model, two.state, two.added], ["two", "done", 2]);
  assert.ok(one.input >= 70 && one.milliseconds > 0);
  assert.deepEqual(attemptsIn((await world.galley("attempts", "--json")).stdout), [one, two]);
  assert.match((await world.galley("attempts")).stdout, /b c.txt +- +\+1 -0/);
  const patch = (await world.galley("attempts", "diff", "1", "2")).stdout;
  assert.match(patch, / dirty\n-one\n\+two\n[^]*new file[^]*\+b\n/);

  for (const words of [["land"], ["run", "-c", "more"]]) {
    assert.match((await world.attempt(...words)).stderr, /none of the latest attempts is picked/);
  }
  assert.match((await world.attempt("attempts", "pick", "3")).stderr, /Give one of 1, 2/);
  await world.galley("attempts", "pick", "1");
  await world.galley("run", "--session", two.session, "a later look at the other");
  await world.galley("land");
  assert.equal(world.read("a.txt"), "dirty\none\n");
  assert.match((await world.galley("attempts")).stdout, /Picked +yes +-\nLanded +yes +-\n/);
  const advice = `Attempt 1 has landed.* galley undo --session ${one.session}`;
  assert.match((await world.galley("attempts", "pick", "2")).stdout, new RegExp(advice));
  await world.galley("undo", "--session", one.session);
  assert.doesNotMatch((await world.galley("attempts", "pick", "2")).stdout, /has landed/);
  await world.galley("land");
  assert.deepEqual([world.read("a.txt"), world.read("b c.txt")], ["dirty\ntwo\n", "b\n"]);
});

scenario("a guest competes, and a failure ends no other attempt", async (world) => {
  world.commit();
  const guest = guestSettings("fake", { steps: [{ write: "guest.txt", text: "hello\n" }] });
  scriptModels(world, { one: [refusal("no luck")], two: [write("own.txt", "x\n")] }, guest);
  const models = withModels("one", "two", "agent:fake");
  const { stdout } = await world.galley("run", "--json", "--mode", "draft", ...models, "go");
  const attempts = attemptsIn(stdout);
  assert.deepEqual(
    attempts.map(({ state, files }) => [state, ...files.map(({ path }) => path)]),
    [["failed"], ["done", "own.txt"], ["done", "guest.txt"]],
  );
  assert.match(attempts[0].failure, /no luck/);
});

scenario("each attempt is checked, and starts with the project's caches", async (world) => {
  world.commit();
  await world.run([sh("mkdir -p ~/.cache/tool; echo good > ~/.cache/tool/kept")]);
  const models = { one: [sh("echo bad > f")], two: [sh("cat ~/.cache/tool/kept > f")] };
  scriptModels(world, models, '[checks]\ntest = "grep -q good f"');
  const { stdout } = await world.galley("run", "--json", "--mode", "draft", ...BOTH, "go");
  const states = (text) => attemptsIn(text).map(({ checks }) => checks[0].state);
  assert.deepEqual(states(stdout), ["failed", "passed"]);
  assert.match((await world.galley("attempts")).stdout, /\ntest: +failed +passed\n/);
  world.write("other.txt", "x\n");
  assert.equal(states((await world.galley("attempts", "--json")).stdout)[1], "out of date");
});

scenario("a check on part of an attempt does not count for all of it", async (world) => {
  world.commit();
  const models = { one: [write("fine", "x\n"), write("bad", "x\n")], two: [] };
  scriptModels(world, models, '[checks]\ntest = "! test -e bad"');
  await world.galley("run", "--mode", "draft", ...BOTH, "go");
  await world.galley("attempts", "pick", "1");
  await world.galley("check", "fine");
  assert.match((await world.galley("attempts")).stdout, /test: +out of date +-\n/);
});

scenario("what an attempt installs stays with it, its checks and its forks", async (world) => {
  world.commit();
  const tool = "~/.cache/tool/package";
  const install = sh(`mkdir -p ~/.cache/tool; echo two > ${tool}; touch b`);
  const isInstalled = () =>
    world.model.requests.some(({ messages }) => messages.at(-1).role === "tool");
  const models = { one: [after(() => until(isInstalled), sh("touch a"))], two: [install] };
  scriptModels(world, models, `[checks]\ntest = "cat ${tool}"`);
  const { stdout } = await world.galley("run", "--json", "--mode", "draft", ...BOTH, "go");
  assert.deepEqual(
    attemptsIn(stdout).map(({ checks }) => checks[0].state),
    ["failed", "passed"],
  );
  await world.galley("attempts", "pick", "2");
  await world.galley("check");
  for (const how of ["-c", "--own-draft"]) {
    assert.match((await world.run([sh(`cat ${tool}`)], how)).at(-1), /^two\n/, how);
  }
});

scenario("attempts that all fail at once leave the earlier session in reach", async (world) => {
  world.commit();
  await world.run([write("earlier.txt", "x\n")]);
  scriptModels(world, { one: [refusal("no")], two: [refusal("no")] });
  assert.equal((await world.attempt("run", ...BOTH, "go")).status, 1);
  await world.galley("land");
  assert.ok(world.exists("earlier.txt"));
});

scenario("questions name their attempt, and the picked one is reviewed", async (world) => {
  world.commit();
  scriptModels(world, { one: [sh("touch 1; echo > one")], two: [sh("echo second > two")] });
  const terminal = new Terminal(world, "run", ...BOTH, "go");
  for (const answered of [0, 1]) {
    await terminal.expect("Run it? ");
    assert.equal(terminal.text.match(/Attempt \d asks:/g).length, answered + 1);
    terminal.child.stdin.write("y\n");
  }
  await terminal.answer("Your answer: ", "2\n");
  await terminal.expect("+second");
  await terminal.answer("?", "y\n");
  assert.equal(await terminal.exit(), 0);
  assert.deepEqual([world.exists("one"), world.read("two")], [false, "second\n"]);
});

scenario("Ctrl-C stops all attempts, and keeps their drafts", async (world) => {
  world.commit();
  const replies = (name) => [write(name, "x\n"), { text: "Hm.", hangAfter: 0 }];
  scriptModels(world, { one: replies("one"), two: replies("two") });
  const child = world.spawn(GALLEY, ["run", "--json", ...BOTH, "go"]);
  const finished = world.finish(child);
  await until(() => world.model.requests.length === 4);
  const states = (text) => attemptsIn(text).map(({ state, added }) => `${state} ${added}`);
  const meanwhile = await world.galley("attempts", "--json");
  assert.deepEqual(states(meanwhile.stdout), ["running 1", "running 1"]);
  child.kill("SIGINT");
  const { status, stdout } = await finished;
  assert.equal(status, 130);
  assert.deepEqual(states(stdout), ["stopped 1", "stopped 1"]);
});

scenario("a bad request starts and stores nothing", async (world) => {
  world.commit();
  for (const [words, message] of [
    [["--attempts", "9", "go"], /2 to 8 attempts/],
    [["--attempts", "2", ...withModels("a", "b", "c"), "go"], /3 models, for only 2/],
    [["--attempts", "2", "--image", "missing.png", "go"], /missing.png/],
    [["--attempts", "2", "/land"], /not one of Galley's commands/],
    [["--attempts", "2", "--mode", "plan", "go"], /plan mode makes none/],
    [[...withModels("default", "agent:nobody"), "go"], /no agent "nobody"/],
  ]) {
    const { status, stderr } = await world.attempt("run", ...words);
    assert.equal(status, 1);
    assert.match(stderr, message);
  }
  assert.deepEqual([await world.sessions(), world.query("SELECT id FROM drafts")], [[], []]);
});

scenario(
  "a conversation's attempts start from its draft, and /pick goes on in one",
  async (world) => {
    world.commit();
    await world.run([write("base.txt", "base\n")], "--mode", "draft");
    scriptModels(world, { one: [sh("echo one >> base.txt")], two: [sh("echo two >> base.txt")] });
    const terminal = new Terminal(world, "-c");
    await terminal.answer("draft mode", "/attempts --with one --with two add a line\r");
    await terminal.answer("/pick chooses", "/pick 2\r");
    await terminal.answer("that attempt's conversation", "/land\r");
    await until(() => world.exists("base.txt"));
    assert.equal(world.read("base.txt"), "base\ntwo\n");
  },
);
