// Sub-agents, which ask and work between turns too, and publishing.
import assert from "node:assert/strict";
import { GitHub } from "../../../tests/e2e/support/github.js";
import { DONE, call, journey, sh } from "./support/neovim.js";

const begin = (name) => call("agent_start", { name, task: `Task of ${name}.`, background: true });

journey(
  "a sub-agent's question outlives the turn, and expires with its task",
  async (world, start) => {
    const scripts = {
      main: [begin("a"), begin("b")],
      a: [sh("echo a > a")],
      b: [sh("echo b > b")],
    };
    const reply = ({ messages }) =>
      scripts[messages[1].content.match(/Task of (\w+)/)?.[1] ?? "main"].shift() ?? DONE;
    const nvim = await start();
    await nvim.turn([Object.assign(reply, { repeat: true })], () => nvim.command("Galley ask go"));
    await nvim.answer(/^echo [ab] >/m, "<CR>");
    await nvim.sees(/needs you · 1 change · 1 task[^]*^echo [ab] >/m);
    await nvim.command("Galley tasks");
    await nvim.pick("[ab]");
    await nvim.has("bufexists('galley://question')", 0);
    await nvim.command("Galley accept");
    await nvim.sees("Landed 1 change");
    assert.notEqual(world.exists("a"), world.exists("b"));
  },
);

journey("sub-agents are listed with their tokens, and stopped together", async (world, start) => {
  const main = [begin("a"), begin("b")];
  const step = { ...call("file_list", {}), usage: { input: 900, output: 30 } };
  const reply = ({ messages }) => {
    if (!messages[1].content.includes("Task of")) return main.shift() ?? DONE;
    return messages.length === 2 ? step : { hangAfter: 0 };
  };
  const nvim = await start();
  await nvim.turn([Object.assign(reply, { repeat: true })], () => nvim.command("Galley ask go"));
  await nvim.sees(/[ab]: List[^]*[ab]: List/);
  await nvim.sees("2 tasks");
  await nvim.command("Galley tasks");
  await nvim.sees("(930 tokens)");
  await nvim.pick("All of them");
  await nvim.sees(/Did not finish[^]*Did not finish/);
});

journey("accepted changes are published", async (world, start) => {
  const github = await GitHub.start(world, { f: "old\n" });
  const nvim = await start();
  const edit = call("file_write", { path: "f", content: "new\n" });
  await nvim.turn([edit, DONE], () => nvim.command("Galley ask go"));
  await nvim.command("Galley accept");
  await nvim.sees("Landed 1 change");
  await nvim.command("Galley publish --title Renew f");
  await nvim.sees("/pull/1");
  assert.deepEqual(
    [github.pulls[0].title, github.git(`show ${github.branch}:f`)],
    ["Renew f", "new\n"],
  );
});
