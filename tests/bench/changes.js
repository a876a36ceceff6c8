// Listing, showing and landing large changes.
import assert from "node:assert/strict";
import { DONE, numbered, sh } from "../e2e/support/world.js";
import { Client } from "./support/client.js";
import { medians, now } from "./support/measure.js";
import { commitFiles } from "./support/trees.js";

const FILES = 5000;
const LINES = 100_000;

const renaming = (from, to) => `git ls-files 'src/*/*' | xargs sed -i s/${from}/${to}/`;

/** Runs a command. Returns the changes, and the time from its end until the client had them. */
async function listChanges(client, command) {
  let listing;
  client.onNotification = (method, { changed }, at) => {
    if (method === "_galley/draft" && changed.length > 0) listing ??= { changed, at };
  };
  const { results } = await client.turn([sh(`${command} && date +%s%3N`)]);
  assert.match(results[0], /^\d+\n\[exit status 0\]$/);
  return { changes: listing.changed, listMs: listing.at - parseInt(results[0]) };
}

async function decide(client, changes, verdict) {
  const decisions = changes.map(({ id, revision }) => ({ id, revision, verdict }));
  const { result, ms } = await client.request("_galley/decide", { decisions });
  assert.deepEqual(result.failures, []);
  return ms;
}

export async function codemod(world) {
  commitFiles(world, FILES);
  const figures = await medians(3, async (run) => {
    const client = await Client.open(world, { isExtended: true });
    const { changes, listMs } = await listChanges(client, renaming("[a-z]*Name", `x${run}Name`));
    assert.equal(changes.length, FILES);
    const { commandMs } = await client.runCommands(3);
    const landMs = await decide(client, changes, "accept");
    assert.equal(Number(world.sh(`grep -rl x${run}Name src | wc -l`)), FILES);
    await client.close();
    const bareStart = now();
    world.sh(`${renaming("Name", "Name")}; sync --file-system .`);
    return { listMs, commandMs, landMs, bareMs: now() - bareStart };
  });
  return [
    ["List a change to 5,000 files", figures.listMs, "ms", 1000],
    ["A command while that change waits", figures.commandMs, "ms"],
    ["Land it", figures.landMs, "ms", 3000],
    ["Bare `sed -i` of the same files, and `sync`", figures.bareMs, "ms"],
  ];
}

async function diffMs(client, step) {
  const { changes } = await listChanges(client, `sed -i '1~${step}s/line/row/' long.txt`);
  const { ms } = await medians(5, async () => {
    const { result, ms } = await client.request("_galley/change", { id: changes[0].id });
    assert.equal(result.change.added, LINES / step);
    return { ms };
  });
  await decide(client, changes, "reject");
  return ms;
}

export async function diff(world) {
  world.commit({ "long.txt": numbered(LINES) });
  const client = await Client.open(world, { isExtended: true });
  return [
    ["Diff a file of 100,000 lines, with 1,000 hunks", await diffMs(client, 100), "ms", 200],
    ["The same with every line changed", await diffMs(client, 1), "ms", 200],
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
