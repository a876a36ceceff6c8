// Listing, showing and landing large changes.
import assert from "node:assert/strict";
import path from "node:path";
import { DONE, numbered } from "../e2e/support/world.js";
import { Client, openOn } from "./support/client.js";
import { medians, now, runBare } from "./support/measure.js";
import { INPUTS, commitFiles, copyInput } from "./support/trees.js";

const FORMAT = "ruff format --isolated --no-cache .";
const WAITING = 5000;
const LINES = 100_000;

const renaming = (from, to) => `git ls-files 'src/*/*' | xargs sed -i s/${from}/${to}/`;

async function formatOnce(world, draft, direct) {
  const client = await openOn(world, draft, { isExtended: true });
  // The first command makes a mirror's copy, which the `mirror` benchmark measures.
  await client.steadyCommandMs(1);
  const bare = runBare(world, FORMAT, direct);
  world.sh("sync --file-system .");
  const { changes, listMs } = await client.listChanges(FORMAT);
  assert.equal(changes.length, parseInt(bare.output));
  const landMs = await client.decide(changes, "accept");
  await client.close();
  world.sh(`diff --recursive --brief --exclude=.git . ${direct}`);
  for (const cwd of [world.project, direct]) world.sh("git checkout --quiet .", { cwd });
  world.sh("sync --file-system .");
  return {
    changed: changes.length,
    bareMs: bare.ms,
    list: listMs / bare.ms,
    land: landMs / bare.ms,
  };
}

export async function formatter(world, { draft = "overlay", runs = 3 }) {
  const direct = world.path("~/direct");
  copyInput(world, "python", [world.project, direct]);
  world.env.PATH = `${path.join(INPUTS, "ruff/bin")}:${world.env.PATH}`;
  const figures = await medians(runs, () => formatOnce(world, draft, direct));
  const count = (files) => files.toLocaleString("en");
  const files = count(Number(world.sh("git ls-files | wc -l")));
  return [
    [`\`ruff format\` changes ${count(figures.changed)} of ${files} files`, figures.bareMs, "ms"],
    ["In the draft, until the changes are listed, against that", figures.list, "×", 1.3],
    ["Landing them, against the direct run", figures.land, "×", 1],
  ];
}

export async function waiting(world, { draft = "overlay", runs = 5, calls = 30 }) {
  commitFiles(world, WAITING);
  const clean = await openOn(world, draft, { isExtended: true });
  const filled = await openOn(world, draft, { isExtended: true });
  const { changes } = await filled.listChanges(renaming("oldName", "newName"));
  assert.equal(changes.length, WAITING);
  world.sh("sync --file-system .");
  const figures = await medians(runs, async () => {
    const cleanMs = await clean.steadyCommandMs(calls);
    const commandMs = await filled.steadyCommandMs(calls);
    return { commandMs, ratio: commandMs / cleanMs };
  });
  return [
    ["A command with 5,000 changes waiting", figures.commandMs, "ms"],
    ["That against none", figures.ratio, "×", 1.2],
  ];
}

async function diffMs(client, step, runs) {
  const { changes } = await client.listChanges(`sed -i '1~${step}s/line/row/' long.txt`);
  const { ms } = await medians(runs, async () => {
    const { result, ms } = await client.request("_galley/change", { id: changes[0].id });
    assert.equal(result.change.added, LINES / step);
    return { ms };
  });
  await client.decide(changes, "reject");
  return ms;
}

export async function diff(world, { runs = 5 }) {
  world.commit({ "long.txt": numbered(LINES) });
  const client = await Client.open(world, { isExtended: true });
  return [
    ["Diff a file of 100,000 lines, with 1,000 hunks", await diffMs(client, 100, runs), "ms", 200],
    ["The same with every line changed", await diffMs(client, 1, runs), "ms", 200],
  ];
}

export async function review(world) {
  commitFiles(world, 1000);
  world.sh(`${renaming("oldName", "newName")}; cp -R src/package0/part{0..9} .`);
  const client = await Client.open(world);
  const startedAt = now();
  let firstRequestAt;
  const reply = () => {
    firstRequestAt ??= now();
    return DONE;
  };
  await client.prompt([Object.assign(reply, { repeat: true })], "/review");
  const sent = world.model.requests.map(({ messages }) => messages.at(-1).content).join("\n");
  assert.equal(sent.match(/^=== /gm).length, 1500);
  return [["`/review` of 1,500 files, to its first request", firstRequestAt - startedAt, "ms"]];
}
