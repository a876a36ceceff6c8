// What the model and the user learn of new errors, and what a faulty server costs.
import assert from "node:assert/strict";
import fs from "node:fs";
import { Adapter } from "../support/adapter.js";
import { Editor } from "../support/editor.js";
import { GuestEditor } from "../support/fake-guest.js";
import { errorsIn, fakeServer, withServers } from "../support/lsp.js";
import { ShellGuest } from "../support/shell-guest.js";
import { Terminal } from "../support/terminal.js";
import { after, call, edit, numbered, scenario, sh, until, write } from "../support/world.js";

const ODD = "a b%é#.fake";

for (const flag of ["plain", "versionless"]) {
  scenario(`only new errors are told, and once, by a ${flag} server`, async (world) => {
    withServers(world, fakeServer(flag));
    world.commit({ [ODD]: "\uFEFFone\r\nbad old\r\nthree\r\nfour\r\n" });
    const results = await world.run([
      edit(ODD, "one", "bad style\nbad first\none"),
      edit(ODD, "bad old", "still bad old"),
      sh(`echo 'bad old' >> '${ODD}'`),
      write("new.fake", "bad fresh\n"),
      edit(ODD, "bad first", "fine"),
      edit(ODD, "fine", "bad first"),
    ]);
    assert.deepEqual(results.map(errorsIn), [
      [`${ODD}:2: first is bad [fake]`],
      [],
      [`${ODD}:7: old is bad [fake]`],
      ["new.fake:1: fresh is bad [fake]"],
      [],
      [`${ODD}:2: first is bad [fake]`],
    ]);
    assert.ok(world.model.requests[0].bytes < 8000);
  });
}

scenario("a moved file keeps its old errors, and bypass mode hears of new ones", async (world) => {
  withServers(world, fakeServer());
  world.commit({ "a.fake": "one\ntwo\nbad old\n" });
  const replies = [sh("mv a.fake b.fake"), edit("b.fake", "one", "bad new")];
  const results = await world.run(replies, "--mode", "bypass");
  assert.deepEqual(results.map(errorsIn), [[], ["b.fake:1: new is bad [fake]"]]);
  assert.equal(world.read("b.fake"), "bad new\ntwo\nbad old\n");
});

scenario("importers that have changed do not crowd out the others", async (world) => {
  withServers(world, fakeServer());
  const edited = Array.from({ length: 45 }, (_, index) => [`a${index}.fake`, "import lib\n"]);
  world.commit({
    ...Object.fromEntries(edited),
    "lib.fake": "def one\n",
    "z.fake": "import lib\n",
  });
  const results = await world.run([sh("echo | tee -a a*.fake > lib.fake")]);
  assert.equal(world.waiting.length, 46);
  assert.match(results[0], /and 26 more/);
});

scenario("a server only reads, and what it says is masked and stays text", async (world) => {
  withServers(world, `${fakeServer()}[permissions]\ndeny = ["file_read(closed.fake)"]\n`);
  world.commit({ ".env": "API_TOKEN=zq81hfk29dl0asm3\n", "a.fake": "" });
  const script = "printf 'bad write\\nbad env\\nbad escape\\n' | tee closed.fake > a.fake";
  const errors = errorsIn((await world.run([sh(script)]))[0]);
  assert.equal(errors.length, 3);
  assert.match(errors[0], /^a.fake:1: wrote: (EROFS|EACCES)/);
  assert.match(errors[1], /^a.fake:2: read: API_TOKEN=/);
  const review = new Terminal(world, "land", "-p");
  const stdout = await review.expect("Accept?");
  assert.match(
    stdout,
    /fake finds 3 new errors[^]*\+bad escape\n! line 1: wrote: .*\n! +bad write/,
  );
  for (const text of [world.lastRequest(), stdout]) {
    assert.ok(!text.includes("zq81hfk29dl0asm3") && !text.includes("\x1b[2J"), text);
  }
});

