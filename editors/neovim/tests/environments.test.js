// Picking an environment for a session.
import assert from "node:assert/strict";
import { sh } from "../../../tests/e2e/support/world.js";
import { journey } from "./support/neovim.js";

journey("an environment is picked, and set up with the next message", async (world, start) => {
  world.commit();
  world.configure(`[permissions]\nshell = "auto"\n[environments.staging]
    setup = "echo installed > ~/tool; echo Installing the tool"\nvariables.STAGE = "second"`);
  const nvim = await start({ columns: 140 });
  await nvim.command("Galley");
  await nvim.command("Galley environment");
  await nvim.pick("staging");
  await nvim.sees("environment is now staging");
  await nvim.has("getcompletion('Galley environment ', 'cmdline')", ["none", "staging"]);
  await nvim.run([sh("echo $STAGE $(cat ~/tool)")]);
  await nvim.sees("Set up the environment staging");
  assert.match(world.results().at(-1), /^second installed/);
});
