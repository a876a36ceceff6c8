// Scripts for sessions with sub-agents.
import { DONE, processesWith, until } from "./world.js";

export const HANG = { hangAfter: 0 };
export const start = (names, more) => ({
  calls: names.map((name) => ({
    name: "agent_start",
    arguments: { name, task: `Task of ${name}.`, ...more },
  })),
});
export const inBackground = (...names) => start(names, { background: true });

/** Gives each agent its own replies, and returns the requests that each makes. */
export function cast(world, scripts) {
  const requests = Object.fromEntries(Object.keys(scripts).map((name) => [name, []]));
  const reply = (request) => {
    const name = request.messages[1].content.match(/Task of (\w+)/)?.[1] ?? "main";
    requests[name].push(request);
    const next = scripts[name].shift() ?? DONE;
    return typeof next === "function" ? next() : next;
  };
  world.model.script = [Object.assign(reply, { repeat: true })];
  return requests;
}

export const heard = (requests) => JSON.stringify(requests.at(-1).messages);

export const idle = (adapter) => until(() => adapter.status.tasks.length === 0);

/** A process may go between being listed and being looked at. */
export const isSleep = (world, pid) => world.sh(`cat /proc/${pid}/comm || true`) === "sleep\n";
export const sleeps = (world, marker) => () =>
  processesWith(marker).some((pid) => isSleep(world, pid));

/** A reply that comes once `condition` holds. */
export const when = (condition, reply) => () => until(condition).then(() => reply);
