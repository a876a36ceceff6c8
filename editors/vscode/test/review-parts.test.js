// Deciding on exactly what was meant: chosen lines, a sign in the user's file, one row.
import assert from "node:assert/strict";
import { edit, numbered, read, sh, write } from "../../../tests/e2e/support/world.js";
import { alsoOnMirror } from "./support/mirror.js";
import { selectLine } from "./support/proposal.js";
import { scenario } from "./support/rig.js";
import { becomes } from "./support/window.js";

const TEXT = numbered(24);

/** The labels after the lines that have a sign. They are drawn by CSS. */
function signLabels({ page }) {
  return page.locator(".editor-instance .view-line span").evaluateAll((spans) =>
    spans
      .map((span) => span.ownerDocument.defaultView.getComputedStyle(span, "::after").content)
      .filter((content) => content.includes("Galley"))
      .sort(),
  );
}

alsoOnMirror(
  "lines are decided in the diff, and hunks in the user's file",
  async (window, world) => {
    const { page } = window;
    world.write("parts.txt", TEXT);
    const first = TEXT.replace("line 2\nline 3", "two\nthree");
    await window.run([write("parts.txt", first.replace("line 12", "twelve") + "```\nend\n")]);
    await window.openChange("parts.txt");
    await selectLine(window, "two");
    await page.keyboard.press("Control+Alt+y");
    const landed = TEXT.replace("line 2", "two");
    await becomes(() => world.read("parts.txt"), landed);
    await becomes(() => window.rowLabels(), ["Edit parts.txt, +4 −2"]);
    await selectLine(window, "three");
    await page.keyboard.press("Control+Alt+n");
    await becomes(() => window.rowLabels(), ["Edit parts.txt, +3 −1"]);

    await window.openFile("parts.txt");
    await becomes(() => signLabels(window), ['"Galley +1 −1"', '"Galley +2"']);
    await page.keyboard.press("Control+Home");
    await page.keyboard.type("mine\n");
    await window.row("parts.txt").getByText("file unsaved").waitFor();
    await page.keyboard.press("Control+Alt+j");
    await window.cursorReaches("parts.txt", 13);
    const preview = page.locator(".monaco-hover:visible");
    await preview.getByText("+twelve").waitFor();
    await preview.getByText("Accept").click();
    await window.notification(/unsaved/);
    await becomes(() => signLabels(window), ['"Galley +2"']);
    assert.equal(await window.editorText(), `mine\n${landed.replace("line 12", "twelve")}`);

    await window.closeEditors();
    await becomes(() => window.rowLabels(), ["Edit parts.txt, +3 −1"]);
    await window.openFile("parts.txt");
    await becomes(() => signLabels(window), ['"Galley +1 −1"', '"Galley +2"']);
    await page.locator(".view-line").getByText("line 24").click();
    await page.keyboard.press("Control+Alt+y");
    await becomes(() => world.read("parts.txt"), landed + "```\nend\n");
  },
);

alsoOnMirror(
  "a row names all that it would do, and a double click is one",
  async (window, world) => {
    world.write("out/keep.txt", "mine\n");
    world.commit({ "row-a.txt": TEXT });
    const move = "mv row-a.txt row-b.txt; sed -i 's/^line 5$/five/' row-b.txt";
    await window.run([
      sh(`${move}; echo 2 >out/b.o; rm out/keep.txt; echo 1 >row-1; echo 2 >row-2`),
    ]);
    await window.showChat(false);
    await window.openChange("row-b.txt");
    await window.proposal.getByText("five").waitFor();
    assert.match(await window.row("row-b.txt").getAttribute("aria-label"), /^Rename row-a.*\+1 −1/);

    await window.row("row-1").hover();
    await window.row("row-1").getByRole("button", { name: "Accept File" }).dblclick();
    await window.row("row-1").waitFor({ state: "detached" });
    await window.row("row-2").click({ position: { x: 60, y: 10 } });
    await window.page.locator(".tab.active", { hasText: "row-2" }).waitFor();
    assert.equal(await window.toasts.count(), 0);
    await window.command("Galley: Open Your File");
    await window.notification("row-2 is only in the draft");

    await window.openChange("out");
    await window.page.locator(".view-line", { hasText: /Create.out\/b\.o/i }).waitFor();
    await window.rowAction("out", "Accept File");
    await window.page
      .locator(".monaco-dialog-box")
      .getByText("deletes your out/keep.txt")
      .waitFor();
    await window.dialog("Cancel");
    assert.equal(world.sh("ls -d out/* row-*"), "out/keep.txt\nrow-1\nrow-a.txt\n");
    world.sh("rm -r out");
  },
);

scenario("unsaved text that the user discards leaves the draft at once", async (window, world) => {
  world.write("discarded.txt", TEXT);
  await window.openFile("discarded.txt");
  await window.page.keyboard.type("secret\n");
  await window.page.locator(".tab.dirty").waitFor();
  await window.run([read("discarded.txt"), edit("discarded.txt", "secret\n", "secret\nagent\n")]);
  await window.openChange("discarded.txt");
  await window.proposal.getByText("secret").waitFor();
  await window.closeEditors();
  await window.openChange("discarded.txt");
  await becomes(() => window.editorText(), `agent\n${TEXT}`);
});
