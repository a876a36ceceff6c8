import assert from "node:assert/strict";
import { Adapter } from "../support/adapter.js";
import { Terminal } from "../support/terminal.js";
import { call, edit, numbered, read, scenario, sh, write } from "../support/world.js";

const utf16le = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
const utf16be = (text) => utf16le(text).swap16();
const LINES = `café 🙂\n${numbered(20)}`.replaceAll("\n", "\r\n");

async function diffInTerminal(world) {
  const terminal = new Terminal(world, "diff");
  assert.equal(await terminal.exit(), 0);
  return terminal.text;
}

for (const encode of [utf16le, utf16be]) {
  scenario(`${encode.name} is read, edited, merged and landed as it was saved`, async (world) => {
    world.commit({ f: encode(LINES), g: encode("old\r\n") });
    const [shown] = await world.run([
      read("f", { limit: 2 }),
      edit("f", "café 🙂\nline 1", "thé 🙂\nline 1"),
      write("g", "new\n"),
    ]);
    assert.match(shown, /^1\tcafé 🙂\n2\tline 1\n/);
    world.sh("git apply --check", { input: (await world.galley("diff")).bytes });
    assert.match(await diffInTerminal(world), /-.?old\n\+.?new\n/);

    const users = LINES.replace("line 20", "the user's");
    world.save("f", encode(users));
    await world.galley("land");
    assert.deepEqual(world.read("f", null), encode(users.replace("café", "thé")));
    assert.deepEqual(world.read("g", null), encode("new\r\n"));
  });
}

scenario("UTF-16 is decided hunk by hunk", async (world) => {
  world.write("f", utf16le(LINES));
  await world.run([edit("f", "café", "thé"), edit("f", "line 20", "last")]);
  const terminal = new Terminal(world, "land", "-p");
  assert.match(await terminal.answer("hunk 1 of 2", "n\n"), /\+.?thé 🙂/);
  await terminal.answer("hunk 2 of 2", "y\n");
  assert.equal(await terminal.exit(), 0);
  assert.deepEqual(world.read("f", null), utf16le(LINES.replace("line 20", "last")));
});

scenario("a change of encoding alone is named in the review", async (world) => {
  world.write("f", utf16le("same\n"));
  await world.run([sh("iconv -f UTF-16LE -t UTF-8 f > g; mv g f")]);
  assert.match(await diffInTerminal(world), /UTF-16LE text file → text file/);
});

