// SWE-bench's files of instances and of predictions.
import fs from "node:fs";
import path from "node:path";

/** The first three become parts of paths and of git's arguments. */
const FIELDS = {
  instance_id: /^\w[\w.-]*$/,
  repo: /^\w[\w.-]*\/(?!\.+$)[\w.-]+$/,
  base_commit: /^[0-9a-f]{40}$/,
  problem_statement: /\S/,
};

function parse(text, where) {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`${where} is not valid JSON: ${error.message}`, { cause: error });
  }
}

/** Reads a JSON list, or one JSON object on each line. */
function readRecords(file) {
  const text = fs.readFileSync(file, "utf8").replace(/^\uFEFF/, "");
  if (text.trimStart().startsWith("[")) return parse(text, file);
  return text
    .split("\n")
    .flatMap((line, index) => (line.trim() ? [parse(line, `${file}:${index + 1}`)] : []));
}

/** Keeps only the fields above, so that the solution, its tests and the hints reach no prompt. */
export function readInstances(file) {
  const instances = new Map();
  for (const [index, record] of readRecords(file).entries()) {
    const instance = {};
    for (const [field, form] of Object.entries(FIELDS)) {
      if (typeof record?.[field] !== "string" || !form.test(record[field]))
        throw new Error(`Instance ${index + 1} of ${file} has no valid ${field}.`);
      instance[field] = record[field];
    }
    if (instances.has(instance.instance_id))
      throw new Error(`${file} has ${instance.instance_id} twice.`);
    instances.set(instance.instance_id, instance);
  }
  if (instances.size === 0) throw new Error(`${file} has no instances.`);
  return instances;
}

export function readPredictions(file) {
  const predictions = fs.existsSync(file) ? readRecords(file) : [];
  if (!predictions.every((each) => each?.instance_id && "model_patch" in each))
    throw new Error(`${file} holds something other than predictions. Name another file.`);
  return predictions;
}

/** Replaces the file in one step, so that a run which is killed leaves no half of a line. */
export function writePredictions(file, predictions) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(`${file}.new`, predictions.map((each) => `${JSON.stringify(each)}\n`).join(""));
  fs.renameSync(`${file}.new`, file);
}
