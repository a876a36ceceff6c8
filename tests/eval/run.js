// Measures Galley with a real model. scripts/eval is the way to start it.
import { parseArgs } from "node:util";
import { runSmallTasks } from "./small-tasks.js";
import { runSweBench } from "./swe-bench/run.js";
import { TASKS } from "./tasks.js";

const USAGE = `scripts/eval [OPTION]... [TASK]...
scripts/eval [OPTION]... --instances FILE --predictions FILE.jsonl [--repos FOLDER] [INSTANCE_ID]...
Options: --model CHOICE, --set KEY=VALUE, --steps N, --seconds N, --logs FOLDER
Tasks: ${TASKS.map(({ name }) => name).join(", ")}`;

function readOptions() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      model: { type: "string", default: "default" },
      set: { type: "string", multiple: true, default: [] },
      steps: { type: "string" },
      seconds: { type: "string" },
      logs: { type: "string" },
      instances: { type: "string" },
      predictions: { type: "string" },
      repos: { type: "string" },
    },
  });
  const limits = values.instances
    ? { steps: "250", seconds: "1800" }
    : { steps: "20", seconds: "600" };
  const options = { ...limits, ...values, names: positionals };
  for (const limit of ["steps", "seconds"]) {
    if (!/^[1-9]\d*$/.test(options[limit])) throw new Error(`--${limit} must be a whole number.`);
  }
  if (!values.instances && (values.predictions || values.repos))
    throw new Error("--predictions and --repos need --instances.");
  if (values.instances && !values.predictions?.endsWith(".jsonl"))
    throw new Error("--instances needs --predictions, with a file name that ends in .jsonl.");
  return options;
}

let options;
try {
  options = readOptions();
  await (options.instances ? runSweBench(options) : runSmallTasks(options));
} catch (error) {
  console.error(options?.instances ? error.message : `${error.message}\n\n${USAGE}`);
  process.exitCode = 1;
}
