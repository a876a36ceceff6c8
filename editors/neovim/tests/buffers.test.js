// Landing in loaded buffers, saved or not.
import assert from "node:assert/strict";
import fs from "node:fs";
import { held } from "../../../tests/e2e/support/replies.js";
import { AUTO, DONE, call, edit, journey, numbered, read, sh, write } from "./support/neovim.js";

const SAVED = numbered(20);
const TWO_HUNKS = [edit("f", "line 1\n", "one\nand a half\n"), edit("f", "line 10\n", "ten\n")];
const landed = (text) => text.replace("line 1\n", "one\nand a half\n").replace("line 10", "ten");
const PLACES = `[line("'a"), line("'b"), line('.'), col('.')]`;

journey(
  "a landing is one undo step, keeps marks and cursor, and never prompts",
  async (world, start) => {
    world.write("f", SAVED);
    const nvim = await start({ files: ["f"], init: "vim.o.autoread = false" });
    await nvim.keys("10Gma15Gmb18G$");
    await nvim.run(TWO_HUNKS);
    await nvim.command("Galley accept");
    await nvim.has("getline(11)", "ten");
    assert.deepEqual(await nvim.eval(PLACES), [11, 16, 19, 7]);
    assert.deepEqual([world.read("f"), await nvim.eval("&modified")], [landed(SAVED), 0]);
    await nvim.keys(":checktime<CR>u:w<CR>");
    await nvim.lands("f", SAVED);
  },
);

journey(
  "the agent reads an unsaved buffer, and lands in it without saving",
  async (world, start) => {
    world.write("f", SAVED);
    const typed = SAVED.replace("line 20", "line 20 typed");
    const nvim = await start({ files: ["f"] });
    await nvim.keys("10Gma15GmbGA typed<Esc>");
    const [text] = await nvim.run([read("f"), ...TWO_HUNKS]);
    assert.match(text, /20\tline 20 typed\n$/);
    await nvim.command("Galley accept");
    await nvim.has("getline(11)", "ten");
    assert.deepEqual(await nvim.eval(PLACES), [11, 16, 21, 13]);
    assert.deepEqual([world.read("f"), await nvim.eval("&modified")], [SAVED, 1]);
    await nvim.keys("u:w<CR>");
    await nvim.lands("f", typed);
    await nvim.keys("<C-r>:w<CR>");
    await nvim.lands("f", landed(typed));
  },
);

journey("a landing during an insert is a step of its own", async (world, start) => {
  world.write("f", SAVED);
  const nvim = await start({ files: ["f"] });
  const change = held(edit("f", "line 1\n", "one\n"));
  world.model.script = [change, DONE];
  await nvim.command("Galley mode bypass");
  await nvim.command("Galley ask go");
  await nvim.keys("GA before");
  await nvim.sees("20 before");
  change.release();
  await nvim.has("g:turns", 1);
  await nvim.keys(" after<Esc>u");
  await nvim.has("[getline(1), getline(20)]", ["one", "line 20 before"]);
  await nvim.keys("u");
  await nvim.has("[getline(1), getline(20)]", ["line 1", "line 20 before"]);
});

const FORMATS = {
  dos: (text) => Buffer.from("\uFEFF" + text.replaceAll("\n", "\r\n")),
  latin: (text) => Buffer.from(text, "latin1"),
  noeol: (text) => Buffer.from(text.trimEnd()),
};

for (const state of ["saved", "unsaved"]) {
  journey(`line endings, BOM, encoding and a last line survive, ${state}`, async (world, start) => {
    const names = Object.keys(FORMATS);
    const text = `first\n\n\ncafé\n\n\nlast\n`;
    const formats =
      "map(range(1, 3), {_, b -> map(['&ff', '&bomb', '&eol', '&fenc'], 'getbufvar(b, v:val)')})";
    for (const name of names) world.write(name, FORMATS[name](text));
    const nvim = await start({ files: names, init: "vim.o.fixendofline = false" });
    await nvim.command(state === "saved" ? "silent argdo $" : "silent argdo $s/last/typed/");
    await nvim.run(names.map((name) => edit(name, "first", "x\ny")));
    const before = await nvim.eval(formats);
    await nvim.command("Galley accept");
    await nvim.sees("Landed 3 changes");
    assert.deepEqual(await nvim.eval(formats), before);
    await nvim.command("silent argdo $s/.*/end/ | silent write");
    const wanted = text.replace("first", "x\ny").replace("last", "end");
    for (const name of names) await nvim.lands(name, FORMATS[name](wanted));
  });
}

journey(
  "buffers follow a file that is linked, created, recoded or deleted",
  async (world, start) => {
    world.commit({ real: "old\n", gone: "x\n", wide: Buffer.from("\uFEFFa\n", "utf16le") });
    fs.symlinkSync(world.project, world.path("~/link"));
    world.configure(AUTO);
    const nvim = await start({ files: [world.path("~/link/real"), "new", "wide", "gone"] });
    await nvim.command("silent argdo $");
    await nvim.run([sh("echo new | tee real new; rm gone; printf '\\xff\\xfeb\\0\\n\\0' > wide")]);
    await nvim.command("Galley accept");
    await nvim.sees("Landed 4 changes");
    await nvim.command("checktime");
    const lines = await nvim.eval("map(range(1, 4), 'getbufline(v:val, 1, 9)')");
    assert.deepEqual(lines, [["new"], ["new"], ["b"], []]);
    assert.equal(await nvim.eval("winnr('$')"), 3);
  },
);

