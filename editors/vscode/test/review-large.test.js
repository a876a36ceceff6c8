// A large review: repeated edits, folded files, origins and seen marks.
import assert from "node:assert/strict";
import { MIXED, PROJECT, RENAME, TITLE } from "../../../tests/e2e/support/large-change.js";
import { sh } from "../../../tests/e2e/support/world.js";
import { scenario } from "./support/rig.js";
import { becomes } from "./support/window.js";

scenario("a repeated edit is one row and one decision", async (window, world) => {
  world.commit(PROJECT);
  await window.run([sh(RENAME)]);
  await window.row(TITLE).getByText("21 hunks in 21 files").waitFor();
  await window.rowAction(TITLE, "Accept in All Files");
  await becomes(() => world.read("src/mixed.js"), MIXED.replace("oldName", "newName"));
  await window.row("Lock Files and Generated Files").waitFor();
  await window.openChange("a.test.js");
  await window.row("a.test.js").locator("[aria-label*='Modified, seen']").waitFor();
  await window.command("Galley: Show the Call That Made This Hunk");
  await window.notification(/Made by: \$ sed -i/);
});

scenario("a repeat is rejected, and Review All omits folded files", async (window, world) => {
  world.commit(PROJECT);
  await window.run([sh(RENAME)]);
  await window.rowAction(TITLE, "Reject in All Files");
  await window.row(TITLE).waitFor({ state: "detached" });
  await window.command("Galley: Review All Changes");
  await window.page
    .getByRole("tab", { name: /All Changes but 1 folded file \(2 files\)/ })
    .waitFor();
  assert.equal(world.read("src/mixed.js"), MIXED);
});
