// The user saves a file that a running command has read, and is about to write back.
import assert from "node:assert/strict";
import { Adapter } from "../support/adapter.js";
import { sandboxed, use, WAIT } from "../support/mcp.js";
import { after, call, edit, numbered, scenario, sh, until, write } from "../support/world.js";

const SAVED = numbered(20).replace("line 20", "the user's");
/** It says so once it has read the file, and writes when `~/gate/open` is there. */
const REWRITE =
  'text=$(sed 1s/.*/one/ f); echo "has" read; until [ -e ~/gate/open ]; do sleep 0.02; done; ' +
  'echo "$text" > f';
const TO_TEN = edit("f", "line 10\n", "ten\n");
const ending = (id) => call("shell_output", { id, wait_s: 30 });

function open(world, mode, more = "") {
  world.configure(`[permissions]\nshell = "auto"\n${more}`);
  world.commit({ f: numbered(20) });
  world.write("~/gate/shut", "");
  return Adapter.open(world, { mode });
}

/** A decision makes the draft catch up with the user in the middle of the command. */
async function saveAndDecideDuringRewrite(world, adapter) {
  const turn = adapter.run([sh(REWRITE)]);
  await until(() => JSON.stringify(adapter.received).includes("has read"));
  world.save("f", SAVED);
  await adapter.decide("g", "accept");
  world.write("~/gate/open", "");
  await turn;
}

for (const [name, earlier] of [
  ["first", []],
  ["later", [TO_TEN]],
]) {
  scenario(`a ${name} change is a conflict, though a decision came between`, async (world) => {
    const adapter = await open(world);
    await adapter.run([write("g", "g\n"), ...earlier]);
    await saveAndDecideDuringRewrite(world, adapter);
    await adapter.decide("f", "accept");
    assert.ok(adapter.change("f").conflict);
    assert.equal(world.read("f"), SAVED);
  });
}

for (const [name, command, between, expected] of [
  ["alone", REWRITE, [], SAVED],
  ["with the file open", `exec 3<f; ${REWRITE}`, [], SAVED],
  ["after another landing", REWRITE, [TO_TEN], SAVED.replace("line 10", "ten")],
]) {
  scenario(`in bypass, a background command ${name} takes back no save`, async (world) => {
    const adapter = await open(world, "bypass");
    const [started] = await adapter.run([sh(command, { background: true })]);
    if (!started.includes("has read")) await adapter.run([ending(1)]);
    world.save("f", SAVED);
    await adapter.refresh();
    await adapter.run([...between, after(() => world.write("~/gate/open", ""), ending(1))]);
    assert.ok(adapter.change("f").conflict);
    assert.equal(world.read("f"), expected);
  });
}

scenario("a sandboxed MCP server builds on what was saved before its call", async (world) => {
  const adapter = await open(world, "bypass", `mcp = "auto"\n${sandboxed(world, "s")}`);
  await adapter.run([WAIT]);
  world.save("f", SAVED);
  await adapter.run([use("s", "write", { path: "f" })]);
  assert.equal(world.read("f"), "written\n");
});

scenario("beside a server, other commands and file tools build on a save", async (world) => {
  const adapter = await open(world, "bypass");
  await adapter.run([sh("sleep 300", { background: true })]);
  world.save("f", SAVED);
  await adapter.run([sh("sed -i 1s/.*/one/ f")]);
  world.save("f", world.read("f").replace("line 5", "five"));
  await adapter.run([TO_TEN]);
  assert.match(world.read("f"), /^one\n[^]*five\n[^]*ten\n[^]*the user's\n$/);
});

scenario("a background command's own landing is no save of the user's", async (world) => {
  const adapter = await open(world, "bypass");
  const afterGate = (name) => `until [ -e ~/gate/${name} ]; do sleep 0.02; done; echo ${name} >> f`;
  await adapter.run([sh(`${afterGate("a")}; ${afterGate("b")}; sleep 300`, { background: true })]);
  for (const name of ["a", "b"]) {
    world.write(`~/gate/${name}`, "");
    await until(() => adapter.change("f"));
    await adapter.run([]);
  }
  assert.equal(world.read("f"), `${numbered(20)}a\nb\n`);
});
