// What a Galley process holds, as /proc shows it.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";

/** Empty for what has just gone. */
function orNothing(read) {
  try {
    return read();
  } catch {
    return "";
  }
}

export const readProc = (pid, name) =>
  orNothing(() => fs.readFileSync(`/proc/${pid}/${name}`, "utf8"));
const allProcesses = () => fs.readdirSync("/proc").filter((name) => /^\d+$/.test(name));

export function statusOf(pid, field) {
  return Number(readProc(pid, "status").match(new RegExp(`^${field}:\\s+(\\d+)`, "m"))?.[1]);
}

/** Whether each thread of a process waits for something other than a processor or the disk. */
export function isAsleep(pid) {
  const isWaiting = (thread) => /^State:\s+S/m.test(readProc(pid, `task/${thread}/status`));
  return fs.readdirSync(`/proc/${pid}/task`).every(isWaiting);
}

/**
 * A private home that cannot be mounted in place has the user's path at its end. A process that
 * hides or clears its variables is known by its mounts.
 */
function belongsTo(world, pid) {
  const variables = readProc(pid, "environ").split("\0");
  const home = variables.find((variable) => variable.startsWith("HOME="));
  return home?.endsWith(world.home) ?? readProc(pid, "mountinfo").includes(world.top);
}

/** Also finds those that have lost their parent. */
export function processesOf(world) {
  return allProcesses()
    .filter((pid) => belongsTo(world, pid))
    .map((pid) => ({ pid: Number(pid), command: readProc(pid, "cmdline").replaceAll("\0", " ") }));
}

/** The mounts, in any process's namespace, that have to do with the world's folders. */
export function mountsOf(world) {
  const lines = allProcesses().flatMap((pid) => readProc(pid, "mountinfo").split("\n"));
  return lines.filter((line) => line.includes(world.top));
}

/** A draft's mounts are in a namespace that has no process, only a descriptor. */
function countMounts(world, pid) {
  // The machine's own may come and go.
  const lineCount = (text) => text.split("\n").filter((line) => line.includes(world.top)).length;
  const held = (kind) =>
    fs
      .readdirSync(`/proc/${pid}/fd`)
      .filter((fd) => orNothing(() => fs.readlinkSync(`/proc/${pid}/fd/${fd}`)).startsWith(kind));
  const users = held("user:");
  const countIn = (mount) => {
    for (const user of users.toSorted((a, b) => Math.abs(a - mount) - Math.abs(b - mount))) {
      const entry = [`--user=/proc/${pid}/fd/${user}`, `--mount=/proc/${pid}/fd/${mount}`];
      const list = ["--preserve-credentials", "cat", "/proc/self/mountinfo"];
      const { status, stdout } = spawnSync("nsenter", [...entry, ...list], { encoding: "utf8" });
      if (status === 0) return lineCount(stdout);
    }
    assert.fail(`cannot enter the mount namespace of descriptor ${mount}`);
  };
  return held("mnt:").reduce(
    (sum, mount) => sum + countIn(mount),
    lineCount(readProc(pid, "mountinfo")),
  );
}

/**
 * SQLite keeps a closed connection's descriptor of the store for the next one, so their number is
 * that of the busiest moment. A connection that leaks still shows, by its write-ahead log.
 */
function countDescriptors(pid) {
  const target = (fd) => orNothing(() => fs.readlinkSync(`/proc/${pid}/fd/${fd}`));
  return fs.readdirSync(`/proc/${pid}/fd`).filter((fd) => !target(fd).endsWith("/galley.db"))
    .length;
}

export function usageOf(world, pid) {
  const children = allProcesses().filter((other) => statusOf(other, "PPid") === pid);
  const others = processesOf(world).map((found) => String(found.pid));
  return {
    memoryKiB: statusOf(pid, "RssAnon") + statusOf(pid, "VmSwap"),
    descriptors: countDescriptors(pid),
    threads: statusOf(pid, "Threads"),
    // A zombie has no environment, but does have a parent.
    processes: new Set([...children, ...others]).size,
    mounts: countMounts(world, pid),
  };
}
