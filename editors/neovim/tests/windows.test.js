// The plugin's windows leave Neovim usable, and survive `:cd` and `:mksession`.
import assert from "node:assert/strict";
import { held } from "../../../tests/e2e/support/replies.js";
import { DONE, journey, write } from "./support/neovim.js";

const NAMES = "range(1, winnr('$'))->map('bufname(winbufnr(v:val))')";

journey("an ordinary window is left after :%bd, and after the last :q", async (world, start) => {
  const nvim = await start({ files: ["f"], columns: 140 });
  await nvim.run([write("g", "x\n")]);
  await nvim.command("quit");
  await nvim.has(NAMES, ["", "galley://chat", "galley://prompt"]);
  await nvim.command("edit x");
  await nvim.has("bufname()", "x");
  await nvim.review("Create g");
  await nvim.command("%bd");
  await nvim.has("[tabpagenr('$'), bufexists('galley://changes')]", [1, 0]);
  await nvim.command("edit y");
  await nvim.has("[bufname(), &winfixbuf, &winbar, &diff]", ["y", 0, "", 0]);
  await nvim.keys(":Galley<CR><Esc><C-w>o");
  await nvim.has("&winfixbuf", 0);
  await nvim.command("edit z");
  await nvim.has("bufname()", "z");
});

journey("a session and its turn outlast any :cd", async (world, start) => {
  world.write("sub/a", "a\n");
  world.write("../lib/a", "a\n");
  const nvim = await start();
  const last = held(DONE);
  world.model.script = [write("f", "x\n"), last];
  await nvim.command("Galley ask go");
  await nvim.sees("working · 1 change");
  await nvim.command("cd sub");
  await nvim.command("cd ../..");
  await nvim.sees(/The session stays in ~\/w\/app[^]*starts one here/);
  assert.equal(await nvim.isBlocked(), false);
  await nvim.command("cd lib");
  await nvim.sees("follows you once its turn has ended");
  last.release();
  await nvim.reads("Done.");
  await nvim.sees("lib · sandboxed");
  await nvim.command("cd ../app");
  await nvim.sees("app · sandboxed");
  await nvim.command("cd sub | Galley accept");
  await nvim.lands("f", "x\n");
});

journey(":mksession brings the chat back", async (world, start) => {
  const first = await start({ files: ["f"] });
  await first.turn([{ text: "Still here." }], () => first.command("Galley ask go"));
  await first.command("mksession ~/saved.vim");
  await first.has("v:this_session != ''", 1);
  await first.command("Galley new");
  await first.sees("Nothing reaches");
  await first.run([write("g", "x\n")]);
  await first.kill();
  const nvim = await start();
  for (const time of [1, 2]) {
    await nvim.command(`source ~/saved.vim | let g:sourced = ${time}`);
    await nvim.has(`[g:sourced, ${NAMES}]`, [time, ["f", "galley://chat", "galley://prompt"]]);
    await nvim.sees("Still here.");
  }
});
