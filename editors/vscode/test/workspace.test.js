// Folders and trust. These reload the window.
import assert from "node:assert/strict";
import { read, write } from "../../../tests/e2e/support/world.js";
import { scenario } from "./support/rig.js";
import { becomes } from "./support/window.js";

/** For a folder without subfolders. The dialog ignores what comes while it lists one. */
async function addFolder(window, folder) {
  const { quickInput } = window;
  const entries = quickInput.locator(".monaco-list-row .label-name");
  await window.command("Workspaces: Add Folder to Workspace");
  await entries.getByText("..", { exact: true }).waitFor();
  await quickInput.locator(".quick-input-box input").fill(`${folder}/`);
  await becomes(() => entries.allTextContents(), [".."]);
  await quickInput.locator(".monaco-progress-container.active").waitFor({ state: "detached" });
  await quickInput.getByRole("button", { name: "Add", exact: true }).click();
}

scenario("a session outlasts a new workspace, and follows its folders", async (window, world) => {
  const file = world.path("~/w/lib/a.txt");
  world.write(file, "old\n");
  assert.match((await window.run([read(file)], "Before the workspace"))[0], /outside/);
  world.write("~/w/site/index.html", "");
  const folders = [{ path: "app" }, { path: "site" }];
  world.write("~/w/all.code-workspace", JSON.stringify({ folders }));
  await window.visitWorkspace(world.path("~/w/all.code-workspace"));
  await window.says("Before the workspace");

  await addFolder(window, world.path("~/w/lib"));
  await window.place.getByText("app, site, lib").waitFor();
  assert.equal((await window.run([read(file), write(file, "new\n")]))[0], "1\told\n");

  await becomes(() => window.rowLabels(), ["Edit lib/a.txt, +1 −1"]);
  await window.command("Workspaces: Remove Folder from Workspace");
  await window.pick("lib");
  await window.row("In Removed Folders").waitFor();
  assert.match((await window.run([read(file)]))[0], /outside/);
  await window.rowAction("a.txt", "Accept File");
  await becomes(() => world.read(file), "new\n");

  // Extensions restart when the first folder goes. Removing it here would reload code-server with
  // the folders that it had cached, so this opens what is left.
  await window.visit({ folder: world.path("~/w/site") });
  await window.place.getByText("site", { exact: true }).waitFor();
  assert.match((await window.run([read(world.path(".gitignore"))]))[0], /outside/);
  assert.match(world.lastRequest(), /Before the workspace/);
});

scenario("with no folder, the agent works in a scratch folder", async (window) => {
  await window.visit({ ew: "true" });
  await window.place.getByText("Scratch folder").waitFor();
});

scenario("nothing starts in a workspace that is not trusted", async (window, world) => {
  window.server.configure({
    "security.workspace.trust.enabled": true,
    "security.workspace.trust.startupPrompt": "never",
  });
  const before = window.server.galleyProcesses();
  await window.visit({ folder: world.project });
  await window.button("Manage Workspace Trust").waitFor();
  await window.command("Galley: Check This Machine");
  await window.notification("Galley runs once you trust this workspace");
  await window.button("Manage Workspace Trust").click();
  const started = window.server.galleyProcesses().filter((pid) => !before.includes(pid));
  assert.deepEqual(started, []);
  await window.page
    .getByRole("button", { name: /^Trust\b/ })
    .first()
    .click();
  await window.place.waitFor();
});
