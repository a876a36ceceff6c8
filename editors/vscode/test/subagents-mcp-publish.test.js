// Sub-agents, MCP servers and publishing.
import assert from "node:assert/strict";
import { GitHub } from "../../../tests/e2e/support/github.js";
import { WAIT, EVERYTHING } from "../../../tests/e2e/support/mcp.js";
import { GuardedServer, addressIn } from "../../../tests/e2e/support/oauth.js";
import { call, sh, until, write } from "../../../tests/e2e/support/world.js";
import { scenario } from "./support/rig.js";

scenario(
  "sub-agents ask after the turn, show their tokens, and stop together",
  async (window, world) => {
    const begin = (name) =>
      call("agent_start", { name, task: `Task of ${name}.`, background: true });
    const main = [begin("docs"), begin("tests"), { text: "Both are at work." }];
    const step = { ...sh("make check"), usage: { input: 1900, output: 100 } };
    const reply = ({ messages }) => (messages[1].content.includes("Task of") ? step : main.shift());
    await window.send("Split it", [Object.assign(reply, { repeat: true })]);
    await window.says("Both are at work.");
    await window.button("Rewind").waitFor();
    await window.question.getByText(/Sub-agent \w+ asks/).waitFor();
    const work = window.chat.getByRole("list", { name: "Background work" });
    await work.getByText("2K tokens").nth(1).waitFor();
    await window.button("Stop All").click();
    await work.waitFor({ state: "detached" });
    await window.question.waitFor({ state: "detached" });
    world.model.script = [];
  },
  { config: "" },
);

scenario(
  "an MCP call asks, and says that it is outside the draft",
  async (window, world) => {
    const hasEcho = ({ tools }) => tools.some((tool) => tool.function.name === "mcp__demo__echo");
    const echo = call("mcp__demo__echo", { message: "hello" });
    const first = (request) => (hasEcho(request) ? call("file_list", {}) : WAIT);
    await window.send("Echo", [first, echo, window.done()]);
    await window.question.getByText("demo:echo (outside the draft)").waitFor();
    await window.button("Allow once").click();
    await window.finished();
    assert.match(world.results().at(-1), /Echo: hello/);
  },
  {
    config: `[mcp.demo]\ncommand = "${process.execPath}"\nargs = ["${EVERYTHING}"]\n`,
  },
);

scenario(
  "an MCP server's prompt is offered, and takes arguments",
  async (window, world) => {
    await window.composer.pressSequentially("/demo:ar");
    await window.chat.getByRole("option", { name: "A prompt with two arguments" }).click();
    assert.equal(await window.composer.inputValue(), "/demo:args-prompt ");
    await window.run([], "/demo:args-prompt Oslo");
    assert.match(world.lastMessage(), /What's weather in Oslo\?/);
  },
  { config: `[mcp.demo]\ncommand = "${process.execPath}"\nargs = ["${EVERYTHING}"]\n` },
);

scenario("/mcp login shows the address, and connects the server", async (window, world) => {
  // In an empty chat, nothing would show when the next session has begun.
  await window.run([]);
  const far = await GuardedServer.start(world);
  world.configure(`[model]\nbase_url = "${world.model.url}"\nname = "scripted"\n${far.settings}`);
  await window.newSession();
  await window.send("/mcp login far");
  // code-server sets BROWSER, whose page cannot finish the login here.
  await window.says("Waiting for your browser");
  await fetch(addressIn(await window.transcript.innerText()));
  await window.says("ready, with 3 tools");
});

scenario("accepted changes are published under a title", async (window, world) => {
  const github = await GitHub.start(world, {});
  await window.run([write("published.txt", "new\n")]);
  await window.button("Accept All").click();
  await until(() => world.exists("published.txt"));
  await window.command("Galley: Publish Accepted Changes");
  await window.pick(/^Publish$/);
  await window.enter("Title", 'Add "it" --merge \\');
  await window.says("/pull/1");
  assert.deepEqual(
    [github.pulls[0].title, github.file("published.txt")],
    ['Add "it" --merge \\', "new\n"],
  );
});
