// The first run: finding the program and a model.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { sh } from "../../../tests/e2e/support/world.js";
import { withProgram } from "./support/program.js";
import { scenario } from "./support/rig.js";
import { becomes } from "./support/window.js";

const KEY = "key-for-the-scripted-model";

function writeProgram(world, name, script) {
  world.write(name, `#!/bin/sh\n${script}\n`);
  fs.chmodSync(world.path(name), 0o755);
}

/** `reply` is the model's answer to the check that follows. */
async function enterServer(window, model, reply = { text: "OK" }) {
  window.world.model.script = [reply];
  await window.enter("The server's address", window.world.model.url);
  await window.pick("Chat Completions");
  await window.enter("The model's name", model);
  await window.enter("Its API key", KEY);
}

scenario("a model's download takes one line, which goes when it ends", async (window, world) => {
  const hub = http.createServer().listen(0, "127.0.0.1");
  world.cleanups.push(() => hub.close());
  await once(hub, "listening");
  writeProgram(world, "~/bin/llama-server", "exit 1");
  const script = `HF_ENDPOINT=http://127.0.0.1:${hub.address().port} exec ~/galley "$@"`;
  const shown = async () => (await window.transcript.textContent()).match(/Downloaded \d+%/g);
  await withProgram(window, script, async () => {
    await window.button("Set up a model").click();
    await window.pick("A model on this machine");
    await window.button("Model: local").waitFor();
    const [[, response]] = await Promise.all([once(hub, "request"), window.send("go")]);
    response.writeHead(200, { "content-length": 1000 });
    for (const percent of [25, 50]) {
      response.write(Buffer.alloc(250));
      await becomes(shown, [`Downloaded ${percent}%`]);
    }
    await window.button("Stop").click();
    await becomes(shown, null);
  }).finally(() => window.command("Galley: Forget API Keys"));
});

scenario("a vendor's key does not follow an inherited gateway", async (window, world) => {
  const script = `env > ~/"env-$ANTHROPIC_API_KEY"
    [ -z "$ANTHROPIC_API_KEY" ] || { echo recorded >&2; exit 5; }
    exec ~/galley "$@"`;
  await withProgram(window, script, async () => {
    await window.place.waitFor();
    await window.command("Galley: Set Up a Model");
    await window.pick("Anthropic");
    await window.enter("Your Anthropic API key", "entered");
    await window.page.locator(".notifications-toasts .codicon-error").waitFor();
    assert.match(world.read("~/env-"), /^ANTHROPIC_BASE_URL=/m);
    assert.deepEqual(world.read("~/env-entered").match(/^ANTHROPIC_\w+/gm), ["ANTHROPIC_API_KEY"]);
  });
});

scenario(
  "the program is sought in the setting and on PATH, and a workspace has no say",
  async (window, world) => {
    const bundled = window.server.bundledProgram;
    writeProgram(world, "planted", "touch ~/planted-ran");
    world.write(".vscode/settings.json", JSON.stringify({ "galley.path": world.path("planted") }));
    fs.renameSync(bundled, world.path("~/galley"));
    try {
      await window.command("Galley: Restart");
      await window.chat.getByText("The galley program was not found").waitFor();

      writeProgram(world, "~/.local/bin/galley", "echo as installed >&2; exit 6");
      await window.button("Try Again").click();
      await window.chat.getByText("(exit status 6). as installed").waitFor();

      writeProgram(world, "~/bin/galley", "echo out of order >&2; exit 7");
      await window.button("Restart").click();
      await window.chat.getByText("(exit status 7). out of order").waitFor();

      await window.command("Galley: Locate the Program");
      await window.enter("absolute path", "planted");
      await window.chat.getByText("not a program's absolute path").waitFor();
      await window.button("Enter Its Path").click();
      await window.enter("absolute path", "~/galley");
      await window.place.waitFor();
      assert.ok(!world.exists("~/planted-ran"));
    } finally {
      fs.renameSync(world.path("~/galley"), bundled);
    }
    // The setting names a file that has now gone, and the bundled program does not overrule it.
    await window.command("Galley: Restart");
    await window.button("Enter Its Path").click();
    await window.enter("absolute path", "");
    await window.place.waitFor();
  },
);

scenario(
  "a user with no model is guided to one, and its key is written to no file",
  async (window, world) => {
    await window.button("Set Up a Model").waitFor();
    await window.send("Hello there");
    await window.chat
      .locator(".failure")
      .getByText(/none was found\.$/)
      .waitFor();
    await window.button("Set Up a Model").click();
    await window.pick("Another server");
    await enterServer(window, "mistyped", { status: 404, body: { error: { message: "No" } } });
    await window.page.locator(".monaco-dialog-box").getByText("no model named mistyped").waitFor();
    await window.dialog("Go Back");
    await enterServer(window, "chosen");
    await window.says("The model is set up");

    world.model.script = [window.done()];
    await window.button("Send").click();
    await window.finished();
    const { model, headers } = world.model.requests.at(-1);
    assert.deepEqual([model, headers.authorization], ["chosen", `Bearer ${KEY}`]);
    assert.match(world.lastMessage(), /Hello there/);
    assert.equal(world.sh(`grep -rlD skip ${KEY} ~ || true`), "");
  },
  { config: null },
);

scenario("a new model is set up during work only if that may stop", async (window, world) => {
  await window.run([sh("sleep 602", { background: true })]);
  await window.command("Galley: Set Up a Model");
  await window.pick("Another server");
  await enterServer(window, "declined");
  await window.dialog("Cancel");
  await window.run([]);
  await window.button("Stop sleep 602").waitFor();
  assert.doesNotMatch(await window.transcript.textContent(), /The model is set up/);
  assert.equal(world.sh("grep -rl --include=settings.json declined ~/.vscode/data || true"), "");

  await window.command("Galley: Set Up a Model");
  await window.pick("Another server");
  await enterServer(window, "confirmed");
  await window.dialog("Restart");
  await window.says("The model is set up");
  await window.run([]);
  assert.equal(world.model.requests.at(-1).model, "confirmed");
  assert.equal(await window.page.getByText("new settings apply").count(), 0);
});
