// Files, and editors, that are not set to UTF-8.
import assert from "node:assert/strict";
import { edit, numbered, read } from "../../../tests/e2e/support/world.js";
import { scenario } from "./support/rig.js";
import { becomes } from "./support/window.js";

const TEXT = `café 🙂\n${numbered(20)}`;
const utf16 = (text) => Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf16le");

scenario("UTF-16 is reviewed hunk by hunk, and stays UTF-16", async (window, world) => {
  world.write("wide.txt", utf16(TEXT));
  await window.run([edit("wide.txt", "café", "thé"), edit("wide.txt", "line 10", "ten")]);
  await window.openChange("wide.txt");
  await window.lens("1 of 2", "Accept");
  const landed = TEXT.replace("café", "thé");
  await becomes(() => world.read("wide.txt", null), utf16(landed));
  await window.lens("1 of 1", "Accept");
  await becomes(() => world.read("wide.txt", null), utf16(landed.replace("line 10", "ten")));
});

scenario("UTF-16 with unsaved edits is read, and takes a landing", async (window, world) => {
  world.write("wide-dirty.txt", utf16(TEXT));
  await window.openFile("wide-dirty.txt");
  await window.page.keyboard.press("Control+End");
  await window.page.keyboard.type("déjà");
  await becomes(() => window.editorText(), `${TEXT}déjà`);
  const [seen] = await window.run([read("wide-dirty.txt"), edit("wide-dirty.txt", "café", "thé")]);
  assert.match(seen, /^1\tcafé 🙂\n[^]*\tdéjà/);

  await window.button("Accept All").click();
  const merged = `${TEXT.replace("café", "thé")}déjà`;
  await becomes(() => window.editorText(), merged);
  assert.deepEqual(world.read("wide-dirty.txt", null), utf16(TEXT));
  await window.tabs.first().click();
  await window.page.keyboard.press("Control+s");
  await becomes(() => world.read("wide-dirty.txt", null), utf16(merged));
});

scenario("a diff is right in a language that is set to another encoding", async (window, world) => {
  world.write("menu.ini", "\uFEFFdrink = café\n");
  await window.run([edit("menu.ini", "café", "thé")]);
  await window.openChange("menu.ini");
  await becomes(() => window.editorText(), "drink = thé\n");
  await window.page.locator(".editor.original").getByText("café").waitFor();
  await window.proposal.locator(".view-line").last().click();
  await window.page.keyboard.type("; déjà");
  await window.lens("Reject", "Accept with Your Edits");
  await becomes(() => world.read("menu.ini"), "\uFEFFdrink = thé\n; déjà");
});
