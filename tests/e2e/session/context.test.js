// What is in the model's context: compaction, instructions, skills and images.
import assert from "node:assert/strict";
import fs from "node:fs";
import { Editor } from "../support/editor.js";
import { DONE, call, numbered, read, scenario, sh, write } from "../support/world.js";

const TASK = "Rename every frobnicator, and spare the café.";
const NOTES = { text: "Notes: half way." };
const OVERFLOW = {
  status: 400,
  body: { error: { code: "context_length_exceeded", message: "Too long." } },
};
const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

const isSummary = (request) => !request.tools;
const textOf = ({ messages }) => messages.map(({ content }) => content).join("\n");

/** A model with a context of `tokens`, at three and a half bytes each, that takes `steps` steps. */
function limitedModel(world, tokens, steps) {
  const counts = { steps: 0, summaries: 0, overflows: 0 };
  const reply = (request) => {
    if (JSON.stringify([request.messages, request.tools]).length > tokens * 3.5) {
      counts.overflows++;
      return OVERFLOW;
    }
    if (isSummary(request)) {
      counts.summaries++;
      return NOTES;
    }
    const step = ++counts.steps;
    if (step > steps) return DONE;
    return step % 5 === 0
      ? write(`out/${step % 20}`, numbered(step % 90))
      : read("long", { offset: step, limit: (step * 37) % 400 || 1 });
  };
  world.write("long", numbered(2000));
  world.model.script = [Object.assign(reply, { repeat: true })];
  return counts;
}

scenario("500 steps in a 16k context keep the task in every request", async (world) => {
  world.commit({ "AGENTS.md": "Never touch vendor/." });
  const counts = limitedModel(world, 16_384, 500);
  await world.galley("run", "--set", "model.context=16384", TASK);
  assert.deepEqual([counts.steps, counts.overflows], [501, 0]);
  assert.ok(counts.summaries > 10 && counts.summaries < 100, `${counts.summaries} summaries`);
  for (const request of world.model.requests) {
    assert.ok(textOf(request).includes(TASK));
    assert.ok(isSummary(request) || textOf(request).includes("Never touch vendor/."));
  }
});

scenario("an overflow of an unknown context compacts and retries", async (world) => {
  const counts = limitedModel(world, 8000, 60);
  const { stdout } = await world.galley("run", TASK);
  assert.match(stdout, /Compacted the conversation/);
  assert.equal(counts.steps, 61);
  assert.ok(counts.overflows > 0 && counts.overflows < 4, `${counts.overflows} overflows`);
  assert.ok(world.lastRequest().includes(TASK));
});

scenario("what no compaction can fit is an error that says what to do", async (world) => {
  world.model.script = [{ ...OVERFLOW, repeat: true }];
  assert.match((await world.attempt("run", "go")).stderr, /does not fit.*even compacted/);
  const count = world.model.requests.length;
  const { stderr } = await world.attempt("run", "--set", "model.context=4096", "x ".repeat(20_000));
  assert.match(stderr, /cannot fit.*Put it in a file/);
  assert.equal(world.model.requests.length, count);
});

scenario("/compact keeps the task, instructions, rejections and to-dos", async (world) => {
  world.commit({ "web/AGENTS.md": "No jQuery.", "web/a.js": "old\n", long: numbered(900) });
  const editor = await Editor.open(world);
  editor.answer = () => "reject_once";
  const todo = call("todo_write", { items: [{ text: "port the tests", status: "pending" }] });
  const steps = [write("web/a.js", "unwanted\n"), sh("make deploy"), todo, read("long")];
  world.model.script = [...steps, DONE];
  await editor.prompt(TASK);
  await editor.run([]);

  world.model.script = [NOTES];
  await editor.prompt("/compact the parser");
  assert.match(world.lastMessage(), /the parser$/);
  assert.doesNotMatch(editor.text(), /half way/);
  await editor.reopen("resume", editor.sessionId);
  await editor.run([]);
  const kept = [TASK, "No jQuery.", "rejected this, so do not redo it: Edit web/a.js", "+unwanted"];
  for (const text of [...kept, "refused this call: make deploy", "port the tests", NOTES.text])
    assert.ok(world.lastRequest().includes(text), text);
  assert.doesNotMatch(world.lastRequest(), /line 450/);
});

