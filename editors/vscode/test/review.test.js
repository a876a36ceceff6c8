// Deciding on the draft: in the diff editor, in the Changes view, and on findings.
import assert from "node:assert/strict";
import { call, edit, numbered, read, sh, write } from "../../../tests/e2e/support/world.js";
import { alsoOnMirror } from "./support/mirror.js";
import { selectLine } from "./support/proposal.js";
import { scenario } from "./support/rig.js";
import { becomes } from "./support/window.js";

const TEXT = numbered(24);

alsoOnMirror(
  "prompt, approve, accept one hunk and reject one with a note",
  async (window, world) => {
    const original = `\uFEFF${TEXT.replaceAll("\n", "\r\n")}`;
    world.write("hunks.txt", original);
    const command = sh("sed -i 's/^line 2\\b/$\\& two/; /^line 20\\b/d' hunks.txt");
    await window.send("Tidy it", [command, window.done()]);
    await window.button("Allow once").click();
    await window.finished();
    await becomes(() => window.rowLabels(), ["Edit hunks.txt, +1 −2, by a command"]);
    assert.equal(world.read("hunks.txt"), original);

    await window.openChange("hunks.txt");
    await window.lens("1 of 2", "Accept");
    const landed = original.replace("line 2\r", () => "$& two\r");
    await becomes(() => world.read("hunks.txt"), landed);

    world.model.script = [window.done()];
    await window.lens("1 of 1", "Reject with Note");
    await window.enter("Reject hunk 1 of hunks.txt", "Keep line 20");
    await window.finished();
    assert.match(world.lastMessage(), /-line 20[^]*Keep line 20/);
    assert.deepEqual(world.read("hunks.txt", null), Buffer.from(landed));
    await becomes(() => window.tabs.count(), 0);

    await window.command("Galley: Undo Last Landing");
    await becomes(() => world.read("hunks.txt"), original);
  },
  { config: "" },
);

scenario(
  "hunks are reviewed by keyboard, across files, and notes go together",
  async (window, world) => {
    const { keyboard } = window.page;
    world.write("keys-a.txt", TEXT);
    world.write("keys-b.txt", "b\n");
    await window.run([sh("sed -i 's/^line \\(3\\|20\\)$/new/; s/^b$/c/' keys-?.txt")]);
    await window.command("Galley: Next Hunk");
    await window.cursorReaches("keys-a.txt", 3);
    await keyboard.press("Control+Alt+j");
    await window.cursorReaches("keys-a.txt", 20);
    await keyboard.press("Control+Alt+y");
    await becomes(() => world.read("keys-a.txt"), TEXT.replace("line 20", "new"));
    await window.lens("1 of 1", "Comment");
    await window.enter("Comment on hunk 1", "Why line 3?");
    await window.chat.getByText("1 note for the agent").waitFor();

    await window.proposal.locator(".view-line").last().click();
    await keyboard.press("Control+Alt+j");
    await window.cursorReaches("keys-b.txt", 1);
    await keyboard.press("Control+Alt+m");
    await window.enter("Reject hunk 1 of keys-b.txt", "Not c");
    await window.chat.getByText("2 notes for the agent").waitFor();
    world.model.script = [window.done()];
    await window.button("Send Notes").click();
    await window.finished();
    assert.match(world.lastMessage(), /Why line 3\?[^]*Not c/);
    assert.equal(world.read("keys-b.txt"), "b\n");
  },
);

scenario(
  "a proposal follows the agent, and is edited before it is accepted",
  async (window, world) => {
    const name = "naïve #1 100%?.txt";
    await window.run([write(name, "first\n")]);
    await window.openChange(name);
    await window.run([write(name, "second\n")]);
    await becomes(() => window.editorText(), "second\n");
    await window.proposal.locator(".view-line").last().click();
    await window.page.keyboard.type("mine");
    await window.lens("Reject", "Accept with Your Edits");
    await becomes(() => world.read(name), "second\nmine");
  },
);

