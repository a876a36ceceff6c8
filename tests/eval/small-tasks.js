// Has a model do the tasks of tasks.js, and prints how many pass.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { GALLEY, inScratchFolder, printRow, work, writeFiles } from "./galley.js";
import { TASKS } from "./tasks.js";

const NAME_WIDTH = 16;

/** In the sandbox, since it runs what the model wrote, and with the test as it was at the start. */
function judge(task, place) {
  const script = `${task.test}print("passed")`;
  const command = ["sandbox", "--", "python3", "-B", "-c", script];
  const { status, stdout } = spawnSync(GALLEY, command, {
    ...place,
    encoding: "utf8",
    timeout: 60_000,
  });
  return status === 0 && stdout.endsWith("passed\n");
}

async function evaluate(task, options, top) {
  // The same path for every task, so that a server can keep the system prompt in its cache.
  const cwd = path.join(top, "project");
  const place = { cwd, env: { ...process.env, XDG_STATE_HOME: path.join(top, "state") } };
  fs.rmSync(cwd, { recursive: true, force: true });
  writeFiles(cwd, { ...task.files, "test.py": task.test, ".gitignore": "__pycache__\n" });
  execFileSync("git", ["init", "-q"], place);

  const outcome = await work(task, options, place);
  return { ...outcome, passed: judge(task, place) };
}

export async function runSmallTasks(options) {
  const { names } = options;
  const unknown = names.find((name) => !TASKS.some((task) => task.name === name));
  if (unknown) throw new Error(`There is no task ${unknown}.`);
  const outcomes = [];
  printRow(NAME_WIDTH, "task", "result", "calls", "failed", "seconds", "ending");
  await inScratchFolder(async (top) => {
    for (const task of TASKS.filter(({ name }) => names.length === 0 || names.includes(name))) {
      const outcome = await evaluate(task, options, top);
      const { passed, calls, failed, seconds, ending, model } = outcome;
      if (ending === "error" && !model)
        throw new Error("The model did not answer, so there is no score.");
      printRow(NAME_WIDTH, task.name, passed ? "pass" : "FAIL", calls, failed, seconds, ending);
      outcomes.push(outcome);
    }
  });
  const model = outcomes.find((outcome) => outcome.model)?.model ?? options.model;
  console.log(
    `\n${model} passed ${outcomes.filter(({ passed }) => passed).length} of ${outcomes.length}.`,
  );
}
