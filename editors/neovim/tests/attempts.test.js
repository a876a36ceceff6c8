// Several attempts at one task, and a fork with its own draft.
import assert from "node:assert/strict";
import { scriptModels } from "../../../tests/e2e/support/attempts.js";
import { journey, sh, write } from "./support/neovim.js";

journey("attempts are compared, and the picked one becomes the session", async (world, start) => {
  scriptModels(world, { one: [write("f", "one\n")], two: [sh("echo two > f")] });
  const nvim = await start();
  await nvim.command("Galley attempts --with one --with two go");
  await nvim.answer("Attempt 2 asks", "<CR>");
  await nvim.reads(/Model +one +two\n *State +done +done\n *Files +1 +1\n/);
  await nvim.has("turns", 1);
  await nvim.command("Galley attempts diff 1 2");
  await nvim.reads(/-one\n *\+two/);
  await nvim.has("turns", 2);
  await nvim.command("Galley pick 2");
  await nvim.reads(/^(?![^]*Attempt 1)[^]*echo two/);
  await nvim.command("Galley branch");
  await nvim.until(async () => (await world.sessions()).length === 3);
  await nvim.command("Galley accept f");
  await nvim.until(() => world.exists("f"));
  assert.equal(world.read("f"), "two\n");
  assert.deepEqual(world.query("SELECT count(DISTINCT draft) FROM sessions"), ["3"]);
});