scenario("an edit neither replaces a newer proposal nor lands it unseen", async (window, world) => {
  await window.run([write("race.txt", TEXT)]);
  await window.openChange("race.txt");
  await selectLine(window, "line 1");
  await window.page.keyboard.type("mine");
  const later = TEXT.replace("line 20", "later");
  await window.run([write("race.txt", later.replace("line 1", "theirs"))]);
  await window.rowAction("race.txt", "Accept File");
  await window.dialog("Use My Lines");
  await window.notification("was updated while you edited it");
  const merged = later.replace("line 1", "mine");
  await becomes(() => window.editorText(), merged);
  await window.page.locator(".codelens-decoration:visible", { hasText: "with Note" }).waitFor();

  await selectLine(window, "later");
  await window.page.keyboard.type("last");
  await window.page.locator(".tab.dirty").waitFor();
  await window.lens("Accept with Your Edits", "Reject");
  await becomes(() => window.tabs.count(), 0);
  assert.ok(!world.exists("race.txt"));
  await window.command("Galley: Restore Last Rejection");
  await window.rowAction("race.txt", "Accept File");
  await becomes(() => world.read("race.txt"), merged.replace("later", "last"));

  // An edit that leaves the text as it was still keeps the tab from reloading.
  await window.run([write("same.txt", "seen\n")]);
  await window.openChange("same.txt");
  await window.proposal.locator(".view-line").last().click();
  await window.page.keyboard.type("x");
  await window.page.keyboard.press("Backspace");
  await window.page.locator(".tab.dirty").waitFor();
  await window.run([write("same.txt", "unseen\n")]);
  await window.rowAction("same.txt", "Accept File");
  await window.notification("same.txt was updated while you edited it");
  assert.ok(!world.exists("same.txt"));
});

alsoOnMirror("a conflict is shown, and resolved in the diff", async (window, world) => {
  world.write("both.txt", "old\n");
  await window.run([write("both.txt", "agent\n")]);
  await window.openFile("both.txt");
  await window.page.keyboard.type("my ");
  await window.page.keyboard.press("Control+s");
  await window.row("Conflicts").waitFor();
  await window.rowAction("both.txt", "Accept File");
  await window.notification("both.txt is still pending");

  await window.openChange("both.txt");
  await selectLine(window, "agent");
  await window.page.keyboard.type("half done");
  await window.page.keyboard.press("Control+s");
  await window.notification(/conflict markers.* Your edit is kept/);
  await window.closeEditors();
  await window.openChange("both.txt");
  await window.proposal.getByText("half done").click();
  await window.page.keyboard.press("Control+a");
  await window.page.keyboard.type("ours");
  await window.page.keyboard.press("Control+s");
  await window.lens("1 of 1", "Accept");
  await becomes(() => world.read("both.txt"), "ours");
});

scenario(
  "each kind of change says what it is, and only routine ones go with the rest",
  async (window, world) => {
    world.commit({ gone: "x\n", old: "moved\n" });
    const script = "rm gone; mv old new; printf '\\0' >bin; mkdir out .claude; touch out/a";
    await window.run([sh(`${script}; echo hook >.claude/a`)]);
    await window.showChat(false);
    await becomes(
      () => window.rowLabels(),
      [
        "Protected 1",
        "Create .claude, by a command, 2 paths",
        "Changes 3",
        "Create bin, by a command, binary file of 1 byte",
        "Delete gone, −1, by a command",
        "Rename old to new, by a command, same content",
        "Ignored by Git 1",
        "Ignored output out, by a command, ignored by git",
      ],
    );
    await window.openChange("bin");
    await window.page.locator(".editor-instance").getByText("binary file").waitFor();
    await window.showChat(true);

    await window.button("Accept 3").click();
    const present = () =>
      ["bin", "gone", "new", "old", "out", ".claude"].filter((it) => world.exists(it));
    await becomes(present, ["bin", "new"]);
    await window.row("bin").waitFor({ state: "detached" });
    await window.rowAction(".claude", "Accept File");
    await window.dialog("Accept");
    await window.row(".claude").waitFor({ state: "detached" });
    await window.command("Galley: Reject All");
    await window.dialog("Reject All");
    await becomes(() => window.rowLabels(), []);
    assert.deepEqual(present(), ["bin", "new", ".claude"]);
  },
);

