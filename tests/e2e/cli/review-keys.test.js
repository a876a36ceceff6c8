// The terminal's review, on a real pseudo-terminal.
import assert from "node:assert/strict";
import { Editor } from "../support/editor.js";
import { Terminal } from "../support/terminal.js";
import { edit, numbered, scenario, sh, write } from "../support/world.js";

const PROMPT = "or a note] ";

/** Answers one question with each of `keys`, and returns what was shown before each. */
async function press(terminal, ...keys) {
  const screens = [];
  for (const key of keys) screens.push(await terminal.answer(PROMPT, `${key}\n`));
  return screens;
}

async function review(world, ...keys) {
  const terminal = new Terminal(world, "land", "-p");
  const screens = await press(terminal, ...keys);
  assert.equal(await terminal.exit(), 0, terminal.text);
  return { screens, terminal };
}

/** Makes a shell script the user's editor. It gets the file as $1. */
function useEditor(world, script) {
  world.write("~/editor.sh", script);
  world.env.EDITOR = `sh ${world.path("~/editor.sh")}`;
}

async function toldToModel(world) {
  await world.run([], "-c");
  return world.lastMessage();
}

const withLines = (text, changes) =>
  Object.entries(changes).reduce((all, [at, line]) => all.replace(`line ${at}\n`, line), text);

scenario("going back and jumping change answers, and nothing lands early", async (world) => {
  world.commit({ a: numbered(30), b: numbered(30), c: numbered(30) });
  await world.run([sh("sed -i 's/^line \\(2\\|15\\|28\\)$/& new/' a b c")]);
  const before = world.snapshot();
  const terminal = new Terminal(world, "land", "-p");
  const screens = await press(terminal, "b", "y", "y", "b", "n", "y", "l", "9", "g 3", "d", "1");
  assert.match(screens[1], /This is the first question/);
  assert.match(screens[4], /\+line 15 new[^]*Your answer: accepted/);
  assert.match(screens[7], / 1 {2}Edit a +\+3 +-3 {2}2 accepted, 1 rejected\n> 2 {2}Edit b/);
  assert.match(screens[8], /numbers 1 to 3/);
  assert.match(screens[10], /Edit b {2}2 of 3/, "the file that was passed over is still asked");
  await press(terminal, "", "", "n");
  await terminal.expect("Edit b");
  assert.deepEqual(world.snapshot(), before);
  await press(terminal, "f");
  assert.equal(await terminal.exit(), 0);
  assert.equal(world.read("a"), withLines(numbered(30), { 2: "line 2 new\n" }));
  assert.equal(world.read("b").match(/new/g).length, 3);
  assert.equal(world.read("c"), numbered(30));
  assert.equal((await world.galley("diff")).stdout, "");
});

scenario("a hunk splits into runs and then into lines, which keep their order", async (world) => {
  world.commit({ f: "top\nred = 1\ngreen = 2\nblue = 3\nsame\nend" });
  await world.run([
    sh("printf 'top\\nnew\\nred = 10\\ngreen = 20\\nblue = 30\\nsame\\nend\\nmore\\n' >f"),
  ]);
  const keys = ["x", "x", "s", "y", "not green", "y", "x", "x", "n", "y"];
  const { screens, terminal } = await review(world, ...keys);
  assert.match(screens[4], / top\n red = 10\n-green = 2\n\+green = 20\n/);
  assert.match(screens[8], /cannot be split further/);
  assert.equal(world.read("f"), "top\nred = 10\ngreen = 2\nblue = 30\nsame\nend\nmore\n");
  assert.ok(terminal.raw.includes("\x1B[32m+red = \x1B[0m\x1B[7;32m10\x1B[0m"), "words are marked");
  assert.deepEqual((await world.galley("diff")).stdout.match(/^[-+]\w.*/gm), ["+new"]);
  assert.match(
    await toldToModel(world),
    /3 of 6 hunks accepted, 2 rejected, 1 still waiting[^]*\+green = 20[^]*note: not green/,
  );
});

