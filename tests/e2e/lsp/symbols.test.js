// The tool that looks symbols up and renames them.
import assert from "node:assert/strict";
import { fakeServer, withServers } from "../support/lsp.js";
import { call, scenario } from "../support/world.js";

const FILES = { "a.fake": "\uFEFF🙂 def one\r\nend\r\n", "b é.fake": "two\n🙂 one one\n" };
const ask = (action, more) =>
  call("code_symbol", { action, path: "b é.fake", symbol: "one", ...more });

scenario("a rename waits for review, and keeps BOM and CRLF", async (world) => {
  withServers(world, fakeServer());
  world.commit({ ...FILES, "missed.fake": "one\n" });
  const [definition, references, misplaced, unknown, renamed] = await world.run([
    ask("definition"),
    ask("references", { line: 2 }),
    ask("references", { line: 1 }),
    ask("symbols"),
    ask("rename", { new_name: "première" }),
  ]);
  assert.equal(definition.trim(), "a.fake:1: 🙂 def one");
  assert.equal(references.match(/^.*\.fake:\d+: /gm).length, 3);
  assert.match(misplaced, /has no one on line 1/);
  assert.match(unknown, /fake cannot do that: Unknown/);
  assert.match(renamed, /a.fake: 1 place\nb é.fake: 2 places\n.* in: missed.fake/);
  assert.equal(world.read("a.fake"), FILES["a.fake"]);
  await world.galley("land");
  for (const [name, text] of Object.entries(FILES)) {
    assert.equal(world.read(name), text.replaceAll("one", "première"));
  }
});

scenario("a rename changes no file if one may not be written", async (world) => {
  withServers(world, `${fakeServer()}[permissions]\ndeny = ["file_write(a.fake)"]\n`);
  world.commit(FILES);
  const results = await world.run([ask("rename", { new_name: "x" }), ask("definition")]);
  assert.match(results[0], /Nothing changed, because of .*a.fake/);
  assert.match(results[1], /a.fake:1/);
  assert.deepEqual(world.waiting, []);
});

scenario("a rename leaves out a file that may not be read, and says so", async (world) => {
  withServers(world, `${fakeServer()}[permissions]\ndeny = ["file_read(a.fake)"]\n`);
  world.commit(FILES);
  const results = await world.run([ask("definition"), ask("rename", { new_name: "x" })]);
  assert.match(results[0], /found nothing/);
  assert.match(
    results[1],
    /^Renamed it:\nb é.fake: 2 places\nFiles that are closed to you were not/,
  );
});
