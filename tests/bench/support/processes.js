// What a process and all of its descendants hold, as /proc shows it.
import fs from "node:fs";
import { until } from "../../e2e/support/world.js";
import { readProc, statusOf } from "../../endurance/usage.js";

/** A process may end at any time, and then has nothing. */
function listProc(pid, folder) {
  try {
    return fs.readdirSync(`/proc/${pid}/${folder}`);
  } catch (error) {
    if (error.code === "ENOENT" || error.code === "ESRCH") return [];
    throw error;
  }
}

const sum = (values) => values.reduce((total, value) => total + value, 0);

export function descendantsOf(pid) {
  const lists = listProc(pid, "task").map((thread) => readProc(pid, `task/${thread}/children`));
  const children = (lists.join(" ").match(/\d+/g) ?? []).map(Number);
  return children.flatMap((child) => [child, ...descendantsOf(child)]);
}

const treeOf = (pid) => [pid, ...descendantsOf(pid)];

/** `field` is a line of the status file, such as VmRSS, or VmHWM for the peak. */
export const memoryMib = (pid, field) => (statusOf(pid, field) || 0) / 1024;

export const descendantsMib = (pid) => sum(descendantsOf(pid).map((id) => memoryMib(id, "VmRSS")));

export const treeMib = (pid) => memoryMib(pid, "VmRSS") + descendantsMib(pid);

export function usageOfTree(pid) {
  const tree = treeOf(pid);
  const count = (folder) => sum(tree.map((id) => listProc(id, folder).length));
  return {
    // The kernel may drop the pages of mapped files at any time, which would hide a leak.
    mib: sum(tree.map((id) => memoryMib(id, "RssAnon") + memoryMib(id, "VmSwap"))),
    descriptors: count("fd"),
    threads: count("task"),
    processes: tree.length,
  };
}

function isBusy(pid) {
  const isWorking = (thread) => /^State:\s+[RD]/m.test(readProc(pid, `task/${thread}/status`));
  return listProc(pid, "task").some(isWorking);
}

/** Waits until no thread in the tree has wanted a processor or the disk for three looks in a row. */
export async function untilIdle(pid) {
  let looks = 0;
  await until(() => {
    looks = treeOf(pid).some(isBusy) ? 0 : looks + 1;
    return looks === 3;
  }, "the agent to be idle");
}