scenario("an edited hunk merges with a save, in the file's own encoding", async (world) => {
  const stored = (text, encoding) => Buffer.from(text.replaceAll("\n", "\r\n"), encoding);
  const text = `café\n${numbered(20)}`;
  world.commit({ latin: stored(text, "latin1"), wide: stored(`\uFEFF${text}`, "utf16le") });
  await world.run([edit("latin", "line 1\n", "one\n"), edit("wide", "line 1\n", "one\n")]);
  useEditor(world, `grep -q café "$1" && sed -i 's/\\r//; s/^one/größer/' "$1"`);
  const terminal = new Terminal(world, "land", "-p");
  const screens = await press(terminal, "e", "y", "e");
  assert.match(screens[0], /Shown as WINDOWS-1252[^]* café\n-line 1\n\+one\n/);
  assert.match(screens[1], /-line 1\n\+größer\n[^]*Accept as edited\?/);
  world.save("latin", stored(`${text}mine\n`, "latin1"));
  await press(terminal, "y");
  assert.equal(await terminal.exit(), 0, terminal.text);
  const edited = withLines(text, { 1: "größer\n" });
  assert.equal(
    world.read("latin", "latin1"),
    stored(`${edited}mine\n`, "latin1").toString("latin1"),
  );
  assert.equal(world.read("wide", "utf16le"), `\uFEFF${edited.replaceAll("\n", "\r\n")}`);
  assert.equal((await world.galley("diff")).stdout, "");
  assert.match(
    await toldToModel(world),
    /Keep their version[^]*\+größer[^]*Keep their[^]*\+größer/,
  );
});

