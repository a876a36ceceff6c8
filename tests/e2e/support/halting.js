// Halts a landing at an exact point, however busy the machine is.
import fs from "node:fs";
import { GALLEY, until } from "./world.js";

/** Starts `galley land`, which gets `signal` at the rename that gives a file this `name`. */
function landWithSignal(world, name, signal) {
  const renames = "?renameat,renameat2";
  const log = ["-o", world.path("~/strace.log")];
  const inject = ["-P", name, `--trace=${renames}`, `--inject=${renames}:signal=${signal}:when=1`];
  // With -D, strace is a grandchild, so the child's status is galley's.
  return world.spawn("strace", ["-D", "-fq", ...log, ...inject, ...world.launcher, GALLEY, "land"]);
}

export function killLandingAt(world, name) {
  return world.finish(landWithSignal(world, name, "KILL"));
}

/** Runs `action` while a landing stands still at a file. Returns the landing's result. */
export async function pauseLandingAt(world, name, action) {
  const landing = landWithSignal(world, name, "STOP");
  const result = world.finish(landing);
  await until(() => world.exists("~/strace.log") && world.read("~/strace.log").includes("stopped"));
  action();
  // LeakSanitizer cannot work in a process that is being traced.
  const status = () => fs.readFileSync(`/proc/${landing.pid}/status`, "utf8");
  process.kill(Number(/TracerPid:\s*([1-9]\d*)/.exec(status())[1]), "SIGKILL");
  await until(() => /TracerPid:\s*0/.test(status()));
  landing.kill("SIGCONT");
  return result;
}
