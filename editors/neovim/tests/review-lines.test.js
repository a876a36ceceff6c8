// Chosen lines, notes, and the hunks that show in the user's own buffer.
import assert from "node:assert/strict";
import { held } from "../../../tests/e2e/support/replies.js";
import { AUTO, DONE, edit, journey, numbered, sh, write } from "./support/neovim.js";

const TEXT = numbered(21);
const THREE_HUNKS = [
  edit("f", "line 2\n", "two\n"),
  edit("f", "line 10\n", "line 10\nfirst\nsecond\nthird\n"),
  edit("f", "line 20\n", ""),
];

journey("selected lines of a proposal are accepted and rejected", async (world, start) => {
  world.commit({ f: TEXT });
  const nvim = await start();
  await nvim.run([...THREE_HUNKS, write("g", "kept\nwaits\n")]);
  await nvim.review("hunk 1/3");
  await nvim.keys("7GVa");
  await nvim.sees("No changed line is selected");
  await nvim.keys("12GVa");
  await nvim.lands("f", TEXT.replace("line 10\n", "line 10\nsecond\n"));
  await nvim.sees(/f {2}\+3 -2/);
  await nvim.review("Create g", "g");
  await nvim.command("1Galley hunk accept");
  await nvim.lands("g", "kept\n");
  await nvim.review("Edit f", "f");
  await nvim.keys("13GVr");
  await nvim.has("getline(11, 13)", ["first", "second", "line 11"]);
});

journey("hunks show in the user's buffer, and are decided there", async (world, start) => {
  world.commit({ f: TEXT });
  const nvim = await start({ files: ["f"] });
  await nvim.run(THREE_HUNKS);
  await nvim.sees(/~»line 2 +see :Galley hunk[^]*\+»line 10[^]*-»line 20/);
  await nvim.command("Galley hunk");
  await nvim.sees(/hunk 1\/3.*\n.-line 2 .*\n.\+two /);
  await nvim.keys("a");
  await nvim.lands("f", TEXT.replace("line 2\n", "two\n"));
  await nvim.sees(/^ {2}two/m);

  await nvim.keys("ggOmine<Esc>:Galley hunk<CR>");
  await nvim.sees(/\+»line 10.*\n.*hunk 1\/2.*\n.\+first/);
  await nvim.keys("jVja");
  await nvim.has("getline(11, 14)", ["line 10", "second", "third", "line 11"]);
  await nvim.sees("unsaved");
  await nvim.keys("G:Galley hunk previous<CR>");
  await nvim.has("getline('.')", "line 20");
  await nvim.keys("V:Galley hunk reject<CR>");
  await nvim.sees(/^ {2}line 20/m);
  assert.deepEqual(await nvim.eval("[tabpagenr('$'), bufname(), getline(1)]"), [1, "f", "mine"]);
});

journey("notes show at their hunk, and are edited and removed", async (world, start) => {
  world.commit({ f: TEXT });
  const nvim = await start();
  await nvim.run(THREE_HUNKS);
  await nvim.review("hunk 1/3");
  await nvim.keys("cwhy<CR>");
  await nvim.sees(/2 two *\n +Note: why/);
  await nvim.keys("c a word?<CR>");
  await nvim.sees("Note: why a word?");
  await nvim.keys("]cxnot these<CR>");
  await nvim.sees(/s sends 2 notes[^]*hunk \d\/2/);
  await nvim.command("Galley notes edit");
  await nvim.pick("not these");
  await nvim.sees("empty removes it");
  await nvim.keys("<C-u><CR>");
  await nvim.sees("s sends 1 note");
  await nvim.turn([DONE], () => nvim.keys("s"));
  assert.match(world.lastRequest(), /why a word\?/);
  assert.doesNotMatch(world.lastRequest(), /not these/);
});

journey("an edited proposal is merged with what the user saved meanwhile", async (world, start) => {
  world.commit({ f: TEXT });
  const nvim = await start({ files: ["f"] });
  await nvim.run([edit("f", "line 2\n", "two\n")]);
  await nvim.review("hunk 1/1");
  await nvim.keys("eA edited<Esc>gTGccsaved<Esc>:w<CR>");
  await nvim.lands("f", TEXT.replace("line 21", "saved"));
  await nvim.keys("gt:w<CR>");
  await nvim.has("[getline(2), getline(21), &buftype]", ["two edited", "saved", "nofile"]);
  await nvim.keys("a");
  await nvim.lands("f", TEXT.replace("line 21", "saved").replace("line 2\n", "two edited\n"));
});

