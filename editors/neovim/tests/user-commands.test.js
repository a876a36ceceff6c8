// Slash commands from Markdown files and from MCP servers.
import assert from "node:assert/strict";
import { stdio } from "../../../tests/e2e/support/mcp.js";
import { GuardedServer, standInBrowser } from "../../../tests/e2e/support/oauth.js";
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

journey("the prompt of an MCP server that connects late completes", async (world, start) => {
  world.configure(stdio(world, "s", { env: { QUIRK: "library", GATE: world.path("~/gate") } }));
  const nvim = await start();
  await nvim.turn([DONE], () => nvim.keys(":Galley ask hello<CR>"));
  world.write("~/gate", "");
  await nvim.has(
    `luaeval("require('galley.session.sessions').current.commands")[-1].name`,
    "s:review",
  );
  await nvim.keys("<Esc>:Galley chat<CR>/s:");
  await nvim.sees("Review a change");
  await nvim.keys("<Tab><CR>");
  await nvim.has("getline(1)", "/s:review ");
  await nvim.turn([DONE], () => nvim.keys("12<CR>"));
  assert.match(world.lastMessage(), /\{"number":"12"\}$/);
});

journey("/mcp login shows the address, and connects the server", async (world, start) => {
  await GuardedServer.start(world);
  const opened = standInBrowser(world);
  const nvim = await start();
  await nvim.command("Galley ask /mcp login far");
  const address = await opened();
  await nvim.reads(address);
  await fetch(address);
  await nvim.reads("far: ready, with 3 tools");
});
