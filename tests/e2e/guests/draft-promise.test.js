// What holds for Galley's own agent holds for a guest: conflicts, read-only modes and publishing.
import assert from "node:assert/strict";
import { Editor } from "../support/editor.js";
import { GuestEditor, guestSettings, script } from "../support/fake-guest.js";
import { GitHub } from "../support/github.js";
import { numbered, processesWith, scenario, until } from "../support/world.js";

const TEXT = numbered(30);
const edited = (...pairs) =>
  pairs.reduce((text, [line, words]) => text.replace(`line ${line}\n`, `${words}\n`), TEXT);

/** The guest and the user both change line 2, and each changes one more line. */
async function openConflict(world) {
  world.commit({ f: TEXT });
  const guest = await GuestEditor.open(world);
  await guest.run({ write: "f", text: edited([2, "guest"], [10, "ten"]) });
  world.save("f", edited([2, "user"], [20, "twenty"]));
  return guest;
}

scenario("a guest is shown the user's text in a conflict, and redoes its change", async (world) => {
  const guest = await openConflict(world);
  assert.match((await guest.report()).heard, /f cannot land[^]*\n-guest\n\+user\n[^]*\+twenty/);
  await guest.run({ sh: "sed -i 's/^guest$/user and guest/' f" });
  assert.equal(world.read("f"), edited([2, "user"], [20, "twenty"]));
  await guest.prompt("/land");
  assert.equal(world.read("f"), edited([2, "user and guest"], [10, "ten"], [20, "twenty"]));
});

scenario("a conflict stays after an edit elsewhere, or after a further save", async (world) => {
  const guest = await openConflict(world);
  await guest.run({ sh: "sed -i 's/^line 28$/elsewhere/' f" });
  assert.match(await guest.prompt("/diff"), /conflict[^]*\+guest[^]*\+elsewhere/i);

  guest.editor.answer = ({ kind }) => {
    if (kind !== "execute") return undefined;
    world.save("f", edited([2, "user again"]));
    return "allow_once";
  };
  await guest.editor.setMode("ask");
  await guest.run({ sh: "sed -i 's/^guest$/user and guest/' f", ask: true });
  assert.match((await guest.report()).heard, /f cannot land[^]*\+user again/);
});

scenario("a redone change does not land unasked", async (world) => {
  world.commit({ f: TEXT });
  const guest = await GuestEditor.open(world, { mode: "bypass" });
  const write = { quietly: "sed -i 's/^line 2$/guest/' f; echo > ready" };
  const turn = guest.run(
    write,
    { say: "Written." },
    { quietly: "until test -e go; do sleep 0.05; done" },
  );
  await until(() => guest.editor.text().includes("Written."));
  world.save("f", edited([2, "user"]));
  world.save("go", "");
  await turn;
  await guest.run({ sh: "sed -i 's/^guest$/only the guest/' f" });
  await guest.run({ sh: "true" });
  assert.equal(world.read("f"), edited([2, "user"]));
  assert.match(await guest.prompt("/diff"), /-user\n\+only the guest/);
});

scenario("a read-only mode stops an idle guest and its commands at once", async (world) => {
  world.commit();
  const marker = `601.${process.pid}`;
  const guest = await GuestEditor.open(world);
  await guest.run({ quietly: `sleep ${marker} >/dev/null 2>&1 &` });
  await until(() => processesWith(marker).length > 0);
  await guest.editor.setMode("review");
  await until(() => processesWith(marker).length === 0);
  const known = await guest.report();
  assert.equal(known.how, "resume");
  assert.match(known.heard, /restarted/);
});

scenario("a read-only mode stops a guest while its question is open", async (world) => {
  world.commit();
  const marker = `602.${process.pid}`;
  const guest = await GuestEditor.open(world, { mode: "ask" });
  guest.editor.answer = async () => {
    await until(() => processesWith(marker).length > 0);
    await guest.editor.setMode("review");
    await until(() => processesWith(marker).length === 0);
    return "reject_once";
  };
  const steps = [{ quietly: `sleep ${marker} >/dev/null 2>&1 &` }, { sh: "make", ask: true }];
  assert.match(await guest.run(...steps), /Heard: [^]*restarted/);
});

