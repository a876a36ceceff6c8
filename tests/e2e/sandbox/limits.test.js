// Every hog here is bounded in itself, and then waits to be stopped.
import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import { Adapter } from "../support/adapter.js";
import { Editor } from "../support/editor.js";
import { withoutUserNamespaces, withSmallDisk } from "../support/machines.js";
import { call, processesWith, scenario, sh, until } from "../support/world.js";

const MIB = 2 ** 20;
const SHELL = '[permissions]\nshell = "auto"\n';
const python = (code) => `python3 -c 'import mmap, os, threading, time\n${code}'`;
const holding = (mebibytes) =>
  python(`held = b"x" * (${mebibytes} << 20); print("ready", flush=True); time.sleep(300)`);
const inBackground = (command) => sh(command, { background: true });
const outputOf = (id) => call("shell_output", { id, wait_s: 60 });
const STILL_RUNS = /running in the background/;

async function open(world, limits) {
  world.configure(`${SHELL}[sandbox]\n${limits}\n`);
  return Adapter.open(world);
}

/** Starts a background command that prints `ready`, and waits for that. */
async function startServer(adapter, command, id = 1) {
  let [result] = await adapter.run([inBackground(command)]);
  while (!result.includes("ready")) {
    assert.match(result, STILL_RUNS);
    [result] = await adapter.run([outputOf(id)]);
  }
}

function noticesOf(adapter) {
  const updates = adapter.sent("session/update").map(({ update }) => update);
  const notices = updates.filter((update) => update._meta?.galley?.voice === "notice");
  return notices.map(({ content }) => content.text).join("\n");
}

scenario("the limits are on by default, and /tools shows them", async (world) => {
  const editor = await Editor.open(world);
  await editor.prompt("/tools");
  const shown = (pattern) => Number(editor.text().match(pattern)[1]);
  const memory = shown(/memory: 0 bytes of ([\d.]+) GiB \(sandbox.memory_mb\)/) * 1024 * MIB;
  assert.ok(memory > 0 && memory < os.totalmem() * 0.8);
  assert.ok(shown(/processes: 0 of (\d+) \(sandbox.processes\)/) > 500);
  assert.ok(shown(/disk: 0 bytes of ([\d.]+) GiB \(sandbox.disk_mb\)/) >= 1);

  world.configure("[sandbox]\nmemory_mb = 0\nprocesses = 0\ndisk_mb = 0\n");
  const unlimited = await Editor.open(world);
  await unlimited.prompt("/tools");
  assert.equal(unlimited.text().match(/and no limit/g).length, 3);
});