scenario("an edit that cannot be used loses nothing", async (world) => {
  world.commit({
    ".editorconfig": "[*]\ncharset = koi8-r\n",
    f: Buffer.from("\xC4\xC1\na\n", "latin1"),
  });
  await world.run([sh("echo b >>f")]);
  const terminal = new Terminal(world, "land", "-p");
  assert.match(await terminal.expect(PROMPT), / да\n/);
  terminal.child.stdin.write("q\n");
  await terminal.exit();

  useEditor(world, `if grep -q 猫 "$1"; then sed -i s/猫/кот/ "$1"; else echo 猫 >>"$1"; fi`);
  const second = new Terminal(world, "land", "-p");
  await press(second, "e");
  assert.match(await second.answer("Edit it again?", "\n"), /KOI8-R, which lacks/);
  await second.expect("+кот");
  useEditor(world, `echo broken >"$1"; exit 1`);
  await press(second, "e");
  await second.expect("The editor failed");
  world.save("f", Buffer.from("\xC4\xC1\na\nmine\n", "latin1"));
  await press(second, "y");
  assert.equal(await second.exit(), 1);
  assert.equal(world.read("f", "latin1"), "\xC4\xC1\na\nmine\n");
  assert.match((await world.galley("diff", "--stat")).stdout, /Edit f \(conflict/);
  const shown = new Terminal(world, "diff");
  await shown.expect("+кот");
});

scenario("a new file can be edited and split, and undone", async (world) => {
  world.commit();
  await world.run([
    write("d/e/edited", "a\nb\n"),
    write("gone", "a\nb\n"),
    write("split", "a\nb\nc\n"),
  ]);
  useEditor(world, `echo mine >>"$1"`);
  await review(world, "e", "y", "x", "d", "x", "y", "n", "s");
  assert.equal(world.read("d/e/edited"), "a\nb\nmine\n");
  assert.equal(world.mode("d/e/edited"), world.mode("split"));
  assert.equal(world.read("split"), "a\n");
  assert.ok(!world.exists("gone"));
  assert.match(
    (await world.galley("diff", "--stat")).stdout,
    /^Edit split +\+1 +-0 {2}\+\n1 change,/,
  );
  await world.galley("undo");
  assert.ok(!world.exists("d") && !world.exists("split"));
});

scenario("an editor's session takes split and edited hunks, after a save", async (world) => {
  world.commit({ f: numbered(30) });
  const editor = await Editor.open(world);
  editor.postponeReviews();
  await editor.run([sh("sed -i 's/^line \\(10\\|12\\)$/& new/' f")]);
  useEditor(world, `sed -i 's/10 new/ten/; /line 8/d' "$1"`);
  const terminal = new Terminal(world, "land", "-p");
  await press(terminal, "x", "e", "y");
  await terminal.expect("hunk 2 of 2");
  world.save("f", `mine\n${numbered(30)}`);
  // This has the editor's process rebase the change on the save.
  await world.galley("diff");
  await press(terminal, "n");
  assert.equal(await terminal.exit(), 0, terminal.text);
  assert.equal(world.read("f"), `mine\n${withLines(numbered(30), { 8: "", 10: "line ten\n" })}`);
  await world.galley("restore");
  const { stdout } = await world.galley("diff");
  assert.deepEqual(stdout.match(/^[-+]l.*/gm), ["-line 12", "+line 12 new"]);
});

scenario("an edit of a change that has been replaced is shown, and not landed", async (world) => {
  world.commit({ f: "a\n" });
  const editor = await Editor.open(world);
  editor.postponeReviews();
  await editor.run([sh("echo b >f")]);
  useEditor(world, `echo mine >"$1"`);
  const terminal = new Terminal(world, "land", "-p");
  await press(terminal, "e");
  await terminal.expect("as edited");
  await editor.run([sh("echo c >f")]);
  await press(terminal, "y");
  assert.equal(await terminal.exit(), 1);
  assert.match(terminal.text, /changed since it was shown[^]*This edit of yours[^]*\+mine/);
  assert.equal(world.read("f"), "a\n");
});

scenario("what is left for later is reported as waiting", async (world) => {
  world.commit({ a: numbered(20), b: "b\n" });
  await world.run([sh("sed -i 's/^line \\(2\\|18\\)$/& new/' a; echo new >b; echo new >c")]);
  const { terminal } = await review(world, "s", "q");
  assert.match(terminal.text, /Left in the draft for later: changes to 3 files/);
  const told = await toldToModel(world);
  assert.doesNotMatch(told, /reject|accepted/);
  assert.equal(told.match(/- (Edit a|Edit b|Create c): still waiting/g).length, 3);
  await review(world, "y", "q");
  assert.match(await toldToModel(world), /Edit a: 1 of 2 hunks accepted, 1 still waiting/);

  const editor = await Editor.open(world);
  editor.postponeReviews();
  await editor.run([write("d", "d\n")]);
  await editor.run([]);
  assert.match(world.lastMessage(), /Create d: still waiting/);
  assert.doesNotMatch(world.lastMessage(), /reject/);
});

scenario("galley status shows a closed session, and an open one's work", async (world) => {
  world.commit({ ".gitignore": "build/\n", a: "a\n", b: "b\n", c: "c\n", d: "d\n" });
  assert.match((await world.attempt("status")).stderr, /there is no session/);
  await world.run([sh("for f in a b c d; do echo new >>$f; done; mkdir build; touch build/x")]);
  await world.galley("land", "a");
  await world.galley("discard", "d");
  world.save("c", "c\nmine\n");
  const { stdout } = await world.galley("status");
  assert.match(stdout, new RegExp(`^Session ${world.sessionId}: go\n.* · ask mode · not open\n`));
  assert.match(stdout, /Waiting for review.*\n {2}Edit b +\+1 +-0\n\nIn conflict.*\n {2}Edit c /);
  assert.match(stdout, /Ignored output build\n\ngalley undo .*: a\.\ngalley restore /);

  const editor = await Editor.start(world);
  await editor.reopen("resume", world.sessionId);
  editor.postponeReviews();
  await editor.run([sh("sleep 600", { background: true })]);
  await editor.setMode("draft");
  const open = (await world.galley("status")).stdout;
  assert.match(open, /draft mode · open in another[^]*In the background:\n {2}1 {2}sleep 600\n/);
});

scenario("an edit that is left for later waits in the draft, beside a new mode", async (world) => {
  world.commit({ f: "a\n" });
  await world.run([sh("echo b >f; chmod +x f")]);
  useEditor(world, `echo mine >"$1"`);
  await review(world, "s", "e", "q");
  assert.equal(world.read("f"), "a\n");
  assert.match((await world.galley("diff")).stdout, /^-a\n\+mine$/m);
  assert.match((await world.galley("diff", "--stat")).stdout, /^Edit f +\+1 +-1 {2}.*755/);
  assert.match(await toldToModel(world), /Keep their version[^]*\+mine[^]*mode is still waiting/);
});
