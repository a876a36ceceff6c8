// Modes, reviews, rewinds, forks and switches, with a guest as the driver.
import assert from "node:assert/strict";
import { Adapter } from "../support/adapter.js";
import { GuestEditor, guestSettings, script } from "../support/fake-guest.js";
import { DONE, numbered, scenario, until } from "../support/world.js";

const TOOL_NAMES = /file_read|file_edit|file tool|report_finding|allow_host/;

for (const how of ["resume", "load"]) {
  scenario(`plan mode restarts a guest read-only, by session/${how}`, async (world) => {
    world.commit();
    const steps = [{ write: "planned.txt", text: "x\n" }];
    const guest = await GuestEditor.open(world, { flags: [`--resume=${how}`], steps });
    const { editor } = guest;
    const first = await guest.report();
    await editor.setMode("plan");
    editor.answer = ({ kind }) => (kind === "switch_mode" ? "allow_once" : undefined);
    await guest.run({ say: "Looking." }, { sh: "touch early.txt" }, { say: "The plan." });
    assert.match(await editor.output("early.txt"), /Read-only|denied/);
    assert.match(editor.asked[0].content[0].content.text, /^The plan\./);
    const diff = await guest.prompt("/diff");
    assert.match(diff, /planned\.txt/);
    assert.doesNotMatch(diff, /early\.txt/);
    const last = await guest.report();
    assert.deepEqual([last.id, last.how], [first.id, how]);
    assert.match(last.prompts.at(-2), /approved the plan/);
    assert.doesNotMatch(editor.text(), /REPLAYED/);
  });
}

scenario("a plan that a guest offers as a call is offered for approval", async (world) => {
  world.commit();
  const guest = await GuestEditor.open(world, { mode: "plan" });
  const content = [{ type: "content", content: { type: "text", text: "1. Do it." } }];
  const call = { title: "Ready to code?", kind: "switch_mode", content };
  await guest.run({ say: "Looking." }, { call, ask: true }, { wait: "cancel" });
  assert.deepEqual(
    guest.editor.asked.map(({ title }) => title),
    ["Carry out this plan?"],
  );
  assert.match(guest.editor.asked[0].content[0].content.text, /1\. Do it\./);
});

scenario("tightening the mode stops a running command at once", async (world) => {
  world.commit();
  const guest = await GuestEditor.open(world, { steps: [{ sh: "touch late.txt" }] });
  const turn = guest.run({ sh: "echo started; sleep 600" });
  await guest.editor.output("started");
  await guest.editor.setMode("review");
  await turn;
  assert.match(await guest.editor.output("late.txt"), /Read-only|denied/);
  assert.match((await guest.report()).prompts.at(-2), /restarted[^]*Mode: review/);
});

