// Taking back a rejection, an undo and a rewind, and hearing of what nobody asked for.
import assert from "node:assert/strict";
import { write } from "../../../tests/e2e/support/world.js";
import { scenario } from "./support/rig.js";
import { becomes, clickOnHover } from "./support/window.js";

async function clickInTitle(window, label) {
  const pane = window.page.locator(".pane", {
    has: window.page.getByRole("heading", { name: "Changes" }),
  });
  await clickOnHover(pane.locator(".pane-header"), pane.getByRole("button", { name: label }));
}

scenario("buttons take back a rejection and an undo", async (window, world) => {
  await window.run([write("again.txt", "x\n")]);
  await window.rowAction("again.txt", "Reject");
  await window.page.getByText("restore the last rejection").waitFor();
  await clickInTitle(window, "Restore Last Rejection");
  await window.rowAction("again.txt", "Accept");
  await becomes(() => window.rowLabels(), []);
  await clickInTitle(window, "Undo Last Landing");
  await becomes(() => window.rowLabels(), ["Create again.txt, +1"]);
  assert.ok(!world.exists("again.txt"));
  await clickInTitle(window, "Redo Last Undo or Rewind");
  await becomes(() => window.rowLabels(), []);
  assert.equal(world.read("again.txt"), "x\n");
});

scenario("a redo brings back a rewound turn and its change", async (window) => {
  const prompts = () => window.transcript.locator(".user").allTextContents();
  await window.run([write("rewound.txt", "x\n")], "The turn");
  await window.button("Rewind").click();
  await window.pick("The turn");
  await window.question.getByRole("button", { name: "Rewind" }).click();
  await window.says("Rewound to before turn 1");
  await becomes(prompts, []);
  await window.button("Rewind").waitFor();
  await window.command("Galley: Redo Last Undo or Rewind");
  await becomes(prompts, ["The turn"]);
  await becomes(() => window.rowLabels(), ["Create rewound.txt, +1"]);
});

scenario("a notice shows between turns, when a file is saved", async (window, world) => {
  world.write("saved.txt", "old\n");
  await window.run([write("noticed.txt", "x\n")]);
  await window.openFile("saved.txt");
  await window.page.keyboard.type("mine ");
  world.query("INSERT INTO notices (reader, text) VALUES (0, 'Hear this.')");
  await window.page.keyboard.press("Control+S");
  await window.says("Hear this.");
});
