// Reviewing a guest that runs in a terminal of its own.
import assert from "node:assert/strict";
import { ShellGuest } from "../../../tests/e2e/support/shell-guest.js";
import { journey } from "./support/neovim.js";

const HAS_CHANGE = "return require('galley.session.sessions').current.draft:pending_count() == 1";

journey("a running guest's changes are reviewed from the session list", async (world, start) => {
  world.write("a", "old\n");
  const guest = await ShellGuest.start(world);
  await guest.run("echo new > a");
  const nvim = await start({ files: [world.path("a")], columns: 110 });
  await nvim.command("Galley sessions");
  await nvim.pick("bash --norc");
  await nvim.reads("bash runs in a terminal");
  await nvim.review(/hunk 1\/1/);
  await nvim.confirm("A");
  await nvim.lands("a", "new\n");
  await nvim.has("getbufline(bufnr('^a$'), 1)", ["new"]);

  await guest.run("echo unwanted > a");
  await nvim.until(() => nvim.lua(HAS_CHANGE));
  await nvim.command("Galley reject a");
  await guest.sees("cat a", "new\n");
  await guest.exit();
  assert.match(guest.errors, /The user rejected this/);
});