journey("a buffer that is not UTF-8 does not stop the agent", async (world, start) => {
  world.write("blob", Buffer.from([0x61, 0xff, 0xed, 0xa0, 0x80, 0xc0, 0x80, 0x0a]));
  const nvim = await start();
  await nvim.keys(":edit ++bin blob<CR>Ax<Esc>");
  assert.deepEqual(await nvim.run([write("f", "x\n")]), ["Created f."]);
});

for (const [where, keys] of Object.entries({
  "in a key sequence": "df",
  "at a hit-enter prompt": ':echo "a\\nb"<CR>',
})) {
  journey(`the agent goes on while Neovim waits ${where}`, async (world, start) => {
    world.write("f", "saved\n");
    const nvim = await start({ files: ["f"] });
    const first = held(read("f"));
    world.model.script = [first, call("editor_diagnostics", {}), DONE];
    await nvim.command("Galley ask go");
    await nvim.sees("working");
    await nvim.lua(`vim.diagnostic.set(vim.api.nvim_create_namespace("t"), 0, { ... })`, {
      lnum: 0,
      col: 0,
      message: "misspelt",
    });
    await nvim.keys("cctyped<Esc>");
    await nvim.has("getline(1)", "typed");
    await nvim.keys(keys);
    await nvim.until(() => nvim.isBlocked());
    first.release();
    await nvim.until(() => world.model.requests.length === 3);
    assert.ok(await nvim.isBlocked());
    assert.match(world.results().join(), /1\ttyped\n.*misspelt/s);
    await nvim.keys("<Esc>");
  });
}

journey("an edit that Neovim is too busy to take is never made late", async (world, start) => {
  world.write("f", SAVED);
  const nvim = await start({ files: ["f"] });
  const change = held(edit("f", "line 1\n", "one\n"));
  const done = held(DONE);
  world.model.script = [change, done];
  await nvim.keys("Gcctyped<Esc>:Galley mode bypass<CR>");
  await nvim.sees("mode is now bypass");
  await nvim.command("Galley ask go");
  await nvim.sees("working");
  await nvim.keys("df");
  await nvim.until(() => nvim.isBlocked());
  change.release();
  await nvim.until(() => world.model.requests.length === 2);
  await nvim.keys("<Esc>");
  await nvim.sees("bypass · working · 1 change");
  assert.deepEqual([await nvim.eval("getline(1)"), world.read("f")], ["line 1", SAVED]);
  done.release();
  await nvim.has("[getline(1), getline(20)]", ["one", "typed"]);
});

journey(
  "edits made since the turn are known to a landing that Neovim misses",
  async (world, start) => {
    world.write("f", "old\n");
    const nvim = await start({ files: ["f"] });
    await nvim.run([edit("f", "old", "agent"), write("g", "x\n")]);
    await nvim.keys("ccmine<Esc>:Galley accept<CR>df");
    await nvim.lands("g", "x\n");
    assert.deepEqual([await nvim.isBlocked(), world.read("f")], [true, "old\n"]);
    await nvim.keys("<Esc>");
    await nvim.sees("Save the file first");
    await nvim.keys("<Esc>");
  },
);

const utf16le = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");
const utf16be = (text) => utf16le(text).swap16();

for (const encode of [utf16le, utf16be]) {
  journey(`${encode.name} is reviewed as text, and keeps its marks`, async (world, start) => {
    const text = `${SAVED}café 🙂\n`;
    world.write("f", encode(text));
    const nvim = await start({ files: ["f"] });
    await nvim.keys("10Gma15Gmb18G$");
    await nvim.run(TWO_HUNKS);
    await nvim.review(/hunk 1\/2[^]*line 1[^]*and a half/);
    await nvim.confirm("A");
    await nvim.lands("f", encode(landed(text)));
    await nvim.sees("Landed 1 change");
    await nvim.keys("q");
    await nvim.has(PLACES, [11, 16, 19, 7]);
    await nvim.keys("u:w<CR>");
    await nvim.lands("f", encode(text));
  });
}

journey("a landing in an unsaved UTF-16 buffer is saved as UTF-16", async (world, start) => {
  world.write("f", utf16le(SAVED));
  const nvim = await start({ files: ["f"] });
  await nvim.keys("GA typed<Esc>");
  await nvim.run(TWO_HUNKS);
  await nvim.command("Galley accept");
  await nvim.has("getline(11)", "ten");
  await nvim.command("write");
  await nvim.lands("f", utf16le(landed(SAVED.replace("line 20", "line 20 typed"))));
});

journey("a buffer follows its file into another encoding", async (world, start) => {
  // An even number of bytes, so that the UTF-8 would also pass for UTF-16.
  const text = "café\n";
  world.write("wide", utf16le(text));
  world.write("latin", Buffer.from(text, "latin1"));
  world.write("plain", text);
  world.configure(AUTO);
  const nvim = await start({ files: ["wide", "latin", "plain"] });
  await nvim.command("silent argdo $");
  await nvim.run([sh("cp plain wide; cp latin plain; cp wide latin")]);
  await nvim.command("Galley accept");
  await nvim.has("map(range(1, 3), '[getbufoneline(v:val, 1), getbufvar(v:val, \"&fenc\")]')", [
    ["café", "utf-8"],
    ["café", "utf-8"],
    ["café", "latin1"],
  ]);
});