scenario("the model is told of an encoding that cannot be shown", async (world) => {
  const files = {
    latin1: Buffer.from("café\n", "latin1"),
    unmarked: Buffer.from("text\n", "utf16le"),
    cut: utf16le("text 🙂").subarray(0, -2),
    utf32: Buffer.from("\xff\xfe\0\0a\0\0\0", "latin1"),
  };
  for (const [name, content] of Object.entries(files)) world.write(name, content);
  const [latin1, ...wide] = await world.run(Object.keys(files).map((name) => read(name)));
  assert.match(latin1, /^1\tcaf\ufffd\n\[latin1 is not UTF-8/);
  for (const result of wide)
    assert.match(result, /UTF-32, or UTF-16 that is damaged or has no BOM/);
});

scenario(
  "instructions and skills may be UTF-16, but a config is told to be UTF-8",
  async (world) => {
    world.write("AGENTS.md", utf16le("Sign with é.\r\n"));
    world.write(".agents/skills/s/SKILL.md", utf16be("---\r\ndescription: Brews thé\r\n---\r\n"));
    await world.run([]);
    assert.match(world.lastRequest(), /Sign with é\./);
    assert.match(JSON.stringify(world.model.requests.at(-1).sent), /Brews thé/);

    world.configure(utf16le("[model]\r\n"));
    assert.match(
      (await world.attempt("run", "go")).stderr,
      /config.toml is UTF-16.*saved as UTF-8/,
    );
  },
);

scenario("UTF-16 stays so through unsaved edits, the user's own text and undo", async (world) => {
  world.commit({ f: utf16be(LINES) });
  const adapter = await Adapter.open(world);
  const typed = LINES.replace("line 20", "typed");
  adapter.type("f", typed);
  await adapter.run([edit("f", "café", "thé")]);
  await adapter.propose("f", LINES.replace("café", "maté"));
  adapter.type("f", typed.replace("line 15", "more"));
  await adapter.decide("f", "accept");
  assert.equal(adapter.buffer("f"), typed.replace("line 15", "more").replace("café", "maté"));

  world.save("f", utf16be(adapter.buffer("f")));
  adapter.buffers.clear();
  await adapter.prompt("/undo");
  assert.deepEqual(world.read("f", null), utf16be(typed.replace("line 15", "more")));
});

scenario("a search finds what has just been written in UTF-16", async (world) => {
  world.commit({ f: utf16le("old word\n") });
  const replies = [edit("f", "old", "new"), call("file_search", { pattern: "word" })];
  await world.run([{ calls: replies.flatMap(({ calls }) => calls) }]);
  assert.equal(world.results()[1], "f:1:new word\n");
});

scenario("a conflict in UTF-16 is marked, and can be resolved", async (world) => {
  world.commit({ f: utf16le("a\nb\n") });
  const adapter = await Adapter.open(world);
  await adapter.run([edit("f", "b", "theirs")]);
  world.save("f", utf16le("a\nmine\n"));
  await adapter.refresh();
  assert.match((await adapter.content("f")).after, /^a\n<{7}[^]*mine[^]*theirs/);
  await adapter.propose("f", "a\nboth\n");
  await adapter.decide("f", "accept");
  assert.deepEqual(world.read("f", null), utf16le("a\nboth\n"));
});

const latin1 = (text) => Buffer.from(text, "latin1");
const LATIN1_RULE = "[*.{txt,ini}]\ncharset = latin1\n";

scenario("a file is read and written in the encoding that .editorconfig names", async (world) => {
  world.write(".editorconfig", LATIN1_RULE);
  world.write("sub/a.txt", latin1("café\r\nb\r\n"));
  world.write("b.txt", latin1("café\n"));
  world.write("ascii.txt", "plain\n");
  const [shown] = await world.run([
    read("sub/a.txt"),
    edit("sub/a.txt", "café\nb", "café crème\nthé"),
    write("b.txt", "café\nnaïve\n"),
    edit("ascii.txt", "plain", "é"),
    write("new.ini", "é\n"),
    write("other.md", "é\n"),
  ]);
  assert.equal(shown, "1\tcafé\n2\tb\n");
  await world.galley("land");
  assert.deepEqual(
    ["sub/a.txt", "b.txt", "ascii.txt", "new.ini", "other.md"].map((name) =>
      world.read(name, "latin1"),
    ),
    ["café crème\r\nthé\r\n", "café\nnaïve\n", "é\n", "é\n", "\xc3\xa9\n"],
  );
});

scenario("with no encoding named, the refusal names a fix that works", async (world) => {
  world.write("a.txt", latin1("café\nb\n"));
  const results = await world.run([
    edit("a.txt", "b", "é"),
    write(".editorconfig", LATIN1_RULE),
    edit("a.txt", "b", "5 €"),
    edit("a.txt", "b", "é"),
  ]);
  assert.match(results[0], /^Nothing changed.*\.editorconfig, as in `charset = latin1`/);
  assert.match(results[2], /^Nothing changed: .editorconfig names latin1.*lacks "€" \(U\+20AC\)/);
  await world.galley("land");
  assert.deepEqual(world.read("a.txt", null), latin1("café\né\n"));
});

scenario("the nearest .editorconfig counts, and none above a root one", async (world) => {
  world.write("~/w/.editorconfig", "\ufeff[app/**.txt]\r\nCharset = Latin1\r\n");
  world.write("unset/.editorconfig", "[*]\ncharset = latin1\n[a.txt]\ncharset = unset\n");
  world.write("root/.editorconfig", "root = true\n");
  world.write("wide/.editorconfig", "[*]\ncharset = utf-16le\n");
  world.sh("mkdir pipe; mkfifo pipe/.editorconfig");
  const names = ["a.txt", "pipe/a.txt", "unset/a.txt", "root/a.txt", "wide/a.txt"];
  await world.run(names.map((name) => write(name, "é")));
  await world.galley("land");
  assert.deepEqual(
    names.map((name) => world.read(name, "hex")),
    ["e9", "e9", "c3a9", "c3a9", "fffee900"],
  );
});

scenario("a named encoding that the file is not in garbles nothing", async (world) => {
  world.write(".editorconfig", `${LATIN1_RULE}[odd]\ncharset = no-such\n`);
  world.write("a.txt", "café\nb\n");
  world.write("odd", latin1("café\nb\n"));
  const results = await world.run([edit("a.txt", "b", "€"), edit("odd", "b", "é")]);
  assert.match(results[1], /cannot be read as no-such, which .editorconfig names/);
  await world.galley("land");
  assert.equal(world.read("a.txt"), "café\n€\n");
});

scenario("a client that tells no encodings is not asked, and mixes none", async (world) => {
  const text = `café\n${numbered(20)}`;
  world.write(".editorconfig", LATIN1_RULE);
  world.write("a.txt", latin1(text));
  const adapter = await Adapter.open(world);
  adapter.type("a.txt", `${text}typed é\n`);
  const [shown, refusal] = await adapter.run([
    read("a.txt"),
    edit("a.txt", "line 10", "é"),
    edit("a.txt", "line 10", "ten"),
  ]);
  assert.match(shown, /^1\tcafé\n[^]*typed é\n$/);
  assert.match(refusal, /Ask the user to save it first/);
  await adapter.decide("a.txt", "accept");
  assert.equal(adapter.buffer("a.txt"), `${text.replace("line 10", "ten")}typed é\n`);
  assert.deepEqual(world.read("a.txt", null), latin1(text));
  assert.deepEqual(adapter.sent("_galley/encoding"), []);
});

scenario("a file is written in the encoding that the editor names", async (world) => {
  world.write(".editorconfig", `${LATIN1_RULE}[jp]\ncharset = shift_jis\n`);
  world.write("a.txt", latin1("café\n"));
  world.write("b.txt", latin1("café\n"));
  world.write("jp", Buffer.from("93fa0a", "hex"));
  // The last two are what editors say when they know no better.
  const encodings = { "a.txt": "windows1252", new: "koi8-r", "b.txt": "utf8", jp: "latin1" };
  const adapter = await Adapter.open(world, { encodings });
  await adapter.run([
    edit("a.txt", "café", "é€"),
    write("new", "я"),
    edit("b.txt", "café", "é"),
    edit("jp", "日", "本"),
  ]);
  await world.galley("land");
  assert.deepEqual(
    Object.keys(encodings).map((name) => world.read(name, "hex")),
    ["e9800a", "d1", "e90a", "967b0a"],
  );
});

const MENU = `café\nnext\n${numbered(20)}`;

async function typingIn(world, typed, { encoding = "latin1", saved = latin1(MENU) } = {}) {
  world.commit({ f: saved });
  const adapter = await Adapter.open(world, { encodings: { f: encoding } });
  adapter.type("f", typed);
  return adapter;
}

for (const isSaved of [false, true]) {
  const when = isSaved ? "after a save" : "in the buffer";
  scenario(`an edit next to é in unsaved Latin-1 lands ${when}, and is undone`, async (world) => {
    const typed = `${MENU}déjà\n`;
    const adapter = await typingIn(world, typed);
    const save = () => {
      world.save("f", latin1(adapter.buffer("f")));
      adapter.buffers.clear();
      return adapter.refresh();
    };
    const [shown, found] = await adapter.run([
      read("f"),
      call("file_search", { pattern: "caf" }),
      edit("f", "next", "thé"),
    ]);
    assert.match(shown, /^1\tcafé\n[^]*\tdéjà\n$/);
    assert.match(found, /^f:1:caf.\n$/);
    if (isSaved) await save();
    await adapter.decide("f", "accept");
    if (!isSaved) {
      assert.deepEqual(world.read("f", null), latin1(MENU));
      await save();
    }
    assert.deepEqual(world.read("f", null), latin1(typed.replace("next", "thé")));
    await adapter.prompt("/undo");
    assert.deepEqual(world.read("f", null), latin1(typed));
  });
}

scenario("an edit of an unsaved Latin-1 line lands, and is undone in the buffer", async (world) => {
  const adapter = await typingIn(world, `${MENU}déjà\n`);
  await adapter.run([edit("f", "déjà", "déjà vu, à moi")]);
  await adapter.decide("f", "accept");
  assert.equal(adapter.buffer("f"), `${MENU}déjà vu, à moi\n`);
  await adapter.prompt("/undo");
  assert.equal(adapter.buffer("f"), `${MENU}déjà\n`);
});

for (const [name, typed, options] of [
  ["has a character that its encoding lacks", `${MENU}5 €\n`],
  ["is set from Latin-1 to UTF-8", `${MENU}typed\n`, { encoding: "utf-8" }],
  ["is set from UTF-8 to Latin-1", `${MENU}typed\n`, { saved: MENU }],
]) {
  scenario(`a buffer that ${name} loses nothing, and mixes nothing`, async (world) => {
    const adapter = await typingIn(world, typed, options);
    const [refusal] = await adapter.run([edit("f", "line 10", "é"), edit("f", "line 10", "ten")]);
    assert.match(refusal, /Ask the user to save it first/);
    await adapter.decide("f", "accept");
    assert.equal(adapter.buffer("f"), typed.replace("line 10", "ten"));
  });
}

scenario("a command's UTF-8 does not land garbled in a Latin-1 buffer", async (world) => {
  world.configure('[permissions]\nshell = "auto"\n');
  const adapter = await typingIn(world, `${MENU}typed\n`);
  await adapter.run([sh("iconv -f latin1 -t UTF-8 f > g; mv g f")]);
  assert.match(JSON.stringify(await adapter.decide("f", "accept")), /Save the file first/);
  assert.equal(adapter.buffer("f"), `${MENU}typed\n`);
});
