// Diffs and merges leave out what the versions of a large file share. They must still be git's.
import assert from "node:assert/strict";
import { Terminal } from "../support/terminal.js";
import { scenario, seeded, sh } from "../support/world.js";

const SEEDS = Number(process.env.GALLEY_SEEDS ?? 8);

/** Each makes a line from a number. */
const STYLES = [
  (number) => `line ${number}\n`,
  (number) => ["\n", "}\n", `f${number}() {\n`, `  call(${number % 300});\n`, "\n"][number % 5],
  (number) => (number % 9973 === 0 ? `heading ${number}\r\n` : `  ${number % 7}\r\n`),
  (number) => `${number % 2}\n`,
];

function edited(lines, style, random, places) {
  const result = [...lines];
  for (const place of places) {
    const at = Math.min(place + random(8), result.length);
    const start = random(1_000_000);
    const added = Array.from({ length: [0, 1, 3, 10, 60][random(5)] }, (_, line) =>
      line % 9 === 8 ? style(start + line) : `new ${start} ${line}\n`,
    );
    const copied = random(4) === 0 ? lines.slice(start % lines.length).slice(0, 30) : [];
    result.splice(at, [0, 1, 2, 10, 60][random(5)], ...added, ...copied);
  }
  return result.join("");
}

function versions(seed) {
  const random = seeded(seed);
  const style = STYLES[seed % STYLES.length];
  const lines = Array.from({ length: 110_000 }, (_, at) => style(at));
  const place = () => [0, lines.length, random(lines.length), random(lines.length)][random(4)];
  const places = () => Array.from({ length: 1 + random(3) }, place).sort((a, b) => b - a);
  const [draft, user] = [places(), places()].map((each) => edited(lines, style, random, each));
  return { base: lines.join(""), draft, user };
}

for (let seed = 0; seed < SEEDS; ++seed) {
  scenario(`a large file's hunks and merge are git's, with seed ${seed}`, async (world) => {
    const { base, draft, user } = versions(seed);
    for (const [name, text] of Object.entries({ f: base, base, draft, user }))
      world.write(name, text);
    await world.run([sh("cp draft f")]);
    const hunks = (patch) => patch.slice(patch.indexOf("@@"));
    const expected = world.sh("git diff --no-index base draft || true");
    assert.equal(hunks((await world.galley("diff")).stdout), hunks(expected));

    world.save("f", user);
    const merge = await world.finish(
      world.spawn("git", ["merge-file", "-p", "user", "base", "draft"]),
    );
    const { status } = await world.attempt("land");
    assert.equal(status === 0, merge.status === 0);
    assert.ok(world.read("f") === (merge.status === 0 ? merge.stdout : user));
  });
}

const SIZE = 10_000_000;
/** A sanitizer keeps freed memory, and adds its own. */
const IS_SANITIZED = Boolean(process.env.GALLEY_SANITIZER);

const NOTE_PEAK = `
import resource, subprocess, sys
status = subprocess.call(sys.argv[2:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024, file=open(sys.argv[1], "w"))
sys.exit(status)`;

/** Checks the peak memory of the one galley that `work` starts. */
async function withinMemory(world, what, work) {
  const { launcher } = world;
  world.launcher = ["python3", "-c", NOTE_PEAK, world.path("~/peak"), ...launcher];
  await work();
  world.launcher = launcher;
  const peak = Number(world.read("~/peak"));
  assert.ok(IS_SANITIZED || peak < 10 * SIZE, `${what} took ${peak} bytes`);
}

for (const [name, line] of [
  ["distinct lines", (at) => `line ${at}\n`],
  ["very short lines", (at) => `${at % 10}\n`],
]) {
  scenario(`a few changes to 10 MB of ${name} take little memory`, async (world) => {
    let text = "";
    for (let at = 0; text.length < SIZE; ++at) text += line(at);
    world.write("f", text);
    await world.run([sh("sed -i '1s/.*/first/; 300000s/.*/middle/; $s/.*/last/' f")]);
    await withinMemory(world, "diff", () => world.galley("diff"));
    await withinMemory(world, "landing by hunk", async () => {
      const terminal = new Terminal(world, "land", "-p");
      await terminal.answer("hunk 1 of 3", "y\n");
      await terminal.answer("hunk 2 of 3", "n\n");
      await terminal.answer("hunk 3 of 3", "q\n");
      await terminal.exit();
    });
    world.sh("sed -i '600000s/.*/saved/' f");
    await withinMemory(world, "a merge and landing", () => world.galley("land"));
    const changed = world.sh("grep -nE '^(first|middle|saved|last)$' f");
    assert.match(changed, /^1:first\n600000:saved\n\d+:last\n$/);
  });
}
