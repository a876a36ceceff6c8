// What only the VM has. Run it with GALLEY_TEST_MACHINE=vm.
import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import { withoutPrograms, withoutUserNamespaces } from "../e2e/support/machines.js";
import { VM_FOLDER } from "../e2e/support/vm.js";
import { read, scenario, sh } from "../e2e/support/world.js";
import { serveArchive } from "./debian-archive.js";

const OK = "[exit status 0]";

/** Returns the error of a command that must not run, in the VM or anywhere else. */
async function refusal(world, ...options) {
  const command = ["sh", "-c", "echo ran"];
  const { status, stdout, stderr } = await world.attempt("sandbox", ...options, "--", ...command);
  assert.notEqual(status, 0);
  assert.equal(stdout, "");
  return stderr;
}

scenario("the agent is unprivileged, on its own kernel, with no network card", async (world) => {
  world.configure("[sandbox]\ncpus = 1\nmemory_mb = 300\n");
  const [boot, status, unshare, cards, processors, memory, disks] = await world.run([
    sh("cat /proc/sys/kernel/random/boot_id"),
    sh("id; grep -E '^(Cap|NoNewPrivs)' /proc/self/status"),
    sh("unshare --user --map-root-user id"),
    sh("ls /sys/class/net"),
    sh("grep -c ^processor /proc/cpuinfo"),
    sh("grep MemTotal /proc/meminfo"),
    sh("head -c1 /dev/vda; head -c1 /dev/vport*p1"),
  ]);
  assert.match(boot, /^[0-9a-f-]{36}\n/);
  assert.ok(!boot.includes(fs.readFileSync("/proc/sys/kernel/random/boot_id", "utf8")));
  assert.match(status, /^uid=1000\(agent\) gid=1000\(agent\) groups=1000\(agent\)\n/);
  assert.match(status, /\n(Cap\w+:\t0{16}\n){5}NoNewPrivs:\t1\n/);
  assert.match(unshare, /unshare failed/);
  assert.equal(cards, `lo\n${OK}`);
  assert.equal(processors, `1\n${OK}`);
  const mebibytes = Number(memory.match(/\d+/)[0]) / 1024;
  assert.ok(mebibytes > 300 && mebibytes < 520, memory);
  assert.equal(disks.match(/Permission denied/g).length, 2);
});

scenario("apt installs a package, which stays when the system is replaced", async (world) => {
  const host = await serveArchive(world, "chown root:adm /usr/bin/greeter");
  world.configure(`[sandbox]\nallow_hosts = ["${host}"]\n`);
  const [, installed] = await world.run([
    sh(`echo 'deb [trusted=yes] http://${host}/ ./' > /etc/apt/sources.list`),
    sh("apt-get update && apt-get install -y greeter"),
  ]);
  assert.ok(installed.includes(OK), installed);
  assert.match(world.lastRequest(), /Commands run in a Debian VM/);
  world.save(`${VM_FOLDER}/root.squashfs`, "another system");
  assert.equal((await world.run([sh("greeter")], "-c")).at(-1), `hello\n${OK}`);
});

scenario("the VM's disk counts against the limit, and its system does not", async (world) => {
  world.configure("[sandbox]\ndisk_mb = 40\n");
  const writing = (size) => sh(`head -c ${size}M /dev/urandom > /opt/f; sync; sleep 3`);
  const [small, large] = await world.run([writing(20), writing(100)]);
  assert.equal(small, OK);
  assert.match(large, /sandbox\.disk_mb/);
});

scenario("temporary files, FIFOs and git work as on a local disk", async (world) => {
  world.commit({ f: "old\n" });
  const [unlinked, fifo, git, , scratch, home] = await world.run([
    sh('file=$(mktemp); exec 3<>"$file"; rm "$file"; echo abc >&3; stat -c %s - <&3'),
    sh("mkfifo /tmp/fifo; echo through > /tmp/fifo & cat /tmp/fifo; wait"),
    sh("echo new > f; git commit -qam second && git gc -q && git log --format=%s"),
    sh('echo scratch > "$TMPDIR/note"; echo private > ~/note'),
    read("$TMPDIR/note"),
    read("~/note"),
  ]);
  assert.equal(unlinked, `4\n${OK}`);
  assert.equal(fifo, `through\n${OK}`);
  assert.match(git, /^second\nstart\n\[exit status 0\]/);
  assert.match(scratch, /^\W*1\W+scratch$/m);
  assert.match(home, /^\W*1\W+private$/m);
});

scenario("a missing system or program is an error that names the fix", async (world) => {
  fs.rmSync(world.path(`${VM_FOLDER}/kernel`));
  assert.match(await refusal(world), /no system to boot.*Run: galley build-vm/);
  const doctor = await world.attempt("doctor", "--json");
  assert.equal(doctor.status, 1);
  assert.match(doctor.stdout, /galley build-vm/);
  withoutPrograms(world, "qemu-system-x86_64", "mksquashfs");
  assert.match(await refusal(world), /sudo apt install qemu-system-x86/);
  assert.match((await world.attempt("build-vm")).stderr, /sudo apt install.* squashfs-tools/);
  assert.match((await world.attempt("build-vm", "a b")).stderr, /"a b" is not the name of/);
});

scenario("a VM that cannot start is an error that names the fix", async (world) => {
  const tooMuch = `sandbox.memory_mb=${Math.ceil(os.totalmem() / 2 ** 20) * 20}`;
  assert.match(await refusal(world, "--set", tooMuch), /Set sandbox\.memory_mb/);
  world.save(`${VM_FOLDER}/root.squashfs`, "damaged".repeat(1024));
  assert.match(await refusal(world), /run: galley build-vm/);
  withoutUserNamespaces(world);
  assert.match(await refusal(world), /needs user namespaces/);
});

scenario("a damaged disk is named, and deleting it keeps the draft", async (world) => {
  await world.run([sh("echo kept > f")]);
  const disk = world.sh("ls ~/.local/state/galley/drafts/*/machine/state/disk").trim();
  fs.writeFileSync(disk, Buffer.alloc(4096), { flag: "r+" });
  assert.ok((await world.run([sh("cat f")], "-c")).at(-1).includes(`damaged. Delete ${disk}`));
  fs.rmSync(disk);
  assert.equal((await world.run([sh("cat f")], "-c")).at(-1), `kept\n${OK}`);
});
