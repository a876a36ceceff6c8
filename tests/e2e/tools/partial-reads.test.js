// file_read shows only so much. What it has left out must not be lost by writing the file back.
import assert from "node:assert/strict";
import { edit, numbered, read, scenario, sh, write } from "../support/world.js";

const words = (count) => Array.from({ length: count }, (_, at) => `w${at}`).join(" ");
const LONG = words(1000);
const SHOWN = LONG.slice(0, 2000);
const FILE = `first\n${LONG}\nlast\n`;
const READ_ON = /^Nothing changed.*rest of line 2 with offset 2 and column 2001/;

for (const [name, line] of [
  ["with the marker", `${SHOWN}…`],
  ["without the marker", SHOWN],
  ["edited, with the marker", `${SHOWN.replace("w1 ", "")}…`],
  ["edited, without the marker", SHOWN.replace("w1 ", "")],
  ["cut shorter still", "w0 w1 ..."],
]) {
  scenario(`a cut line is not written back: ${name}`, async (world) => {
    world.write("f", FILE);
    const [, result] = await world.run([read("f"), write("f", `one\n${line}\nlast\n`)]);
    assert.match(result, READ_ON);
    assert.deepEqual(world.waiting, []);
  });
}

scenario("an edit may change a part of a cut line, and never takes it for whole", async (world) => {
  world.write("f", FILE);
  const [, ...results] = await world.run([
    read("f"),
    edit("f", `${SHOWN}…`, "new"),
    edit("f", `first\n${SHOWN}\nlast`, `one\n${SHOWN}\nlast`),
    edit("f", SHOWN, `new ${SHOWN}…`),
    edit("f", SHOWN, `new ${SHOWN}`),
    write("f", `first\nnew ${SHOWN}\nlast\n`),
  ]);
  for (const result of results.slice(0, 3)) assert.match(result, READ_ON);
  assert.match(results[4], /^Nothing changed.*offset 2 and column 2005/);
  await world.galley("land");
  assert.equal(world.read("f"), FILE.replace("w0", "new w0"));
});

scenario("the rest of a line can be read, and the file then written", async (world) => {
  const line = `a${"é".repeat(40_000)}z`;
  world.write("f", `\ufeff${line}\r\nlast\r\n`);
  const results = await world.run([
    read("f"),
    read("f", { offset: 1, column: 2000 }),
    write("f", "early\n"),
    read("f", { offset: 1, column: 53_200 }),
    read("f", { offset: 2, column: 9 }),
    write("f", "short\n"),
  ]);
  assert.match(results[0], /offset 1 and column 2000\./);
  for (const result of results.slice(1, 3)) assert.match(result, /offset 1 and column 53200\./);
  assert.equal([0, 1, 3].map((at) => results[at].match(/^1\t([^…\n]*)/)[1]).join(""), line);
  assert.deepEqual(results.slice(4), ["Line 2 has only 4 bytes.", "Rewrote f."]);
});

for (const [name, content, options] of [
  ["lines", numbered(2500), {}],
  ["bytes", `${words(100)}\n`.repeat(200), {}],
  ["the model's own limit", numbered(30), { limit: 10 }],
]) {
  scenario(`a read that was cut by ${name} is not written back`, async (world) => {
    world.write("f", content);
    const [shown] = await world.run([read("f", options)]);
    const next = Number(shown.match(/Go on with offset (\d+)/)[1]);
    const seen = shown.replace(/\[f has.*/, "").replace(/^\d+\t/gm, "");
    // What was seen is stored with the session.
    const results = await world.run(
      [write("f", `top\n${seen}`), read("f", { offset: next }), write("f", "all new\n")],
      "--session",
      world.sessionId,
    );
    assert.match(results.at(-3), new RegExp(`^Nothing changed.*not seen.*offset ${next}\\.`));
    assert.equal(results.at(-1), "Rewrote f.");
  });
}

scenario("unseen lines stay guarded after an edit, and a write may keep them", async (world) => {
  world.write("f", numbered(6));
  const results = await world.run([
    read("f", { offset: 3, limit: 2 }),
    edit("f", "line 3\n", "three\nand more\n"),
    write("f", "line 1\nline 2\nthree\nand more\nline 4\n"),
    write("f", "three\nline 5\nline 6\n"),
    write("f", "line 1\nline 2\nnew\nline 5\nline 6\n"),
  ]);
  assert.match(results[2], /Go on with offset 6\./);
  assert.match(results[3], /Go on with offset 1\./);
  assert.equal(results[4], "Rewrote f.");
});

scenario("a file that was never read, or has been deleted, can be replaced", async (world) => {
  for (const name of ["f", "g"]) world.write(name, FILE);
  const results = await world.run([
    write("f", "new\n"),
    read("g"),
    sh("rm g"),
    write("g", "new\n"),
    write("g", "newer\n"),
  ]);
  assert.deepEqual([results[0], ...results.slice(3)], ["Rewrote f.", "Created g.", "Rewrote g."]);
});

scenario("a read fits a small context, and so loses no middle", async (world) => {
  world.configure("[model]\ncontext = 16000\n");
  world.write("f", numbered(1900));
  const [shown] = await world.run([read("f")]);
  const next = Number(shown.match(/Go on with offset (\d+)/)?.[1]);
  assert.equal(shown.replace(/\[f has.*/, "").replace(/^\d+\t/gm, ""), numbered(next - 1));
});
