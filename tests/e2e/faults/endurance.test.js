// Long use, a client that stops reading, and SIGKILL. tests/endurance/run.js is the long version.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { mountsOf, processesOf, statusOf } from "../../endurance/usage.js";
import { assertSameCounts, endure } from "../../endurance/workload.js";
import { Editor, Wire } from "../support/editor.js";
import { withoutNetworkNamespaces } from "../support/machines.js";
import { stdio } from "../support/mcp.js";
import { MACHINE, scenario, seeded, sh, until } from "../support/world.js";

const MIB = 1 << 20;
const AUTO_SHELL = '[permissions]\nshell = "auto"\n';

scenario("sessions at once leave no descriptor, thread, mount or process", async (world) => {
  assertSameCounts(await endure(world, { sessions: 4, rounds: 3, turns: 1 }));
});

/** Sends `least` lines, and then more until the server takes none. Returns how many it took. */
async function flood({ stdin }, line, { least, most }) {
  for (let taken = 0; taken < most; taken++) {
    const written = new Promise((resolve) => stdin.write(line, () => resolve(true)));
    if (!(await (taken < least ? written : Promise.race([written, sleep(500)])))) return taken;
  }
  assert.fail(`the server took all of ${most} messages`);
}

const prompt = (sessionId, text) => ({
  method: "session/prompt",
  params: { sessionId, prompt: [{ type: "text", text }] },
});

const LARGE = { least: 17, most: 64 };

for (const [kind, counts, messageFor] of [
  ["large requests", LARGE, () => ({ method: "session/list", params: { pad: "x".repeat(MIB) } })],
  ["large prompts", LARGE, (sessionId) => prompt(sessionId, "x".repeat(MIB))],
  ["small prompts", { least: 101, most: 10_000 }, (sessionId) => prompt(sessionId, "more")],
]) {
  scenario(`a client that stops reading, and sends ${kind}, is held back`, async (world) => {
    const wire = new Wire(world);
    const { child } = wire;
    const params = { cwd: world.project, mcpServers: [] };
    const { sessionId } = (await wire.exchange({ id: "new", method: "session/new", params }))
      .result;
    child.stdout.pause();
    const endless = { choices: [{ index: 0, delta: { content: "word ".repeat(20_000) } }] };
    world.model.script = [{ events: Array(20).fill(endless), hangAfter: 20 }];
    wire.send({ id: "turn", ...prompt(sessionId, "go") });
    await until(() => child.stdout.readableLength >= child.stdout.readableHighWaterMark);

    const message = { jsonrpc: "2.0", id: "flood", ...messageFor(sessionId) };
    wire.note(message);
    const line = JSON.stringify(message) + "\n";
    const taken = await flood(child, line, counts);

    child.stdout.resume();
    wire.send({ method: "session/cancel", params: { sessionId } });
    const answers = () => wire.received.filter(({ id }) => id === "flood" || id === "turn");
    await until(() => answers().length === taken + 2, "an answer to each");
    if (message.method === "session/prompt")
      assert.match(JSON.stringify(answers()), /Too much is waiting/);
  });
}

scenario("a command's output does not pile up for a client that stops reading", async (world) => {
  world.configure(AUTO_SHELL);
  const editor = await Editor.open(world);
  await editor.run([sh("yes | head -c 20M")]);
  const peak = () => statusOf(editor.child.pid, "VmHWM") * 1024;
  const before = peak();
  world.model.script = [sh("yes | head -c 200M; exec -a printed sleep 300")];
  editor.child.stdout.pause();
  const turn = editor.prompt("go");
  await until(() => processesOf(world).some(({ command }) => command.startsWith("printed")));
  // ASan holds on to what is freed.
  if (!process.env.GALLEY_SANITIZER) assert.ok(peak() - before < 20 * MIB);
  editor.child.stdout.resume();
  await editor.cancel();
  assert.equal(await turn, "cancelled");
});

function killAll(processes) {
  for (const { pid } of processes) {
    try {
      process.kill(pid, "SIGKILL");
    } catch (error) {
      assert.equal(error.code, "ESRCH");
    }
  }
}

async function killAndCheck(world, { child }) {
  world.cleanups.push(() => killAll(processesOf(world)));
  child.kill("SIGKILL");
  const assertGone = (find) =>
    until(() => find().length === 0).catch(() => assert.deepEqual(find(), []));
  await assertGone(() => [...processesOf(world), ...mountsOf(world)]);
}

scenario("SIGKILL leaves no process and no mount, however they were started", async (world) => {
  const env = { QUIRK: "stubborn", LOG: "" };
  world.configure(
    AUTO_SHELL +
      stdio(world, "outside", { env }) +
      `[mcp.inside]\ncommand = "bash"\nargs = ["-c", "exec -a confined sleep 300"]\nsandbox = true\n`,
  );
  const editor = await Editor.open(world);
  const family = (name) =>
    `trap '' HUP TERM; setsid -f bash -c 'exec -a ${name}-daemon sleep 300'; exec -a ${name} sleep 300`;
  world.model.script = [sh(family("background"), { background: true }), sh(family("foreground"))];
  editor.prompt("go").catch(() => {});
  const names = ["background", "background-daemon", "foreground", "foreground-daemon", "confined"];
  const isRunning = (name) => processesOf(world).some(({ command }) => command.startsWith(name));
  await until(() => [...names, process.execPath].every((name) => isRunning(`${name} `)));
  if (MACHINE !== "landlock") assert.notDeepEqual(mountsOf(world), []);
  await killAndCheck(world, editor);
});

scenario("SIGKILL leaves no process where Galley has no namespaces", async (world) => {
  if (!MACHINE) withoutNetworkNamespaces(world);
  world.configure(AUTO_SHELL);
  const editor = await Editor.open(world);
  await editor.run([
    sh("setsid -f bash -c 'exec -a daemon sleep 300'; sleep 300", { background: true }),
  ]);
  await until(() => processesOf(world).some(({ command }) => command.startsWith("daemon ")));
  await killAndCheck(world, editor);
});

scenario("SIGKILL while commands are starting leaves none of them", async (world) => {
  world.configure(AUTO_SHELL);
  const random = seeded(1);
  for (let kill = 0; kill < Number(process.env.GALLEY_KILLS ?? 5); kill++) {
    const editor = await Editor.open(world);
    const calls = Array(8).fill(sh("sleep 300", { background: true }).calls[0]);
    world.model.script = [{ calls }];
    editor.prompt("go").catch(() => {});
    await until(() => world.model.script.length === 0);
    await sleep(random(60));
    await killAndCheck(world, editor);
  }
});
