import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { Editor } from "../support/editor.js";
import { after, call, processesWith, scenario, sh, until } from "../support/world.js";

const start = (command) => sh(command, { background: true });
const output = (id) => call("shell_output", { id, wait_s: 30 });
const stop = (id) => call("shell_stop", { id });
const waitFor = (file) => `until [ -e ${file} ]; do sleep 0.02; done`;
const idle = (marker) => `echo up; exec -a ${marker} sleep 300`;

async function open(world, mode, more = "") {
  world.configure(`[permissions]\nshell = "auto"\n${more}`);
  return Editor.open(world, { mode });
}

scenario("a background command is started, read and stopped, and shares /tmp", async (world) => {
  const marker = randomUUID();
  const editor = await open(world);
  const results = await editor.run([
    start(
      `${waitFor("/tmp/note")}; cat /tmp/note; (setsid sleep 300 & exec -a ${marker} sleep 300)`,
    ),
    sh("echo shared > /tmp/new; mv /tmp/new /tmp/note"),
    output(1),
    call("shell_output", { id: 1 }),
    start(`${waitFor("/tmp/end")}; exit 7`),
    sh("touch /tmp/end"),
    output(2),
    output(3),
  ]);
  const running = "[running in the background, with id 1]";
  assert.deepEqual([results[0], results[2], results[3]], [running, `shared\n${running}`, running]);
  assert.equal(results[6], "[exit status 7]");
  assert.match(results[7], /no background command 3\. Running: \[1: until/);
  await editor.prompt("/tools");
  assert.match(editor.text(), /in the background 1: until/);

  assert.notDeepEqual(processesWith(marker), [], "it outlives the turn");
  assert.match((await editor.run([stop(1)])).at(-1), /^\[stopped\]/);
  assert.deepEqual(processesWith(marker), []);
});

scenario("a background command ends with its session", async (world) => {
  const marker = randomUUID();
  const [result] = await world.run([start(idle(marker))]);
  assert.match(result, /running in the background/);
  assert.deepEqual(processesWith(marker), []);
});

scenario("entering plan stops the background commands that could write", async (world) => {
  const [writer, reader] = [randomUUID(), randomUUID()];
  const editor = await open(world, "review");
  await editor.run([start(idle(reader))]);
  await editor.setMode("ask");
  await editor.run([start(idle(writer))]);
  await editor.setMode("plan");
  editor.answer = () => "reject_once";
  await editor.run([]);
  assert.deepEqual(processesWith(writer), []);
  assert.notDeepEqual(processesWith(reader), []);
  assert.match(world.lastMessage(), /background commands were stopped/);
});

for (const mode of ["ask", "bypass"]) {
  scenario(`in ${mode}, what a background command writes is like any change`, async (world) => {
    world.commit();
    const editor = await open(world, mode);
    editor.postponeReviews();
    const results = await editor.run([
      start(`${waitFor("/tmp/go")}; echo late > f; git add f; touch /tmp/done`),
      sh(`touch /tmp/go; ${waitFor("/tmp/done")}; git show :f`),
    ]);
    assert.equal(results[1], "late\n[exit status 0]");
    assert.equal(world.sh("git ls-files"), mode === "bypass" ? "f\n" : "");
    assert.equal(world.exists("f"), mode === "bypass");
    assert.equal(editor.reviewed().length, mode === "bypass" ? 0 : 1);
    if (mode === "ask") return;
    await editor.prompt("/undo");
    assert.ok(!world.exists("f"));
  });

  scenario(`in ${mode}, a save survives a background command's open file`, async (world) => {
    world.commit({ f: "1\n2\n3\n4\n5\n" });
    const editor = await open(world, mode);
    const results = await editor.run([
      start("exec 3< f; touch /tmp/open; sleep 300"),
      sh(waitFor("/tmp/open")),
      after(() => world.save("f", "saved\n2\n3\n4\n5\n"), sh("sed -i s/5/edited/ f; cat f")),
      after(() => world.save("f", world.read("f").replace("3", "again")), sh("echo 6 >> f")),
    ]);
    assert.match(results[2], /^saved\n/);
    assert.equal(world.read("f"), "saved\n2\nagain\n4\nedited\n6\n");
  });
}

scenario("an idle sandbox stops, and starts again with its draft and /tmp", async (world) => {
  const marker = randomUUID();
  const editor = await open(world, "ask", "[sandbox]\nidle_timeout_s = 1\n");
  editor.postponeReviews();
  const results = await editor.run([
    start(idle(marker)),
    sh("echo a > f; echo b > /tmp/t; sleep 1.2"),
    call("shell_output", { id: 1 }),
  ]);
  assert.match(results[2], /running in the background/, "a turn is not idleness");
  await until(() => processesWith(marker).length === 0);
  assert.equal((await editor.run([sh("cat f /tmp/t")])).at(-1), "a\nb\n[exit status 0]");
  assert.match(JSON.stringify(world.model.requests.at(-1)), /since the session was idle/);
});
