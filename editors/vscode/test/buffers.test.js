// The editor's part: unsaved text, diagnostics, and leaving the user's focus alone.
import assert from "node:assert/strict";
import {
  after,
  call,
  edit,
  numbered,
  read,
  sh,
  until,
  write,
} from "../../../tests/e2e/support/world.js";
import { scenario } from "./support/rig.js";
import { becomes } from "./support/window.js";

scenario(
  "a landing in a dirty buffer merges, saves nothing and is one undo step",
  async (window, world) => {
    const saved = numbered(20);
    const typed = `typed ${saved}`;
    world.write("dirty.txt", saved);
    await window.openFile("dirty.txt");
    await window.page.keyboard.type("typed ");
    await window.page.locator(".tab.dirty").waitFor();
    const edits = [edit("dirty.txt", "line 9\n", ""), edit("dirty.txt", "line 20", "$& end")];
    const [seen] = await window.run([read("dirty.txt"), ...edits]);
    assert.match(seen, /^1\ttyped line 1\n/);

    await window.button("Accept All").click();
    const merged = typed.replace("line 9\n", "").replace("line 20", () => "$& end");
    await becomes(() => window.editorText(), merged);
    assert.equal(world.read("dirty.txt"), saved);
    await window.tabs.first().click();
    await window.page.keyboard.press("Control+z");
    await becomes(() => window.editorText(), typed);
    await window.page.keyboard.press("Control+s");
    await becomes(() => world.read("dirty.txt"), typed);
  },
);

scenario(
  "the model reads the editor's problems, and is given what is mentioned",
  async (window, world) => {
    world.write("bad.json", '{ "a": }\n');
    world.write("deep/down/read me.txt", "x\n");
    await window.openFile("bad.json");
    await window.page.locator(".squiggly-error").first().waitFor({ state: "attached" });
    await window.page.keyboard.press("Shift+End");
    for (const [typed, option] of [
      ["@sel", "bad.json:1"],
      ["@prob", "1 problem"],
      ["@read", "read me"],
    ]) {
      await window.composer.pressSequentially(typed);
      await window.chat.getByRole("option", { name: option }).waitFor();
      await window.composer.press("Enter");
    }
    world.model.script = [call("editor_diagnostics", {}), window.done()];
    await window.composer.press("Enter");
    await window.finished();
    assert.match(world.lastRequest(), /@selection @problems @deep\/down\/read me\.txt/);
    assert.match(
      world.lastRequest(),
      /bad\.json:1:\n\{ "a": \}\n[^]*bad\.json:1: error: Value expected/,
    );
    assert.ok(world.lastRequest().includes(world.path("deep/down/read me.txt")));
    assert.match(world.results()[0], /^bad\.json \(.*saved[^]*Value expected/);
  },
);

scenario("a selection in a proposal is not passed off as a file's", async (window, world) => {
  await window.run([write("sub/chosen.txt", "proposed\n")]);
  await window.openChange("chosen.txt");
  await window.proposal.getByText("proposed").dblclick();
  await window.command("Galley: Add Selection to Galley");
  await window.button("Remove chosen.txt:1").waitFor();
  await window.run([], "Why?");
  assert.match(world.lastRequest(), /The text of galley-after:sub\/chosen\.txt:1:\nproposed/);
});

scenario(
  "a change and a question arrive while the user types, and the focus stays",
  async (window, world) => {
    let isTyping = false;
    world.write("typing.txt", "");
    const first = after(() => until(() => isTyping), write("other.txt", "x\n"));
    await window.send("go", [first, sh("true"), window.done()]);
    await window.openFile("typing.txt");
    await window.page.keyboard.type("before ");
    isTyping = true;
    await window.question.waitFor();
    await window.row("other.txt").waitFor();
    await window.page.keyboard.type("yay");
    await window.page.keyboard.press("Control+s");
    await becomes(() => world.read("typing.txt"), "before yay");

    await window.page.keyboard.press("Control+Alt+a");
    await window.chat.locator("#question:focus").waitFor();
    await window.cardTakesAnswers();
    await window.page.keyboard.press("y");
    await window.finished();
    assert.match(world.results().at(-1), /exit status 0/);
  },
  { config: "" },
);
