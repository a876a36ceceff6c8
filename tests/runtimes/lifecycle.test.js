// When a container or a VM starts, stops and is deleted. GALLEY_TEST_MACHINE names the runtime.
import assert from "node:assert/strict";
import fs from "node:fs";
import { Adapter } from "../e2e/support/adapter.js";
import { DONE, MACHINE, processesWith, scenario, sh, until } from "../e2e/support/world.js";

const MIB = 2 ** 20;
const DRAFTS = "~/.local/state/galley/drafts";
/** The first file is on the machine's disk, and the second lasts only while it runs. */
const MARK = sh("echo installed > /etc/mark && echo up > /dev/shm/mark");
const LOOK = sh("cat /etc/mark /dev/shm/mark 2>/dev/null; true");
const SERVER = '[mcp.silent]\ncommand = "/bin/sleep"\nargs = ["600"]\nsandbox = true\n';
const seen = (result) => result.match(/^(installed|up)$/gm) ?? [];

function open(world, sandbox = "", more = "") {
  world.configure(`[permissions]\nshell = "auto"\n[sandbox]\n${sandbox}\n${more}`);
  return Adapter.open(world);
}

/** The processes to which a world's executor is shown: those of a container, or QEMU. */
function processesInside(world) {
  const hasExecutor = (pid) => {
    try {
      const mounts = fs.readFileSync(`/proc/${pid}/mountinfo`, "utf8").split("\n");
      return mounts.some((line) => line.includes(world.top) && line.includes("/machine/executor"));
    } catch {
      return false;
    }
  };
  return fs.readdirSync("/proc").filter((pid) => /^\d+$/.test(pid) && hasExecutor(pid));
}

/** The same, with the programs that run them. */
function machineProcesses(world) {
  return [...processesInside(world), ...processesWith(world.path(DRAFTS))];
}

const keptMachines = (world) =>
  fs.readdirSync(world.path(DRAFTS)).filter((id) => world.exists(`${DRAFTS}/${id}/machine/state`));

const containers = (world) =>
  world.sh(`podman ps --all --format '{{.Labels}}' | grep -F '${world.top}' || true`);

async function lookIn(adapter, session) {
  const own = adapter.sessionId;
  adapter.sessionId = session.sessionId;
  const [result] = await adapter.run([LOOK]);
  adapter.sessionId = own;
  return seen(result);
}

async function answerTo(adapter, command) {
  const before = adapter.sent("session/update").length;
  await adapter.prompt(command);
  const updates = adapter.sent("session/update").slice(before);
  return updates.map(({ update }) => update.content?.text).join("");
}

scenario("a conversation shares its machine with its forks, and no other", async (world) => {
  const adapter = await open(world);
  assert.deepEqual(machineProcesses(world), [], "opening a session starts nothing");
  await adapter.run([MARK]);
  assert.deepEqual(await lookIn(adapter, adapter), ["installed", "up"]);
  const opening = { cwd: world.project, mcpServers: [] };
  const fork = await adapter.request("session/fork", opening);
  assert.deepEqual(await lookIn(adapter, fork), ["installed", "up"]);
  const other = await adapter.request("session/new", { ...opening, sessionId: undefined });
  assert.deepEqual(await lookIn(adapter, other), []);
});

scenario("side chats and reviews have the machine, which the last deletion ends", async (world) => {
  world.commit({ f: "old\n" });
  await world.run([MARK, sh("echo new > f")]);
  await until(() => machineProcesses(world).length === 0);
  assert.deepEqual(seen((await world.run([LOOK], "-c", "--side")).at(-1)), ["installed"]);
  world.model.script = [LOOK, DONE];
  await world.galley("review", "--draft", "--set", "permissions.shell=auto");
  assert.deepEqual(seen(world.results().at(-1)), ["installed"]);

  const sessions = await world.sessions();
  assert.ok(sessions.length > 1);
  for (const { id } of sessions) {
    assert.equal(keptMachines(world).length, 1);
    if (MACHINE === "container") assert.notEqual(containers(world), "");
    await world.galley("sessions", "delete", "--force", id);
  }
  assert.deepEqual(fs.readdirSync(world.path(DRAFTS)), []);
  if (MACHINE === "container") assert.equal(containers(world), "");
});

scenario("an idle machine stops, servers and all, and starts again as it was", async (world) => {
  const adapter = await open(world, "idle_timeout_s = 3", SERVER);
  await adapter.run([MARK, sh("sleep 600", { background: true }), sh("sleep 4")]);
  assert.notDeepEqual(machineProcesses(world), [], "a turn is not idleness");
  await until(() => machineProcesses(world).length === 0);
  assert.deepEqual(await lookIn(adapter, adapter), ["installed"]);
  assert.match(world.lastRequest(), /since the session was idle/);
});

scenario("a machine that a server has started stops too, without any prompt", async (world) => {
  await open(world, "idle_timeout_s = 2", SERVER);
  await until(() => processesInside(world).length > 0);
  await until(() => machineProcesses(world).length === 0);
});

scenario("a killed Galley leaves nothing running, and the machine can go on", async (world) => {
  const adapter = await open(world);
  await adapter.run([MARK, sh("sleep 600", { background: true }), sh("sleep 4")]);
  assert.notDeepEqual(machineProcesses(world), []);
  adapter.child.kill("SIGKILL");
  await until(() => machineProcesses(world).length === 0);
  assert.deepEqual(seen((await world.run([LOOK], "-c")).at(-1)), ["installed"]);
});

scenario("an editor and /tools show the limits with their use", async (world) => {
  const adapter = await open(world, "cpus = 1\nmemory_mb = 300");
  const latest = () => adapter.sent("_galley/resources").at(-1);
  await until(latest);
  assert.deepEqual(latest().cpu, { used: 0, limit: 100 });
  assert.match(await answerTo(adapter, "/tools"), /which starts with the next command/);

  const busy = "held=$(head -c 8000000 /dev/zero | tr '\\0' x); while :; do :; done";
  await adapter.run([sh(busy, { background: true })]);
  await until(() => latest().cpu.used > 5 && latest().memory.used > 7 * MIB);
  assert.equal(latest().memory.limit, 300 * MIB);
  assert.match(
    await answerTo(adapter, "/tools"),
    /is running:\n.*processors: 1, busy for (?!0\.0)[\d.]+ s.*\n.*memory: [\d.]+ MiB of 300.0 MiB/,
  );
  await adapter.request("_galley/stopTask", { id: "1" });
  await until(() => latest().cpu.used === 0 && latest().processes.used === 0);
});

scenario("doctor starts a machine, and leaves none behind", async (world) => {
  const { stdout } = await world.galley("doctor", "--json");
  const rows = stdout.trimEnd().split("\n").map(JSON.parse);
  const { found } = rows.find(({ check }) => check === "sandbox");
  assert.match(found, /^(container|vm) \(.*\), which started in [\d.]+ s$/);
  assert.deepEqual(machineProcesses(world), []);
  if (MACHINE === "container") assert.equal(containers(world), "");
});
