// Runs the named benchmarks, or all, and prints their figures as a Markdown table.
import assert from "node:assert/strict";
import os from "node:os";
import { World } from "../e2e/support/world.js";
import { ScriptedModel } from "../model/server.js";
import { attempts } from "./attempts.js";
import { codemod, diff, review } from "./changes.js";
import { guest } from "./guest.js";
import { growth, mirror, search } from "./large-trees.js";
import { load } from "./long-session.js";
import { container, gvisor, native, vm } from "./runtimes.js";
import { cancel, output, start } from "./session.js";
import { SETTINGS } from "./support/client.js";
import { removeFiles, removeTrees } from "./support/trees.js";

/** Each takes a world, and returns rows of `[what, value, unit, limit]`. The limit is optional. */
const BENCHMARKS = {
  start,
  output,
  cancel,
  codemod,
  diff,
  review,
  load,
  growth,
  search,
  mirror,
  guest,
  attempts,
};
/** These run only when they are named, since they need what scripts/test-runtimes sets up. */
const RUNTIMES = { native, container, gvisor, vm };
const ALL = { ...BENCHMARKS, ...RUNTIMES };

async function measure(benchmark) {
  const world = new World(await ScriptedModel.start());
  world.cleanups.push(() => removeFiles(world.top));
  try {
    world.configure(SETTINGS);
    const rows = await benchmark(world);
    assert.deepEqual(world.model.faults, []);
    return rows;
  } finally {
    await world.dispose();
  }
}

function amount(value, unit) {
  const decimals = unit === "×" ? 2 : Number(value < 100);
  return `${value.toLocaleString("en", { maximumFractionDigits: decimals })} ${unit}`;
}

function cellsOf(name, [what, value, unit, limit]) {
  const cells = [`\`${name}\``, what, amount(value, unit)];
  if (limit === undefined) return [...cells, "", ""];
  return [...cells, amount(limit, unit), value <= limit ? "yes" : "**no**"];
}

function printTable(head, rows) {
  const widths = head.map((_, at) => Math.max(...[head, ...rows].map((row) => row[at].length)));
  for (const row of [head, widths.map((width) => "-".repeat(width)), ...rows])
    console.log(`| ${row.map((cell, at) => cell.padEnd(widths[at])).join(" | ")} |`);
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
const unknown = names.find((name) => !Object.hasOwn(ALL, name));
if (unknown) {
  console.error(`There is no benchmark ${unknown}. Try: ${Object.keys(ALL).join(", ")}.`);
  process.exit(2);
}

const cpus = os.cpus();
console.error(`${cpus.length} × ${cpus[0].model}, at a load of ${os.loadavg()[0]}`);
const rows = [];
for (const name of names) {
  console.error(`Running ${name}`);
  try {
    rows.push(...(await measure(ALL[name])).map((row) => cellsOf(name, row)));
  } catch (error) {
    console.error(`${name} failed:`, error);
    process.exitCode = 1;
  }
}
printTable(["Name", "Measure", "Result", "Target", "Holds"], rows);
removeTrees();
