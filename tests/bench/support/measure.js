// Clocks, medians, memory, and the times of other programs.
import fs from "node:fs";

/** In milliseconds since 1970, so that it compares with what `date` prints. */
export const now = () => performance.timeOrigin + performance.now();

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Runs a trial several times. It returns named numbers, and this returns the median of each. */
export async function medians(runs, trial) {
  const trials = [];
  while (trials.length < runs) trials.push(await trial(trials.length));
  const medianOf = (name) => [name, median(trials.map((figures) => figures[name]))];
  return Object.fromEntries(Object.keys(trials[0]).map(medianOf));
}

/** The median milliseconds of a command in the project, without Galley or a shell. */
export function bareMs(world, command, runs) {
  const report = world.path("~/hyperfine.json");
  world.sh(`hyperfine -N --warmup 1 --runs ${runs} --export-json ${report} "${command}"`);
  return JSON.parse(world.read(report)).results[0].median * 1000;
}

/** A process may end at any time, and then has nothing. */
function whileAlive(read, nothing) {
  try {
    return read();
  } catch (error) {
    if (error.code === "ENOENT" || error.code === "ESRCH") return nothing;
    throw error;
  }
}

/** `field` is VmRSS, or VmHWM for the peak. */
export function memoryMib(pid, field) {
  const status = whileAlive(() => fs.readFileSync(`/proc/${pid}/status`, "utf8"), "");
  return Number(status.match(`${field}:\\s*(\\d+)`)?.[1] ?? 0) / 1024;
}

/** The resident memory of all that a process has started. */
export function descendantsMib(pid) {
  const childrenOf = (thread) => fs.readFileSync(`/proc/${pid}/task/${thread}/children`, "utf8");
  const lists = whileAlive(() => fs.readdirSync(`/proc/${pid}/task`).map(childrenOf), []);
  const children = lists.join(" ").match(/\d+/g) ?? [];
  return children.reduce((sum, id) => sum + memoryMib(id, "VmRSS") + descendantsMib(id), 0);
}
