// Marking hunks, checking them and landing them.
import assert from "node:assert/strict";
import { AUTO, DONE, journey, numbered, sh } from "./support/neovim.js";

const TEXT = numbered(12);

journey("save a suggested check, send its failure, and land a marked hunk", async (world, start) => {
  world.commit({ f: TEXT, Makefile: "test:\n\t@! grep -H bad f\n" });
  world.configure(AUTO);
  const nvim = await start({ columns: 110 });
  await nvim.run([sh("sed -i 's/^line 2$/good/; s/^line 11$/bad/' f")]);
  await nvim.review("hunk 1/2");
  await nvim.confirm("T", "make test?");
  await nvim.sees("Checks on all changes: 1 failed.");
  await nvim.keys("O");
  await nvim.sees(/but passes without the changes[^]*f:bad/);
  await nvim.keys("q");
  await nvim.turn([DONE], () => nvim.keys("F"));
  assert.match(world.lastMessage(), /f:bad/);

  await nvim.review("hunk 1/2", "f");
  await nvim.keys("m");
  await nvim.sees(/test: out of date[^]*partly marked[^]*good marked/);
  await nvim.keys("T");
  await nvim.sees("test: passed  L lands");
  await nvim.keys("L");
  await nvim.lands("f", TEXT.replace("line 2\n", "good\n"));
  await nvim.sees("test: out of date");
});
