// The patch tool: its format, its effects on files, and the policy for each path.
import assert from "node:assert/strict";
import { Adapter } from "../support/adapter.js";
import { Editor } from "../support/editor.js";
import { Terminal } from "../support/terminal.js";
import { after, call, DONE, edit, numbered, read, scenario, sh } from "../support/world.js";

const text = (...lines) => ["*** Begin Patch", ...lines.flat(), "*** End Patch"].join("\n");
const patch = (...lines) => call("apply_patch", { input: text(...lines) });
const add = (file, ...lines) => [`*** Add File: ${file}`, ...lines.map((line) => `+${line}`)];
const update = (file, ...lines) => [`*** Update File: ${file}`, ...lines];
const move = (file, to, ...lines) => update(file, `*** Move to: ${to}`, ...lines);
const remove = (file) => [`*** Delete File: ${file}`];
const BYPASS = ["--mode", "bypass"];

function assertEachMatches(results, patterns) {
  assert.equal(results.length, patterns.length);
  for (const [index, pattern] of patterns.entries()) assert.match(results[index], pattern);
}

scenario("one patch adds, changes, moves and deletes, in the draft", async (world) => {
  world.commit({ f: "a\nb\n", gone: "x\n", "run.sh": numbered(9), again: "old\n" });
  world.sh("chmod +x run.sh");
  const before = world.snapshot();
  const [result] = await world.run([
    patch(
      add("new/é f", "one", "", "*** End Patch"),
      update("f", "@@", " a", "-b", "+c"),
      update("./f", "@@", "-c", "+d"),
      remove("gone"),
      move("run.sh", "bin/run.sh", "@@", "-line 9", "+nine"),
      remove("again"),
      add("again", "new"),
    ),
  ]);
  assert.equal(
    result,
    "Applied the patch:\nAdd new/é f\nEdit f\nDelete gone\nMove run.sh to bin/run.sh\nEdit again",
  );
  assert.deepEqual(world.snapshot(), before);
  await world.galley("land");
  assert.equal(world.sh("cat new/* f again"), "one\n\n*** End Patch\na\nd\nnew\n");
  assert.equal(world.read("bin/run.sh"), `${numbered(8)}nine\n`);
  assert.deepEqual(
    [world.exists("gone"), world.exists("run.sh"), world.mode("bin/run.sh") & 0o100],
    [false, false, 0o100],
  );
});

scenario("hunks find their place, and untouched bytes stay", async (world) => {
  const twins = "class A:\n  def f():\n    x\nclass B:\n  def f():\n    x\n";
  const inB = twins.replace(/x\n$/, "y\n");
  const utf16 = (content) => Buffer.from(`\uFEFF${content}`, "utf16le");
  const latin1 = (content) => Buffer.from(content, "latin1");
  const cases = {
    anchors: [twins, ["@@ class B", "@@   def f():", "-    x", "+    y"], inB],
    guided: [twins, ["@@", " class B:", "@@", "-    x", "+    y"], inB],
    end: [twins, ["@@", "-    x", "+    y", "*** End of File"], inB],
    both: ["x\nx\n", ["@@", "-x", "+1", "@@", "-x", "+2"], "1\n2\n"],
    repeated: ["f\na\nb\nc\n", ["@@ f", " f", "-a", "+1", "@@ f", "-c", "+3"], "f\n1\nb\n3\n"],
    inserted: ["a\nb\n", ["@@", "+last", "@@ a", "+second"], "a\nsecond\nb\nlast\n"],
    unified: ["a\n\nb\n", ["@@ -1,3 +1,3 @@ z", " a", "", "-b", "+c", ""], "a\n\nc\n"],
    unended: ["a\nb", ["-b", "+c", "+d"], "a\nc\nd"],
    empty: ["", ["@@", "+a"], "a\n"],
    tabs: ["if\n\ta \n", ["@@", " if", "-    a", "+    b"], "if\n\tb\n"],
    unprefixed: ["  a\n", ["@@", "  a", "+  b"], "  a\n  b\n"],
    quotes: ["“a”\nb\n", ["@@", ' "a"', "-b", "+c"], "“a”\nc\n"],
    crlf: ["\uFEFFa\r\nb\nc\r\n", ["@@", "-a", "+1", "+2", " b"], "\uFEFF1\r\n2\r\nb\nc\r\n"],
    doubled: ["a\r\r\nb\r\r\nc\r\n", ["@@", " b", "-c", "+d"], "a\r\r\nb\r\r\nd\r\n"],
    wide: [utf16("a\r\n"), ["@@", "-a", "+é"], utf16("é\r\n")],
    "named.txt": [latin1("é\n"), ["@@", " é", "+ü"], latin1("é\nü\n")],
    unknown: [latin1("é\na\n"), ["@@", " \uFFFD", "-a", "+b"], latin1("é\nb\n")],
  };
  world.write(".editorconfig", "[named.txt]\ncharset = latin1\n");
  for (const [name, [content]] of Object.entries(cases)) world.write(name, content);
  const sections = Object.entries(cases).map(([name, [, lines]]) => update(name, ...lines));
  const [result] = await world.run(
    [patch(...sections), patch(move("named.txt", "moved"))],
    ...BYPASS,
  );
  assert.match(result, /^Applied/);
  for (const [name, [, , expected]] of Object.entries(cases)) {
    const file = name === "named.txt" ? "moved" : name;
    assert.equal(world.read(file, "latin1"), Buffer.from(expected).toString("latin1"), name);
  }
});

