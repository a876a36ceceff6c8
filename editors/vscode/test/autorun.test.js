// The mark on a file that runs by itself once it has landed.
import { write } from "../../../tests/e2e/support/world.js";
import { scenario } from "./support/rig.js";
import { becomes } from "./support/window.js";

scenario("the row and the diff say that a file runs by itself", async (window) => {
  await window.run([write(".husky/pre-commit", "npm test\n")]);
  await becomes(
    () => window.rowLabels(),
    ["Create .husky/pre-commit, +1, runs by itself when you use git"],
  );
  await window.openChange("pre-commit");
  await window.page.locator(".codelens-decoration").getByText("runs by itself").waitFor();
  await window.rowAction("pre-commit", "Reject");
  await becomes(() => window.rowLabels(), []);
});
