// What one more attempt costs, in a large tree whose draft already has changes.
import assert from "node:assert/strict";
import { DONE, sh } from "../e2e/support/world.js";
import { Client } from "./support/client.js";
import { medians } from "./support/measure.js";
import { useTree } from "./support/trees.js";

const CHANGED = 20;

/** The files that a session's draft holds, apart from those that have been changed. */
function untouchedCopies(world, sessionId) {
  const [draft] = world.query(`SELECT draft FROM sessions WHERE id = '${sessionId}'`);
  const folder = world.path(`~/.local/state/galley/drafts/${draft}`);
  const count = (part) => Number(world.sh(`find '${folder}/${part}' -type f | wc -l`));
  assert.ok(count("layers/0/upper") >= CHANGED);
  // The blobs hold each changed file's text before and after.
  return count("layers/0/upper") - CHANGED + Math.max(0, count("blobs") - 2 * CHANGED);
}

async function timeAttempts(world, client, count) {
  world.model.script = [{ ...DONE, repeat: true }];
  world.model.requests = [];
  const prompt = [{ type: "text", text: `/attempts ${count} Go.` }];
  const { ms } = await client.request("session/prompt", { prompt });
  assert.equal(world.model.requests.length, count);
  return ms;
}

export async function attempts(world, { runs = 5 }) {
  useTree(world, 10_000);
  const client = await Client.open(world, { isExtended: true });
  assert.equal(client.backend, "overlay");
  await client.turn([sh(`git ls-files src | head -${CHANGED} | xargs sed -i s/oldName/newName/`)]);
  const opening = await medians(runs, async () => {
    const params = { cwd: world.project, mcpServers: [], _meta: { galley: { ownDraft: true } } };
    const { result, ms } = await client.request("session/fork", params);
    await client.request("session/close", { sessionId: result.sessionId });
    return { ms, copies: untouchedCopies(world, result.sessionId) };
  });
  const whole = await medians(runs, async () => {
    const two = await timeAttempts(world, client, 2);
    return { ms: ((await timeAttempts(world, client, 8)) - two) / 6 };
  });
  return [
    [`Open a further attempt, with ${CHANGED} changes in 10,000 files`, opening.ms, "ms", 50],
    ["Untouched files that it copies", opening.copies, "files", 0],
    ["The same with its turn, and its part of the comparison", whole.ms, "ms"],
  ];
}