scenario("a fault in any part changes nothing, and says what to do", async (world) => {
  world.commit({ f: "first\nx\nx\nlast\n", g: "g\n", h: "h\n", long: `${"y".repeat(3000)}\n` });
  world.sh("ln -s f link");
  const before = world.snapshot();
  const good = [...add("made/new", "n"), ...update("g", "@@", "-g", "+G"), ...remove("h")];
  const faults = [
    [update("f", "@@", " first", "-z", "+y"), /f: .*hunk 1 are not in the file.*line 1:\nfirst/],
    [update("f", "@@", "-x", "+y"), /f: Hunk 1 fits at line 2 and at line 3/],
    [update("f", "@@", "-last", "@@", "-first"), /Hunk 2 fits at line 1.*order of the file/],
    [update("f", "@@ nowhere", "-last"), /"@@ nowhere", but no such line/],
    [update("f", "@@", "-first", "*** End of File"), /not at the end of the file/],
    [update("f", "@@", "first"), /line 11 of the patch is "first". Each line of a hunk/],
    [update("f"), /has no hunk/],
    [update("long", "@@", `-${"y".repeat(2000)}…`), /only as far as file_read shows/],
    [update("missing", "@@", "+a"), /missing: It does not exist/],
    [move("f", "long"), /cannot move to long, which exists/],
    [remove("link"), /link is a link/],
    [add("../outside", "a"), /outside the workspace/],
    [add(".git/config", "a"), /protected|git's own data/],
    [move("f", ".galley/config.toml"), /protected/],
    [add("f/below", "a"), /not applied/],
    [add("made/new/below", "a"), /not applied/],
  ];
  for (const some of [faults.slice(0, 8), faults.slice(8)]) {
    const results = await world.run(
      some.map(([lines]) => patch(good, lines)),
      ...BYPASS,
    );
    assertEachMatches(
      results,
      some.map(([, pattern]) => pattern),
    );
    assert.deepEqual([world.snapshot(), world.waiting], [before, []]);
  }
  const cut = call("apply_patch", { input: text(good).replace("*** End Patch", "") });
  assert.match((await world.run([cut]))[0], /does not end with the line \*\*\* End Patch/);
});

scenario("rules, hidden paths and modes hold for every path", async (world) => {
  world.commit({ a: "a\n", "vendor/v": "v\n", key: "k\n", asked: "q\n", peek: "p\n", "hid/h": "" });
  world.configure(`[permissions]
deny = ["file_edit(vendor/**)", "file_read(key)"]
ask = ["file_write(asked)", "file_read(peek)"]
[sandbox]
hide = ["${world.path("hid")}"]`);
  const before = world.snapshot();
  const first = add("ok", "x");
  const results = await world.run(
    [
      patch(first, remove("vendor/v")),
      patch(first, move("a", "vendor/a")),
      patch(first, move("key", "copy")),
      patch(first, add("asked", "x")),
      patch(first, update("peek", "@@", "-wrong")),
      patch(first, add("hid/x", "x")),
      sh(`apply_patch <<EOF\n${text(first, remove("vendor/v"))}\nEOF`),
    ],
    ...BYPASS,
  );
  const denied = /because of .*vendor\/.\. The user's rule file_edit\(vendor/;
  assertEachMatches(results, [
    denied,
    denied,
    /rule file_read\(key\)/,
    /nobody is there/,
    /nobody is there/,
    /hidden/,
    denied,
  ]);
  assert.match((await world.run([patch(first, remove("a"))], "--mode", "plan"))[0], /in plan mode/);
  assert.deepEqual(world.snapshot(), before);
});

scenario("hooks for edits run for each file", async (world) => {
  world.commit({ "a.py": "a\n", "gone.py": "g\n" });
  world.configure(String.raw`[hooks.guard]
event = "before_tool"
match = ["file_edit"]
command = '''if grep -q '"path":"frozen"'; then echo frozen; exit 2; fi'''
[hooks.format]
event = "after_tool"
match = ["file_edit(*.py)"]
command = 'echo formatted >> "$GALLEY_FILE"'`);
  const good = [update("a.py", "@@", "+b"), add("b.py", "b"), add("c", "c"), remove("gone.py")];
  const results = await world.run([patch(...good, add("frozen", "x")), patch(...good)], ...BYPASS);
  assertEachMatches(results, [
    /hook guard refuses this call: frozen/,
    /^Applied[^]*hook has changed/,
  ]);
  assert.equal(world.sh("ls; cat *"), "a.py\nb.py\nc\na\nb\nformatted\nb\nformatted\nc\n");
});

scenario("a hook reads each file of a patch as a file_write or a file_edit", async (world) => {
  world.commit({ f: "a\nb\n", gone: "x\n", old: "o\n" });
  world.configure(`[hooks.log]
event = "before_tool"
command = 'cat >> log'`);
  const sections = [add("new", "n"), update("f", "@@", " a", "-b", "+c"), remove("gone")];
  await world.run([patch(...sections, move("old", "moved", "@@", "-o", "+m"))], ...BYPASS);
  const inputs = world.read("log").trim().split("\n");
  assert.deepEqual(
    inputs.map((line) => JSON.parse(line)).map((each) => [each.tool_name, each.tool_input]),
    [
      ["file_write", { path: "new", content: "n\n" }],
      ["file_edit", { path: "f", old_text: "a\nb\n", new_text: "a\nc\n" }],
      ["file_write", { path: "gone", content: "" }],
      ["file_write", { path: "old", content: "" }],
      ["file_edit", { path: "moved", old_text: "o\n", new_text: "m\n" }],
    ],
  );
});

scenario("a hunk that is out of order changes no later scope", async (world) => {
  const source = "def a():\n  x\ndef b():\n  y\ndef c():\n  x\n";
  world.commit({ f: source });
  const inB = ["@@ def b():", "-  y", "+  2"];
  const results = await world.run(
    [
      patch(update("f", ...inB, "@@ def a():", "-  x", "+  1")),
      patch(update("f", ...inB, "@@ def a():", "+  1")),
    ],
    ...BYPASS,
  );
  const order = /Hunk 2 fits at line 2.*order of the file/;
  assertEachMatches(results, [order, order]);
  assert.equal(world.read("f"), source);
});

scenario("a patch that fails as it is written leaves unsaved text alone", async (world) => {
  world.commit({ f: "a\nb\n" });
  const adapter = await Adapter.open(world, { mode: "bypass" });
  adapter.type("f", "a\ntyped\n");
  const results = await adapter.run([
    patch(update("f", "@@", "-typed", "+mine"), add("g", "g"), add("g/below", "x")),
    read("f"),
  ]);
  assertEachMatches(results, [/not applied/, /typed/]);
  assert.deepEqual(
    [adapter.buffer("f"), world.read("f"), world.exists("g")],
    ["a\ntyped\n", "a\nb\n", false],
  );
});

scenario("masks keep their values, and go into no other file", async (world) => {
  const token = "q7Zr2Lm9Xw4Tb8Kd1Vn6Hs3J";
  const line = "API_TOKEN=[secret:API_TOKEN]";
  world.write(".env", `PORT=1\nAPI_TOKEN=${token}\n`);
  const results = await world.run(
    [
      patch(update(".env", "@@", "-PORT=1", `-${line}`, `+${line}`, "+PORT=2")),
      patch(update(".env", "@@", "-PORT=2", "-API_TOKEN=guess")),
      patch(add("copy", line)),
      patch(move(".env", "notes")),
    ],
    ...BYPASS,
  );
  assertEachMatches(results, [
    /^Applied/,
    /closest text/,
    /^Nothing changed.*copy:/,
    /holds secrets/,
  ]);
  assert.equal(world.sh("ls -A; cat .env"), `.env\nAPI_TOKEN=${token}\nPORT=2\n`);
  assert.ok(!world.model.requests.at(-1).raw.includes(token));
});

scenario("text that the model has not seen is not replaced or deleted", async (world) => {
  world.commit({ f: "f\n", big: numbered(9) });
  const results = await world.run(
    [
      read("big", { limit: 2 }),
      patch(add("big", "line 1")),
      read("f"),
      after(() => world.save("f", "the user's\n"), patch(add("f", "mine"))),
      patch(remove("f")),
      patch(add("one", "1"), add("two", "2")),
    ],
    ...BYPASS,
  );
  const stale = /has changed since you read it/;
  assertEachMatches(results, [/line 2/, /have not seen/, /f/, stale, stale, /^Applied/]);
  world.save("two", "the user's\n");
  assert.match((await world.run([patch(add("two", "mine"))], "-c")).at(-1), stale);
});

scenario("a patch builds on unsaved text, and its card shows each file", async (world) => {
  world.commit({ f: "a\nb\n", gone: "x\n" });
  const adapter = await Adapter.open(world, { mode: "bypass" });
  adapter.type("f", "a\ntyped\n");
  const results = await adapter.run([
    patch(move("f", "g")),
    patch(update("f", "@@", " typed", "+more"), remove("gone")),
  ]);
  assertEachMatches(results, [/unsaved edits/, /^Applied/]);
  assert.deepEqual([adapter.buffer("f"), world.read("f")], ["a\ntyped\nmore\n", "a\nb\n"]);
  const updates = adapter.sent("session/update").map((each) => each.update);
  assert.ok(updates.some(({ title }) => title === "Edit f, Delete gone"));
  const card = updates.findLast(({ sessionUpdate }) => sessionUpdate === "tool_call_update");
  assert.match(card.content[0].content.text, /^Edit f\n@@[^]*\+more\nDelete gone\n@@.*\n-x\n$/);
});

scenario("one question shows every diff, in a terminal and in a plain client", async (world) => {
  world.commit({ f: "old\n", g: "g\n" });
  const both = patch(update("f", "@@", "-old", "+new"), remove("g"));
  world.model.script = [both, DONE];
  const terminal = new Terminal(world, "run", "--approve", "go");
  const shown = await terminal.answer("Allow it? ", "n\n");
  assert.match(shown, /Edit f, Delete g\n +Edit f\n@@.*\n-old\n\+new\n +Delete g\n@@.*\n-g\n/);
  assert.match(shown, /file_edit\(\.\/f\).*file_edit\(\.\/g\)/);
  assert.equal(await terminal.exit(), 0);

  world.configure('[permissions]\nask = ["file_edit(g)"]');
  const editor = await Editor.open(world);
  await editor.run([both]);
  const diffs = editor.asked[0].content.filter(({ type }) => type === "diff");
  assert.deepEqual(
    diffs.map(({ path, newText }) => [path, newText]),
    [
      [world.path("f"), "new\n"],
      [world.path("g"), ""],
    ],
  );
  assert.match(editor.asked[0].content.at(-1).content.text, /^- Edit f\n- Delete g\n/);
});

scenario(
  "an editor's question heads a patch only with what its path does not say",
  async (world) => {
    world.commit({ f: "old\n", g: "g\n", h: "h\n" });
    world.configure('[permissions]\nask = ["file_edit(g)"]');
    const adapter = await Adapter.open(world);
    await adapter.run([
      patch(update("f", "-old", "+new"), add("n", "x"), remove("g"), move("h", "i")),
    ]);
    const headings = adapter.asked[0].patches.map((each) => each.text.match(/^[A-Z].*/)?.[0]);
    assert.deepEqual(headings, [undefined, undefined, "Delete g", "Move h to i"]);
  },
);

scenario("a patch that is sent as a command is an edit", async (world) => {
  world.commit({ "sub dir/f": "a\n" });
  const body = text(update("f", "@@", "-a", "+$HOME `b`"));
  const other = text(add("other", "x"));
  const results = await world.run(
    [
      sh(`cd 'sub dir' && apply_patch <<'PATCH'\n${body}\nPATCH\n`),
      sh(`apply_patch <<EOF\n${other}\nEOF\nmake`),
      sh(`apply_patch <<EOF && make\n${other}\nEOF`),
      sh(`true; apply_patch <<EOF\n${other}\nEOF`),
    ],
    ...BYPASS,
  );
  assertEachMatches(results, [
    /^Applied/,
    /"make". Nothing may follow/,
    /Nothing may follow/,
    /a call of its own/,
  ]);
  assert.deepEqual([world.read("sub dir/f"), world.exists("other")], ["$HOME `b`\n", false]);
});

scenario(
  "the model decides the tools on offer, and a change of model breaks no call",
  async (world) => {
    const offered = () =>
      world.model.requests
        .at(-1)
        .tools.map((tool) => tool.function.name)
        .filter((name) => /patch|file_(edit|write)/.test(name));
    const editor = await Editor.open(world, { mode: "bypass" });
    await editor.prompt("/model openai/gpt-5-mini");
    await editor.run([patch(add("f", "1")), edit("f", "1", "2")]);
    assert.deepEqual(offered(), ["apply_patch"]);
    await editor.prompt("/model gpt-oss-20b");
    await editor.run([patch(update("f", "@@", "-2", "+3"))]);
    assert.deepEqual(offered(), ["file_write", "file_edit"]);
    assert.equal(world.read("f"), "3\n");
  },
);
