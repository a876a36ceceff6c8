// node driver.js RUNS CALLS
// Measures each agent in turn, and prints the medians as JSON. ../peers.js starts it in namespaces
// of its own.
import assert from "node:assert/strict";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { World, until } from "../../e2e/support/world.js";
import { GuestModel } from "../../model/guest-model.js";
import { Client } from "../support/client.js";
import { gapsBetween } from "../support/exchanges.js";
import { median, mediansOf, now } from "../support/measure.js";
import { descendantsOf, memoryMib } from "../support/processes.js";
import { AGENTS } from "./agents.js";

const PROMPT = [{ type: "text", text: "Go." }];

/** The peers contact their makers' hosts by default, and this driver ends every process it sees. */
function assertIsolated() {
  const interfaces = fs.readFileSync("/proc/net/dev", "utf8").match(/\S+(?=:)/g);
  const isAlone = process.ppid === 1 && descendantsOf(1).length === 1;
  if (interfaces.join() === "lo" && isAlone) return;
  console.error(
    "The peers run only in new namespaces with just loopback. Use scripts/bench peers.",
  );
  process.exit(2);
}

/** The namespace's first process adopts orphans, so these include an agent's daemons. */
const agentProcesses = () => descendantsOf(1).filter((pid) => pid !== process.pid);

async function stop(client) {
  await Promise.race([client.close(), sleep(1000)]);
  await until(() => {
    const left = agentProcesses();
    for (const pid of left) {
      try {
        process.kill(pid, "SIGKILL");
      } catch (error) {
        if (error.code !== "ESRCH") throw error;
      }
    }
    return left.length === 0;
  }, "the agent's processes to end");
}

/** Returns the client, and a function that takes one turn. */
async function openAcp(world, command) {
  const client = await Client.open(world, { command });
  client.answer = ({ options }) => {
    const { optionId } = options.find(({ kind }) => kind === "allow_once");
    return { outcome: { outcome: "selected", optionId } };
  };
  return { client, takeTurn: () => client.request("session/prompt", { prompt: PROMPT }) };
}

async function openAppServer(world, command) {
  const client = await Client.start(world, { command });
  client.send({ method: "initialized" });
  const { result, at } = await client.request("thread/start", { cwd: world.project });
  client.startMs = at - client.startedAt;
  const takeTurn = async () => {
    const completed = new Promise((resolve) => {
      client.onNotification = (method) => method === "turn/completed" && resolve();
    });
    await client.request("turn/start", { threadId: result.thread.id, input: PROMPT });
    await Promise.race([completed, client.child.closed]);
  };
  return { client, takeTurn };
}

async function measure({ name, command, shell, isAppServer, world }, calls) {
  const { client, takeTurn } = await (isAppServer ? openAppServer : openAcp)(world, command);
  await sleep(1000);
  const idleMib = agentProcesses().reduce((sum, pid) => sum + memoryMib(pid, "VmRSS"), 0);
  client.script(Array.from({ length: calls }, (_, at) => shell(`printf 'ran %s.' ${at}`)));
  const sentAt = now();
  await takeTurn();
  await stop(client);

  const { requests, faults } = world.model;
  assert.deepEqual(faults, []);
  assert.equal(requests.length, calls + 1, `${name} did not make each request`);
  requests.slice(1).forEach(({ text }, at) => {
    assert.ok(text.includes(`ran ${at}.`), `${name} did not run a command: ${text.slice(-500)}`);
  });
  // This leaves out the side requests, such as for a title.
  const exchanges = requests.map(({ headers }) =>
    client.exchanges.find(({ request }) => request.headers === headers),
  );
  return {
    startMs: client.startMs,
    idleMib,
    firstRequestMs: exchanges[0].received - sentAt,
    bytes: Buffer.byteLength(JSON.stringify(requests[0].sent)),
    commandMs: median(gapsBetween(exchanges)),
  };
}

assertIsolated();
const [runs, calls] = process.argv.slice(2).map(Number);
const agents = [];
try {
  for (const agent of AGENTS) {
    const world = new World(await GuestModel.start());
    agents.push({ ...agent, world, trials: [] });
    world.commit({ "a.txt": "hello\n" });
    agent.setUp(world);
  }
  // An agent's first start fills its home folder and the page cache, so it does not count.
  for (const agent of agents) await measure(agent, 1);
  for (let run = 0; run < runs; run++) {
    for (const agent of agents) agent.trials.push(await measure(agent, calls));
  }
  console.log(JSON.stringify(agents.map(({ name, trials }) => ({ name, ...mediansOf(trials) }))));
} finally {
  for (const { world } of agents) await world.dispose();
}
