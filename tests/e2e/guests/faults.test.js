// A guest that crashes, hangs, floods its output or speaks bad JSON.
import assert from "node:assert/strict";
import fs from "node:fs";
import { GuestEditor, guestSettings, script } from "../support/fake-guest.js";
import { processesWith, scenario, until } from "../support/world.js";

const FAULTS = [
  ["crashes", { exit: 7 }, /fake exited with status 7[^]*last words/],
  ["speaks bad JSON", { raw: '{"jsonrpc": "2.0", oops' }, /not valid JSON[^]*oops/],
  ["floods with lines that are no message", { flood: "lines" }, /flooded its output/],
  ["floods with one endless line", { flood: "line" }, /flooded its output/],
  ["floods with text", { flood: "text" }, /more than 16(\.0)? MiB of text/],
  ["answers with an error", { fail: "Out of credit" }, /fake says: Out of credit/],
];

for (const [name, step, message] of FAULTS) {
  scenario(`a guest that ${name} is reported, and the draft is kept`, async (world) => {
    world.commit();
    const guest = await GuestEditor.open(world);
    const steps = [{ quietly: "echo x > a.txt" }, { log: "last words" }, step, { wait: "ever" }];
    await assert.rejects(guest.run(...steps), (error) => {
      assert.match(error.message, message);
      assert.match(error.message, /The draft is kept\.$/);
      return error.message.length < 3000;
    });
    const status = fs.readFileSync(`/proc/${guest.editor.child.pid}/status`, "utf8");
    assert.ok(Number(status.match(/VmHWM:\s*(\d+)/)[1]) < 600_000);
    assert.equal((await guest.report()).prompts.length, 2);
    await guest.prompt("/land");
    assert.equal(world.read("a.txt"), "x\n");
  });
}

scenario("a guest's logging and odd messages do no harm", async (world) => {
  world.commit();
  const guest = await GuestEditor.open(world);
  const odd = [
    { sessionUpdate: "unheard_of" },
    { sessionUpdate: "agent_message_chunk", content: 7 },
    { sessionUpdate: "tool_call_update", toolCallId: "unknown", status: "completed" },
    { sessionUpdate: "plan", entries: "none" },
    { sessionUpdate: "config_option_update", configOptions: [null, { type: "select" }] },
  ].map((update) => ({ update }));
  assert.equal(await guest.run({ raw: "Loaded." }, { raw: "[1]" }, ...odd, { say: "ok" }), "ok");
});

for (const [start, message] of [
  ["crash", /fake exited with status 3[^]*cannot find my settings/],
  ["hang", /fake did not answer initialize/],
  ["login", /needs a login[^]*`galley guest --login fake`/],
]) {
  scenario(`a guest's start that ends in a ${start} is reported`, async (world) => {
    world.commit();
    const limit = start === "hang" ? "[agent]\nturn_timeout_s = 1\n" : "";
    world.configure(limit + guestSettings("fake", { flags: [`--start=${start}`] }));
    const { status, stderr } = await world.attempt("run", "--model", "agent:fake", "go");
    assert.equal(status, 1);
    assert.match(stderr, message);
  });
}

scenario("a guest that ignores a cancel is killed, with its commands", async (world) => {
  world.commit();
  const marker = `600.${process.pid}`;
  const guest = await GuestEditor.open(world);
  const steps = [
    { quietly: `sleep ${marker} >/dev/null 2>&1 &` },
    { say: "Busy." },
    { wait: "ever" },
  ];
  const turn = guest.editor.prompt(script(...steps));
  await until(() => guest.editor.text().includes("Busy."));
  await guest.editor.cancel();
  assert.equal(await turn, "cancelled");
  assert.match(guest.editor.text(), /went on for 5 s after a cancel/);
  assert.deepEqual(processesWith(marker), []);
  assert.equal((await guest.report()).how, "resume");
});

scenario("a silent guest is stopped at the turn's time limit", async (world) => {
  world.commit();
  const guest = await GuestEditor.open(world, { toml: "[agent]\nturn_timeout_s = 4" });
  assert.equal(await guest.editor.prompt(script({ wait: "cancel" })), "max_turn_requests");
  assert.match(guest.editor.text(), /Stopped after 4 s/);
});

scenario("an idle guest is stopped, and resumed by the next prompt", async (world) => {
  world.commit();
  const marker = `--idle-${process.pid}`;
  const toml = "[sandbox]\nidle_timeout_s = 1";
  const guest = await GuestEditor.open(world, { toml, flags: [marker] });
  const { id } = await guest.report();
  await until(() => processesWith(marker).length === 0);
  const known = await guest.report();
  assert.deepEqual([known.id, known.how], [id, "resume"]);
  assert.match(known.heard, /session was idle/);
});
