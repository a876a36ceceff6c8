// Taking back a rejection, an undo and a rewind, and hearing of what nobody asked for.
import assert from "node:assert/strict";
import { journey, write } from "./support/neovim.js";

journey("keys take back a rejection and an undo", async (world, start) => {
  world.commit({ f: "old\n" });
  const nvim = await start();
  await nvim.run([write("g", "new\n")]);
  await nvim.review("Create g");
  await nvim.confirm("R");
  await nvim.sees("U restores a rejection");
  await nvim.keys("U");
  await nvim.sees(/Create g[^]*Back in the draft: g\./);
  await nvim.confirm("A");
  await nvim.lands("g", "new\n");
  await nvim.sees(/Nothing to review[^]*Galley: .*[Ll]anded/);
  await nvim.confirm("u", "Undo the landing in g?");
  await nvim.sees(/Create g[^]*waits for review again/);
  assert.ok(!world.exists("g"));
  await nvim.keys("<C-r>");
  await nvim.lands("g", "new\n");
  await nvim.sees(/Nothing to review[^]*Landed again: g\./);
  await nvim.keys("g?");
  await nvim.sees("Take back the last undo or rewind");
});

journey("commands restore one path, and take back a rewind", async (world, start) => {
  const nvim = await start();
  await nvim.run([write("a", "a\n"), write("b", "b\n")]);
  await world.galley("discard");
  await nvim.command("Galley restore b");
  await nvim.sees("Back in the draft: b.");
  await nvim.command("Galley accept");
  await nvim.lands("b", "b\n");
  await nvim.command("Galley rewind 1");
  await nvim.answer("Rewind to before turn 1", "<CR>");
  await nvim.reads(/^Rewound to before turn 1.*$/);
  await nvim.command("Galley redo");
  await nvim.lands("b", "b\n");
  await nvim.reads(/Done\./);
  assert.ok(!world.exists("a"));
});

journey("a notice shows between turns, when a file is saved", async (world, start) => {
  world.commit({ f: "old\n" });
  const nvim = await start({ files: ["f"] });
  await nvim.run([write("g", "new\n")]);
  world.query("INSERT INTO notices (draft, reader, text) SELECT id, 0, 'Hear this.' FROM drafts");
  await nvim.lua("vim.api.nvim_buf_call(vim.fn.bufnr('f'), vim.cmd.write)");
  await nvim.sees("Hear this.");
});
