// Has a model work on SWE-bench's instances, and writes predictions for its harness to judge.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { GALLEY, inScratchFolder, printRow, work } from "../galley.js";
import { Checkout } from "./checkout.js";
import { readInstances, readPredictions, writePredictions } from "./records.js";

const NAME_WIDTH = 42;
/** Linux allows one argument 128 KiB. */
const ARGUMENT_LIMIT = 100_000;
const INSTRUCTIONS = `Resolve the issue below by changing the source of this repository. Nobody can \
answer questions. The project's dependencies may not be installed: if its tests cannot run, check \
your change in another way. All that you leave in the repository is submitted as your patch.`;

function taskOf({ instance_id: name, problem_statement: issue }) {
  const fits = Buffer.byteLength(issue) < ARGUMENT_LIMIT && !issue.includes("\0");
  if (!fits) return { name, prompt: INSTRUCTIONS, input: issue.replaceAll("\0", "") };
  return { name, prompt: `${INSTRUCTIONS}\n\n<issue>\n${issue}\n</issue>` };
}

/** The solution is in the instances' file, in the clones and on the web. */
function settingsAgainstLeaks({ instances, predictions, repos, logs }) {
  const hidden = [instances, predictions, repos, logs]
    .filter((each) => each && fs.existsSync(each))
    .map((each) => fs.realpathSync(each));
  return [
    "sandbox.mode=required",
    "sandbox.network=false",
    "permissions.web=blocked",
    "permissions.mcp=blocked",
    `sandbox.hide=${JSON.stringify(hidden)}`,
  ];
}

async function attempt(instance, options, top) {
  const checkout = new Checkout(top, instance, options.repos);
  const env = { ...process.env, XDG_STATE_HOME: path.join(top, "state") };
  const place = { cwd: checkout.folder, env };
  const set = [...settingsAgainstLeaks(options), ...options.set];
  const outcome = await work(taskOf(instance), { ...options, set }, place);
  // After a limit, the last changes still wait. With none waiting, this fails harmlessly.
  spawnSync(GALLEY, ["land"], { ...place, stdio: "ignore" });
  return { ...outcome, patch: checkout.patch() };
}

function chosenInstances({ instances: file, names }) {
  const instances = readInstances(file);
  const unknown = names.find((name) => !instances.has(name));
  if (unknown) throw new Error(`${file} has no instance ${unknown}.`);
  return [...instances.values()].filter(
    ({ instance_id: id }) => names.length === 0 || names.includes(id),
  );
}

/** A fault of the set-up or of the service is no answer, so it leaves the instance for a rerun. */
async function predict(instance, options, predictions) {
  const id = instance.instance_id;
  const outcome = await inScratchFolder((top) => attempt(instance, options, top)).catch((error) => {
    console.error(`${id}: ${error.message}`);
  });
  if (!outcome || options.interruption.aborted) return;
  const { patch, calls, failed, seconds, ending, error, model } = outcome;
  if (!model)
    throw new Error(`The model did not answer. ${error ?? `Its turn ended as ${ending}.`}`);
  if (ending === "error") return console.error(`${id}: ${error ?? "Galley ended early."}`);
  const name = `galley--${model}`;
  if (predictions.some((each) => each.model_name_or_path !== name))
    throw new Error(`${options.predictions} has predictions of another model than ${model}.`);
  predictions.push({ instance_id: id, model_name_or_path: name, model_patch: patch });
  writePredictions(options.predictions, predictions);
  printRow(
    NAME_WIDTH,
    id,
    patch.match(/^diff --git /gm)?.length ?? 0,
    calls,
    failed,
    seconds,
    ending,
  );
}

export async function runSweBench(options) {
  const instances = chosenInstances(options);
  const predictions = readPredictions(options.predictions);
  // A file that cannot be written must fail before the model has cost anything.
  writePredictions(options.predictions, predictions);
  const open = () =>
    instances.filter(({ instance_id: id }) => !predictions.some((each) => each.instance_id === id));
  // Ctrl-C reaches Galley too. Waiting for it to end lets the checkout be removed.
  const interruption = new AbortController();
  process.once("SIGINT", () => interruption.abort());
  printRow(NAME_WIDTH, "instance", "files", "calls", "failed", "seconds", "ending");
  for (const instance of open()) {
    if (interruption.signal.aborted) break;
    await predict(instance, { ...options, interruption: interruption.signal }, predictions);
  }
  const left = open().length;
  console.log(
    `\n${options.predictions} has predictions for ${instances.length - left} of ${instances.length} instances.`,
  );
  if (left > 0) throw new Error("Run the same command again for the rest.");
}
