import assert from "node:assert/strict";
import fs from "node:fs";
import { after, call, edit, numbered, read, scenario, sh, write } from "../support/world.js";

const bytes = (text) => Buffer.from(text, "latin1");

// name, the file, the call, the file after landing
const KEPT = [
  ["CRLF", "a\r\nb\r\n", edit("f", "a", "x\ny"), "x\r\ny\r\nb\r\n"],
  ["mixed endings", "a\r\nb\nc\r\n", edit("f", "a\nb\nc", "a\nb\nC"), "a\r\nb\nC\r\n"],
  ["a BOM, rewritten without", "\xef\xbb\xbfa\n", write("f", "b\n"), "\xef\xbb\xbfb\n"],
  ["a BOM, rewritten with", "\xef\xbb\xbfa\n", write("f", "\ufeffb\n"), "\xef\xbb\xbfb\n"],
  [
    "Latin-1",
    `${numbered(8)}caf\xe9\n`,
    edit("f", "line 1", "one"),
    `one${numbered(8).slice(6)}caf\xe9\n`,
  ],
  ["Latin-1, rewritten", "a\r\ncaf\xe9\r\n", write("f", "b\ncaf\ufffd\n"), "b\r\ncaf\xe9\r\n"],
  ["a recipe's tab", "all:\n\tcc a.c\n", edit("f", "    cc a.c", "    cc b.c"), "all:\n\tcc b.c\n"],
  ["no last newline", "p\nq", edit("f", "p", "r"), "r\nq"],
  ["an empty last line", "p\nq\n\n", edit("f", "p", "r"), "r\nq\n\n"],
  ["replacement syntax", "a\n", edit("f", "a", "$$ $& $1 \\1 %1"), "$$ $& $1 \\1 %1\n"],
  ["replace_all", "a a\r\na\n", edit("f", "a", "b", { replace_all: true }), "b b\r\nb\n"],
];

for (const [name, before, reply, expected] of KEPT) {
  scenario(`an edit keeps the file as it was saved: ${name}`, async (world) => {
    world.write("f", bytes(before));
    await world.run([read("f"), reply]);
    await world.galley("land");
    assert.equal(world.read("f", "latin1"), expected);
  });
}

scenario(
  "old_text that occurs twice changes nothing, and the error lists the lines",
  async (world) => {
    world.write("f", "x\nsame\ny\nsame\n");
    const [result] = await world.run([edit("f", "same", "other")]);
    assert.match(result, /2 times, at lines 2, 4/);
    assert.deepEqual(world.waiting, []);
  },
);

scenario("a file that changed since it was read cannot be rewritten whole", async (world) => {
  world.write("f", "old\n");
  const [, stale, , fresh] = await world.run([
    read("f"),
    after(() => world.save("f", "the user's\n"), write("f", "lost\n")),
    read("f"),
    write("f", "the user's\nand more\n"),
  ]);
  assert.match(stale, /has changed since you read it/);
  assert.match(fresh, /Rewrote f/);
});

scenario("modes and links survive, and new files follow the umask", async (world) => {
  world.sh("echo a > script; chmod 755 script; echo a > real; ln -s real link");
  const previous = process.umask(0o027);
  await world
    .run([edit("script", "a", "b"), edit("link", "a", "b"), write("new/file", "c\n")])
    .finally(() => process.umask(previous));
  await world.galley("land");
  assert.deepEqual(
    ["script", "new", "new/file"].map((name) => world.mode(name)),
    [0o755, 0o750, 0o640],
  );
  assert.equal(world.read("real"), "b\n");
  assert.equal(fs.readlinkSync(world.path("link")), "real");
});

scenario("reads, listings, searches and commands all see the draft", async (world) => {
  world.commit({
    "kept.txt": "old word\n",
    "gone.txt": "word\n",
    ".gitignore": "out/\n",
    "out/x": "word\n",
  });
  const results = await world.run([
    edit("kept.txt", "old", "new"),
    write("dir/added.txt", "a word\n"),
    sh("rm gone.txt"),
    read("kept.txt"),
    call("file_list", {}),
    call("file_search", { pattern: "wor." }),
    call("file_search", { pattern: "word", glob: "added.*" }),
    sh("git status --short"),
  ]);
  assert.deepEqual(results.slice(3), [
    "1\tnew word\n",
    ".gitignore\ndir/added.txt\nkept.txt\n",
    "dir/added.txt:1:a word\nkept.txt:1:new word\n",
    "dir/added.txt:1:a word\n",
    " D gone.txt\n M kept.txt\n?? dir/\n[exit status 0]",
  ]);
  assert.equal(world.sh("git status --short"), "");
});

