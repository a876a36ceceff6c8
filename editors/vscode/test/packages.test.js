// A change that takes ignored output with it.
import assert from "node:assert/strict";
import { numbered, sh } from "../../../tests/e2e/support/world.js";
import { scenario } from "./support/rig.js";
import { becomes } from "./support/window.js";

const INSTALL = "mkdir node_modules; echo pad > node_modules/pad.js; echo pad >> package.json";
const NEEDS = "needs node_modules";

/** Whether a row's text starts with `words`, and has room for them before it is cut off. */
function showsWhole(description, words) {
  const range = description.ownerDocument.createRange();
  range.setStart(description.firstChild, 0);
  range.setEnd(description.firstChild, words.length);
  const room = description.closest(".monaco-icon-label-container").getBoundingClientRect();
  return range.toString() === words && range.getBoundingClientRect().right <= room.right;
}

scenario("a manifest says what it needs, and lands with it", async (window, world) => {
  world.commit({ ".gitignore": "out/\nnode_modules/\n", "package.json": numbered(100) });
  await window.run([sh(INSTALL)]);
  const description = window.row("package.json").locator(".label-description");
  await becomes(() => description.evaluate(showsWhole, NEEDS), true);
  await window.openChange("package.json");
  const lens = window.page.locator(".codelens-decoration:visible > span", { hasText: NEEDS });
  const fits = async () => {
    const [words, editor] = [await lens.boundingBox(), await window.proposal.boundingBox()];
    return words !== null && words.x + words.width < editor.x + editor.width;
  };
  await becomes(fits, true);
  assert.ok(!world.exists("node_modules"));
  await window.lens(NEEDS, "Accept");
  await becomes(() => window.rowLabels(), []);
  assert.equal(world.read("package.json"), `${numbered(100)}pad\n`);
  assert.equal(world.read("node_modules/pad.js"), "pad\n");
});
