// The first run: finding the program and a model.
import assert from "node:assert/strict";
import fs from "node:fs";
import { scenario } from "./support/rig.js";

const KEY = "key-for-the-scripted-model";

function writeProgram(world, name, script) {
  world.write(name, `#!/bin/sh\n${script}\n`);
  fs.chmodSync(world.path(name), 0o755);
}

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
  },
);

scenario(
  "a user with no model is guided to one, and its key is written to no file",
  async (window, world) => {
    await window.send("Hello there");
    await window.button("Set Up a Model").click();
    await window.pick("Another server");
    await window.enter("The server's address", world.model.url);
    await window.pick("Chat Completions");
    await window.enter("The model's name", "chosen");
    await window.enter("Its API key", KEY);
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

scenario("the machine is checked from the command palette", async (window) => {
  await window.command("Galley: Check This Machine");
  await window.page.locator(".view-line", { hasText: "bubblewrap" }).waitFor();
  assert.match(await window.editorText(), /^model +ok$[^]*^draft +ok\n +overlay/m);
});
