// Clocks, medians, and the times of other programs.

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

/** Runs a shell command outside Galley. A shell keeps the time, since Node is slow to start one. */
export function runBare(world, command, cwd) {
  const timed = `read -r command; start=$EPOCHREALTIME; bash -c "$command" 2>&1
    printf '\\n%s' $((\${EPOCHREALTIME/./} - \${start/./}))`;
  const printed = world.sh(timed, { cwd, input: `${command}\n` });
  const end = printed.lastIndexOf("\n");
  return { output: printed.slice(0, end), ms: Number(printed.slice(end)) / 1000 };
}
