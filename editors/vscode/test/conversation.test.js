// The model's questions, the open file, ports, notifications and mistyped commands.
import assert from "node:assert/strict";
import fs from "node:fs";
import { held } from "../../../tests/e2e/support/replies.js";
import { call, sh, write } from "../../../tests/e2e/support/world.js";
import { scenario } from "./support/rig.js";
import { becomes } from "./support/window.js";

const ask = (...choices) => call("ask_user", { question: "Which <b>store</b>?", choices });

/** Playwright keeps every page focused, so this tells VS Code what a browser would. */
function setFocus({ page }, hasFocus) {
  return page.evaluate(`document.hasFocus = () => ${hasFocus};
    dispatchEvent(new Event("${hasFocus ? "focus" : "blur"}"));
    ${hasFocus ? "delete document.hasFocus" : ""}`);
}

scenario(
  "the model's question is answered by key, in words, or not at all",
  async (window, world) => {
    await window.send("go", [ask("SQLite", "Postgres"), ask("Redis"), ask("Tape"), window.done()]);
    await window.question.getByText("Which <b>store</b>?").waitFor();
    await window.cardTakesAnswers();
    assert.deepEqual(await window.accessibilityFaults(), []);
    await window.answerByKey("2");
    await window.button("Redis").waitFor();
    await window.composer.pressSequentially("Paper\n");
    await window.button("Tape").waitFor();
    await window.button(/^Skip/).click();
    await window.finished();
    assert.match(world.results().join("\n"), /: Postgres\n.*: Paper\n.*skipped/);
  },
);

scenario(
  "the open file and selection go with a message, unless left out",
  async (window, world) => {
    // Git's status would name a file that is not committed.
    world.commit({ "open.txt": "first line\nsecond line\n" });
    await window.openFile("open.txt");
    await window.button("Send the open file, open.txt").waitFor();
    await window.page.keyboard.press("Shift+End");
    const chip = window.button("Send the open file, open.txt:1");
    await chip.click();
    await window.run([], "Without");
    assert.doesNotMatch(world.lastMessage(), /open\.txt/);
    await chip.click();
    await window.run([], "With");
    assert.match(world.lastMessage(), /open\.txt[^]*first line/);
    assert.doesNotMatch(world.lastMessage(), /second line/);
    const shown = await window.transcript.locator(".user").allTextContents();
    assert.deepEqual(shown, ["Without", "Withopen.txt:1"]);
  },
);

scenario("a dev server's port is offered, and opened in the browser", async (window, world) => {
  world.write("page", "in the sandbox\n");
  await window.run([sh("python3 -m http.server 3000", { background: true })]);
  await window.button("Open port 3000 in the browser").waitFor();
  const opened = window.page.context().waitForEvent("page");
  await window.answerNotification("Port 3000 is open", "Open in Browser");
  await window.says("port 3000 is at http://localhost:3000");
  assert.equal(await (await fetch("http://localhost:3000/page")).text(), "in the sandbox\n");
  const tab = await opened;
  assert.match(tab.url(), /3000/);
  await tab.close();
  await window.button(/^Stop python3/).click();
  await window.button(/^Stop python3/).waitFor({ state: "detached" });
});

scenario(
  "a turn that ends in another session is announced, with a way there",
  async (window, world) => {
    const reply = held(write("elsewhere.txt", "x\n"));
    await window.send("The first task", [reply, window.done()]);
    await becomes(() => world.model.script.length, 1);
    await window.newSession();
    reply.release();
    await window.answerNotification('done, with 1 change to review. (in "The first task")', "Show");
    await window.row("elsewhere.txt").waitFor();
    await window.button("Close New session").click();
  },
);

/** VS Code does not notice when another program writes its settings, so this uses their editor. */
async function setNotifications(window, areOn) {
  await window.command("Preferences: Open Settings (UI)");
  const editor = window.page.locator(".settings-editor");
  await editor.locator(".search-container .view-line").click();
  await window.page.keyboard.insertText("@id:galley.notifications");
  await editor.getByRole("checkbox", { name: "galley.notifications" }).click();
  await editor.locator(".is-configured").waitFor({ state: areOn ? "detached" : "visible" });
  await window.closeEditors();
}

async function runWhileAway(window, call) {
  const reply = held(call);
  await window.send("go", [reply, window.done()]);
  await window.button("Stop").waitFor();
  await setFocus(window, false);
  // Messages reach the extension in order, so once it has run a command it knows of the focus.
  await window.command("Galley: Change Mode");
  await window.pick("Ask");
  reply.release();
  await window.finished();
  await setFocus(window, true);
}

scenario(
  "the desktop is notified while the user is away, unless they opt out",
  async (window, world) => {
    world.write("~/bin/notify-send", '#!/bin/sh\nprintf "%s\\n" "$3" >> ~/notified\n');
    fs.chmodSync(world.path("~/bin/notify-send"), 0o755);
    await window.run([]);
    await setNotifications(window, false);
    await runWhileAway(window, write("unannounced.txt", "x\n"));
    await setNotifications(window, true);
    await runWhileAway(window, write("announced.txt", "x\n"));
    await becomes(() => world.read("~/notified"), "Galley is done, with 2 changes to review.\n");
  },
);

scenario(
  "a command that fails stays in the composer, and /new starts anew",
  async (window, world) => {
    await window.run([], "Earlier");
    await window.composer.pressSequentially("/forward nowhere\n");
    await window.says("Name a port");
    await becomes(() => window.composer.inputValue(), "/forward nowhere");
    await window.composer.fill("");
    await window.composer.pressSequentially("/ne");
    await window.chat.getByRole("option", { name: "Start a new session" }).waitFor();
    await window.composer.pressSequentially("w\n");
    await window.chat.getByRole("heading", { name: "Galley" }).waitFor();
    await window.run([], "Later");
    assert.doesNotMatch(world.lastRequest(), /Earlier/);
  },
);

scenario("the user's own command is offered once it exists", async (window, world) => {
  world.write(".galley/commands/why.md", "---\ndescription: Say why\n---\nExplain $ARGUMENTS.\n");
  await window.send("/mode draft");
  await window.button("Mode: Draft").waitFor();
  await window.composer.pressSequentially("/wh");
  await window.chat.getByRole("option", { name: "Say why" }).click();
  await window.run([], "/why the build fails");
  assert.match(world.lastMessage(), /Explain the build fails\./);
  fs.rmSync(world.path(".galley/commands"), { recursive: true });
});
