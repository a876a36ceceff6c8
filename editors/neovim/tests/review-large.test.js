// A large review: repeated edits, folded files, origins and seen marks.
import assert from "node:assert/strict";
import { MIXED, PROJECT, RENAME, SOURCES } from "../../../tests/e2e/support/large-change.js";
import { AUTO, journey, sh } from "./support/neovim.js";

journey("a repeated edit is one row and one decision", async (world, start) => {
  world.commit(PROJECT);
  world.configure(AUTO);
  const nvim = await start({ columns: 100, lines: 30 });
  await nvim.run([sh(RENAME)]);
  await nvim.review(/▸ Replace "oldName" with "newName" {2}21 hunks in 21 files/);
  await nvim.sees(/M src\/mixed.js.*\n M a.test.js.*\n ▸ Lock files and generated files/);
  await nvim.sees("hunk 1/1");
  await nvim.keys("gb");
  await nvim.sees("Made by: $ sed -i");
  await nvim.keys("<CR><C-w>kgo");
  await nvim.sees(/▾ Replace.*\n {3}M src\/m10.js.*✓ seen *\n {3}M src\/m11.js.*command\) *\n/);
  await nvim.keys("m");
  await nvim.sees(/m11.js.*partly marked/);
  await nvim.keys("go");
  await nvim.sees("▸ Replace");
  await nvim.confirm("a", "Accept 21 hunks in 21 files?");
  await nvim.lands("src/mixed.js", MIXED.replace("oldName", "newName"));
  await nvim.sees("3 changes");
  assert.equal(world.read(SOURCES[19]), "x19 = newName(19);\n");
});

journey("rejecting a repeated edit leaves the other hunks", async (world, start) => {
  world.commit(PROJECT);
  world.configure(AUTO);
  const nvim = await start({ columns: 100, lines: 30 });
  await nvim.run([sh(RENAME)]);
  await nvim.review(/▸ Replace "oldName"/);
  await nvim.sees("hunk 1/1");
  await nvim.keys("<CR><C-w>kgo");
  await nvim.sees("▾ Replace");
  await nvim.confirm("r", "Reject 21 hunks in 21 files?");
  await nvim.sees("3 changes");
  await world.galley("land");
  assert.equal(world.read("src/mixed.js"), MIXED.replace("= 1", "= 2"));
  assert.equal(world.read(SOURCES[19]), PROJECT[SOURCES[19]]);
});
