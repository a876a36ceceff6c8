// What each runtime costs to start, and for each command. Run it with scripts/test-runtimes --bench.
import { withContainer, withGvisor, withVm } from "../e2e/support/runtimes.js";
import { Client } from "./support/client.js";
import { medians } from "./support/measure.js";

/** Returns the time from a session's first prompt to the result of its first command. */
async function firstCommandMs(client) {
  const { firstRequestMs, callMs } = await client.runCommands(1);
  return firstRequestMs + callMs[0];
}

async function oneConversation(world) {
  const first = await Client.open(world);
  const startMs = await firstCommandMs(first);
  const { commandMs } = await first.runCommands(30);
  await first.close();

  const later = await Client.start(world);
  later.sessionId = first.sessionId;
  await later.request("session/resume", { cwd: world.project, mcpServers: [] });
  const restartMs = await firstCommandMs(later);
  await later.close();
  return { startMs, commandMs, restartMs };
}

const benchmarkOf =
  (prepare) =>
  async (world, { runs = 5 }) => {
    prepare(world);
    world.commit({ "a.txt": "hello\n" });
    const figures = await medians(runs, () => oneConversation(world));
    return [
      ["A new conversation's first command", figures.startMs, "ms"],
      ["The first command after a stop", figures.restartMs, "ms"],
      ["Each later command", figures.commandMs, "ms"],
    ];
  };

export const native = benchmarkOf(() => {});
export const container = benchmarkOf(withContainer);
export const gvisor = benchmarkOf(withGvisor);
export const vm = benchmarkOf(withVm);
