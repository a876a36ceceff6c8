// Runs the cases that are named, or all, and prints a table in Markdown. scripts/test-ecosystems
// starts it. Progress and failures go to standard error.
import assert from "node:assert/strict";
import { withoutUserNamespaces } from "../e2e/support/machines.js";
import { CASES } from "./cases.js";
import { DRAFT_CHECKS, DraftChecks, checkDirectly } from "./checks.js";
import { Registry } from "./registry.js";
import { User } from "./user.js";

const SETUPS = {
  bubblewrap: { title: "With user namespaces", prepare: () => {} },
  landlock: { title: "Without user namespaces", prepare: withoutUserNamespaces },
};

function refuse(word) {
  const setups = ["direct", ...Object.keys(SETUPS)];
  console.error(`There is no case "${word}". Usage: scripts/test-ecosystems [CASE[:SETUP]...]`);
  console.error(`Cases: ${Object.keys(CASES).join(", ")}. Set-ups: ${setups.join(", ")}.`);
  process.exit(2);
}

function parseSelection(word) {
  const [name, setup] = word.split(":");
  if (!Object.hasOwn(CASES, name)) refuse(word);
  if (setup === undefined) return { name, setups: Object.keys(SETUPS) };
  if (setup === "direct") return { name, setups: [] };
  if (!Object.hasOwn(SETUPS, setup)) refuse(word);
  return { name, setups: [setup] };
}

/** Returns whether `check` passed. */
async function attempt(label, check) {
  try {
    await check();
    console.error(`ok      ${label}`);
    return true;
  } catch (error) {
    console.error(`FAILED  ${label}\n${error.message.replace(/^/gm, "    ")}`);
    process.exitCode = 1;
    return false;
  }
}

async function asNewUser(name, registry, body) {
  const user = await User.create(CASES[name], registry);
  try {
    return await body(user);
  } finally {
    await user.dispose();
  }
}

/** A machine that cannot give the set-up would otherwise test another under its name. */
async function assertSetup(world, setup) {
  const { stdout } = await world.attempt("doctor", "--json");
  const checks = stdout.trimEnd().split("\n").map(JSON.parse);
  assert.match(checks.find(({ check }) => check === "sandbox").found, new RegExp(`^${setup}`, "i"));
}

/** Returns the table's cell. */
async function runInDraft(user, direct, name, setup) {
  SETUPS[setup].prepare(user.world);
  const label = `${name}:${setup}`;
  if (!(await attempt(`${label} set-up`, () => assertSetup(user.world, setup)))) return "Not run";
  const checks = new DraftChecks(user, direct);
  const failed = [];
  for (const [method, title] of Object.entries(DRAFT_CHECKS)) {
    if (await attempt(`${label} ${title}`, () => checks[method]())) continue;
    failed.push(title);
    if (method === "sameResults") break;
  }
  return failed.length === 0 ? "Same" : `**Fails:** ${failed.join(", ")}`;
}

/** Returns the table's row. */
async function runCase({ name, setups }, registry) {
  let direct;
  await attempt(`${name}:direct`, async () => {
    direct = await asNewUser(name, registry, checkDirectly);
  });
  const row = [CASES[name].title, direct?.downloads.length ?? "", direct ? "Passes" : "**Fails**"];
  for (const setup of Object.keys(SETUPS)) {
    const run = (user) => runInDraft(user, direct, name, setup);
    row.push(direct && setups.includes(setup) ? await asNewUser(name, registry, run) : "Not run");
  }
  return row;
}

const words = process.argv.slice(2);
const selection = (words.length > 0 ? words : Object.keys(CASES)).map(parseSelection);
const registry = new Registry();
await registry.start();
const head = [
  "Project",
  "Files downloaded",
  "Directly",
  ...Object.values(SETUPS).map(({ title }) => title),
];
const rows = [head, head.map(() => "---")];
for (const selected of selection) rows.push(await runCase(selected, registry));
registry.stop();
for (const row of rows) console.log(`| ${row.join(" | ")} |`);
