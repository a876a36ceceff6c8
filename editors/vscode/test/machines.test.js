// What the extension says of the machine that it runs on, and what it promises there.
import assert from "node:assert/strict";
import { withoutAnySandbox, withoutUserNamespaces } from "../../../tests/e2e/support/machines.js";
import { read } from "../../../tests/e2e/support/world.js";
import { scriptFor, withProgram } from "./support/program.js";
import { scenario } from "./support/rig.js";
import { becomes } from "./support/window.js";

const WEAKER = scriptFor(withoutUserNamespaces);

async function reportWith(window, word) {
  await window.page.locator(".view-line", { hasText: word }).first().waitFor();
  return window.editorText();
}

scenario(
  "the machine is checked anew each time, and leaves nothing to save",
  async (window, world) => {
    await window.command("Galley: Check This Machine");
    assert.match(await reportWith(window, "bubblewrap"), /^model +ok$[^]*^draft +ok\n +overlay/m);
    world.configure("[unclosed");
    await window.chatMenu(
      "Check This Machine",
      window.page.locator(".view-line", { hasText: "failure" }).first(),
    );
    assert.match(await reportWith(window, "failure"), /^config +failure$/m);
    assert.deepEqual(await window.tabs.allTextContents(), ["Galley Doctor"]);
    assert.equal(await window.page.locator(".tab.dirty").count(), 0);
  },
);

scenario("a program that cannot run is checked from the page that says so", (window) =>
  withProgram(window, "echo lacks a library >&2; exit 127", async () => {
    await window.button("Check This Machine").click();
    assert.match(await reportWith(window, "library"), /^lacks a library$/m);
  }),
);

scenario("a weaker machine is named, with its copy and a way to the fix", (window, world) =>
  withProgram(window, WEAKER, async () => {
    world.sh("mkdir many; cd many; seq 2000 | xargs touch; yes | head -c 2M >big");
    await window.place.getByText("sandbox · mirror").waitFor();
    await window.run([read("many/1")]);
    await window.says("The sandbox is Landlock");
    await window.says(/Copying [\d,]+ files/);
    await window.button("Check this machine").click();
    assert.match(await reportWith(window, "landlock"), /^sandbox +warning$/m);
  }).finally(() => world.sh("rm -rf many")),
);

const NO_SANDBOX = "There is no sandbox, so commands can reach your real files.";
const AT_ONCE = "Changes land at once, and each landing can be undone.";

function promises(window, text) {
  return becomes(() => window.transcript.locator(".page p").textContent(), text);
}

scenario("a review is not promised where changes land at once", async (window) => {
  const files = window.chat.getByRole("radiogroup", { name: /^File/ });
  await window.button("Permissions").click();
  await files.getByLabel("auto").click();
  await promises(window, AT_ONCE);
  await files.getByLabel("ask").click();
  await window.button("Permissions").click();
  await promises(
    window,
    "Nothing reaches your files until you accept it, shell commands included.",
  );
  await window.switchMode("Bypass");
  await promises(window, AT_ONCE);
});

scenario("nor where there is no sandbox", (window) =>
  withProgram(window, scriptFor(withoutAnySandbox), async () => {
    await window.place.getByText("no sandbox").waitFor();
    await promises(window, NO_SANDBOX);
    await window.switchMode("Bypass");
    await promises(window, `Changes land at once. ${NO_SANDBOX}`);
  }),
);