scenario("a server cannot quote what a rule keeps from the model", async (world) => {
  const [notes, shared] = ["~/notes", "~/shared"].map((name) => world.path(name));
  const denied = ["*.key", "~/notes/closed", "~/**/*.p12"].map((path) => `"file_read(${path})"`);
  const rules = `[permissions]\ndeny = [${denied}]\nask = ["file_read(vault/**)"]\n`;
  const readable = `readable = ["${notes}"]\n[sandbox]\nreadable = ["${shared}"]\n`;
  withServers(world, fakeServer() + readable + rules);
  const outside = [`${notes}/closed`, `${notes}/a/b/.c.p12`, `${shared}/d/e.key`];
  const closed = ["a.key", "ignored/b.key", "vault/c", ...outside];
  const later = ["later.key", `${notes}/later.key`];
  const includes = ["open", `${notes}/open`, ...closed, "link", ...later].join("\n");
  world.commit({
    ".gitignore": "ignored\n",
    includes,
    open: "public",
    "a.key": "private",
    "vault/c": "private",
  });
  for (const name of ["ignored/b.key", ...outside]) world.write(name, "private");
  world.write("~/notes/open", "public");
  fs.symlinkSync("a.key", world.path("link"));
  const saves = ["a.key", outside[2], ...later].map((name, at) =>
    after(() => world.save(name, "private again"), write(`${at}.fake`, "bad quote\n")),
  );
  const results = await world.run([write("f.fake", "bad quote\n"), ...saves, sh("cat a.key")]);
  for (const result of results.slice(0, -1)) {
    assert.match(result, /quoted: public public /);
    assert.doesNotMatch(result, /private/);
  }
  assert.match(results.at(-1), /private again/, "a command still reads it");
});

scenario("an error is new if settings that Galley does not know have caused it", async (world) => {
  withServers(world, fakeServer());
  world.commit({ "tsconfig.json": "{}\n", "a.fake": "bad old\nbad style\n" });
  const results = await world.run([
    write("b.fake", "fine\n"),
    write("tsconfig.json", '{"strict": true}\n'),
  ]);
  assert.deepEqual(results.map(errorsIn), [[], ["a.fake:2: style is bad [fake]"]]);
});

scenario("the errors that new settings cause are new, and /diff shows errors", async (world) => {
  withServers(
    world,
    `${fakeServer().replace('".fake"', '".ts"')}[sandbox]\nhide = ["${world.path("key")}"]\n`,
  );
  // This error would count as new if the run on the user's files could read what is hidden.
  world.commit({ key: "private", includes: "key", "c.ts": "bad quote\n" });
  world.commit({ "tsconfig.json": "{}\n", "a.ts": "bad old\nbad style\n", "b.ts": "bad old\n" });
  const editor = await Editor.open(world, { mode: "draft" });
  editor.postponeReviews();
  const results = await editor.run([
    write("tsconfig.json", '{"strict": true}\n'),
    sh("echo 'bad style' >> b.ts"),
  ]);
  assert.deepEqual(results.map(errorsIn), [
    ["a.ts:2: style is bad [fake]"],
    ["b.ts:2: style is bad [fake]"],
  ]);
  await editor.prompt("/diff");
  assert.match(editor.text(), /fake finds 1 new error[^]*\+bad style\n! line 2: style is bad/);
});

for (const [fault, reason] of [
  ["crash", "exited with status 3: out of cheese"],
  ["flood", "sent a flood of messages"],
  ["garbage", "sent a message without a Content-Length"],
]) {
  scenario(`a server's ${fault} is reported once, and edits go on`, async (world) => {
    withServers(world, fakeServer(fault));
    const editor = await Editor.open(world, { mode: "draft" });
    editor.postponeReviews();
    const count = fault === "crash" ? 4 : 1;
    await editor.run(Array.from({ length: count }, (_, at) => write(`${at}.fake`, "bad one\n")));
    assert.equal(editor.text().split(`The language server fake ${reason}`).length, 2);
    await editor.prompt("/tools");
    assert.match(editor.text(), new RegExp(`language server fake \\(.*\\): ${reason}`));
    if (fault !== "crash") return;
    assert.match(editor.text(), /not started again until \/reload/);
    withServers(world, fakeServer());
    await editor.prompt("/reload");
    await editor.run([write("later.fake", "bad two\n")]);
    assert.match(world.lastRequest(), /later\.fake:1/);
  });
}

scenario("a slow server's errors come with a later message", async (world) => {
  withServers(world, fakeServer(), { wait: 50 });
  const editor = await Editor.open(world, { mode: "draft" });
  editor.postponeReviews();
  const [result] = await editor.run([write("a.fake", "hold\nbad late\n")]);
  assert.deepEqual(errorsIn(result), []);
  await editor.run([write("go", "")]);
  await until(async () => {
    await editor.run([]);
    return world.lastRequest().includes("a.fake:2: late is bad [fake]");
  });
});

