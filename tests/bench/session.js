// What every session costs, in a repository of one file.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { call, sh } from "../e2e/support/world.js";
import { Client } from "./support/client.js";
import { bareMs, median, medians, now } from "./support/measure.js";
import { descendantsMib, memoryMib, treeMib, untilIdle } from "./support/processes.js";

const BARE_BUBBLEWRAP =
  "bwrap --unshare-all --die-with-parent --ro-bind / / --dev /dev --proc /proc --bind $PWD $PWD true";

/** Galley refuses these at once, which leaves the client, the model, and the loop around a call. */
async function emptyCallMs(client, count) {
  const { results, callMs } = await client.turn(
    Array.from({ length: count }, (_, at) => call(`missing_${at}`, {})),
  );
  results.forEach((result, at) => assert.match(result, new RegExp(`missing_${at}`)));
  return median(callMs);
}

async function oneSession(world, calls) {
  const client = await Client.open(world);
  await sleep(300);
  const idleMib = treeMib(client.child.pid);
  const { firstRequestMs, commandMs } = await client.runCommands(calls);
  const { bytes } = world.model.requests[0];
  await untilIdle(client.child.pid);
  const usedMib = treeMib(client.child.pid);
  await client.close();
  const bubblewrapMs = bareMs(world, BARE_BUBBLEWRAP, 20);
  // A session of its own has requests of the same sizes.
  const other = await Client.open(world);
  const floorMs = await emptyCallMs(other, calls);
  await other.close();
  const times = { startMs: client.startMs, firstRequestMs, commandMs, floorMs, bubblewrapMs };
  return { ...times, idleMib, usedMib, bytes, ratio: commandMs / bubblewrapMs };
}

export async function start(world, { runs = 9, calls = 50 }) {
  world.commit({ "a.txt": "hello\n" });
  const figures = await medians(runs, () => oneSession(world, calls));
  return [
    ["Start to a new session", figures.startMs, "ms"],
    ["Idle memory of the process tree", figures.idleMib, "MiB"],
    [`The same after ${calls} commands`, figures.usedMib, "MiB"],
    ["First prompt to the model's request", figures.firstRequestMs, "ms"],
    ["Size of that request", figures.bytes, "bytes", 8000],
    ["Overhead of a command", figures.commandMs, "ms"],
    ["The part that a call which runs nothing also has", figures.floorMs, "ms"],
    ["Bare bubblewrap running `true`", figures.bubblewrapMs, "ms"],
    ["A command's whole overhead against that", figures.ratio, "×", 0.7],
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

export async function cancel(world, { runs = 9 }) {
  world.commit();
  const client = await Client.open(world);
  const stalled = { events: [{ choices: [{ delta: { content: "underway\n" } }] }], hangAfter: 1 };
  const figures = await medians(runs, async () => ({
    commandMs: await cancelMs(client, sh("printf 'under%s\\n' way; sleep 600")),
    replyMs: await cancelMs(client, stalled),
  }));
  return [
    ["Cancel a command", figures.commandMs, "ms", 50],
    ["Cancel a reply", figures.replyMs, "ms", 50],
  ];
}