scenario("processes and threads count together, and a server is spared", async (world) => {
  const adapter = await open(world, "processes = 60");
  await startServer(adapter, "for i in {1..35}; do sleep 300 & done; echo ready; wait");
  const marker = `forked-${process.pid}`;
  const thread = "threading.Thread(target=time.sleep, args=[300]).start()";
  const [daemons, threads, few, server] = await adapter.run([
    sh(`for i in {1..30}; do setsid -f bash -c 'exec -a ${marker} sleep 300'; done; sleep 300`),
    sh(python(`for _ in range(30): ${thread}`)),
    sh("for i in {1..5}; do sleep 0.2 & done; wait"),
    call("shell_output", { id: 1 }),
  ]);
  const message = /60 processes and threads.* Others held 3\d\..* sandbox\.processes/;
  for (const result of [daemons, threads]) assert.match(result, message);
  assert.match(daemons, /\[stopped at a limit\]$/);
  assert.deepEqual(processesWith(marker), []);
  assert.equal(few, "[exit status 0]");
  assert.match(server, STILL_RUNS);
  assert.match(noticesOf(adapter), /Stopped `for i in.*sandbox\.processes/);
});

scenario("a tree of forks that keeps branching is stopped whole", async (world) => {
  const adapter = await open(world, "processes = 50");
  const marker = `branching-${process.pid}`;
  const branch = "f() { (($1)) && { f $(($1 - 1)) & f $(($1 - 1)) & }; sleep 300; }; f 7";
  const [result] = await adapter.run([sh(`${branch} # ${marker}`)]);
  assert.match(result, /50 processes and threads/);
  assert.deepEqual(processesWith(marker), []);
});

scenario("memory counts together, and a larger server is spared", async (world) => {
  const adapter = await open(world, "memory_mb = 150");
  await startServer(adapter, holding(90));
  const [hog, sharing, reserving, server] = await adapter.run([
    sh(`${holding(30)} & ${holding(30)} & wait`),
    sh(python('held = b"x" * (25 << 20); os.fork(); os.fork(); time.sleep(0.3)')),
    sh(python("space = mmap.mmap(-1, 1 << 30, mmap.MAP_PRIVATE); time.sleep(0.2)")),
    call("shell_output", { id: 1 }),
  ]);
  assert.match(hog, /150 MiB of memory.* Others held (9|10)\d MiB\..* sandbox\.memory_mb/);
  assert.match(sharing, /^\[exit status 0\]/);
  assert.equal(reserving, "[exit status 0]");
  assert.match(server, STILL_RUNS);
});

scenario("files in memory count as memory", async (world) => {
  // Under Landlock, commands write the machine's own /dev/shm.
  const others = world.launcher.splice(0);
  withSmallDisk(world, "/dev/shm", "200m");
  world.launcher.push(...others);
  const adapter = await open(world, "memory_mb = 50");
  // The sizes differ, since the watchdog looks when the machine's total of such files changes.
  const unnamed = 'f = os.memfd_create("f")\nfor _ in range(120): os.write(f, bytes(1 << 20))';
  const results = await adapter.run([
    sh("for i in {1..8}; do head -c 10M /dev/zero > /dev/shm/$i; done; sleep 300"),
    sh(python(`${unnamed}\ntime.sleep(300)`)),
  ]);
  for (const result of results) assert.match(result, /50 MiB of memory/);
});

scenario("the user and the model hear of a background hog and of an MCP server", async (world) => {
  const server = `[mcp.hog]\ncommand = "bash"\nargs = ["-c", '''${holding(80)} >&2''']\nsandbox = true`;
  const adapter = await open(world, `memory_mb = 50\n${server}`);
  const [waited] = await adapter.run([call("mcp_wait", {})]);
  assert.match(waited, /hog: failed[^]*50 MiB of memory/);
  await adapter.run([inBackground(`until [ -e go ]; do sleep 0.05; done; ${holding(80)}`)]);
  await adapter.run([call("file_write", { path: "go", content: "" })]);
  await until(() => /Stopped `until .*sandbox\.memory_mb/.test(noticesOf(adapter)));
  assert.match(noticesOf(adapter), /Stopped `bash`/);
  await adapter.run([]);
  assert.match(world.lastRequest(), /Stopped `until .*50 MiB of memory/);
});

scenario("galley sandbox names the limit, and fails", async (world) => {
  const limit = ["--set", "sandbox.memory_mb=40"];
  const { status, stderr } = await world.attempt(
    "sandbox",
    ...limit,
    "--",
    "sh",
    "-c",
    holding(60),
  );
  assert.equal(status, 137);
  assert.match(stderr, /galley: Commands may together use 40 MiB of memory/);
});

scenario("the default follows the machine, whose last memory is kept free", async (world) => {
  const describe = (available) =>
    world.write("~/meminfo", `MemTotal: 409600 kB\nMemAvailable: ${available} kB\n`);
  describe(300_000);
  const cover = `mount --bind '${world.path("~/meminfo")}' /proc/meminfo && exec "$@"`;
  world.launcher = ["unshare", "--map-current-user", "--keep-caps", "--mount"];
  world.launcher.push("sh", "-c", cover, "sh");
  // Bubblewrap cannot mount a /proc where part of the machine's is covered.
  withoutUserNamespaces(world);
  const adapter = await open(world, "");
  const [large] = await adapter.run([sh(holding(320))]);
  assert.match(large, /300 MiB of memory/);
  describe(10_000);
  const [small, growing] = await adapter.run([sh("sleep 0.2"), sh(holding(40))]);
  assert.equal(small, "[exit status 0]");
  assert.match(growing, /machine had almost no memory left/);
});

/** Gives Galley's state a volume that nobody else writes, and returns its path for the test. */
async function openOnSmallDisk(world, limits) {
  const others = world.launcher.splice(0);
  withSmallDisk(world, "~/.local/state", "200m");
  world.launcher.push(...others);
  world.commit({ ".gitignore": "out*\n" });
  const adapter = await open(world, limits);
  return [adapter, `/proc/${adapter.child.pid}/root${world.path("~/.local/state")}`];
}

const writing = (mebibytes, path) => `head -c ${mebibytes}M /dev/urandom > ${path}`;

scenario("the draft, the temp folder and the caches share the disk limit", async (world) => {
  const [adapter] = await openOnSmallDisk(world, "disk_mb = 40");
  await startServer(adapter, "echo ready; while sleep 0.02; do echo line >> out.log; done");
  const cache = '"${XDG_CACHE_HOME:-$HOME/.cache}"';
  const [first, second, third, reading, removing, again, server] = await adapter.run([
    sh(writing(15, "out")),
    sh(writing(15, '"$TMPDIR/big"')),
    sh(`mkdir -p ${cache}; ${writing(30, `${cache}/big`)}; sleep 300`),
    sh("sleep 0.2; echo small > out.txt"),
    sh(`rm out "$TMPDIR/big" ${cache}/big`),
    sh(writing(30, "out")),
    call("shell_output", { id: 1 }),
  ]);
  assert.match(third, /write 40 MiB to the disk.* sandbox\.disk_mb/);
  for (const result of [first, second, reading, removing, again])
    assert.equal(result, "[exit status 0]");
  assert.match(server, STILL_RUNS);
});

scenario("a deleted file that is still open counts", async (world) => {
  const [adapter] = await openOnSmallDisk(world, "disk_mb = 20");
  const script = "exec 3> out; rm out; head -c 50M /dev/zero >&3; sleep 300";
  assert.match((await adapter.run([sh(script)]))[0], /20 MiB to the disk/);
});

scenario("space that fallocate took is given back, and no data is lost", async (world) => {
  const [adapter, volume] = await openOnSmallDisk(world, "");
  const free = () => fs.statfsSync(volume).bavail * fs.statfsSync(volume).bsize;
  const size = Math.floor(free() / MIB) - 5;
  const [filling, kept] = await adapter.run([
    sh(`echo mine > out; fallocate -l ${size}M out`),
    sh("head -n 1 out"),
  ]);
  assert.match(filling, /disk was almost full/);
  assert.equal(kept, "mine\n[exit status 0]");
  assert.ok(free() > 150 * MIB);
});

scenario("a disk that another program fills stops only who goes on writing", async (world) => {
  const [adapter, volume] = await openOnSmallDisk(world, "disk_mb = 24");
  await adapter.run([sh(writing(10, "out"))]);
  await startServer(adapter, "echo ready; while sleep 0.02; do echo line >> out.log; done");
  const { bavail, bsize } = fs.statfsSync(volume);
  fs.writeFileSync(`${volume}/other`, Buffer.alloc(bavail * bsize - 9 * MIB));
  const [innocent, writer, removing, server] = await adapter.run([
    sh("sleep 0.2; echo small > out.txt"),
    sh(`${writing(7, "out.more")}; sleep 300`),
    sh("rm out out.more"),
    call("shell_output", { id: 1 }),
  ]);
  assert.deepEqual([innocent, removing], ["[exit status 0]", "[exit status 0]"]);
  assert.match(writer, /disk was almost full/);
  assert.match(server, STILL_RUNS);
});

scenario("an editor and /tools follow what commands use", async (world) => {
  const adapter = await open(world, "memory_mb = 500\nprocesses = 100\ndisk_mb = 300");
  const latest = () => adapter.sent("_galley/resources").at(-1);
  await until(latest);
  assert.deepEqual(latest(), {
    sessionId: adapter.sessionId,
    memory: { used: 0, limit: 500 * MIB },
    processes: { used: 0, limit: 100 },
    disk: { used: 0, limit: 300 * MIB },
  });
  await startServer(adapter, `${writing(3, '"$TMPDIR/f"')}; ${holding(40)}`);
  await until(() => latest().memory.used > 40 * MIB && latest().disk.used >= 3 * MIB);
  assert.ok(latest().memory.used < 60 * MIB && latest().disk.used < 4 * MIB);
  await adapter.prompt("/tools");
  assert.match(
    adapter
      .sent("session/update")
      .map(({ update }) => update.content?.text)
      .join(""),
    /memory: [45]\d\.\d MiB of 500.0 MiB.*\n.*processes: [1-3] of 100.*\n.*disk: 3\.\d MiB of 300/,
  );
  await adapter.request("_galley/stopTask", { id: "1" });
  await until(() => latest().processes.used === 0);
});
