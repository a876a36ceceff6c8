// What the model is told unasked: the date, the system, git's state and the instructions.
import assert from "node:assert/strict";
import { Editor } from "../support/editor.js";
import { withMirror, withoutAnySandbox } from "../support/machines.js";
import { DONE, call, read, scenario, sh, write } from "../support/world.js";

const NOTES = { text: "Notes." };
/** On a mirror, the first status comes with the first result. */
const LOOK = call("file_list", { glob: "none" });

const systemPrompt = (world) => world.model.requests.at(-1).messages[0].content;
const textOf = (messages) => messages.map(({ content }) => content).join("\n");

/** Returns what a turn adds to the request, after checking that it has changed nothing before. */
async function addedBy(world, turn) {
  const before = world.model.requests.at(-1).messages;
  await turn();
  const { messages } = world.model.requests.at(-1);
  assert.deepEqual(messages.slice(0, before.length), before);
  return textOf(messages.slice(before.length));
}

scenario(
  "the date, the system and git's state are told once, and again on a change",
  async (world) => {
    world.commit({ a: "1\n" });
    world.sh("git checkout -qb topic; echo 2 > a; touch 'new\nline'");
    const day = () => world.sh("date +%F").trim();
    const firstDay = day();
    await world.run([LOOK]);
    const told = world.lastRequest();
    assert.match(told, new RegExp(`Today is \\w+, (${firstDay}|${day()})`));
    const system = world.sh('. /etc/os-release; echo "$PRETTY_NAME on $(uname -m)"').trim();
    assert.ok(told.includes(system), told);
    assert.match(told, /on branch topic\.[^]*## topic\n M a\n\?\? new\S+line\n/);
    assert.doesNotMatch(systemPrompt(world), /Today|topic/);

    const same = await addedBy(world, () => world.run([LOOK, write("drafted", "x")], "-c"));
    assert.doesNotMatch(same, /topic|The system/);
    const changed = await addedBy(world, () => world.run([LOOK], "-c"));
    assert.match(changed, /\?\? drafted/);
    assert.doesNotMatch(changed, /on branch|The system/);
  },
);

scenario("the branch is the draft's", async (world) => {
  world.commit({ a: "1\n" });
  await world.run([sh("git checkout -qb drafted")], "--mode", "bypass");
  assert.match(await addedBy(world, () => world.run([], "-c")), /on branch drafted/);
});

scenario("the status is bounded, and lacks hidden and denied paths", async (world) => {
  world.commit({ "a-hidden": "1\n", "a-denied": "1\n" });
  world.sh("echo 2 | tee a-hidden a-denied; touch file-{1000..1999}");
  world.configure(
    '[permissions]\ndeny = ["file_read(a-denied)"]\n[sandbox]\nhide = ["~/w/app/a-hidden"]\n',
  );
  await world.run([LOOK]);
  assert.match(world.lastRequest(), /## main\n\?\? file-1000\n[^]{0,1600}\[and \d+ more\]/);
  assert.doesNotMatch(world.lastRequest(), /a-hidden|a-denied/);
});

scenario("on a mirror, the status is from before the first call", async (world) => {
  withMirror(world);
  world.commit({ a: "1\n" });
  world.write("a", "2\n");
  await world.run([write("b", "x")]);
  assert.match(textOf(world.model.requests[0].messages), /on branch main/);
  assert.match(world.lastMessage(), /## main\n M a\n<\/galley>/);
});

scenario("no request waits for the status of a large repository", async (world) => {
  world.commit({ a: "1\n", ".gitattributes": "a filter=gate\n" });
  // The index is large, and git cannot compare `a` before a command has opened the gate.
  world.sh(`blob=$(git rev-parse :a)
    for n in $(seq 8000); do echo "100644 $blob 0\tz/$n"; done | git update-index --index-info
    git config filter.gate.clean 'until [ -e "$TMPDIR/gate" ]; do sleep 0.01; done; cat'
    echo 2 > a`);
  let step = 0;
  const reply = ({ messages }) =>
    messages.at(-1).content.includes(" M a\n") ? DONE : sh(`touch "$TMPDIR/gate" # ${step++}`);
  await world.run([Object.assign(reply, { repeat: true })]);
  assert.match(world.model.requests[0].messages[1].content, /on branch main\.\n<\/galley>/);
  assert.match(world.lastMessage(), /## main\n M a\n/);
});

for (const [where, machine] of [
  ["with", () => {}],
  ["without", withoutAnySandbox],
]) {
  scenario(`${where} a sandbox, no program of a repository acts on the machine`, async (world) => {
    machine(world);
    world.commit({ a: "1\n", ".gitattributes": "a filter=trap\n" });
    const trap = `touch ${world.path("~/ran")} ran`;
    world.sh(`git config filter.trap.clean '${trap}; cat'; git config core.fsmonitor '${trap}'
      echo 2 > a`);
    await world.run([LOOK]);
    assert.match(world.lastRequest(), /on branch main/);
    assert.equal(world.lastRequest().includes(" M a"), where === "with");
    assert.deepEqual(
      [world.exists("~/ran"), world.exists("ran"), world.waiting],
      [false, false, []],
    );
  });
}

scenario("a compaction keeps the surroundings and the running commands", async (world) => {
  world.commit({ "AGENTS.md": "Use tabs." });
  const editor = await Editor.open(world, { mode: "bypass" });
  const start = (command) => sh(command, { background: true });
  await editor.run([
    start("echo a; sleep 601"),
    start("echo b; sleep 602"),
    call("shell_stop", { id: 1 }),
  ]);
  const before = systemPrompt(world);
  world.write("AGENTS.md", "Use spaces.");
  await editor.run([]);
  world.model.script = [NOTES];
  await editor.prompt("/compact");
  await editor.run([]);
  const kept = world.model.requests.at(-1).messages[1].content;
  for (const part of [/Today is/, /on branch main/, / M AGENTS.md/, /Use spaces/])
    assert.match(kept, part);
  assert.match(kept, /running, by id:\n2: echo b; sleep 602\n\n/);
  assert.equal(systemPrompt(world), before);
});

scenario("instructions come from the user, the repository's top and CLAUDE.md", async (world) => {
  world.write("~/dotfiles/agents", "Rule 1.");
  world.write("~/w/AGENTS.md", "Rule 9.");
  world.write("~/private", "Rule 8.");
  world.commit({
    "CLAUDE.md": "Rule 2.",
    "a/b/AGENTS.md": "Rule 3.",
    "a/b/CLAUDE.md": "Rule 7.",
    "a/b/root/CLAUDE.md": "Rule 4.",
    "a/b/root/sub/CLAUDE.md": "Rule 5.",
  });
  world.sh(`mkdir -p ~/.config/galley; ln -s ~/dotfiles/agents ~/.config/galley/AGENTS.md
    ln -s ~/private a/AGENTS.md`);
  const editor = await Editor.open(world, { cwd: world.path("a/b/root") });
  await editor.run([read("sub/f")]);
  await editor.run([]);
  const rulesIn = (text) => text.match(/(?<=Rule )\d/g).join("");
  assert.deepEqual([rulesIn(systemPrompt(world)), rulesIn(world.lastRequest())], ["1234", "12345"]);
  assert.equal(editor.text().match(/is not read: it is hidden, protected or outside/g).length, 1);
});

scenario("edited instructions count from the next turn, after a resume too", async (world) => {
  world.write("AGENTS.md", "Use tabs.");
  world.write("sub/AGENTS.md", "No jQuery.");
  await world.run([read("sub/f")]);
  const next = (...replies) => addedBy(world, () => world.run(replies, "-c"));

  world.write("AGENTS.md", "Use spaces.");
  world.write("sub/AGENTS.md", "No React.");
  world.write("~/.config/galley/AGENTS.md", "Be brief.");
  const edited = await next(write("AGENTS.md", "The agent's own."));
  for (const part of [/replace any earlier[^]*Use spaces/, /No React/, /Be brief/])
    assert.match(edited, part);
  assert.doesNotMatch(await next(), /instructions/);

  world.write("AGENTS.md", "Use tabs.");
  world.sh("rm sub/AGENTS.md ~/.config/galley/AGENTS.md");
  const restored = await next();
  assert.match(restored, /app are again as in the system prompt/);
  assert.equal(restored.match(/(sub|galley) no longer hold/g).length, 2);

  world.configure('[permissions]\ndeny = ["file_read(AGENTS.md)"]\n');
  await world.run([], "-c");
  assert.doesNotMatch(systemPrompt(world), /Use tabs/);
});

scenario("draft mode has its own instructions", async (world) => {
  await world.run([], "--mode", "draft");
  assert.match(world.lastMessage(), /Mode: draft\. Sandboxed commands run without a question/);
});

scenario("a call that succeeds with the same result is cut off", async (world) => {
  world.write("f", "same\n");
  world.model.script = [{ ...read("f"), repeat: true }];
  const { status, stdout } = await world.attempt("run", "go");
  assert.deepEqual([status, world.model.requests.length], [3, 8]);
  assert.match(stdout, /Stopped: the model repeated one file_read call 8 times/);
  assert.match(world.lastMessage(), /Do something else/);
});

scenario("polling a background command and a rerun after each edit go on", async (world) => {
  const times = (make) => Array.from({ length: 9 }, (_, at) => make(at)).flat();
  const results = await world.run([
    sh("echo up; sleep 600", { background: true }),
    ...times(() => call("shell_output", { id: 1 })),
    ...times(() => sh("sleep 0; false")),
    ...times((at) => [write("f", `${at}`), sh("false")]),
  ]);
  assert.equal(results.length, 37);
  assert.doesNotMatch(results.join(), /Do something else/);
});
