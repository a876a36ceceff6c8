// What the chat shows of a turn.
import assert from "node:assert/strict";
import { after, call, edit, sh, until, write } from "../../../tests/e2e/support/world.js";
import { scenario } from "./support/rig.js";

const PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

scenario(
  "a turn shows reasoning, tools, to-dos, highlighted code and the context",
  async (window, world) => {
    world.write("shown.txt", "old\n");
    const todos = call("todo_write", { items: [{ text: "Mend it", status: "in_progress" }] });
    await window.run([
      { thought: "Let me think.", text: "**Bold**\n\n```js\nconst a = 1;\n```", ...todos },
      edit("shown.txt", "old", "new"),
      sh("ls missing"),
    ]);
    const { chat } = window;
    assert.equal(await chat.locator("strong").textContent(), "Bold");
    assert.equal(await chat.locator(".hljs-keyword").textContent(), "const");
    assert.match(await chat.locator(".todos summary").textContent(), /Mend it0 of 1/);
    assert.match(await chat.locator(".output").textContent(), /No such file/);
    assert.ok(Number(await chat.getByRole("progressbar").getAttribute("value")) > 0);
    assert.ok(await chat.getByText("Let me think.").isHidden());
    await chat.getByText("Reasoning").click();
    await window.says("Let me think.");
    await window.button(/^Edit shown\.txt/).click();
    assert.equal(await chat.locator(".patch .added").textContent(), "+new");
    assert.deepEqual(await window.accessibilityFaults(), []);
  },
);

scenario("text from the model stays text", async (window, world) => {
  const { chat } = window;
  const html = '<img src=x onerror="document.title=1"><script>1</script>';
  const image = `![picture](${world.model.url}/picture.png)`;
  const links = "[run](command:galley.acceptAll) [js](javascript:alert(1)) [file](linked.txt#L1)";
  await window.run([{ text: `${html} ${image} ${links}`, ...write("linked.txt", "x\n") }]);
  await window.says(html);
  assert.equal(await window.transcript.locator("img, script, a[href^=javascript]").count(), 0);
  await chat.getByRole("link", { name: "run" }).click();
  await window.notification("neither a web page nor a file");
  assert.ok(!world.exists("linked.txt"));
  await chat.getByRole("link", { name: "file" }).click();
  await window.page.locator(".tab.active", { hasText: "linked.txt (Galley)" }).waitFor();
});

scenario("output is live, and commands are stopped, in the background too", async (window) => {
  await window.send("go", [sh("sleep 601", { background: true }), sh("echo so far; sleep 600")]);
  await window.chat.locator(".output", { hasText: "so far" }).waitFor();
  await window.composer.press("Escape");
  await window.says("Stopped.");
  await window.button("Stop sleep 601").click();
  await window.button("Stop sleep 601").waitFor({ state: "detached" });
});

scenario("a message during a turn steers it", async (window, world) => {
  let hasSteered = false;
  await window.send("go", [
    after(() => until(() => hasSteered), { text: "Spaces." }),
    window.done(),
  ]);
  await until(() => world.model.script.length === 1);
  await window.composer.pressSequentially("Use tabs\n");
  await window.button("Edit: Use tabs").waitFor();
  // The server takes requests in order, so once it has listed the turns it has the message.
  await window.command("Galley: Rewind");
  await window.quickInput.getByText("turn 1").waitFor();
  hasSteered = true;
  await window.finished();
  assert.match(world.lastRequest(), /Use tabs/);
  assert.deepEqual(await window.transcript.locator(".user").allTextContents(), ["go", "Use tabs"]);
  assert.equal(await window.transcript.getByRole("article", { name: "Galley" }).count(), 2);
});

scenario("a reply that breaks off is replaced", async (window) => {
  const half = { thought: "Pondering.", text: "Half a reply.", breaksOff: true };
  await window.run([{ text: "Looking.", ...call("file_list", {}) }, half]);
  const text = await window.transcript.textContent();
  assert.match(text, /Looking\..*Trying again/s);
  assert.doesNotMatch(text, /Half|Pondering|discarded/);
});

scenario("a failed turn says why, and can be tried again", async (window, world) => {
  await window.send("Try this", [{ status: 401, body: { error: { message: "Bad key" } } }]);
  await window.says(/"Bad key"\. No API key was sent\.$/);
  await window.button("Set Up a Model").waitFor();
  world.model.script = [window.done()];
  await window.button("Try Again").click();
  await window.finished();
  assert.equal(world.lastRequest().match(/Try this/g).length, 1);
  assert.deepEqual(await window.transcript.locator(".user").allTextContents(), ["Try this"]);
});

scenario("a slash command is completed, and a pasted image is sent", async (window, world) => {
  await window.composer.pressSequentially("/too\n\n");
  await window.chat.locator(".listing", { hasText: "shell_execute" }).waitFor();
  await window.send("/help");
  await window.chat.locator(".help", { hasText: "Start a new session" }).waitFor();
  assert.ok(await window.transcript.evaluate((log) => log.scrollWidth <= log.clientWidth));
  await window.composer.evaluate((input, base64) => {
    const { ClipboardEvent, DataTransfer } = globalThis;
    const clipboardData = new DataTransfer();
    const bytes = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
    clipboardData.items.add(new File([bytes], "shot.png", { type: "image/png" }));
    input.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
  }, PNG);
  await window.button("Remove shot.png").waitFor();
  await window.run([], "What is this?");
  assert.equal(world.query(`SELECT 1 FROM events WHERE instr(data, '${PNG}')`).length, 1);
});
