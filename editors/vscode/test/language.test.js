// Language servers on the proposed side of a diff.
import { fakeServer } from "../../../tests/e2e/support/lsp.js";
import { edit, write } from "../../../tests/e2e/support/world.js";
import { scenario } from "./support/rig.js";
import { becomes } from "./support/window.js";

const config = `[permissions]\nshell = "auto"\n${fakeServer()}`;

scenario(
  "a proposal has errors, hovers and definitions",
  async (window, world) => {
    const { page } = window;
    world.write("uses.fake", "bad old\r\nend");
    await window.run([
      edit("uses.fake", "end", "🙂 bad new made"),
      write("defines.fake", "\ndef made\n"),
    ]);
    await window.openChange("uses.fake");
    await becomes(() => page.locator(".editor.modified .squiggly-error").count(), 1);
    await page.locator(".editor.modified .view-line", { hasText: "made" }).click();
    await page.keyboard.press("Control+End");
    await page.keyboard.press("ArrowLeft");
    await window.command("Show or Focus Hover");
    await page.locator(".monaco-hover", { hasText: "All about made" }).waitFor();
    await page.keyboard.press("Escape");
    await page.keyboard.press("F12");
    await window.cursorReaches("defines.fake", 2);
  },
  { config },
);
