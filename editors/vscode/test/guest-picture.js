// Draws docs/images/guest.png: the real Claude Code, with a scripted model, and its change in review.
// Not part of the suite. It needs `scripts/test-guests --install-only claude`.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { CHECKOUT } from "../../../tests/e2e/support/world.js";
import { GUESTS, programFolders } from "../../../tests/guests/guests.js";
import { GuestModel } from "../../../tests/model/guest-model.js";
import { withProgram } from "./support/program.js";
import { scenario } from "./support/rig.js";

const { claude } = GUESTS;
const BELOW_TITLE_BAR = { x: 0, y: 30, width: 1440, height: 870 };
const MIDDLE = "    return ordered[middle]";
const EVEN =
  "    if len(ordered) % 2 == 0:\n        return mean(ordered[middle - 1 : middle + 1])\n";
const ANSWER = `\`median\` took the upper middle value of an even count. It now takes the **mean of both**.

I also reworded the error for an empty list, with \`sed\`. The tests pass.`;

/** A script that starts galley as a user would who has Claude Code and a key. */
function programWithClaude(model) {
  const variables = Object.entries(claude.env(model)).map(([name, value]) => `${name}='${value}'`);
  const folders = programFolders("claude").join(":");
  return `${variables.join(" ")} PATH='${folders}':$PATH exec ~/galley "$@"`;
}

async function fixTheTest(window, world, model) {
  model.script = [
    ...claude.edit(world.path("stats.py"), MIDDLE, EVEN + MIDDLE),
    claude.shell("sed -i 's/no values/empty list/' stats.py"),
    claude.shell("python3 -B -m unittest"),
    { text: ANSWER },
  ];
  await window.send("The median test fails. Fix it.");
  await window.says("The tests pass");
  await window.button("Rewind").waitFor();
  assert.match(model.requests.at(-1).text, /Ran 3 tests.*\s+OK/);
  assert.equal(world.sh("git status --short"), "");
}

scenario("Claude Code's change waits for review", async (window, world) => {
  fs.cpSync(path.join(CHECKOUT, "examples/stats"), world.project, { recursive: true });
  world.commit();
  world.configure('[model]\nname = "agent:claude"\n[permissions]\nshell = "auto"\n');
  const model = await GuestModel.start();
  world.cleanups.push(() => model.stop());
  await withProgram(window, programWithClaude(model), async () => {
    await window.newSession();
    await window.resizeSidebar(400);
    await fixTheTest(window, world, model);
    await window.openChange("stats.py");
    await window.page.getByText("3 of 3").waitFor();
    await window.page.mouse.move(900, 890);
    await window.page.screenshot({
      path: path.join(CHECKOUT, "docs/images/guest.png"),
      clip: BELOW_TITLE_BAR,
    });
  });
});
