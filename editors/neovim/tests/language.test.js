// Language servers on the proposed side of a diff.
import { fakeServer, withServers } from "../../../tests/e2e/support/lsp.js";
import { AUTO, edit, journey, write } from "./support/neovim.js";

journey("a proposal has errors, hovers and definitions", async (world, start) => {
  world.commit({ "a.fake": "\uFEFFbad old\r\nend\r\n", "kept é.fake": "\n🙂 def kept\n" });
  withServers(world, fakeServer() + AUTO);
  const nvim = await start({ columns: 140 });
  await nvim.run([edit("a.fake", "end", "🙂 bad new kept made"), write("b.fake", "\ndef made\n")]);
  await nvim.review("hunk 1/1");
  await nvim.sees("new is bad");
  await nvim.has("map(v:lua.vim.diagnostic.get(0), '[v:val.lnum, v:val.col]')", [[1, 5]]);

  await nvim.keys("2G$bbK");
  await nvim.sees("All about kept");
  await nvim.keys("gd");
  await nvim.has("[expand('%:t'), line('.'), col('.')]", ["kept é.fake", 2, 10]);
  await nvim.command("tabclose");
  await nvim.review("hunk 1/1");
  await nvim.keys("2G$gd");
  await nvim.has("[b:galley_path, line('.'), col('.')]", [world.path("b.fake"), 2, 5]);
});
