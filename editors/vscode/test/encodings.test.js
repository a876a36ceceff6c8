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

const latin1 = (text) => Buffer.from(text, "latin1");
const MENU = `café\nnext\n${numbered(20)}`;

scenario("unsaved Windows-1252 takes an edit next to é, and its undo", async (window, world) => {
  world.write("legacy.ini", latin1(MENU));
  await window.openFile("legacy.ini");
  await window.page.keyboard.press("Control+End");
  await window.page.keyboard.type("déjà");
  await becomes(() => window.editorText(), `${MENU}déjà`);
  const [seen] = await window.run([read("legacy.ini"), edit("legacy.ini", "next", "thé, 5 €")]);
  assert.match(seen, /^1\tcafé\n[^]*\tdéjà/);

  await window.button("Accept All").click();
  await becomes(() => window.editorText(), `${MENU.replace("next", "thé, 5 €")}déjà`);
  assert.deepEqual(world.read("legacy.ini", null), latin1(MENU));
  await window.tabs.first().click();
  await window.page.keyboard.press("Control+s");
  const saved = latin1(`${MENU.replace("next", "thé, 5 \x80")}déjà`);
  await becomes(() => world.read("legacy.ini", null), saved);
  await window.command("Galley: Undo Last Landing");
  await becomes(() => world.read("legacy.ini", null), latin1(`${MENU}déjà`));
});

/** VS Code reads the user's settings only as a window loads. */
async function reload(window, world) {
  await window.visit({ folder: world.project });
  await window.place.waitFor();
}

scenario("a file that is not open is written as files.encoding says", async (window, world) => {
  world.write("closed.txt", latin1(MENU));
  window.server.configure({ "files.encoding": "iso88591" });
  try {
    await reload(window, world);
    await window.run([edit("closed.txt", "next", "thé")]);
    await window.openChange("closed.txt");
    await window.lens("1 of 1", "Accept");
    await becomes(() => world.read("closed.txt", null), latin1(MENU.replace("next", "thé")));
  } finally {
    window.server.configure({});
    await reload(window, world);
  }
});
