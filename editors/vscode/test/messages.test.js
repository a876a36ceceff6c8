// Messages that wait, come back or are sent again, and turns that go silent or are cut off.
import assert from "node:assert/strict";
import { scenario } from "./support/rig.js";
import { becomes, clickOnHover } from "./support/window.js";

const SILENCE = { hangAfter: 0 };

const shownMessages = (window) => window.transcript.locator(".user").allTextContents();

async function queue(window, text) {
  await window.composer.fill(text);
  await window.composer.press("Enter");
  await window.button(`Withdraw: ${text}`).waitFor();
}

/** Has the chat's clock run a hundred times as fast, until the returned function is called. */
async function speedUpClock(window) {
  const body = window.chat.locator("body");
  await body.evaluate(() => {
    const now = (globalThis.realNow = Date.now);
    const start = now();
    Date.now = () => start + 100 * (now() - start);
  });
  return () => body.evaluate(() => void (Date.now = globalThis.realNow));
}

scenario(
  "a silent model is retried, and its message is edited and resent",
  async (window, world) => {
    const restoreClock = await speedUpClock(window);
    await window.send("First try", [SILENCE, window.done()]);
    await becomes(() => world.model.script.length, 1);
    await window.says(/^scripted at http.* has not answered yet\.$/);
    await window.says(/Working… \d+ (s|min)/);
    await window.button("Retry").click();
    await restoreClock();
    await window.finished();
    assert.deepEqual(await shownMessages(window), ["First try"]);

    const message = window.transcript.locator(".user");
    await clickOnHover(message, message.getByRole("button", { name: "Edit and resend" }));
    await window.question.getByRole("button", { name: "Rewind" }).click();
    await becomes(() => window.composer.inputValue(), "First try");
    await window.run([], "Second try");
    assert.doesNotMatch(world.lastRequest(), /First try/);
  },
);

scenario("a queued message is never lost, and a reload marks the turn", async (window, world) => {
  await window.send("The task", [SILENCE]);
  await becomes(() => world.model.script.length, 0);
  await queue(window, "Unwanted");
  await queue(window, "Mistyped");
  await window.button("Withdraw: Unwanted").click();
  await window.button("Withdraw: Unwanted").waitFor({ state: "detached" });
  await window.button("Edit: Mistyped").click();
  await becomes(() => window.composer.inputValue(), "Mistyped");
  await queue(window, "Before the stop");
  await window.button("Stop").click();
  await becomes(() => window.composer.inputValue(), "Before the stop");

  world.model.script = [SILENCE];
  await window.button("Continue").click();
  await becomes(() => world.model.script.length, 0);
  await queue(window, "Before the reload");
  await window.visit({ folder: world.project });
  await window.says("This turn did not finish.");
  await becomes(
    async () => (await window.composer.inputValue()).includes("Before the reload"),
    true,
  );
  await window.composer.fill("");
  world.model.script = [window.done()];
  await window.button("Continue").click();
  await window.finished();
  assert.deepEqual(await shownMessages(window), ["The task"]);
  assert.doesNotMatch(world.lastRequest(), /Unwanted|Mistyped|Before the/);
});