scenario("a server needs the leave that a command does", async (world) => {
  withServers(world, fakeServer());
  world.commit({ "a.fake": "def one\n" });
  const editor = await Editor.open(world, { mode: "ask" });
  editor.postponeReviews();
  const results = await editor.run([
    write("b.fake", "bad first\n"),
    call("code_symbol", { action: "definition", path: "a.fake", symbol: "one" }),
    write("c.fake", "one\n"),
  ]);
  assert.deepEqual(results.map(errorsIn), [[], [], ["b.fake:1: first is bad [fake]"]]);
  assert.match(editor.text(), /fake can run the project's code/);
  assert.equal(editor.asked.filter(({ kind }) => kind === "execute").length, 1);

  const replies = [write("d.fake", "bad one\n")];
  const blocked = await world.run(replies, "--set", "permissions.shell=blocked");
  assert.deepEqual(blocked.map(errorsIn), [[]]);
});

scenario("a project's server needs trust, and doctor says what is found", async (world) => {
  withServers(world, '[lsp.gone]\ncommand = ["no-such-server"]\nextensions = [".x"]\n');
  world.commit({ ".galley/config.toml": fakeServer() });
  const run = async () => (await world.run([write("a.fake", "bad one\n")])).flatMap(errorsIn);
  assert.deepEqual(await run(), []);
  assert.ok(!JSON.stringify(world.model.requests[0].tools).includes("code_symbol"));
  await world.galley("trust", "--yes");
  assert.deepEqual(await run(), ["a.fake:1: one is bad [fake]"]);
  const { stdout } = await world.attempt("doctor");
  assert.match(stdout, /lsp +warning\s+fake \([^]*\[lsp.gone\] names no-such-server/);
});

scenario("a guest hears of new errors with its next prompt", async (world) => {
  world.commit({ "a.fake": "bad old\n" });
  withServers(world, fakeServer());
  const guest = await GuestEditor.open(world, { toml: world.read("~/.config/galley/config.toml") });
  await guest.run({ sh: "echo 'bad new' >> a.fake" });
  const { heard } = await guest.report();
  assert.match(heard, /a.fake:2: new is bad/);
  assert.doesNotMatch(heard, /old is bad/);
});

scenario("a rule allows a server, and what the user saves is not new", async (world) => {
  const rule = JSON.stringify(`bash(${process.execPath}:*)`);
  withServers(world, `${fakeServer()}[permissions]\nallow = [${rule}]\n`);
  world.commit({ "a.fake": numbered(20) });
  const editor = await Editor.open(world, { mode: "ask" });
  editor.postponeReviews();
  await editor.run([edit("a.fake", "line 20", "bad first")]);
  world.save("a.fake", `bad theirs\n${numbered(20)}`);
  const results = await editor.run([edit("a.fake", "line 19", "bad second")]);
  assert.deepEqual(results.map(errorsIn), [
    ["a.fake:20: first is bad [fake]"],
    ["a.fake:20: second is bad [fake]"],
  ]);
});

scenario("a guest in its own terminal has errors, hovers and definitions", async (world) => {
  withServers(world, `${fakeServer()}[permissions]\nshell = "auto"\n`);
  world.commit({ "a.fake": "bad old\n" });
  const guest = await ShellGuest.start(world);
  await guest.run("echo 'bad new def new' >> a.fake");
  await until(async () => {
    const review = new Terminal(world, "land", "-p");
    const shown = await review.expect("Accept?");
    await review.answer("", "q\n");
    await review.exit();
    return shown.includes("! line 2: new is bad");
  });
  const [{ id: sessionId }] = await world.sessions();
  const adapter = await Adapter.open(world, { sessionId });
  await until(() => adapter.change("a.fake"));
  const { id } = adapter.change("a.fake");
  const ask = (want) =>
    adapter.request("_galley/symbol", { id, position: { line: 1, character: 5 }, want });
  assert.equal((await ask("hover")).hover, "All about new");
  assert.deepEqual((await ask("definition")).definitions, [
    { path: world.path("a.fake"), position: { line: 1, character: 12 } },
  ]);
  await guest.exit();
});
