// Approval cards, modes and categories.
import assert from "node:assert/strict";
import { knowStaging, STAGING } from "../../../tests/e2e/support/ssh-settings.js";
import { after, sh, until, write } from "../../../tests/e2e/support/world.js";
import { scenario } from "./support/rig.js";
import { becomes } from "./support/window.js";

const ASKING = { config: "" };

scenario(
  "a card has every answer, by keyboard too, and shows what could hide",
  async (window, world) => {
    const commands = ["echo \u202Etxt\x1B[2K", "ls", "ls -a", "pwd"].map((it) => sh(it));
    await window.send("go", commands);
    const subject = window.question.locator(".subject");
    assert.match(await subject.textContent(), /^echo [ -~]+txt[ -~]+$/);
    await window.cardTakesAnswers();
    await window.question.getByRole("textbox").pressSequentially("no, any\n");

    await becomes(() => subject.textContent(), "ls");
    await window.button("Allow from now on…").click();
    assert.deepEqual(await window.question.locator(".answers .grow").allTextContents(), [
      "Allow once",
      "Refuse",
      "Stop",
      "Allow bash(ls:*) for this session",
      "Allow bash(ls:*) in this project",
      "Allow, and switch to draft mode: sandboxed commands run unasked",
    ]);
    assert.deepEqual(await window.accessibilityFaults(), []);
    await window.answerByKey("a");
    await becomes(() => subject.textContent(), "pwd");
    await window.answerByKey("Escape");
    await window.says("Stopped.");
    assert.match(world.results().join(), /says: no, any.*exit status 0.*exit status 0/s);
  },
  ASKING,
);

/** Runs in the chat. It tries each way to allow the command `last`, the moment that its card comes. */
function allowAtOnce(body) {
  const { KeyboardEvent, MutationObserver } = globalThis;
  const observer = new MutationObserver(() => {
    const card = body.querySelector("#question");
    if (!card?.textContent.includes("last")) return;
    observer.disconnect();
    card.querySelector(".primary").click();
    card.dispatchEvent(new KeyboardEvent("keydown", { key: "y" }));
  });
  observer.observe(body, { childList: true, subtree: true });
}

scenario(
  "a new card takes no answer, a long one keeps its buttons, and no note is lost",
  async (window, world) => {
    await window.send("go", [
      sh(`echo first${"\ntrue".repeat(200)}`),
      sh("echo last"),
      window.done(),
    ]);
    await window.button(/^It goes on below/).waitFor();
    const card = await window.question.boundingBox();
    const allow = await window.button("Allow once").boundingBox();
    assert.ok(allow.y + allow.height < card.y + card.height, "the buttons are out of view");
    await window.chat.locator("body").evaluate(allowAtOnce);
    await window.question.getByRole("textbox").fill("Only this once");
    await window.button("Allow once").click();

    await window.question.getByText("echo last").waitFor();
    await window.question.getByRole("textbox").fill("Left on the card");
    await window.composer.fill("Use printf");
    await window.chat.getByText("Enter refuses, with this reason.").waitFor();
    await window.composer.press("Enter");
    await window.finished();
    assert.match(world.results()[0], /first[^]*They say: Only this once/);
    assert.match(world.results()[1], /refused this call, and says: Use printf/);
    await becomes(() => window.composer.inputValue(), "Left on the card");
    await window.composer.fill("");
  },
  ASKING,
);

scenario("a plan is edited and approved, and the session goes on in ask", async (window, world) => {
  await window.switchMode("Plan");
  const plans = [{ text: "1. Write it" }, { text: "1. Write it briefly" }];
  await window.send("Plan it", [...plans, write("planned", "x\n"), window.done()]);
  await window.chat.getByPlaceholder("A question above waits for you").waitFor();
  await window.button("Edit the plan").click();
  await window.page.locator(".editor-instance .view-line").last().click();
  await window.page.keyboard.type("Keep it short");
  await window.page.locator(".tab.dirty").waitFor();
  await window.button("Keep planning").click();
  await window.says("Write it briefly");
  await window.question.getByRole("textbox").fill("And be quick");
  await window.button("Yes, and ask before commands").click();
  await window.finished();
  await window.button("Mode: Ask").waitFor();
  await window.row("planned").waitFor();
  assert.match(world.lastRequest(), /edited your plan[^]*Keep it short[^]*And be quick/);
  assert.ok(!world.exists("planned"));
});

scenario(
  "draft mode is on a command's card, in the picker and among a plan's answers",
  async (window, world) => {
    await window.send("go", [sh("touch one"), sh("touch two"), window.done()]);
    await window.button("Allow from now on…").click();
    await window.button(/switch to draft mode/).click();
    await window.finished();
    await window.button("Mode: Draft").waitFor();

    await window.switchMode("Plan");
    await window.send("Plan it", [{ text: "1. Touch it" }, sh("touch three"), window.done()]);
    await window.button(/^Yes, in draft mode/).waitFor();
    await window.answerByKey("d");
    await window.finished();
    await window.button("Mode: Draft").waitFor();
    await window.row("three").waitFor();
    assert.ok(!["one", "two", "three"].some((name) => world.exists(name)));
    await window.switchMode("Ask");
    await window.switchMode("Draft");
  },
  ASKING,
);

scenario("a category is switched off", async (window) => {
  await window.button("Permissions").click();
  await window.chat.getByRole("radiogroup", { name: "Shell" }).getByLabel("blocked").click();
  assert.match((await window.run([sh("true")]))[0], /blocked/);
  await window.button("Permissions").click();
});

scenario(
  "an SSH server is turned on among the permissions",
  async (window, world) => {
    knowStaging(world);
    await window.button("Permissions").click();
    await window.chat.getByRole("radiogroup", { name: "SSH staging" }).getByLabel("on").click();
    await window.says("no review and no undo");
    await window.run([sh("true")]);
    assert.match(world.lastRequest(), /staging \(deploy@staging\.invalid:22\)/);
    await window.button("Permissions").click();
  },
  { config: `[permissions]\nshell = "auto"\n${STAGING}` },
);

scenario("a command that the user types runs for real, after a warning", async (window, world) => {
  await window.composer.fill("!touch by-me");
  await window.chat.getByText("no sandbox and no undo").waitFor();
  await window.composer.press("Enter");
  await becomes(() => world.exists("by-me"), true);
  await window.says("exit status 0");
});

scenario(
  "a question that comes while the chat is hidden is announced",
  async (window, world) => {
    let isHidden = false;
    await window.send("go", [after(() => until(() => isHidden), sh("true")), window.done()]);
    await until(() => world.model.script.length === 1);
    await window.showChat(false);
    await window.page.locator("iframe.webview").waitFor({ state: "hidden" });
    isHidden = true;
    await window.notification("Galley asks: Run this command?");
    await window.answerNotification("Galley asks", "Show");
    await window.button("Refuse").click();
    await window.finished();
    assert.match(world.results()[0], /refused/);
  },
  ASKING,
);
