// A large mirror looks only at the folders that events name. These are the ways to miss a change.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { Editor } from "../support/editor.js";
import { openGate, waitAtGate } from "../support/gates.js";
import { withMirror, withoutUserNamespaces, withoutWatches } from "../support/machines.js";
import { after, MACHINE, scenario, sh } from "../support/world.js";

const OK = "[exit status 0]";
const BYPASS = ["--mode", "bypass"];
const SHOW = "find a x -printf '%p %m\\n' | sort; grep -r . a x | sort";
const QUEUE_LENGTH = "$(cat /proc/sys/fs/inotify/max_queued_events)";

/** Each step changes folders in which the step before it has raised no event. */
const STEPS = [
  "echo more >> a/b/c/f",
  "chmod 755 x/y/f",
  "mv a/b a/old; cp -r a/old a/b",
  "echo new >> x/y/f",
  "echo replaced >> a/b/c/f; echo moved >> a/old/c/f",
  "rm -r x/y; mkdir x/y; echo again > x/y/f",
  "mv a/b a/spare; mv a/old a/b; mv a/spare a/old",
  "echo remade >> x/y/f",
  "echo exchanged >> a/b/c/f",
  "mkdir -p x/empty/below",
  "echo filled > x/empty/below/f",
];

async function fill(world) {
  withMirror(world);
  for (const name of ["a/b/c/f", "a/b/g", "a/h", "x/y/f", "x/h"]) world.write(name, "old\n");
  world.sh("mkdir many; cd many; seq 2000 | xargs touch");
  // A file that has only just changed is looked at again, whatever the events say.
  await sleep(100);
}

/** Checks that each of the user's steps shows in the next command. */
async function assertShown(world, steps) {
  const expected = [];
  const asUser = (step) => () => expected.push(world.sh(`${step}\n${SHOW}`) + OK);
  const results = await world.run([":", ...steps].map((step) => after(asUser(step), sh(SHOW))));
  assert.deepEqual(results, expected);
}

/** Checks that each command's work has landed before the next call. */
async function assertLanded(world, steps) {
  const twin = world.path("~/twin");
  world.sh(`mkdir ${twin}; cp -a a x ${twin}`);
  const expected = steps.map((step) => world.sh(`${step}\n${SHOW}`, { cwd: twin }));
  const landed = [];
  const look = after(() => landed.push(world.sh(SHOW)), sh(":"));
  const results = await world.run(
    [sh(":"), ...steps.flatMap((step) => [sh(step), look])],
    ...BYPASS,
  );
  assert.deepEqual(new Set(results), new Set([OK]));
  assert.deepEqual(landed, expected);
}

scenario("a large mirror follows the user's saves, moves and hard links", async (world) => {
  await fill(world);
  world.sh("ln x/h ~/outside");
  const links = ["echo outside >> ~/outside", "ln a/h x/y/link; echo linked >> x/y/link"];
  await assertShown(world, [...STEPS, ...links]);
});

scenario("a large mirror finds a command's writes and moves", async (world) => {
  await fill(world);
  await assertLanded(world, STEPS);
});

scenario("a large mirror works without watches", async (world) => {
  await fill(world);
  withoutWatches(world);
  await assertShown(world, STEPS.slice(0, 3));
  await assertLanded(world, STEPS.slice(3, 5));
});

scenario("a large mirror finds what a full queue of events has dropped", async (world) => {
  await fill(world);
  // The kernel joins equal events that follow each other, so two files take turns.
  const flood = `for n in $(seq ${QUEUE_LENGTH}); do : >> x/h; : >> x/y/f; done`;
  await assertShown(world, [`${flood}; echo saved >> a/b/c/f`]);
  await assertLanded(world, [`${flood}; echo written >> a/b/g`]);
});

for (const [place, adapt] of [
  ["in place", () => {}],
  ["at another path", withoutUserNamespaces],
]) {
  scenario(`a large mirror ${place} finds a write through a brief hard link`, async (world) => {
    await fill(world);
    if (MACHINE !== "landlock") adapt(world);
    await assertLanded(world, ["mkdir n; ln a/b/c/f n/f; echo linked >> n/f; rm -r n"]);
  });
}

scenario("a large mirror finds a write through a memory map that stays open", async (world) => {
  await fill(world);
  const script = `import mmap, os, time
mapped = mmap.mmap(os.open("a/b/c/f", os.O_RDWR), 0)
mapped[:3] = b"new"
time.sleep(300)`;
  const written = sh("until grep -q new a/b/c/f; do sleep 0.02; done");
  let landed;
  const look = after(() => (landed = world.read("a/b/c/f")), sh(":"));
  const start = sh(`python3 -c '${script}'`, { background: true });
  await world.run([sh(":"), start, written, look], ...BYPASS);
  assert.equal(landed, "new\n");
});

scenario("a large mirror shows a save that raised no event from the next turn", async (world) => {
  await fill(world);
  world.configure('[permissions]\nshell = "auto"\n');
  const editor = await Editor.open(world);
  await editor.run([sh(":"), sh(":")]);
  world.sh("ln a/b/c/f ~/outside; echo new > ~/outside; rm ~/outside");
  assert.equal((await editor.run([sh("cat a/b/c/f")])).at(-1), `new\n${OK}`);
});

scenario("copying a fresh save again keeps a command's open file", async (world) => {
  withMirror(world);
  world.write("log", "");
  world.configure('[permissions]\nshell = "auto"\n');
  const editor = await Editor.open(world);
  editor.postponeReviews();
  const append = `exec 3>> log; ${waitAtGate()}; echo written >&3; touch "$TMPDIR"/done`;
  const results = await editor.run([
    sh(":"),
    after(() => world.write("log", "saved\n"), sh(append, { background: true })),
    after(() => sleep(200), sh(":")),
    after(() => openGate(world), sh('until [ -e "$TMPDIR"/done ]; do sleep 0.02; done; cat log')),
  ]);
  assert.equal(results.at(-1), `saved\nwritten\n${OK}`);
});
