// Slash commands from Markdown files.
import assert from "node:assert/strict";
import { DONE, journey } from "./support/neovim.js";

journey("a user's command completes, whatever its name", async (world, start) => {
  world.commit({ ".claude/commands/web/fix-2.md": "---\ndescription: Mend a page\n---\nFix $1." });
  const nvim = await start();
  await nvim.turn([DONE], () => nvim.keys(":Galley ask hello<CR>"));
  await nvim.keys("<Esc>:Galley chat<CR>/web:f");
  await nvim.sees("Mend a page");
  await nvim.keys("<Tab><CR>");
  await nvim.has("getline(1)", "/web:fix-2 ");
  await nvim.turn([DONE], () => nvim.keys("index<CR>"));
  assert.match(world.lastMessage(), /Fix index\.$/);
});
