// How costs grow with the repository.
import assert from "node:assert/strict";
import { call, sh } from "../e2e/support/world.js";
import { Client, openOn } from "./support/client.js";
import { bareMs, medians } from "./support/measure.js";
import { useTree } from "./support/trees.js";

const SMALL = 10_000;
const LARGE = 100_000;
/** The most that still counts as flat, given the noise. */
const FLAT = 1.2;

const INSTALL =
  "for p in {1..1000}; do mkdir -p node_modules/p$p; touch node_modules/p$p/{1..50}.js; done";

async function costsIn(world, files) {
  useTree(world, files);
  const client = await Client.open(world);
  const commandMs = await client.steadyCommandMs(20);
  await client.close();
  return { startMs: client.startMs, commandMs };
}

async function costsWithIgnoredFiles(world, runs) {
  useTree(world, LARGE);
  const clean = await Client.open(world);
  const filled = await Client.open(world);
  const { results } = await filled.turn([sh(`${INSTALL}; find node_modules -type f | wc -l`)]);
  assert.equal(results[0], "50000\n[exit status 0]");
  world.sh("sync --file-system .");
  const figures = await medians(runs, async () => ({
    cleanMs: await clean.steadyCommandMs(20),
    commandMs: await filled.steadyCommandMs(20),
  }));
  await Promise.all([clean.close(), filled.close()]);
  const resumed = await medians(runs, async () => {
    const client = await Client.start(world);
    const session = { sessionId: filled.sessionId, cwd: world.project, mcpServers: [] };
    const { at } = await client.request("session/resume", session);
    await client.close();
    return { startMs: at - client.startedAt };
  });
  return { ...figures, ...resumed };
}

export async function growth(world, { runs = 5 }) {
  const figures = await medians(runs, async () => {
    const small = await costsIn(world, SMALL);
    const large = await costsIn(world, LARGE);
    return {
      ...large,
      startGrowth: large.startMs / small.startMs,
      commandGrowth: large.commandMs / small.commandMs,
    };
  });
  const ignored = await costsWithIgnoredFiles(world, runs);
  return [
    ["Start to a new session, in 100,000 files", figures.startMs, "ms"],
    ["That against 10,000 files", figures.startGrowth, "×", FLAT],
    ["A command, in 100,000 files", figures.commandMs, "ms"],
    ["That against 10,000 files", figures.commandGrowth, "×", FLAT],
    ["A command, with 50,000 ignored files in the draft", ignored.commandMs, "ms"],
    ["That against an empty draft", ignored.commandMs / ignored.cleanMs, "×", FLAT],
    ["Start and resume that session", ignored.startMs, "ms"],
  ];
}

async function searchFigures(world, client, runs) {
  return medians(runs, async () => {
    const { results, callMs } = await client.turn([
      client.whenIdle(call("file_search", { pattern: "needle" })),
    ]);
    assert.equal(results[0], "src/rare.js:1:const needle = 1;\n");
    const ripgrepMs = bareMs(world, "rg --line-number needle .", 1);
    return { searchMs: callMs[0], ratio: callMs[0] / ripgrepMs };
  });
}

export async function search(world, { runs = 5 }) {
  useTree(world, LARGE);
  const client = await Client.open(world);
  const clean = await searchFigures(world, client, runs);
  await client.turn([sh("sed -i s/oldName/newName/ src/package?/part*0/file*00.js")]);
  const changed = await searchFigures(world, client, runs);
  return [
    ["`file_search` in 100,000 files", clean.searchMs, "ms"],
    ["That against bare ripgrep", clean.ratio, "×", 1.2],
    ["The same with changes in 20 folders", changed.ratio, "×", 1.2],
  ];
}

export async function mirror(world, { runs = 5, calls = 30 }) {
  useTree(world, 1000);
  const small = await openOn(world, "mirror");
  await small.steadyCommandMs(1);
  useTree(world, LARGE);
  const large = await openOn(world, "mirror");
  await large.runCommands(1);
  const firstMs = large.exchanges[1].received - large.startedAt;
  world.sh("sync --file-system .");
  const figures = await medians(runs, async () => {
    const smallMs = await small.steadyCommandMs(calls);
    const commandMs = await large.steadyCommandMs(calls);
    return { commandMs, ratio: commandMs / smallMs };
  });
  return [
    ["Start to the end of the first command, on a mirror of 100,000 files", firstMs, "ms"],
    ["Each later command", figures.commandMs, "ms"],
    ["That against a mirror of 1,000 files", figures.ratio, "×", 1.5],
  ];
}
