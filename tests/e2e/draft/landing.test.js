import assert from "node:assert/strict";
import fs from "node:fs";
import { Editor } from "../support/editor.js";
import { openGate, waitAtGate } from "../support/gates.js";
import { Terminal } from "../support/terminal.js";
import {
  after,
  DONE,
  edit,
  GALLEY,
  numbered,
  read,
  scenario,
  sh,
  write,
} from "../support/world.js";

const LINES = numbered(60);
const changed = (...numbers) =>
  numbers.reduce((text, at) => text.replace(`line ${at}\n`, `LINE ${at}\n`), LINES);
const change = (at) => edit("f", `line ${at}\n`, `LINE ${at}\n`);

scenario("the user changes line 50 while a change to line 1 waits", async (world) => {
  world.write("f", LINES);
  const results = await world.run([
    change(1),
    after(() => world.save("f", changed(50)), sh("grep LINE f")),
  ]);
  assert.match(results[1], /^LINE 1\nLINE 50\n/);
  world.save("f", changed(30, 50));
  await world.galley("land");
  assert.equal(world.read("f"), changed(1, 30, 50));

  world.save("f", changed(1, 30, 40, 50));
  await world.galley("undo");
  assert.equal(world.read("f"), changed(30, 40, 50));
});

scenario("a save while the question is open is merged, or shown as a conflict", async (world) => {
  world.write("f", LINES);
  world.write("g", "old\n");
  const editor = await Editor.open(world);
  editor.answer = ({ title }) => {
    if (title === "Edit f") world.save("f", changed(50));
    if (title === "Edit g") world.save("g", "mine\n");
    return "allow_once";
  };
  await editor.run([change(1), write("g", "theirs\n")]);
  assert.equal(world.read("f"), changed(1, 50));
  assert.equal(world.read("g"), "mine\n");
  assert.equal(editor.asked.at(-1).title, "Conflict: Edit g");
  assert.match(
    editor.asked.at(-1).content[0].newText,
    /<<<<<<< your file\nmine\n=======\ntheirs\n/,
  );
});

const OVERLAPS = [
  ["both edit a line", change(1), "sed -i 1s/line/mine/ f", /changed the same part/],
  ["the user deletes what is edited", change(1), "rm f", /deleted it/],
  ["the user edits what is deleted", sh("rm f"), "echo more >> f", /changed it since/],
  ["both create a file", write("new", "theirs\n"), "echo mine > new", /created it too/],
  ["a file takes a folder's name", write("d/new", "x"), "echo mine > d", /did not land/],
];

for (const [name, reply, userCommand, reason] of OVERLAPS) {
  scenario(`nothing is overwritten when ${name}`, async (world) => {
    world.write("f", LINES);
    await world.run([reply, write("other", "lands\n")]);
    world.sh(userCommand);
    const before = world.snapshot();
    const { status, stdout } = await world.attempt("land");
    assert.equal(status, 1);
    assert.match(stdout, reason);
    const { other, ...rest } = world.snapshot();
    assert.match(other, /lands/);
    assert.deepEqual(rest, before);
    await world.galley("discard");
    assert.match((await world.galley("diff")).stderr, /No change waits/);
  });
}

scenario(
  "a file that is held open, saved by the user and then edited loses no save",
  async (world) => {
    world.write("f", LINES);
    const editor = await Editor.open(world, { mode: "bypass" });
    // If the save shows just as sed reads, the change waits for a review, which accepts it.
    const turn = editor.run([
      sh(`sleep 300 < f & sleep 0.1; echo holding; ${waitAtGate()}; sed -i 1s/line/LINE/ f`),
    ]);
    await editor.output("holding");
    world.save("f", changed(50));
    openGate(world);
    await turn;
    assert.equal(world.read("f"), changed(50).replace("line", "LINE"));
  },
);

