// What Galley adds to a guest's messages, against the same fake guest driven directly.
import assert from "node:assert/strict";
import path from "node:path";
import { CHECKOUT } from "../e2e/support/world.js";
import { Client, SETTINGS } from "./support/client.js";
import { medians, now } from "./support/measure.js";

const COMMAND = [process.execPath, path.join(CHECKOUT, "tests/guests/fake-agent.js")];
const CLOCK = { clock: true };
/** Lets the earlier messages arrive, so that the next is timed alone. */
const PAUSE = { quietly: "sleep 0.02" };

/** Returns when the prompt was sent and answered, and when each clock was read and arrived. */
async function timeTurn(client, steps) {
  const clocks = [];
  client.onNotification = (method, { update }, arrived) => {
    if (update?.sessionUpdate !== "agent_message_chunk") return;
    clocks.push({ read: Number(update.content.text), arrived });
  };
  const sent = now();
  const prompt = [{ type: "text", text: JSON.stringify(steps) }];
  const { ms } = await client.request("session/prompt", { prompt });
  assert.equal(
    clocks.filter(({ read }) => read > 0).length,
    steps.filter(({ clock }) => clock).length,
  );
  return { sent, ms, clocks };
}

async function timeMessages(client, round) {
  const edit = { write: "a.txt", text: `${client.sessionId} ${round}\n` };
  const short = await timeTurn(client, [CLOCK]);
  const { clocks } = await timeTurn(client, [PAUSE, CLOCK, PAUSE, edit, CLOCK]);
  const [alone, afterEdit] = clocks.map(({ read, arrived }) => arrived - read);
  return { alone, afterEdit, prompt: short.clocks[0].read - short.sent, turn: short.ms };
}

export async function guest(world, { runs = 51 }) {
  world.commit({ "a.txt": "hello\n" });
  world.configure(`${SETTINGS}[agents.fake]\ncommand = ${JSON.stringify(COMMAND)}\n`);
  world.env.GALLEY_MODEL = "agent:fake";
  // The direct one has a folder of its own, since its edits would be conflicts for the other.
  world.write("~/direct/a.txt", "hello\n");
  const direct = await Client.open(world, { command: COMMAND, cwd: world.path("~/direct") });
  const hosted = await Client.open(world, { isExtended: true });
  const added = await medians(runs, async (round) => {
    const bare = await timeMessages(direct, round);
    const figures = Object.entries(await timeMessages(hosted, round));
    return Object.fromEntries(figures.map(([name, ms]) => [name, ms - bare[name]]));
  });
  return [
    ["Added to a guest's message", added.alone, "ms", 5],
    ["The same, right after an edit", added.afterEdit, "ms", 5],
    ["Added to a prompt, on its way to the guest", added.prompt, "ms", 5],
    ["Added to a whole turn", added.turn, "ms"],
  ];
}
