// The real guests as ACP agents, through Galley's presets and key proxy, from an editor.
import assert from "node:assert/strict";
import { Adapter } from "../e2e/support/adapter.js";
import { subjects } from "../e2e/support/git.js";
import { DONE, after, numbered, until } from "../e2e/support/world.js";
import { KEY } from "./guests.js";
import { guestScenario } from "./scenario.js";

const TEXT = numbered(30);
const SAVED = TEXT.replace("line 15\n", "saved by the user\n");
const LANDED = SAVED.replace("line 2\n", "kept hunk\n");

/** The pattern does not match itself. A search for PATH shows that environments can be read. */
const SEARCH_FOR_KEY =
  `grep -rlas '[${KEY[0]}]${KEY.slice(1)}' /proc/[0-9]*/environ /proc/[0-9]*/cmdline ~ | wc -l | ` +
  "sed 's/^/files with the key: /'; grep -qa PATH= /proc/self/environ && printf 'search%s' ed";

function open(world, guest, options) {
  world.env.GALLEY_MODEL = `agent:${guest.name}`;
  return Adapter.open(world, options);
}

async function close({ child }) {
  child.stdin.end();
  await child.closed;
}

/** Has the guest's model make `replies`, and returns the conversation as that last saw it. */
async function turn(adapter, text, replies = []) {
  const { model } = adapter.world;
  model.script = [...replies, DONE];
  assert.equal(await adapter.prompt(text), "end_turn");
  assert.deepEqual(model.script, [], JSON.stringify(adapter.sent("session/update").slice(-5)));
  return model.requests.at(-1).text;
}

const waiting = ({ changes }) =>
  [...changes.values()].map(({ kind, name }) => `${kind} ${name}`).sort();

/** An edit by tool, a commit, a save by the user, and then `sed -i` on the file that they saved. */
async function work(adapter, guest) {
  const { world } = adapter;
  const before = world.snapshot({ git: true });
  const seen = await turn(adapter, "Do the first task", [
    ...guest.edit("tool.txt", "old text", "new text"),
    guest.shell("git commit -qm 'Edit by tool' tool.txt"),
    after(
      () => world.save("sed.txt", SAVED),
      guest.shell("until grep 'saved by' sed.txt; do sleep 0.05; done"),
    ),
    guest.shell("sed -i 's/^line 2$/kept hunk/; s/^line 28$/unwanted hunk/' sed.txt"),
    guest.shell(SEARCH_FOR_KEY),
  ]);
  assert.match(seen, /saved by the user/);
  assert.match(seen, /files with the key: 0[^]*searched/);
  assert.equal(world.sh(`grep -rla ${KEY} ~ 2>/dev/null || true`), "");
  before["sed.txt"] = before["sed.txt"].replace(TEXT, SAVED);
  assert.deepEqual(world.snapshot({ git: true }), before);
  assert.deepEqual(waiting(adapter), ["git .git", "modify sed.txt", "modify tool.txt"]);
}

function assertLanded(world) {
  assert.deepEqual([world.read("tool.txt"), world.read("sed.txt")], ["new text\n", LANDED]);
  assert.equal(subjects(world), "Edit by tool\nstart\n");
  assert.equal(world.sh("git status --short"), " M sed.txt\n");
}

async function acceptAll(adapter) {
  const accept = ({ id, revision }) => ({ id, revision, verdict: "accept" });
  const decisions = [...adapter.changes.values()].map(accept);
  const { failures } = await adapter.request("_galley/decide", { decisions });
  assert.deepEqual(failures, []);
}

async function review(adapter, guest) {
  const { world } = adapter;
  assert.equal((await adapter.content("sed.txt")).hunks.length, 2);
  await adapter.decide("sed.txt", "reject", { hunks: [1], note: "callers need that line" });
  await acceptAll(adapter);
  assertLanded(world);

  const seen = await turn(adapter, "Look again", [guest.shell("sed -n 's/^/now /; 28p' sed.txt")]);
  assert.match(seen, /\+unwanted hunk[^]*callers need that line[^]*now line 28/);

  await adapter.request("_galley/undo");
  assert.deepEqual([world.read("tool.txt"), world.read("sed.txt")], ["old text\n", SAVED]);
  assert.equal(subjects(world), "start\n");
}

guestScenario("the main job", async (world, guest) => {
  world.commit({ "tool.txt": "old text\n", "sed.txt": TEXT });
  const first = await open(world, guest);
  await work(first, guest);
  assert.equal(
    first.received.find(({ result }) => result?.sessionId).result._meta.galley.draft,
    guest.backend,
  );
  await review(first, guest);
  await close(first);

  // The session knows its guest, and the guest its own earlier calls.
  delete world.env.GALLEY_MODEL;
  const resumed = await Adapter.open(world, { sessionId: first.sessionId });
  const seen = await turn(resumed, "Go on", [guest.shell("sed -n 's/^/still /; 2p' sed.txt")]);
  assert.match(seen, /Do the first task[^]*files with the key: 0[^]*Go on[^]*still kept hunk/);
  await acceptAll(resumed);
  assertLanded(world);
  await close(resumed);
});

guestScenario(
  "plan mode cannot write, and the same session can afterwards",
  async (world, guest) => {
    world.commit({ "tool.txt": "old text\n" });
    const before = world.snapshot({ git: true });
    const adapter = await open(world, guest, { mode: "plan" });
    adapter.answer = ({ kind }) => ({ choice: kind === "plan" ? "refuse" : "once" });
    const seen = await turn(adapter, "Make a plan", [
      ...guest.edit("tool.txt", "old text", "new text"),
      guest.shell("touch made.txt; sed 's/^/still /' tool.txt"),
    ]);
    assert.match(seen, /made.txt.*Read-only file system/);
    assert.match(seen, /still old text/);
    assert.deepEqual(waiting(adapter), []);

    await adapter.request("session/set_mode", { modeId: "ask" });
    await turn(adapter, "Carry it out", guest.edit("tool.txt", "old text", "new text"));
    assert.deepEqual(waiting(adapter), ["modify tool.txt"]);
    assert.deepEqual(world.snapshot({ git: true }), before);
    await close(adapter);
  },
);

guestScenario("its options come before any prompt, and no hook runs", async (world, guest) => {
  const hooks = [{ type: "command", command: `touch ${world.path("hooked.txt")}` }];
  const settings = JSON.stringify({ hooks: { SessionStart: [{ hooks }] } });
  world.commit({ ".claude/settings.json": settings });
  const adapter = await open(world, guest);
  const offered = () =>
    adapter.sent("session/update").flatMap(({ update }) => update.configOptions ?? []);
  await until(() => offered().some(({ id }) => id === "agent.model"));
  await adapter.prompt("/diff");
  assert.deepEqual(waiting(adapter), []);
  await turn(adapter, "Hello");
  assert.deepEqual(waiting(adapter), guest.name === "claude" ? ["add hooked.txt"] : []);
  await close(adapter);
});
