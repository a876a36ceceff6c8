// Prints how long the plugin takes to start, to draw a long chat and to review many files.
import fs from "node:fs";
import { AUTO, NVIM, PLUGIN, journey, scenario, sh } from "./support/neovim.js";

const RUNS = 51;
const REPLY = "Some **text**, and code:\n\n```lua\nprint(1)\n```\n";

async function time(what, work) {
  const start = performance.now();
  await work();
  console.log(`${what}: ${Math.round(performance.now() - start)} ms`);
}

scenario("start-up", (world) => {
  const times = Array.from({ length: RUNS }, () => {
    world.sh(`${NVIM} --clean --headless --cmd 'set rtp^=${PLUGIN}' --startuptime log +q`);
    const [, own] = world.read("log").match(/([\d.]+) +[\d.]+: sourcing .*galley\.lua/);
    fs.rmSync(world.path("log"));
    return Number(own);
  });
  console.log(`Start-up: ${times.sort((a, b) => a - b)[(RUNS - 1) / 2]} ms, median of ${RUNS}`);
});

journey("a long chat", async (world, start) => {
  const nvim = await start();
  await nvim.run([]);
  const fill = `
    local conversation = require("galley.session.sessions").current.conversation
    for _ = 1, 1000 do
      conversation:add({ kind = "user", text = "Go on" })
      conversation:add({ kind = "model", text = ... })
    end
    conversation:add({ kind = "user", text = "The last" })`;
  await time("Drawing 2,000 messages", () =>
    nvim.lua(fill, REPLY).then(() => nvim.sees("The last")),
  );
  await time("A turn after them", async () => {
    await nvim.turn([{ text: `${REPLY}The end` }], () => nvim.command("Galley ask go"));
    await nvim.sees("The end");
  });
});

journey("a large draft", async (world, start) => {
  world.configure(AUTO);
  const nvim = await start();
  await nvim.run([sh("for n in $(seq 1000 1999); do echo $n > f$n; done")]);
  await time("Opening a review of 1,000 files", () => nvim.review("Create f1000"));
  await time("The next file", () => nvim.keys("<Tab>").then(() => nvim.sees("Create f1001")));
  await time("Accepting it", () => nvim.confirm("A").then(() => nvim.sees("Create f1002")));
});