scenario("one diff shows every file, and hunks are decided in it", async (window, world) => {
  world.write("all-a.txt", "a\n");
  await window.run([edit("all-a.txt", "a", "b"), write("all-b.txt", "new\n")]);
  await window.button("Review").click();
  const entries = window.page.locator(".multiDiffEntry:visible");
  await becomes(() => entries.count(), 2);
  await entries.filter({ hasText: "all-a.txt" }).getByText("Accept", { exact: true }).click();
  await becomes(() => world.read("all-a.txt"), "b\n");
  await window.row("all-a.txt").waitFor({ state: "detached" });
  await window.rowAction("all-b.txt", "Reject File");
  await becomes(() => window.tabs.count(), 0);
  assert.ok(!world.exists("all-b.txt"));
});

scenario(
  "findings are problems and threads, and one click has them fixed",
  async (window, world) => {
    world.commit({ "sum.txt": "a + b\n" });
    world.write("sum.txt", `a - b\n${numbered(5)}`);
    const explanation = "This subtracts. ![x](http://127.0.0.1:9/x.png)";
    const finding = { path: "sum.txt", line: 1, quote: "a - b", severity: "error", explanation };
    const below = (line) => ({ ...finding, line: line + 1, quote: `line ${line}` });
    const findings = [
      { ...finding, fix: "a + b" },
      { ...below(3), explanation: "Second." },
      { ...below(5), explanation: "Third." },
    ];
    world.model.script = [...findings.map((it) => call("report_finding", it)), { text: "Three." }];
    await window.command("Galley: Review Code");
    await window.pick("Uncommitted work");
    await window.says("/fix 1 fixes the first");

    await window.command("Problems: Focus on Problems View");
    await window.page.locator(".markers-panel").getByText("This subtracts").click();
    const threads = window.page.locator(".review-widget:visible");
    const thread = threads.filter({ hasText: "Finding 1" });
    await thread.getByText(explanation).waitFor();
    assert.equal(await thread.locator(".comment-body img").count(), 0);
    world.model.script = [read("sum.txt"), edit("sum.txt", "a - b", "1\n2\na + b"), window.done()];
    await thread.getByRole("button", { name: "Fix This" }).click();
    await window.finished();
    assert.match(world.lastRequest(), /Fix what the review found[^]*This subtracts/);
    const problems = window.page.locator(".markers-panel .marker-message-line");
    const listed = async () =>
      (await problems.allTextContents()).map((it) => it.replace(/Galley.*\[/, " ["));
    await becomes(listed, ["Second. [Ln 6, Col 1]", "Third. [Ln 8, Col 1]"]);
    await window.openChange("sum.txt");
    await threads.filter({ hasText: "Finding 2" }).getByRole("button", { name: "Dismiss" }).click();
    await becomes(listed, ["Third. [Ln 8, Col 1]"]);
    await window.command("View: Toggle Panel Visibility");
  },
);

alsoOnMirror(
  "a landing from the terminal shows in the chat and the list",
  async (window, world) => {
    await window.run([write("from-terminal.txt", "x\n")]);
    await becomes(async () => (await window.rowLabels()).length, 1);
    await world.galley("land");
    await window.says("From the terminal: Landed 1 change.");
    await becomes(() => window.rowLabels(), []);
    assert.equal(world.read("from-terminal.txt"), "x\n");
  },
);
