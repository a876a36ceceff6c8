// Another agent in the draft.
import assert from "node:assert/strict";
import { guestSettings, script } from "../../../tests/e2e/support/fake-guest.js";
import { numbered, processesWith } from "../../../tests/e2e/support/world.js";
import { scenario } from "./support/rig.js";
import { becomes } from "./support/window.js";

const TEXT = numbered(24);
const LOGIN_MARKER = `login-${process.pid}`;
const config = `${guestSettings("fake")}title = "Fake Agent"
${guestSettings("locked", { flags: ["--start=login"] })}
terminal_command = ["/bin/sh", "-c", "echo Its own login; read line", "${LOGIN_MARKER}"]
`;

async function pickModel(window, label) {
  await window.chat.locator("button.model").click();
  await window.pick(label);
}

async function workAndReview(window, world) {
  world.write("guest.txt", TEXT);
  await pickModel(window, "Fake Agent");
  await window.button("Model: Fake Agent").waitFor();
  await window.button("effort low").click();
  await window.pick("high");
  await window.button("effort high").waitFor();

  const entries = [{ content: "Tidy it", priority: "high", status: "in_progress" }];
  const edit = { sh: "sed -i 's/^line 2$/two/; /^line 20$/d' guest.txt", ask: true };
  await window.send(script({ update: { sessionUpdate: "plan", entries } }, edit));
  await window.button("Allow once").click();
  await window.button("Rewind").waitFor();
  await window.openChange("guest.txt");
  assert.equal(world.read("guest.txt"), TEXT);
  await window.lens("2 of 2", "Reject with Note");
  await window.enter("Reject hunk 2 of guest.txt", "Keep line 20");
  await window.lens("1 of 1", "Accept");
  await becomes(() => world.read("guest.txt"), TEXT.replace("line 2\n", "two\n"));
  await window.chat
    .locator("[role=log] > :last-child", { hasText: /Heard:[^]*Keep line 20/ })
    .waitFor();
  await window.button("Rewind").waitFor();
}

async function logIn(window) {
  await pickModel(window, "locked");
  await window.button("Model: locked").waitFor();
  await window.send("hello");
  await becomes(() => window.composer.inputValue(), "hello");
  await window.composer.fill("");
  await window.button("Log In in a Terminal").click();
  // The terminal may be drawn on a canvas, so its text cannot be read.
  await becomes(() => processesWith(LOGIN_MARKER).length > 0, true);
  const terminal = window.page.locator(".xterm-helper-textarea");
  await terminal.press("Enter");
  await terminal.waitFor({ state: "detached" });
}

scenario(
  "a guest is picked, asks, and hears a note, and another gets a terminal for its login",
  async (window, world) => {
    try {
      await workAndReview(window, world);
      await logIn(window);
    } finally {
      // New sessions start with the model that was chosen last.
      await pickModel(window, /^default$/);
      await window.button("Model: scripted").waitFor();
    }
  },
  { config },
);
