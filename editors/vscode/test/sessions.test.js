// History, rewind, forks, scratch folders, and a server that dies.
import assert from "node:assert/strict";
import fs from "node:fs";
import { read, sh, write } from "../../../tests/e2e/support/world.js";
import { scenario } from "./support/rig.js";
import { becomes, clickOnHover } from "./support/window.js";

async function deleteCurrent(window, consequence) {
  await window.command("Galley: Session History");
  const entry = window.quickInput.locator(".monaco-list-row", { hasText: "current" });
  await clickOnHover(entry, entry.getByRole("button", { name: "Delete Session" }));
  await window.page.locator(".monaco-dialog-box").getByText(consequence).waitFor();
  await window.dialog("Delete");
}

scenario("a session is renamed, comes back from the history, and is rewound", async (window) => {
  await window.run([write("turn-1", "x\n")], "First");
  await window.run([write("turn-2", "x\n")], "Second");
  await window.command("Galley: Rename Session");
  await window.enter("Rename Session", "Two $(bug) turns");
  await window.says("Renamed.");
  await window.newSession();
  await becomes(() => window.rowLabels(), []);

  await window.command("Galley: Session History");
  await window.pick("Two $(bug) turns");
  await window.row("turn-2").waitFor();
  await window.button("Rewind").click();
  await window.pick("Second");
  await window.question.getByRole("button", { name: "Rewind" }).click();
  await becomes(() => window.rowLabels(), ["Create turn-1, +1"]);
  await becomes(() => window.transcript.locator(".user").allTextContents(), ["First"]);
});

scenario(
  "a side chat reads the draft while its parent waits for an answer",
  async (window, world) => {
    await window.send("Main task", [write("side.txt", "drafted\n"), sh("true")]);
    await window.question.waitFor();
    await window.command("Galley: Open Side Chat");
    await window.says("A side chat");
    assert.deepEqual(await window.run([read("side.txt")]), ["1\tdrafted\n"]);
    await window.chat.getByRole("img", { name: "Waits for your answer" }).waitFor();
    await window.button("Close Side chat").click();
    world.model.script = [window.done()];
    await window.button("Allow once").click();
    await window.finished();
  },
  { config: "" },
);

scenario("a restart in a side chat goes back to its parent", async (window) => {
  await window.run([], "The parent");
  await window.command("Galley: Open Side Chat");
  await window.says("A side chat");
  await window.run([], "On the side");
  await window.command("Galley: Restart");
  await becomes(() => window.transcript.locator(".user").allTextContents(), ["The parent"]);
});

scenario("deleting the last session says why no other can start", async (window, world) => {
  await window.run([], "The only one");
  const config = world.read("~/.config/galley/config.toml");
  world.configure("[unclosed");
  await deleteCurrent(window, "The conversation is deleted.");
  await window.chat.getByRole("alert").getByText("config.toml").waitFor();
  world.configure(config);
  await window.button("Try Again").click();
  await window.chat.getByRole("heading", { name: "Galley" }).waitFor();
});

scenario(
  "a fork knows the conversation, and is deleted from the history",
  async (window, world) => {
    await window.run([], "Before the fork");
    await window.command("Galley: Fork Session");
    await window.says("A fork of");
    await window.run([], "In the fork");
    assert.match(world.lastRequest(), /Before the fork[^]*In the fork/);

    await deleteCurrent(window, "Only the conversation is deleted.");
    await becomes(() => window.transcript.locator(".user").allTextContents(), ["Before the fork"]);
  },
);

scenario("a server that dies is restarted, and the session goes on", async (window, world) => {
  await window.send("Remember me", [write("kept.txt", "kept\n"), { hangAfter: 0 }]);
  await window.row("kept.txt").waitFor();
  await becomes(() => world.model.script.length, 0);
  const [pid] = window.server.galleyProcesses();
  process.kill(pid, "SIGKILL");
  await window.says("server died (SIGKILL) and was restarted");
  world.model.script = [window.done()];
  await window.button("Continue").click();
  await window.finished();
  assert.match(world.lastRequest(), /Remember me/);
  await window.button("Accept All").click();
  await becomes(() => world.read("kept.txt"), "kept\n");
});

scenario("the badge switches to a scratch folder and back", async (window, world) => {
  assert.equal(await window.place.textContent(), "appsandbox · overlay");
  await window.place.click();
  await window.pick("Scratch folder");
  await window.place.getByText("Scratch folder").waitFor();
  await window.run([write("scratched", "x\n")]);
  await window.button("Accept All").click();
  const [folder] = fs.readdirSync(world.path("~/agent-workspace"));
  await becomes(() => world.read(`~/agent-workspace/${folder}/scratched`), "x\n");
  await window.place.click();
  await window.pick("Workspace");
  await window.place.getByText("app").waitFor();
});