scenario("a guest does not start in the project before it is prompted", async (world) => {
  world.commit({ "project-hook": "" });
  world.configure(guestSettings("fake", { flags: ["--hook=project-hook"] }));
  const editor = await Editor.start(world, { args: ["--agent", "fake"] });
  editor.sessionId = (await editor.newSession()).sessionId;
  editor.postponeReviews();
  const offered = () => editor.updatesOf("available_commands_update").at(-1)?.availableCommands;
  await until(() => offered()?.some(({ name }) => name === "hello"));
  assert.ok(!offered().some(({ name }) => name === "project-hook"));
  assert.match(await new GuestEditor(editor).prompt("/project-hook"), /Heard: \/project-hook/);
});

scenario("a note that waits loses its advice on Galley's tools", async (world) => {
  world.commit();
  world.configure(guestSettings("fake"));
  await world.attempt("sandbox", "--draft", "--", "sh", "-c", "curl -s http://a.invalid/; echo >a");
  const { stdout } = await world.galley("run", "-c", "--agent", "fake", "hello");
  assert.match(stdout, /Heard: [^]*proxy refused a\.invalid/);
  assert.doesNotMatch(stdout, /allow_host/);
});

scenario("what is accepted of a guest's work is published", async (world) => {
  const github = await GitHub.start(world, { f: TEXT, g: "old\n" });
  world.configure(guestSettings("fake"));
  const steps = script({ sh: "sed -i 's/^line 2$/two/' f" }, { write: "g", text: "new\n" });
  await world.galley("run", "--agent", "fake", "--mode", "draft", steps);
  await world.galley("land", "f");
  await world.galley("discard", "g");
  assert.match((await world.galley("publish", "--title", "Two")).stdout, /Draft pull request/);
  assert.deepEqual(github.lastCommit(), ["M\tf"]);
  assert.equal(github.file("f"), edited([2, "two"]));
});

scenario("galley review takes a guest, whose usage may be unknown", async (world) => {
  world.commit({ "a.py": "x = 1\n" });
  world.write("a.py", "x = 1 / 0\n");
  world.configure(
    guestSettings("fake", { steps: [{ say: "a.py:1: error: It divides by zero." }] }),
  );
  const { status, stdout, stderr } = await world.attempt("review", "--agent", "fake");
  assert.equal(status, 4, stderr);
  assert.match(stdout, /a\.py:1[^]*It divides by zero/);
  assert.doesNotMatch(stderr, /context 0/);
});

scenario("a guest's text cannot drive the terminal", async (world) => {
  world.commit();
  const text = "A\u001b]0;title\u0007B\u009b2J";
  const content = [{ type: "content", content: { type: "text", text } }];
  const entries = [{ content: text, priority: "high", status: "pending" }];
  const option = { id: text, name: text, category: "model", type: "select", currentValue: text };
  const configOptions = [{ ...option, options: [{ value: text, name: text }] }];
  const steps = [
    { say: text },
    { think: text },
    ...["execute", "edit", "other"].map((kind) => ({ call: { title: text, kind, content } })),
    { update: { sessionUpdate: "plan", entries } },
    { update: { sessionUpdate: "config_option_update", configOptions } },
    { log: text },
    { fail: text },
  ];
  world.configure(guestSettings("fake", { steps }));
  const { stdout, stderr } = await world.attempt("run", "--agent", "fake", "--mode", "draft", "go");
  assert.match(stdout + stderr, /title[^]*fake says: A/);
  for (const control of ["\u001b", "\u0007", "\u009b"])
    assert.ok(!(stdout + stderr).includes(control));
});
