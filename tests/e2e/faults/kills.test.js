// kill -9 at seeded points. GALLEY_KILLS says how many, and GALLEY_FIRST_SEED where they start.
import assert from "node:assert/strict";
import fs from "node:fs";
import { DONE, GALLEY, scenario, seeded, sh, write } from "../support/world.js";

const FIRST_SEED = Number(process.env.GALLEY_FIRST_SEED ?? 1);
const KILLS = Number(process.env.GALLEY_KILLS ?? 9);
const FILES = Array.from({ length: 40 }, (_, at) => `f${at}`);
const STEPS = 4;
const RUN = ["run", "--set", "permissions.shell=auto"];

const stamp = (step) => sh(`for f in f*; do echo ${step} > $f; done`);
const stamps = (world) => [...new Set(FILES.map((name) => Number(world.read(name))))];

function kill(child, milliseconds) {
  setTimeout(() => child.kill("SIGKILL"), milliseconds);
}

/** The model may not yet have read the killed process's last request. A later one comes after it. */
async function finishKilled(world, child) {
  await world.finish(child);
  await (await fetch(`${world.model.url}/after-the-kill`)).text();
}

/** Only a landing touches the user's folder, so its events say how far that has got. */
async function killInLanding(world, child, events) {
  const watcher = fs.watch(world.project, () => --events < 0 && child.kill("SIGKILL"));
  await finishKilled(world, child);
  watcher.close();
}

/** The model must get all that it had seen, and the strict server checks the pairing. */
async function resume(world) {
  const seen = world.model.requests.at(-1).messages;
  world.model.script = [DONE];
  await world.galley("run", "--continue", "go on");
  assert.deepEqual(world.model.requests.at(-1).messages.slice(0, seen.length), seen);
}

async function killInAsk(world, random) {
  const steps = Array.from({ length: STEPS }, (_, at) => [write(`new${at}`, "x"), stamp(at + 1)]);
  const fatal = random(2 * STEPS);
  world.model.script = [...steps.flat(), DONE].map((reply, at) => () => {
    if (at === fatal) kill(child, random(40));
    return reply;
  });
  const original = world.snapshot();
  const child = world.spawn(GALLEY, [...RUN, "go"]);
  await finishKilled(world, child);
  const answered = world.results().length;
  await resume(world);
  assert.deepEqual(world.snapshot(), original);
  const { stdout } = await world.attempt("land");
  for (let at = 0; at < answered; at += 2) assert.equal(world.read(`new${at / 2}`), "x");
  // A command that was killed may have emptied a file, and not yet filled it.
  const isTorn = (name) => stdout.includes(`${name} did not land: it may be incomplete`);
  const behind = FILES.filter((name) => Number(world.read(name)) < Math.floor(answered / 2));
  assert.ok(
    behind.length <= 1 && behind.every((name) => isTorn(name) || world.read(name) === ""),
    `${behind}`,
  );
}

async function killInBypass(world, random) {
  const original = world.snapshot();
  world.model.script = [...Array.from({ length: STEPS }, (_, at) => stamp(at + 1)), DONE];
  const child = world.spawn(GALLEY, [...RUN, "--mode", "bypass", "go"]);
  await killInLanding(world, child, random(STEPS * FILES.length * 3));
  const answered = world.results().length;
  await resume(world);
  const [landed, ...others] = stamps(world);
  assert.deepEqual(others, []);
  assert.ok(landed >= answered);
  await world.attempt("discard");
  while ((await world.attempt("undo")).status === 0);
  assert.deepEqual(world.snapshot(), original);
}

async function killInLand(world, random) {
  const original = world.snapshot();
  await world.run([stamp(1)]);
  await killInLanding(world, world.spawn(GALLEY, ["land"]), random(FILES.length * 3));
  await resume(world);
  assert.equal(stamps(world).length, 1);
  await world.attempt("land");
  assert.deepEqual(stamps(world), [1]);
  await world.galley("undo");
  assert.deepEqual(world.snapshot(), original);
}

for (let seed = FIRST_SEED; seed < FIRST_SEED + KILLS; seed++) {
  const attack = [killInAsk, killInBypass, killInLand][seed % 3];
  scenario(`a kill loses nothing: seed ${seed}, ${attack.name}`, async (world) => {
    world.commit(Object.fromEntries(FILES.map((name) => [name, "0\n"])));
    world.write("mine", "uncommitted\n");
    await attack(world, seeded(seed));
    assert.deepEqual(world.query("PRAGMA integrity_check"), ["ok"]);
    assert.equal(world.read("mine"), "uncommitted\n");
  });
}