scenario("bypass lands after each call, and a cancel ends the turn", async (world) => {
  world.commit();
  const guest = await GuestEditor.open(world, { mode: "bypass" });
  const turn = guest.editor.prompt(script({ sh: "echo x > a.txt" }, { wait: "cancel" }));
  await until(() => world.exists("a.txt"));
  await guest.editor.cancel();
  assert.equal(await turn, "cancelled");
  assert.match(await guest.prompt("/retry"), /Go on with the user's last message/);
});

scenario("a message steers a guest between two calls", async (world) => {
  world.commit();
  const guest = await GuestEditor.open(world, { mode: "ask" });
  let steering;
  guest.editor.answer = async () => {
    steering = guest.editor.prompt("Use tabs.");
    // Requests are handled in order, so the message waits once this has been answered.
    await guest.editor.setMode("ask");
    return "allow_once";
  };
  assert.match(
    await guest.run({ sh: "make -v", ask: true }, { wait: "cancel" }),
    /Heard: Use tabs/,
  );
  assert.equal(await steering, "end_turn");
});

scenario("a rejection and a conflict reach the guest, in its own terms", async (world) => {
  world.commit({ "a.txt": "one\n", "b.txt": "one\n" });
  const guest = await GuestEditor.open(world);
  guest.editor.answer = ({ title }) => (title.includes("a.txt") ? "reject_once" : undefined);
  await guest.run({ write: "a.txt", text: "two\n" }, { write: "b.txt", text: "two\n" });
  world.save("b.txt", "mine\n");
  const { heard } = await guest.report();
  assert.match(heard, /rejected[^]*a\.txt/);
  assert.match(heard, /b\.txt cannot land/);
  assert.doesNotMatch(heard, TOOL_NAMES);
  await guest.run({ sh: "echo has $(cat a.txt)" });
  await guest.editor.output("has one");
});

scenario("a rewind takes files back, and the guest hears only what is left", async (world) => {
  world.commit();
  const guest = await GuestEditor.open(world, { steps: [{ say: "Noted." }] });
  await guest.prompt("Remember apples.");
  await guest.set("agent.effort", "high");
  await guest.run({ write: "pears.txt", text: "x\n" });
  guest.editor.answer = () => "allow_once";
  await guest.prompt("/rewind 2");
  const known = await guest.report();
  assert.equal(known.prompts.length, 1);
  assert.match(known.heard, /User: Remember apples\.\nAgent: Noted\./);
  assert.match(known.heard, /files may have changed/);
  assert.doesNotMatch(known.heard + (await guest.prompt("/diff")), /pears/);
  assert.equal(known.settings.effort, "high");
});

scenario("a fork, another guest and Galley's agent are told the conversation", async (world) => {
  world.commit();
  const steps = [{ say: "Hm." }, { sh: "true" }, { say: "Noted." }];
  const guest = await GuestEditor.open(world, { steps, toml: guestSettings("second") });
  await guest.prompt("Remember apples.");
  const parent = guest.editor.sessionId;
  await guest.editor.reopen("fork", parent);
  const fork = await guest.report();
  assert.equal(fork.how, "new");
  assert.match(fork.heard, /User: Remember apples/);

  guest.editor.sessionId = parent;
  await guest.set("model", "default");
  world.model.script = [{ ...DONE, text: "Plums too." }];
  await guest.prompt("And?");
  assert.match(world.lastRequest(), /Remember apples[^]*Noted\.[^]*Another agent/);
  const roles = world.model.requests.at(-1).messages.map(({ role }) => role);
  assert.deepEqual(roles, ["system", "user", "assistant", "user"]);
  for (const model of ["agent:fake", "agent:second"]) {
    await guest.set("model", model);
    const { heard } = await guest.report();
    assert.match(heard, /Remember apples[^]*Agent: Plums too/);
    assert.doesNotMatch(heard, TOOL_NAMES);
  }
});

scenario("a guest that cannot resume is told the conversation", async (world) => {
  world.commit();
  const guest = await GuestEditor.open(world, { flags: ["--resume=none"] });
  await guest.run({ say: "Noted." });
  await guest.editor.setMode("review");
  assert.match((await guest.report()).heard, /Agent: Noted\./);
  assert.match(guest.editor.text(), /cannot resume its own session/);
});

scenario("/review takes a guest's written findings, and /fix passes them on", async (world) => {
  world.commit({ "a.py": "x = 1\n" });
  world.write("a.py", "x = 1 / 0\n");
  const say = "- `a.py:1`: error: It divides by zero.\na.py:9: note: No such line.\nThat is all.";
  const guest = await GuestEditor.open(world, { steps: [{ say }] });
  assert.match(await guest.prompt("/review"), /Not recorded: a\.py:9[^]*1 finding\./);
  await guest.prompt("/fix 1");
  const { prompts } = await guest.report();
  assert.match(prompts[0], /PATH:LINE: SEVERITY/);
  assert.match(prompts[1], /Fix what the review found[^]*a\.py:1: error: It divides/);
  assert.doesNotMatch(prompts.join(), TOOL_NAMES);
});

scenario("a command's host is asked about, and the guest's own is only reported", async (world) => {
  world.commit();
  const guest = await GuestEditor.open(world);
  guest.editor.answer = () => "reject_once";
  const telemetry = { quietly: "curl -s http://telemetry.invalid/" };
  const said = await guest.run(telemetry, { say: "." }, telemetry);
  assert.equal(said.match(/network: telemetry.invalid\S* refused/g).length, 1);
  assert.doesNotMatch(await guest.run(telemetry), /refused/);
  assert.deepEqual(guest.editor.asked, []);
  assert.match(
    await guest.run({ sh: "curl -s http://wanted.invalid/" }),
    /wanted.invalid\S* refused/,
  );
  assert.match(guest.editor.asked[0].title, /Allow this host\? wanted\.invalid/);
});

async function openAdapter(world, mode, guest) {
  world.configure(guestSettings("fake", guest));
  const adapter = await Adapter.open(world, { mode });
  await adapter.request("session/set_config_option", { configId: "model", value: "agent:fake" });
  adapter.said = () =>
    adapter
      .sent("session/update")
      .map(({ update }) => update.content?.text ?? "")
      .join("");
  return adapter;
}

scenario("an editor reviews a guest's hunks during its turn", async (world) => {
  world.commit({ f: numbered(30) });
  const adapter = await openAdapter(world, "draft");
  const edit = { sh: "sed -i 's/^line 2$/two/; /^line 15$/d' f" };
  const turn = adapter.prompt(
    script(edit, { sh: "until grep -qx 'line 15' f; do sleep 0.05; done" }),
  );
  await until(() => adapter.change("f"));
  await adapter.decide("f", "accept", { hunks: [0] });
  await adapter.decide("f", "reject", { hunks: [0], note: "keep 15" });
  assert.equal(await turn, "end_turn");
  assert.equal(world.read("f"), numbered(30).replace("line 2\n", "two\n"));
  await adapter.prompt("/notes");
  assert.match(adapter.said(), /Heard: [^]*-line 15\n[^]*keep 15/);
  assert.doesNotMatch(adapter.said(), TOOL_NAMES);
});

scenario("a refusal's note reaches the guest in the same turn", async (world) => {
  world.commit();
  const adapter = await openAdapter(world, "ask");
  adapter.answer = () => ({ choice: "refuse", note: "Use ninja." });
  await adapter.prompt(script({ sh: "make", ask: true }, { wait: "cancel" }));
  assert.match(adapter.said(), /Heard: [^]*refused this call, and says: Use ninja\./);
});

scenario("an editor learns which guest needs a login", async (world) => {
  const adapter = await openAdapter(world, "ask", { flags: ["--start=login"] });
  await assert.rejects(adapter.prompt("go"), ({ data }) => data.galley.logIn === "fake");
});