scenario("a failed or stopped compaction loses nothing", async (world) => {
  const editor = await Editor.open(world);
  await editor.run([sh("echo remember me")]);
  world.model.script = [{ status: 401 }];
  await assert.rejects(editor.prompt("/compact"));
  world.model.script = [() => editor.cancel().then(() => ({ ...NOTES, hangAfter: 1 }))];
  assert.equal(await editor.prompt("/compact"), "cancelled");
  assert.match((await editor.run([]))[0], /remember me/);
});

scenario("a folder's AGENTS.md comes once, when a file in it is touched", async (world) => {
  world.write("~/private", "A private line.");
  world.commit({ "a/AGENTS.md": "Rule A.", "a/b/AGENTS.md": "Rule B.", "a/b/f": "", "c/f": "" });
  fs.symlinkSync(world.path("~/private"), world.path("c/AGENTS.md"));
  const [linked, first, second] = await world.run([read("c/f"), read("a/b/f"), read("a/b/f")]);
  assert.doesNotMatch(textOf(world.model.requests[0]) + linked + second, /Rule [AB]|private line/);
  assert.match(first, /Rule A\.[^]*Rule B\./);
});

scenario("skills are named at the start, and loaded on demand", async (world) => {
  const skill = (description, body) => `---\r\ndescription: ${description}\r\n---\r\n${body}`;
  world.write(".claude/skills/release/SKILL.md", skill(">\r\n  Cut a\r\n  release", "Tag first."));
  world.write(".claude/skills/release/more.md", "Then push.");
  world.write("~/.config/galley/skills/mine/SKILL.md", skill('"My way"', "Go slowly."));
  world.write("~/.config/galley/secret", "not a skill");
  const load = (name, file) => call("skill_load", { name, file });
  const results = await world.run([
    load("release"),
    load("release", "more.md"),
    load("mine"),
    load("mine", "../../secret"),
    load("none"),
  ]);
  const opening = textOf(world.model.requests[0]);
  assert.match(opening, /- release: Cut a release\n- mine: My way\n/);
  assert.doesNotMatch(opening, /Tag first/);
  const expected = [/Tag first/, /Then push/, /Go slowly/, /not a file of the skill/, /no skill/];
  expected.forEach((pattern, at) => assert.match(results[at], pattern));
});

scenario("an image reaches the model, after a restart too", async (world) => {
  world.write("shot.png", Buffer.from(PIXEL, "base64"));
  world.write("fake.png", "text");
  await world.run([], "--image", "shot.png");
  await world.run([], "-c");
  assert.ok(JSON.stringify(world.model.requests[1].messages[1]).includes(`png;base64,${PIXEL}`));
  const { stderr } = await world.attempt("run", "--image", "fake.png", "go");
  assert.match(stderr, /fake\.png: An image must be/);

  const editor = await Editor.open(world);
  world.model.script = [DONE];
  const prompt = [{ type: "image", mimeType: "image/png", data: PIXEL }];
  await editor.request("session/prompt", { sessionId: editor.sessionId, prompt });
  assert.ok(JSON.stringify(world.lastMessage()).includes(PIXEL));
});

scenario("the model can be switched mid-session, and the fill is shown", async (world) => {
  world.configure("[model]\ncontext = 50000\n");
  const editor = await Editor.open(world);
  await editor.run([sh("echo before")]);
  const { sessionId } = editor;
  await editor.request("session/set_config_option", { sessionId, configId: "model", value: "big" });
  assert.match((await editor.run([]))[0], /before/);
  await editor.reopen("resume", sessionId);
  await editor.run([]);
  assert.deepEqual(
    world.model.requests.map(({ model }) => model),
    ["scripted", "scripted", "big", "big"],
  );
  const { used, size } = editor.updatesOf("usage_update")[0];
  assert.ok(used > 500 && used < 5000 && size === 50_000, `${used} of ${size}`);
});

scenario("many rejections do not crowd out the task or overflow", async (world) => {
  const task = `Begin. ${"Some detail. ".repeat(30)}KEEP-THIS. ${"More detail. ".repeat(30)}`;
  const many = "mkdir gen; for i in $(seq 300); do seq 1000 1100 > gen/f$i; done";
  const small = ["--set", "model.context=16000", "--set", "permissions.shell=auto"];
  world.model.script = [sh(many), DONE];
  await world.galley("run", ...small, task);
  await world.galley("discard");
  world.model.script = [{ text: "Notes.", repeat: true }];
  for (const text of ["next", "/compact", "again"]) await world.galley("run", "-c", ...small, text);
  assert.ok(world.lastRequest().includes(task.trim()));
  assert.ok(world.model.requests.at(-1).bytes < 16000 * 3.3);
});
