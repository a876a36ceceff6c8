// The project changes under a landing or a file call: it vanishes, is locked, or turns into a link.
import assert from "node:assert/strict";
import fs from "node:fs";
import { pauseLandingAt } from "../support/halting.js";
import { call, edit, read, scenario, sh, snapshot, until, write } from "../support/world.js";

const FILES = 6;

/** Halts a landing among its files, while `interfere` runs. */
function landWhile(world, interfere) {
  return pauseLandingAt(world, "f1002", () => {
    assert.equal(world.sh("cat f* | sort -u"), "new\nold\n");
    interfere();
  });
}

for (const [fate, vanish, restore] of [
  ["moved", "mv app moved", "mv moved app"],
  ["deleted", "rm -r app", "cp -a backup app"],
]) {
  scenario(`a root that is ${fate} during a landing is named, and lands later`, async (world) => {
    const beside = { cwd: world.path("~/w") };
    world.sh(`for n in $(seq 1000 ${999 + FILES}); do echo old > f$n; done; cp -a . ../backup`);
    const original = world.snapshot();
    await world.run([sh("for f in f*; do echo new > $f; done")]);
    const { status, stderr } = await landWhile(world, () => world.sh(vanish, beside));
    assert.equal(status, 1);
    assert.match(stderr, /Nothing landed: .*w\/app is gone/);
    assert.ok(!fs.existsSync(world.project));
    world.sh(restore, beside);
    assert.deepEqual(world.snapshot(), original);
    await world.galley("land");
    assert.equal(world.sh("cat f* | sort -u; ls -A | wc -l"), `new\n${FILES}\n`);
  });
}

scenario("a file and folder made read-only since the change land, and stay so", async (world) => {
  world.sh("mkdir locked; echo old | tee a locked/b z");
  await world.run([sh("echo new | tee a locked/b z")]);
  world.sh("chmod 444 locked/b; chmod 555 locked");
  await world.galley("land");
  assert.equal(world.sh("cat a locked/b z"), "new\n".repeat(3));
  assert.equal(world.sh("stat -c %a locked locked/b"), "555\n444\n");
});

// Trades a folder and a file with links that lead outside, each in one step.
const SWAPPER = `
import ctypes, time
exchange = lambda name: ctypes.CDLL(None).renameat2(-100, name, -100, name + b".link", 2)
assert exchange(b"sub") == 0
print("swapping", flush=True)
while True:
    exchange(b"sub"), exchange(b"top")
    time.sleep(0.0002)
`;

const MAKE_LINKS =
  "mkdir sub; echo text | tee sub/f top; ln -s ~/outside sub.link; ln -s ~/outside/f top.link";

function watchOutside(world) {
  world.write("~/outside/f", "text, and the secret\n");
  world.write("~/outside/private-name", "");
  const outside = () => snapshot(world.path("~/outside"), { times: true });
  const before = outside();
  world.checks.push(() => assert.deepEqual(outside(), before));
}

const fileCalls = (round) => ({
  calls: [
    read("sub/f"),
    read("top"),
    edit("sub/f", "text", `text ${round}`),
    write("top", `text ${round}\n`),
    write(`sub/new/${round}`, "x"),
    call("file_search", { pattern: "text", path: "sub" }),
    call("file_list", { path: "sub" }),
    // A success, or the turn would be cut off for repeating failures.
    write("plain", `${round}`),
  ].flatMap(({ calls }) => calls),
});

function assertRacedSafely(results) {
  assert.deepEqual(
    results.filter((result) => /the secret|private-name/.test(result)),
    [],
  );
  assert.match(results.join("\n"), /outside the workspace/, "no call met a link");
  assert.match(
    results.join("\n"),
    /^(Created sub\/new|sub\/f(:1:text.*)?$)/m,
    "no call met the folder",
  );
}

const ROUNDS = Array.from({ length: Number(process.env.GALLEY_SWAPS ?? 25) }, (_, round) => round);

scenario("links that a command swaps in never lead a file call outside", async (world) => {
  watchOutside(world);
  world.write("swap.py", SWAPPER);
  const results = await world.run([
    sh(MAKE_LINKS),
    sh("python3 swap.py", { background: true }),
    sh("until [ -L sub ]; do :; done"),
    ...ROUNDS.map(fileCalls),
  ]);
  assertRacedSafely(results);
});

scenario(
  "links that are swapped into the real files never lead a landing outside",
  async (world) => {
    watchOutside(world);
    world.sh(MAKE_LINKS);
    const swapper = world.spawn("python3", ["-c", SWAPPER]);
    await until(() => swapper.stdout.read());
    swapper.stdout.resume();
    swapper.stderr.resume();
    const results = [];
    for (const round of ROUNDS.filter((number) => number % 2 === 0))
      results.push(...(await world.run([fileCalls(round)], "--mode", "bypass")));
    assertRacedSafely(results);
  },
);
