// What both kinds of evaluation share: running Galley on a task, and reporting on that.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

export const GALLEY =
  process.env.GALLEY_BINARY ?? fileURLToPath(new URL("../../build/galley", import.meta.url));

export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(folder, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, content);
  }
}

export async function inScratchFolder(use) {
  const top = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "galley-eval-")));
  try {
    return await use(top);
  } finally {
    execFileSync("chmod", ["-R", "u+rwX", top]);
    fs.rmSync(top, { recursive: true });
  }
}

/** Returns Galley's events. A step is one reply of the model's. */
async function eventsOf(task, options, place) {
  const settings = [`agent.turn_timeout_s=${options.seconds}`, ...options.set];
  const args = ["run", "--json", "--mode", "bypass", "--model", options.model];
  args.push(...settings.flatMap((setting) => ["--set", setting]), task.prompt);
  if (task.input) args.push("--stdin");
  const stdio = [task.input ? "pipe" : "ignore", "pipe", "inherit"];
  const galley = spawn(GALLEY, args, { ...place, stdio });
  // If Galley ends before it has read its input, its events say why.
  galley.stdin?.on("error", () => {}).end(task.input);
  const closed = once(galley, "close");
  const events = [];
  let steps = 0;
  for await (const line of createInterface({ input: galley.stdout })) {
    events.push(JSON.parse(line));
    const { type } = events.at(-1);
    if (type === "usage") steps++;
    const isOver = type === "result" && steps >= Number(options.steps);
    if (isOver && !galley.killed) galley.kill("SIGINT");
  }
  await closed;
  return events;
}

/** Has the model do a task, which has a `name`, a `prompt` and perhaps standard `input`. */
export async function work(task, options, place) {
  const start = Date.now();
  const events = await eventsOf(task, options, place);
  if (options.logs)
    writeFiles(options.logs, { [`${task.name}.json`]: JSON.stringify(events, null, 1) });
  const results = events.filter(({ type }) => type === "result");
  return {
    calls: results.length,
    failed: results.filter(({ failed }) => failed).length,
    seconds: Math.round((Date.now() - start) / 1000),
    ending: events.at(-1)?.reason ?? "error",
    error: events.at(-1)?.message,
    model: events.find(({ type }) => type === "usage")?.model,
  };
}

export function printRow(width, name, ...cells) {
  const rest = cells.map((cell) => String(cell).padEnd(9)).join("");
  console.log(name.padEnd(width) + rest.trimEnd());
}
