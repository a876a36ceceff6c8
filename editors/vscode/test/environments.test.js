// Picking an environment for a session.
import assert from "node:assert/strict";
import { sh } from "../../../tests/e2e/support/world.js";
import { scenario } from "./support/rig.js";

const config = `[permissions]
shell = "auto"
[environments.staging]
description = "With the staging database"
setup = "echo installed > ~/tool; echo Installing the tool"
variables.STAGE = "second"
`;

scenario(
  "an environment is picked, and set up with the next message",
  async (window, world) => {
    await window.button("Environment: No environment").click();
    await window.pick("staging");
    await window.button("Environment: staging").waitFor();
    await window.run([sh("echo $STAGE $(cat ~/tool)")]);
    await window.says("Set up the environment staging");
    assert.match(world.results().at(-1), /^second installed/);
    assert.deepEqual(await window.accessibilityFaults(), []);
  },
  { config },
);
