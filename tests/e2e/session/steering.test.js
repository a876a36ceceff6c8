// What the user says while the agent works, and what they do to its plan.
import assert from "node:assert/strict";
import fs from "node:fs";
import { Editor } from "../support/editor.js";
import { Terminal } from "../support/terminal.js";
import { DONE, after, scenario, sh, write } from "../support/world.js";

/** Requests are handled in order, so all before this one have arrived. */
const flush = (editor) => editor.request("session/list", {});

scenario("a message during a turn joins it at the next step", async (world) => {
  const editor = await Editor.open(world);
  let steering;
  const steer = async () => {
    steering = editor.prompt("use tabs");
    await flush(editor);
  };
  world.model.script = [after(steer, write("f", "x")), DONE];
  assert.deepEqual([await editor.prompt("go"), await steering], ["end_turn", "end_turn"]);
  const [result, message] = world.model.requests[1].messages.slice(-2);
  assert.deepEqual([result.role, message], ["tool", { role: "user", content: "use tabs" }]);
  await editor.prompt("/rewind");
  assert.doesNotMatch(editor.text(), /use tabs/);
});

scenario("a message during the last reply is answered, and a command waits", async (world) => {
  const editor = await Editor.open(world);
  let later;
  const steer = async () => {
    later = Promise.all([editor.prompt("one more thing"), editor.prompt("/rename Mine")]);
    await flush(editor);
  };
  world.model.script = [after(steer, DONE), { text: "That too." }];
  await editor.prompt("go");
  await later;
  assert.equal(world.lastMessage(), "one more thing");
  assert.match(editor.text(), /Done\.That too\.\s+Renamed/);
  assert.equal(editor.updatesOf("session_info_update").at(-1).title, "Mine");
});

scenario("cancelling a turn cancels the messages that wait for it", async (world) => {
  const editor = await Editor.open(world);
  world.model.script = [sh("echo busy; sleep 300")];
  const turn = editor.prompt("go");
  await editor.output("busy");
  const steering = editor.prompt("and this");
  await flush(editor);
  await editor.cancel();
  assert.deepEqual([await turn, await steering], ["cancelled", "cancelled"]);
  assert.equal(world.model.requests.length, 1);
});

scenario("a line typed on the terminal steers, and answers no question", async (world) => {
  const type = async () => {
    terminal.child.stdin.write("y\nkeep it short\n");
    await terminal.expect("keep it short");
  };
  world.model.script = [after(type, sh("echo ran")), DONE];
  const terminal = new Terminal(world, "run", "go");
  await terminal.answer("Run it? ", "n\n");
  assert.equal(await terminal.exit(), 0);
  assert.match(world.results()[0], /refused/);
  assert.equal(world.lastMessage(), "keep it short");
});

scenario("the plan that the user saved is the one that is carried out", async (world) => {
  const editor = await Editor.open(world, { mode: "plan" });
  editor.answer = ({ locations }) => {
    assert.equal(fs.readFileSync(locations[0].path, "utf8"), "1. Do it.\n");
    fs.appendFileSync(locations[0].path, "2. Test it.\n");
    return "allow_once";
  };
  await editor.run([{ text: "1. Do it." }]);
  assert.match(world.lastMessage(), /edited your plan[^]*1\. Do it\.\n2\. Test it\.[^]*approved/);
});

scenario("on a terminal, e opens the plan in the user's editor", async (world) => {
  world.env.EDITOR = "sed -i s/Do/Skip/";
  world.model.script = [{ text: "1. Do it." }, DONE];
  const terminal = new Terminal(world, "run", "--mode", "plan", "go");
  await terminal.answer("this plan? ", "e\n");
  await terminal.answer("this plan? ", "y\n");
  assert.equal(await terminal.exit(), 0);
  assert.match(world.lastMessage(), /1\. Skip it\./);
});
