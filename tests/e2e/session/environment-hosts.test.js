// An environment's set-up script and the network.
import assert from "node:assert/strict";
import { Editor } from "../support/editor.js";
import { online } from "../support/network.js";
import { sh } from "../support/world.js";

online("a set-up asks before it reaches a host", async (world) => {
  world.configure('[environments.default]\nsetup = "curl -fsS http://other.test > ~/page"');
  const editor = await Editor.open(world, { mode: "draft" });
  editor.answer = () => "reject_once";
  await assert.rejects(editor.prompt("go"), /set-up of the environment default failed/);
  assert.match(JSON.stringify(editor.asked), /other\.test/);
  await editor.prompt("/allow other.test");
  assert.match((await editor.run([sh("cat ~/page")]))[0], /^hello from other\.test/);
});
