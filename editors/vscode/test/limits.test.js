// The limits of commands, and what they use.
import assert from "node:assert/strict";
import { sh } from "../../../tests/e2e/support/world.js";
import { scenario } from "./support/rig.js";

const holding = (size) => `python3 -c 'import time; held = b"x" * (${size} << 20); time.sleep(60)'`;
const config =
  '[permissions]\nshell = "auto"\n[sandbox]\nmemory_mb = 100\nprocesses = 0\ndisk_mb = 2048\n';

scenario(
  "meters show the limits and the use, and a stop is told",
  async (window) => {
    const meters = window.chat.getByRole("list", { name: "Limits of commands" });
    await window.run([sh(holding(40), { background: true })]);
    await meters.getByText(/^4\d MiB of 100 MiB$/).waitFor();
    await meters.getByText(/^[1-3], no limit$/).waitFor();
    await meters.getByText("0 MiB of 2.0 GiB").waitFor();
    await window.run([sh(holding(80))]);
    await window.says("The user can raise the limit with sandbox.memory_mb");
    assert.deepEqual(await window.accessibilityFaults(), []);

    await window.chat.getByRole("button", { name: /^Stop python3/ }).click();
    await meters.waitFor({ state: "hidden" });
    await window.button("Limits and Use").click();
    await meters.getByText("0 MiB of 100 MiB").waitFor();
    await window.button("Limits and Use").click();
    await meters.waitFor({ state: "hidden" });
  },
  { config },
);
