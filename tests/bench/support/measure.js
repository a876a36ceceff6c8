// Clocks, medians, and the times of other programs.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";

/** In milliseconds since 1970, so that it compares with what `date` prints. */
export const now = () => performance.timeOrigin + performance.now();

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Runs a trial several times. It returns named numbers, and this returns the median of each. */
export async function medians(runs, trial) {
  const trials = [];
  while (trials.length < runs) trials.push(await trial(trials.length));
  return mediansOf(trials);
}

export function mediansOf(trials) {
  const medianOf = (name) => [name, median(trials.map((figures) => figures[name]))];
  return Object.fromEntries(Object.keys(trials[0]).map(medianOf));
}

/** The median milliseconds of a command in the project, without Galley or a shell. */
export function bareMs(world, command, runs) {
  const report = world.path("~/hyperfine.json");
  world.sh(`hyperfine -N --warmup 1 --runs ${runs} --export-json ${report} "${command}"`);
  return JSON.parse(world.read(report)).results[0].median * 1000;
}

/** Runs a shell command outside Galley. A shell keeps the time, since Node is slow to start one. */
export function runBare({ env }, command, cwd) {
  const timed = 'start=$EPOCHREALTIME; bash -c "$0" 2>&1 && echo "$start $EPOCHREALTIME" >&2';
  const options = { cwd, env, encoding: "utf8" };
  const { status, stdout, stderr } = spawnSync("bash", ["-c", timed, command], options);
  assert.equal(status, 0, `${command} failed outside Galley:\n${stdout}`);
  const [start, end] = stderr.split(" ").map(Number);
  return { output: stdout, ms: (end - start) * 1000 };
}