scenario("the draft follows the user wherever it holds no change", async (world) => {
  world.sh("echo old | tee touched saved deleted");
  const act = () =>
    world.sh("echo new > touched; echo new > x; mv x saved; rm deleted; echo new > added");
  const results = await world.run([sh("touch touched; cat *"), after(act, sh("grep . *"))]);
  assert.match(results[1], /^added:new\nsaved:new\ntouched:new\n\[/);
  assert.deepEqual(world.waiting, []);
});

for (const command of ["rm -r d; mkdir d; echo new > d/new", "rm -r d"]) {
  scenario(`what the user adds to d after "${command}" stays`, async (world) => {
    world.sh("mkdir -p d/sub; echo old | tee d/old d/sub/old");
    const results = await world.run([
      sh(command),
      after(() => world.write("d/mine", "mine\n"), read("d/mine")),
    ]);
    assert.equal(results[1], "1\tmine\n");
    world.write("d/sub/later", "later\n");
    await world.galley("land");
    assert.deepEqual(world.sh("find d -type f ! -name new | sort"), "d/mine\nd/sub/later\n");
  });
}

scenario("a file does not replace a folder to which the user has added", async (world) => {
  world.write("d/old", "old\n");
  await world.run([sh("rm -r d; echo flat > d")]);
  world.write("d/mine", "mine\n");
  assert.match((await world.attempt("land")).stdout, /holds other files of yours/);
  assert.equal(world.sh("ls d"), "mine\nold\n");
});

scenario("after a rejection, the next build builds the restored text", async (world) => {
  world.commit({ in: "good\n", Makefile: "out: in\n\tcp in out\n", ".gitignore": "out\n" });
  world.sh("touch -d yesterday in");
  const editor = await Editor.open(world);
  editor.answer = ({ kind }) => (kind === "execute" ? "allow_once" : "reject_once");
  await editor.run([write("in", "bad\n"), sh("make -s; cat out")]);
  assert.match((await editor.run([sh("make -s; cat out")])).at(-1), /^good\n/);
  assert.equal(editor.reviewed().length, 1);
});

scenario("what lands has a fresh time, and so has what is undone", async (world) => {
  world.sh("echo a > f; touch -d 2001-01-01 f");
  const year = () => fs.statSync(world.path("f")).mtime.getFullYear();
  await world.run([sh("echo b > f; touch -d 2002-01-01 f")]);
  await world.galley("land");
  assert.ok(year() > 2002);
  await world.galley("undo");
  assert.ok(year() > 2002);
});

scenario(
  "each kind of change has its own kind of request, and a cancelled one leaves the rest",
  async (world) => {
    world.sh("echo 1 > a; echo 2 > b; echo 3 > c; printf 'x\\0' > d; echo 5 > e; echo 6 > g");
    const editor = await Editor.open(world);
    editor.answer = ({ title }) => (title.startsWith("Edit e") ? undefined : "allow_once");
    await editor.run([sh("rm a; mv b b2; chmod +x c; printf 'yy\\0' > d; echo x | tee e g")]);
    assert.deepEqual(
      editor.reviewed().map(({ kind, title }) => `${kind}: ${title}`),
      [
        "delete: Delete a",
        "move: Rename b to b2",
        "edit: Edit c (mode 644 → 755)",
        "edit: Edit d (binary file of 2 bytes → binary file of 3 bytes)",
        "edit: Edit e",
      ],
    );
    assert.equal(world.sh("ls; cat e g"), "b2\nc\nd\ne\ng\n5\n6\n");

    editor.answer = () => "allow_always";
    await editor.prompt("/changes");
    assert.equal(world.sh("cat e g"), "x\nx\n");
    await editor.prompt("/undo");
    assert.equal(world.sh("cat e g"), "5\n6\n");
    await editor.run([]);
    assert.match(world.lastMessage(), /The user ran undo.*e, g/);
  },
);

scenario("hunks left for later stay in the draft", async (world) => {
  world.write("f", LINES);
  await world.run([change(1), change(20), change(40), sh("chmod +x f")]);
  const terminal = new Terminal(world, "land", "-p");
  await terminal.answer("mode 644 → 755?", "n\n");
  await terminal.answer("hunk 1 of 3", "y\n");
  await terminal.answer("hunk 2 of 3", "s\n");
  await terminal.answer("hunk 3 of 3", "n\n");
  assert.equal(await terminal.exit(), 0);
  assert.equal(world.read("f"), changed(1));
  await world.galley("land");
  assert.equal(world.read("f"), changed(1, 20));
  assert.equal(world.mode("f"), 0o644);
});

scenario("diff, land and discard take paths, and a session by its id", async (world) => {
  await world.run([write("first", "1\n")]);
  const [{ id }] = world.events;
  await world.run([write("a/x", "x\n"), write("b/y", "y\n"), write("c", "z\n")]);
  assert.deepEqual((await world.galley("diff", "a")).stdout.match(/^\+\+\+.*/gm), ["+++ b/a/x"]);
  assert.match((await world.attempt("land", "nope")).stderr, /no change at .*nope/);
  await world.galley("discard", "b");
  await world.galley("land", "a/x");
  await world.galley("land", "--session", id);
  assert.deepEqual(Object.keys(world.snapshot()), [".", "a", "a/x", "first"]);
  assert.match((await world.attempt("undo", "--session", "zz")).stderr, /no session zz/);
});

scenario("undo spares a file that the user has changed since", async (world) => {
  world.sh("echo old | tee f g h");
  await world.run([write("h", "new\n"), sh("echo new | tee f g")], "--mode", "bypass");
  world.write("f", "mine\n");
  const { status, stdout } = await world.attempt("undo");
  assert.equal(status, 1);
  assert.match(stdout, /f stays as it is/);
  assert.equal(world.sh("cat f g h"), "mine\nold\nnew\n");
  await world.galley("undo", "--skip");
  await world.galley("undo");
  assert.equal(world.sh("cat f g h"), "mine\nold\nold\n");
});

scenario(
  "a landing that is killed half way is rolled back, and can be done again",
  async (world) => {
    world.sh("for n in $(seq 1000 2999); do echo old > f$n; done");
    const original = world.snapshot();
    await world.run([sh("for f in f*; do echo new > $f; done")]);
    const landing = world.spawn(GALLEY, ["land"]);
    const watcher = fs.watch(
      world.project,
      (_, name) => name.startsWith("f") && landing.kill("SIGKILL"),
    );
    await landing.closed;
    watcher.close();
    assert.equal(world.sh("cat f* | sort -u"), "new\nold\n");

    await world.galley("diff");
    assert.deepEqual(world.snapshot(), original);
    await world.galley("land");
    assert.equal(world.sh("cat f* | sort -u; ls -A | wc -l"), "new\n2000\n");
  },
);

scenario("read-only files and folders land and are undone", async (world) => {
  world.sh("mkdir locked; echo old > locked/f; chmod 444 locked/f; chmod 555 locked");
  const original = world.snapshot();
  await world.run([
    sh(
      "chmod u+w locked; echo new > locked/g; rm -f locked/f; mkdir made; touch made/h; chmod 555 locked made",
    ),
  ]);
  await world.galley("land");
  assert.equal(
    world.sh("stat -c '%a %n' locked locked/* made made/*"),
    "555 locked\n644 locked/g\n555 made\n644 made/h\n",
  );
  await world.galley("undo");
  assert.deepEqual(world.snapshot(), original);
});

scenario("special files and set-id bits never land", async (world) => {
  await world.run([sh("mkfifo pipe; echo x > tool; chmod 4755 tool")], "--mode", "bypass");
  assert.deepEqual(world.snapshot(), { ".": "folder 755", tool: "file 755 x\n" });
  assert.deepEqual(world.waiting, []);
});

scenario("a root that has gone is named, and the draft is kept", async (world) => {
  world.model.script = [
    write("f", "x"),
    after(() => world.sh("mv ../app ../moved"), read("f")),
    DONE,
  ];
  assert.match((await world.attempt("run", "go")).stderr, /has been moved or deleted/);
  fs.renameSync(world.path("~/w/moved"), world.project);
  await world.galley("land");
  assert.equal(world.read("f"), "x");
});

scenario("diff and undo point to an earlier session that has what they lack", async (world) => {
  await world.run([write("landed", "x")], "--mode", "bypass");
  const landed = world.events[0].id;
  await world.run([write("waits", "x")]);
  const waits = world.events[0].id;
  await world.run([]);
  assert.match((await world.galley("diff")).stderr, new RegExp(`add --session ${waits}`));
  assert.match((await world.attempt("undo")).stdout, new RegExp(`add --session ${landed}`));
  await world.galley("undo", "--session", landed);
  assert.doesNotMatch((await world.attempt("undo")).stdout, /--session/);
});

scenario("undo brings back deleted folders, and spares what the user added", async (world) => {
  world.commit({ ".gitignore": "build/\n", "old/deep/f": "x\n", "build/kept": "x\n" });
  world.sh("mkdir old/empty; chmod 750 old/deep");
  const before = world.snapshot();
  await world.run([sh("rm -r old build; mkdir -p new/a new/b; touch new/a/f")], "--mode", "bypass");
  world.write("new/b/mine", "mine\n");
  await world.attempt("undo");
  assert.equal(world.sh("find new; cat new/b/mine; rm -r new"), "new\nnew/b\nnew/b/mine\nmine\n");
  assert.deepEqual(world.snapshot(), before);
});

scenario("a pasted note rejects one hunk, and a key may be spelt out", async (world) => {
  world.commit({ f: LINES });
  await world.run([change(1), change(20), change(40), change(60)]);
  const terminal = new Terminal(world, "land", "-p");
  await terminal.answer("hunk 1 of 4", "use a constant\nand name it well\nthank you\n");
  await terminal.answer("hunk 2 of 4", "YES\n");
  await terminal.answer("hunk 3 of 4", "skip\n");
  await terminal.answer("hunk 4 of 4", "quit\n");
  assert.equal(await terminal.exit(), 0);
  assert.equal(world.read("f"), changed(20));
  await world.galley("land");
  assert.equal(world.read("f"), changed(20, 40, 60));
});

scenario("land -p fails if what was accepted does not land", async (world) => {
  world.commit({ f: LINES });
  await world.run([change(1)]);
  const terminal = new Terminal(world, "land", "-p");
  await terminal.expect("Accept?");
  world.save("f", LINES.replace("line 1\n", "mine\n"));
  terminal.child.stdin.write("y\n");
  assert.equal(await terminal.exit(), 1);
});

scenario("a change is dropped just as the journal forgets an old landing", async (world) => {
  world.commit({ f: LINES });
  await world.run([write("g", "1\n")]);
  await world.galley("land");
  await world.run([change(1)], "-c");
  world.query("UPDATE landings SET created = 1");
  assert.match((await world.galley("discard")).stdout, /Dropped 1 change/);
});