scenario("binary, huge and special files are described, not dumped", async (world) => {
  world.write("image", Buffer.from([1, 0, 2]));
  world.write("long", `${"x".repeat(100_000)}\n${numbered(5000)}`);
  world.sh("head -c 17M /dev/zero | tr '\\0' x > huge; mkfifo pipe; mkdir folder; touch empty");
  const names = ["image", "huge", "pipe", "folder", "empty", "missing", "long"];
  const results = await world.run([
    ...names.map((name) => read(name)),
    read("long", { offset: "3", limit: 1 }),
  ]);
  assert.match(results[0], /binary file of 3 bytes/);
  assert.match(results[1], /17.0 MiB, too large/);
  assert.match(results[2], /pipe, socket or device/);
  assert.match(results[3], /is a folder/);
  assert.match(results[4], /is empty/);
  assert.match(results[5], /does not exist/);
  assert.match(results[6], /^1\tx{2000}…\n[^]*Go on with offset 2001/);
  assert.match(results[7], /^3\tline 2\n\[/);
});

scenario("a wide search is cut short, and says so", async (world) => {
  world.write("f", numbered(200_000));
  const [result] = await world.run([call("file_search", { pattern: "line" })]);
  assert.match(result, /^f:1:line 1\n[^]*of over \d+ lines. Narrow it/);
  assert.ok(result.length < 25_000);
});

scenario("odd names work, and a pattern is never an option", async (world) => {
  const name = '-a b/ü "q" $(x)\n.txt';
  const results = await world.run([
    write(name, "--files\n"),
    call("file_search", { pattern: "--files", path: "-a b" }),
  ]);
  assert.match(results[1], /:1:--files/);
  await world.galley("land");
  assert.equal(world.read(name), "--files\n");
});

scenario("a bad call is answered with what to do instead", async (world) => {
  const results = await world.run([
    call("file_reed", {}),
    call("file_read", '{"path": '),
    call("file_read", {}),
    call("file_read", { path: 7 }),
    sh("true", { timeout_s: 1e9 }),
    call("file_search", { pattern: "(" }),
  ]);
  const expected = [
    /Use one of file_read/,
    /not valid JSON/,
    /path is missing/,
    /must be a string/,
    /from 1 to 3600/,
    /regex parse error/,
  ];
  expected.forEach((pattern, at) => assert.match(results[at], pattern));
});

for (const [name, before, from, to, expected] of [
  ["a no-break space", "10\u00a0km far\n", "10 km far", "10 km away", "10\u00a0km away\n"],
  ["curly quotes", "“it’s old”\r\n", `"it's old"\n`, `"it's new"\n`, "“it’s new”\r\n"],
  ["dashes", "1–2 — old\n", "1-2 - old", "1-3 - new-ish", "1–3 — new-ish\n"],
  [
    "characters without width",
    "a\u200bb\u00adc = 1\n",
    "abc = 1",
    "abc = 2",
    "a\u200bb\u00adc = 2\n",
  ],
]) {
  scenario(`plain old_text matches, and keeps, ${name}`, async (world) => {
    world.write("f", before);
    const [result] = await world.run([edit("f", from, to)]);
    assert.match(result, /^Edited f.*matched by ignoring.*U\+/);
    await world.galley("land");
    assert.equal(world.read("f"), expected);
  });
}

scenario("an edit that look-alikes keep from matching is told the difference", async (world) => {
  world.write("f", "‘x’\n‘x’\nlet p\u0430ss = 1\n\tsay(“a”)\n\tend()\nwait… now\n");
  const results = await world.run([
    edit("f", "'x'", "'y'", { replace_all: true }),
    edit("f", "let pass = 1", "let pass = 2"),
    edit("f", '  say("a")\n  end()', "  end()"),
    edit("f", 'say("a")', 'say("a")'),
    edit("f", "wait... now", "go"),
  ]);
  assert.match(results[0], /2 times if .*"‘" \(U\+2018\), "’" \(U\+2019\).*lines 1, 2/);
  assert.match(results[1], /Line 3 has "\u0430" \(U\+0430\) where your text has "a" \(U\+0061\)/);
  assert.match(results[2], /which has "“" \(U\+201C\).*line 4:\n\tsay\(“a”\)/);
  assert.match(results[3], /the file has "“" \(U\+201C\).*copy it into old_text/);
  assert.match(results[4], /Line 6 has "…" \(U\+2026\)/);
  assert.deepEqual(world.waiting, []);
});
