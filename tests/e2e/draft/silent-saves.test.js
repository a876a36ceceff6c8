// A save through a memory map that stays open, or through a hard link from outside the project,
// raises no event in the file's folder. The next command has to see it all the same.
import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import readline from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { during, gate, openGate, openWith, waitAtGate } from "../support/gates.js";
import { withMirror } from "../support/machines.js";
import { after, call, numbered, scenario, sh } from "../support/world.js";

const TEXT = numbered(20);
const OK = "[exit status 0]";
/** A fresh file is copied twice, and a change refreshes an overlay twice. That would hide a fault. */
const SETTLE = [sh("sleep 0.1"), sh("true"), sh("true")];
const TMPFS = 0x01021994;
/** There, only the first write to a mapped page sets the file's time, whatever Galley does. */
const diskScenario = fs.statfsSync(os.tmpdir()).type === TMPFS ? () => {} : scenario;

const MAP = `
import mmap, sys
with open(sys.argv[1], "r+b") as file:
    mapped = mmap.mmap(file.fileno(), 0)
for line in sys.stdin:
    mapped[:1] = line[0].encode()
    print(flush=True)`;

/** Returns a function that sets a file's first letter, through one map that stays open. */
function mapOf(world, file) {
  let child, lines;
  return async (letter) => {
    child ??= world.spawn("python3", ["-c", MAP, file]);
    lines ??= readline.createInterface(child.stdout)[Symbol.asyncIterator]();
    child.stdin.write(`${letter}\n`);
    assert.equal((await lines.next()).done, false);
  };
}

const fillPackages = (world) =>
  world.sh("mkdir -p node_modules/many; cd node_modules/many; seq 6000 | xargs touch");
const FILES = { ".gitignore": "node_modules/\n", "a/f": TEXT, "b/f": TEXT };

for (const [kind, prepare] of Object.entries({ overlay: () => {}, mirror: withMirror })) {
  diskScenario(`a command in a large tree sees each silent save (${kind})`, async (world) => {
    prepare(world);
    fillPackages(world);
    world.write("node_modules/pkg/f", TEXT);
    const adapter = await openWith(world, FILES);
    const [early, late] = [mapOf(world, "a/f"), mapOf(world, "node_modules/pkg/f")];
    await early("A");
    await sleep(100);
    // `cp` goes by the size that an overlay remembers, and running a file by the mode.
    const look = `for f in a/f b/f c/f node_modules/pkg/f; do
      cp $f "$TMPDIR"/copy && cat "$TMPDIR"/copy; [ -x $f ] && echo runs; done 2>/dev/null; :`;
    const steps = [
      () => early("B"),
      () => late("C"),
      () => late("D"),
      () => world.sh("ln b/f ~/b; echo linked >> ~/b"),
      () => world.sh("mkdir c; echo new > c/f"),
      () => world.sh("ln c/f ~/c; chmod +x ~/c; rm ~/c"),
    ];
    const expected = [];
    const replies = steps.flatMap((step) => {
      const act = async () => {
        await step();
        expected.push(world.sh(`TMPDIR=~; ${look}`) + OK);
      };
      return [...SETTLE, sh(look), after(act, sh(look))];
    });
    const results = await adapter.run([sh("ls -lR | wc -l"), ...replies]);
    assert.deepEqual(
      results.slice(1).filter((result, at) => at % 5 === 4),
      expected,
    );
  });

  diskScenario(`a landing keeps a second write to a mapped page (${kind})`, async (world) => {
    prepare(world);
    const adapter = await openWith(world, FILES, { mode: "bypass" });
    const set = mapOf(world, "a/f");
    await set("A");
    await sleep(100);
    await adapter.run(SETTLE);
    await during(adapter, `echo more >> a/f; ${gate()}`, () => set("B"));
    assert.equal(world.read("a/f"), `B${TEXT.slice(1)}more\n`);
  });

  scenario(`a command sees silent saves among many waiting changes (${kind})`, async (world) => {
    prepare(world);
    const names = Array.from({ length: 200 }, (_, at) => `d/${at}`);
    const adapter = await openWith(world, Object.fromEntries(names.map((name) => [name, TEXT])));
    const look = sh("head -qc1 d/50 d/90");
    const results = await adapter.run([
      sh("echo more | tee -a d/*"),
      ...SETTLE,
      after(() => world.sh("ln d/50 ~/link; printf X 1<> ~/link"), look),
      after(() => mapOf(world, "d/90")("X"), look),
    ]);
    assert.deepEqual(
      results.slice(-2).map((result) => result.slice(0, 2)),
      ["Xl", "XX"],
    );
  });
}

/** `touch` and `truncate` open a file like this, which fails while anyone holds a lease on it. */
const OPEN_WITHOUT_WAITING = `
import glob, os, select, sys
names, failures = glob.glob("d/*"), 0
while not select.select([sys.stdin], [], [], 0)[0]:
    for name in names:
        try:
            os.close(os.open(name, os.O_WRONLY | os.O_NONBLOCK))
        except BlockingIOError:
            failures += 1
print(failures)`;

scenario("watching a file never makes the user's own opening of it fail", async (world) => {
  const names = Array.from({ length: 25 }, (_, at) => `d/${at}`);
  const adapter = await openWith(world, Object.fromEntries(names.map((name) => [name, TEXT])));
  await adapter.run([sh("echo more | tee -a d/*")]);
  const opener = world.spawn("python3", ["-c", OPEN_WITHOUT_WAITING]);
  await adapter.run(Array.from({ length: 20 }, (_, at) => sh(`: ${at}`)));
  opener.stdin.end();
  assert.equal(await text(opener.stdout), "0\n");
});

/** A command's map outlives its descriptor in C, which Python's own module would keep open. */
const MAP_IN_DRAFT = `
import ctypes, os
libc = ctypes.CDLL(None)
libc.mmap.restype = ctypes.c_void_p
file = os.open("a/f", os.O_RDWR)
mapped = libc.mmap(None, ctypes.c_size_t(1), 3, 1, file, ctypes.c_long(0))
os.close(file)
ctypes.memmove(mapped, b"A", 1)
os.system("""${waitAtGate()}""")
ctypes.memmove(mapped, b"B", 1)
open(os.environ["TMPDIR"] + "/done", "w")`;

for (const [kind, prepare] of Object.entries({ overlay: () => {}, mirror: withMirror })) {
  for (const saved of ["", "user\n"]) {
    const name = `a command's second write to a mapped page lands${saved && " with a save"}`;
    scenario(`${name} (${kind})`, async (world) => {
      prepare(world);
      const adapter = await openWith(
        world,
        { ...FILES, "map.py": MAP_IN_DRAFT },
        { mode: "bypass" },
      );
      const waitFor = (letter) => sh(`until grep -q ^${letter} a/f; do sleep 0.02; done`);
      await adapter.run([
        sh("python3 map.py", { background: true }),
        waitFor("A"),
        after(() => saved && world.save("a/f", `A${TEXT.slice(1)}${saved}`), sh("true")),
        ...SETTLE,
        after(() => openGate(world), sh('until [ -e "$TMPDIR"/done ]; do sleep 0.02; done')),
        call("shell_stop", { id: 1 }),
        sh("true"),
      ]);
      assert.equal(world.read("a/f"), `B${TEXT.slice(1)}${saved}`);
    });
  }
}
