// Marking a hunk, checking it and landing it.
import assert from "node:assert/strict";
import { DONE, numbered, sh, until } from "../../../tests/e2e/support/world.js";
import { scenario } from "./support/rig.js";

const TEXT = numbered(12);
const config = '[permissions]\nshell = "auto"\n[checks]\ntest = "! grep -H bad checked.txt"\n';

async function checkAndLand(window, world) {
  const button = (name) => window.toasts.getByRole("button", { name, exact: true });
  world.write("checked.txt", TEXT);
  await window.run([sh("sed -i 's/^line 2$/good/; s/^line 11$/bad/' checked.txt")]);
  await window.command("Galley: Run Checks");
  world.model.script = [DONE];
  await button("Send to Agent").click();
  await until(() => world.lastMessage().includes("checked.txt:bad"));

  await window.openChange("checked.txt");
  await window.lens("1 of 2", "Mark").click();
  await window.rows.getByText("out of date").waitFor();
  await window.command("Galley: Run Checks");
  await button("Land").click();
  await until(() => world.read("checked.txt") !== TEXT);
  assert.equal(world.read("checked.txt"), TEXT.replace("line 2\n", "good\n"));
}

scenario("a failed check goes to the agent, and a marked hunk lands", checkAndLand, { config });
