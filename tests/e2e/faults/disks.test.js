// Landings on a disk that is full or read-only. This file runs in a mount namespace of its own.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { Adapter } from "../support/adapter.js";
import { scenario, sh } from "../support/world.js";

if (!process.env.GALLEY_TEST_MOUNTS) {
  const again = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const { status } = spawnSync("unshare", ["--map-root-user", "--mount", ...again], {
    stdio: "inherit",
    env: { ...process.env, GALLEY_TEST_MOUNTS: "private" },
  });
  process.exit(status ?? 1);
}

const KIB = 1024;
const CHANGE = `rm gone; head -c 1K /dev/zero | tr '\\0' n > a
  for f in b sub/c sub/d; do head -c 96K /dev/zero | tr '\\0' n > $f; done`;

function mountSmallDisk(world, folder) {
  world.sh(`mkdir -p ${folder}; mount -t tmpfs -o size=8m small ${folder}`);
  world.cleanups.push(() => world.sh(`umount --lazy ${folder}`, { cwd: "/" }));
}

function leaveFree(folder, bytes) {
  fs.rmSync(`${folder}/filler`, { force: true });
  const { bavail, bsize } = fs.statfsSync(folder);
  fs.writeFileSync(`${folder}/filler`, Buffer.alloc(Math.max(bavail * bsize - bytes, 0), 1));
}

/** Makes the project's files, and returns them as they are and as CHANGE leaves them. */
function prepare(world) {
  const create = "mkdir -p sub; for f in a b sub/c gone; do seq 9000 > $f; done";
  world.sh(`${create}; ${CHANGE}`);
  const changed = world.snapshot();
  world.sh(`rm -r a b sub; ${create}`);
  return { original: world.snapshot(), changed };
}

function assertEachFileWhole(world, { original, changed }) {
  const found = world.snapshot();
  for (const name of Object.keys({ ...original, ...changed, ...found }))
    assert.ok([original[name], changed[name]].includes(found[name]), `${name} is neither version`);
}

/** Lands with more room each time, so that each write on the way is the one that fails. */
async function landAsRoomGrows(world, disk, step) {
  const versions = prepare(world);
  await world.run([sh(CHANGE)]);
  const messages = [];
  for (let free = 0; ; free += step) {
    leaveFree(disk, free);
    const { status, stderr } = await world.attempt("land");
    assertEachFileWhole(world, versions);
    if (status === 0) break;
    assert.equal(status, 1, stderr);
    assert.deepEqual(world.snapshot(), versions.original, stderr);
    assert.match(stderr, /No space left on device|Is its disk full/);
    messages.push(stderr);
  }
  fs.rmSync(`${disk}/filler`);
  assert.deepEqual(world.snapshot(), versions.changed);
  assert.equal((await world.galley("diff")).stdout, "");
  await world.galley("undo");
  assert.deepEqual(world.snapshot(), versions.original);
  return messages.join("");
}

scenario("on the project's full disk each file stays whole, and lands later", async (world) => {
  const disk = world.path("~/w");
  mountSmallDisk(world, disk);
  fs.mkdirSync(world.project);
  const messages = await landAsRoomGrows(world, disk, 24 * KIB);
  assert.doesNotMatch(messages, /rolling it back failed/);
  assert.match(messages, /Nothing landed: cannot write .*sub\/d: No space left on device/);
});

scenario("on the state's full disk each file stays whole, and lands later", async (world) => {
  const disk = (world.env.XDG_STATE_HOME = world.path("~/state"));
  mountSmallDisk(world, disk);
  assert.match(await landAsRoomGrows(world, disk, 8 * KIB), /Is its disk full\?/);
});

/** Each of these starts from the state that the one before it leaves. */
const COMMANDS = [
  ["land", "original", "changed"],
  ["undo", "changed", "original"],
  ["redo", "original", "changed"],
];

scenario("whenever the state's disk fills, the status says what happened", async (world) => {
  const disk = (world.env.XDG_STATE_HOME = world.path("~/state"));
  mountSmallDisk(world, disk);
  const versions = prepare(world);
  await world.run([sh(CHANGE)]);
  let remarks = "";
  for (const [command, before, after] of COMMANDS) {
    for (let free = 0, status = 1; status !== 0; free += 4 * KIB) {
      leaveFree(disk, free);
      const result = await world.attempt(command);
      const text = result.stdout + result.stderr;
      status = result.status;
      assert.deepEqual(world.snapshot(), versions[status === 0 ? after : before], text);
      assert.doesNotMatch(text, /libgit2|try again/i);
      if (status === 0) remarks += text;
      else assert.match(text, /No space left on device|Is its disk full/);
    }
  }
  assert.match(remarks, /That is done as reported, but .*(No space left|Is its disk full)/);
  fs.rmSync(`${disk}/filler`);
  await world.galley("undo");
  assert.deepEqual(world.snapshot(), versions.original);
});

scenario("on the state's full disk, a command that lands unasked says if it has", async (world) => {
  const disk = (world.env.XDG_STATE_HOME = world.path("~/state"));
  mountSmallDisk(world, disk);
  world.write("f", "old\n");
  for (let free = 0, status = 1; status !== 0; free += 8 * KIB) {
    world.sh(`rm -rf ${disk}/filler ${disk}/galley`);
    await world.galley("sessions");
    leaveFree(disk, free);
    const result = await world.attempt("sandbox", "--", "sh", "-c", "echo new > f");
    status = result.status;
    assert.equal(world.read("f"), status === 0 ? "new\n" : "old\n", result.stderr);
    if (status !== 0) assert.match(result.stderr, /No\sspace\sleft|Is\sits\sdisk\sfull|no\sroom/);
  }
});

scenario("output that the state's disk has no room to keep is still discarded", async (world) => {
  const disk = (world.env.XDG_STATE_HOME = world.path("~/state"));
  mountSmallDisk(world, disk);
  world.commit({ ".gitignore": "out/\n" });
  await world.run([sh("mkdir out; head -c 5M /dev/zero > out/o")]);
  const { stdout, stderr } = await world.galley("discard");
  assert.match(stdout, /Dropped 1 change/);
  assert.match(stderr, /out cannot be brought back: the disk has too little room/);
});

for (const [kind, name, cause] of [
  ["file", "sub/c", /sub\/c: Device or resource busy/],
  ["folder", "sub", /sub\/c: Read-only file system/],
]) {
  scenario(`a ${kind} that is mounted read-only undoes the landing`, async (world) => {
    const { original, changed } = prepare(world);
    const adapter = await Adapter.open(world);
    await adapter.run([sh(CHANGE)]);
    const acceptAll = () =>
      adapter.request("_galley/decide", {
        decisions: [...adapter.changes.values()].map(({ id, revision }) => ({
          id,
          revision,
          verdict: "accept",
        })),
      });
    world.sh(`mount --bind -o ro ${name} ${name}`);
    try {
      await assert.rejects(acceptAll(), cause);
      assert.deepEqual(world.snapshot(), original);
    } finally {
      world.sh(`umount ${name}`);
    }
    await acceptAll();
    assert.deepEqual(world.snapshot(), changed);
  });
}
