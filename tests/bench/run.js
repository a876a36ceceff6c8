// Runs the named benchmarks, or all, and prints their figures as a Markdown table.
import assert from "node:assert/strict";
import os from "node:os";
import { parseArgs } from "node:util";
import { World } from "../e2e/support/world.js";
import { ScriptedModel } from "../model/server.js";
import { attempts } from "./attempts.js";
import { diff, formatter, review, waiting } from "./changes.js";
import { endurance } from "./endurance.js";
import { guest } from "./guest.js";
import { growth, mirror, search } from "./large-trees.js";
import { load } from "./long-session.js";
import { peers } from "./peers.js";
import { realTree } from "./real-tree.js";
import { container, gvisor, native, vm } from "./runtimes.js";
import { cancel, output, start } from "./session.js";
import { SETTINGS } from "./support/client.js";
import { amount, printTable } from "./support/table.js";
import { removeFiles, removeTrees } from "./support/trees.js";

/**
 * Each takes a world and the options, and returns rows of `[what, value, unit, limit]`. The limit is
 * optional. One that has a table of its own adds it to the option `tables`.
 */
const BENCHMARKS = {
  start,
  peers,
  waiting,
  mirror,
  "real-tree": realTree,
  formatter,
  endurance,
  output,
  cancel,
  diff,
  review,
  load,
  growth,
  search,
  guest,
  attempts,
};
/** These run only when they are named, since they need what scripts/test-runtimes sets up. */
const RUNTIMES = { native, container, gvisor, vm };
const ALL = { ...BENCHMARKS, ...RUNTIMES };

async function measure(benchmark, options) {
  const world = new World(await ScriptedModel.start());
  world.cleanups.push(() => removeFiles(world.top));
  try {
    world.configure(SETTINGS);
    const rows = await benchmark(world, options);
    assert.deepEqual(world.model.faults, []);
    return rows;
  } finally {
    await world.dispose();
  }
}

function cellsOf(name, [what, value, unit, limit]) {
  const cells = [`\`${name}\``, what, amount(value, unit)];
  if (limit === undefined) return [...cells, "", ""];
  return [...cells, amount(limit, unit), value <= limit ? "yes" : "**no**"];
}

function parseCommandLine() {
  const text = { type: "string" };
  const options = { draft: text, runs: text, calls: text, list: { type: "boolean" } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const unknown = positionals.find((name) => !Object.hasOwn(ALL, name));
  assert.ok(!unknown, `There is no benchmark ${unknown}. Try: ${Object.keys(ALL).join(", ")}.`);
  assert.match(values.draft ?? "overlay", /^(overlay|mirror)$/, "--draft is overlay or mirror.");
  for (const count of ["runs", "calls"].filter((name) => name in values)) {
    assert.match(values[count], /^[1-9]\d*$/, `--${count} takes a number above 0.`);
    values[count] = Number(values[count]);
  }
  return { names: positionals.length > 0 ? positionals : Object.keys(BENCHMARKS), options: values };
}

let names, options;
try {
  ({ names, options } = parseCommandLine());
} catch (error) {
  console.error(error.message);
  process.exit(2);
}

// scripts/bench asks for the names first, to download what they need.
if (options.list) {
  console.log(names.join("\n"));
  process.exit();
}

const cpus = os.cpus();
console.error(`${cpus.length} × ${cpus[0].model}, at a load of ${os.loadavg()[0]}`);
const rows = [];
const tables = [];
for (const name of names) {
  console.error(`Running ${name}, ${Math.round(process.uptime())} s after the start`);
  try {
    rows.push(
      ...(await measure(ALL[name], { ...options, tables })).map((row) => cellsOf(name, row)),
    );
  } catch (error) {
    console.error(`${name} failed:`, error);
    process.exitCode = 1;
  }
}
printTable([["Name", "Measure", "Result", "Target", "Holds"], ...rows]);
for (const table of tables) {
  console.log();
  printTable(table);
}
removeTrees();
