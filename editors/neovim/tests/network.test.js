// The card for a host that a running command waits for.
import assert from "node:assert/strict";
import { held } from "../../../tests/e2e/support/replies.js";
import { DONE, journey, sh } from "./support/neovim.js";

journey("a host's card is answered, or goes when its command ends", async (world, start) => {
  world.configure('[permissions]\nshell = "auto"\n');
  const nvim = await start();
  const done = held(DONE);
  world.model.script = [
    sh("curl -s http://one.invalid"),
    sh("curl -s http://two.invalid & until [ -e end ]; do sleep 0.02; done; kill $!"),
    done,
  ];
  await nvim.command("Galley ask go");
  await nvim.answer(/Allow this host\?.*\none\.invalid[^]*Allow for this command/, "r");
  await nvim.sees(/Allow this host\?.*\ntwo\.invalid/);
  world.write("end", "");
  await nvim.has("bufexists('galley://question')", 0);
  done.release();
  await nvim.has("g:turns", 1);
  assert.match(world.results()[0], /does not allow it/);
});
