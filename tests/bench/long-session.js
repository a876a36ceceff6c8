// How long a new server takes to open a session of 10,000 events.
import { DONE, numbered, read, sh } from "../e2e/support/world.js";
import { Client } from "./support/client.js";
import { medians } from "./support/measure.js";

const EVENTS = 10_000;

/** Real turns, so that the events have their real sizes. */
async function grow(world) {
  world.write("long", numbered(100));
  for (let count = 0; count < EVENTS;) {
    const steps = Array.from({ length: 100 }, (_, at) =>
      at % 10 === 0
        ? sh("cat long")
        : { text: "I will read it again.", ...read("long", { limit: 100 + at }) },
    );
    const reply = ({ tools }) => (tools ? (steps.pop() ?? DONE) : { text: "Notes." });
    world.model.script = [Object.assign(reply, { repeat: true })];
    const more = count > 0 ? ["--continue"] : [];
    await world.galley("run", "--set", "model.context=128000", ...more, "go");
    world.model.requests = [];
    count = Number(world.query("SELECT count(*) FROM events"));
  }
}

async function openingMs(world, method, sessionId) {
  const client = await Client.start(world);
  // Parsing the replay is the client's time.
  const [receive] = client.lines.listeners("line");
  client.lines.removeAllListeners("line");
  client.lines.on("line", (line) => line.includes('"method":"session/update"') || receive(line));
  const { ms } = await client.request(method, { sessionId, cwd: world.project, mcpServers: [] });
  await client.close();
  return ms;
}

export async function load(world, { runs = 9 }) {
  await grow(world);
  const [{ id }] = await world.sessions();
  const figures = await medians(runs, async () => ({
    resumeMs: await openingMs(world, "session/resume", id),
    loadMs: await openingMs(world, "session/load", id),
  }));
  return [
    ["`session/resume` of 10,000 events (7 MB)", figures.resumeMs, "ms"],
    ["`session/load` of the same, with their replay", figures.loadMs, "ms"],
  ];
}