journey("unsaved edits of the agent's line show as a conflict", async (world, start) => {
  world.commit({ f: TEXT });
  const nvim = await start({ files: ["f"] });
  await nvim.run([edit("f", "line 2\n", "two\n")]);
  await nvim.keys("2Gccmine<Esc>");
  await nvim.sees("!»mine");
  await nvim.review(/! f .*conflict[^]*<<<<<<< .*\n.*mine[^]*two/);
});

journey(
  "discarded text leaves the draft, and a landing in it waits again",
  async (world, start) => {
    world.commit({ f: TEXT });
    const nvim = await start({ files: ["f"] });
    await nvim.keys("Gccdiscarded<Esc>");
    await nvim.run([edit("f", "line 2\n", "two\n")]);
    await nvim.command("Galley accept");
    await nvim.has("getline(2)", "two");
    await nvim.sees("unsaved");
    await nvim.command("edit!");
    await nvim.sees(/~»line 2[^]*ask · 1 change/);
    await nvim.command("Galley accept");
    await nvim.lands("f", TEXT.replace("line 2\n", "two\n"));
  },
);

journey("a rename has its edit, and ignored output names its losses", async (world, start) => {
  world.commit({ "a.py": TEXT, ".gitignore": "build/\n", "build/keep.txt": "mine\n" });
  world.configure(AUTO);
  const nvim = await start();
  const script =
    "mv a.py b.py; sed -i 's/line 9/nine/' b.py; echo 2 > build/b.o; rm build/keep.txt";
  await nvim.run([sh(script)]);
  await nvim.review(/R a.py to b.py {2}\+1 -1[^]*deletes your build\/keep.txt[^]*line 9.*\n.*nine/);
  await nvim.confirm("a", "Accept all of b.py?");
  await nvim.lands("b.py", TEXT.replace("line 9", "nine"));
  await nvim.sees(/build\/b\.o/);
  await nvim.confirm("a", "deletes your build/keep.txt. Accept it?");
  await nvim.lands("build/b.o", "2\n");
});

journey("a selection in the review is sent with its file's path", async (world, start) => {
  const nvim = await start();
  await nvim.run([write("f", "one\ntwo\n")]);
  await nvim.review("Create f");
  await nvim.turn([DONE], () => nvim.keys("jV:Galley ask why<CR>"));
  assert.match(world.lastMessage(), /app\/f#L2-2:\ntwo/);
  assert.doesNotMatch(world.lastMessage(), /galley:/);
});

/** Keeps the next redraw of the signs waiting, as a slow server would. */
const HOLD_REDRAW = `
  local signs = require("galley.review.signs")
  local fetch = signs.fetch
  signs.fetch = function()
    signs.fetch, vim.g.is_held = fetch, 1
    coroutine.yield()
  end`;

journey("a hunk is decided only as it was drawn", async (world, start) => {
  world.commit({ f: TEXT });
  const nvim = await start({ files: ["f"] });
  await nvim.run(THREE_HUNKS);
  await nvim.sees(/~»line 2[^]*-»line 20/);
  await nvim.lua(HOLD_REDRAW);
  await nvim.run([edit("f", "two\n", "unseen\n")]);
  await nvim.has("get(g:, 'is_held')", 1);
  const refusals = "execute('messages')->count('has not been shown')";
  await nvim.keys("2G:Galley hunk accept<CR>");
  await nvim.has(refusals, 1);
  await nvim.command("2Galley hunk accept");
  await nvim.has(refusals, 2);
  await nvim.keys("20G:Galley hunk accept<CR>");
  await nvim.lands("f", TEXT.replace("line 20\n", ""));
});

journey("a command in the preview decides what the preview shows", async (world, start) => {
  world.commit({ f: TEXT });
  const nvim = await start({ files: ["f"] });
  await nvim.run([edit("f", "line 2\n", "two\n")]);
  const update = held(edit("f", "two\n", "unseen\n"));
  await nvim.turn([update, DONE], async () => {
    await nvim.command("Galley ask go");
    await nvim.command("Galley hunk");
    await nvim.sees("+two");
    update.release();
  });
  await nvim.command("Galley hunk accept");
  await nvim.sees("Galley: f: ");
  assert.equal(world.read("f"), TEXT);
  await nvim.command("Galley hunk");
  await nvim.sees("+unseen");
  await nvim.command("Galley hunk accept");
  await nvim.lands("f", TEXT.replace("line 2\n", "unseen\n"));
});
