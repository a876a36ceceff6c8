// Galley beside other coding agents.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { GALLEY, IS_ROOT } from "../e2e/support/world.js";
import { amount } from "./support/table.js";

const DRIVER = fileURLToPath(new URL("peers/driver.js", import.meta.url));

const MEASURES = [
  { field: "startMs", what: "Start to a new session", unit: "ms", limit: 1 / 4 },
  { field: "idleMib", what: "Idle memory", unit: "MiB", limit: 1 / 3 },
  { field: "firstRequestMs", what: "First prompt", unit: "ms" },
  { field: "bytes", what: "First request", unit: "bytes" },
  { field: "commandMs", what: "Overhead of a command", unit: "ms", limit: 1 / 20 },
];

/** Runs a command as the same user, with only loopback. All of its processes end with it. */
function isolated(command) {
  const enter = ["--net", "--pid", "--mount-proc", "--kill-child"];
  // An ordinary user is root only for long enough to bring loopback up.
  const asRoot = IS_ROOT ? [] : ["--map-root-user"];
  const asUser = IS_ROOT
    ? []
    : ["unshare", `--map-user=${process.getuid()}`, `--map-group=${process.getgid()}`];
  // The shell stays as the first process, which reaps the agents' orphans.
  const shell = ["sh", "-c", 'ip link set lo up && "$@"; exit $?', "sh"];
  return execFileSync("unshare", [...asRoot, ...enter, ...shell, ...asUser, ...command], {
    // Codex will not keep its helper programs below /tmp.
    env: { PATH: "/usr/bin:/bin:/usr/sbin:/sbin", TMPDIR: "/var/tmp", GALLEY_BINARY: GALLEY },
    stdio: ["ignore", "pipe", "inherit"],
    timeout: 20 * 60_000,
    killSignal: "SIGKILL",
  });
}

export function peers(world, { runs = 3, calls = 20, tables }) {
  const agents = JSON.parse(isolated([process.execPath, DRIVER, `${runs}`, `${calls}`]));
  const cellsOf = (agent) => MEASURES.map(({ field, unit }) => amount(agent[field], unit));
  tables.push([
    ["Agent", ...MEASURES.map(({ what }) => what)],
    ...agents.map((agent) => [agent.name, ...cellsOf(agent)]),
  ]);
  const [galley, ...others] = agents;
  return MEASURES.map(({ field, what, limit }) => {
    const best = Math.min(...others.map((agent) => agent[field]));
    return [`${what}, against the best peer`, galley[field] / best, "fraction", limit];
  });
}
