// What every session costs, in a repository of one file.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { sh } from "../e2e/support/world.js";
import { Client } from "./support/client.js";
import { bareMs, descendantsMib, medians, memoryMib, now } from "./support/measure.js";

const BARE_BUBBLEWRAP =
  "bwrap --unshare-all --die-with-parent --ro-bind / / --dev /dev --proc /proc --bind $PWD $PWD true";

async function oneSession(world) {
  const client = await Client.open(world);
  await sleep(300);
  const idleMib = memoryMib(client.child.pid, "VmRSS") + descendantsMib(client.child.pid);
  const { firstRequestMs, commandMs } = await client.runCommands(50);
  const { bytes } = world.model.requests[0];
  await client.close();
  const bubblewrapMs = bareMs(world, BARE_BUBBLEWRAP, 20);
  return { startMs: client.startMs, idleMib, firstRequestMs, bytes, commandMs, bubblewrapMs };
}

export async function start(world) {
  world.commit({ "a.txt": "hello\n" });
  const figures = await medians(9, () => oneSession(world));
  return [
    ["Start to a new session", figures.startMs, "ms", 16],
    ["Idle memory of the process tree", figures.idleMib, "MiB", 15.5],
    ["First prompt to the model's request", figures.firstRequestMs, "ms", 5.8],
    ["Size of that request", figures.bytes, "bytes", 8000],
    ["Overhead of a command", figures.commandMs, "ms", 9.5],
    ["Bare bubblewrap", figures.bubblewrapMs, "ms"],
    ["A command against bare bubblewrap", figures.commandMs / figures.bubblewrapMs, "×", 1.3],
  ];
}

export async function output(world) {
  world.commit();
  const client = await Client.open(world);
  let commandMib = 0;
  const sample = () => (commandMib = Math.max(commandMib, descendantsMib(client.child.pid)));
  const sampler = setInterval(sample, 20).unref();
  const { results, callMs } = await client.turn([sh("yes 'a line of output' | head -c 200000000")]);
  clearInterval(sampler);
  assert.match(results[0], /MiB left out\].*\[exit status 0\]$/s);
  const peakMib = memoryMib(client.child.pid, "VmHWM") + commandMib;
  return [
    ["Peak memory on 200 MB of output", peakMib, "MiB", 40],
    ["Time for that output", callMs[0], "ms"],
  ];
}

/** Cancels as soon as the client is shown the word "underway". */
async function cancelMs(client, reply) {
  let cancelledAt;
  client.onNotification = (method, { update }) => {
    if (cancelledAt || !JSON.stringify(update.content ?? "").includes("underway")) return;
    cancelledAt = now();
    client.send({ method: "session/cancel", params: { sessionId: client.sessionId } });
  };
  const { result, at } = await client.prompt([reply]);
  assert.equal(result.stopReason, "cancelled");
  return at - cancelledAt;
}

export async function cancel(world) {
  world.commit();
  const client = await Client.open(world);
  const stalled = { events: [{ choices: [{ delta: { content: "underway\n" } }] }], hangAfter: 1 };
  const figures = await medians(9, async () => ({
    commandMs: await cancelMs(client, sh("printf 'under%s\\n' way; sleep 600")),
    replyMs: await cancelMs(client, stalled),
  }));
  return [
    ["Cancel a command", figures.commandMs, "ms", 50],
    ["Cancel a reply", figures.replyMs, "ms", 50],
  ];
}
