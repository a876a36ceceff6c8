// Under bubblewrap, commands start from a launcher that keeps their mounts. Each must still find
// just what a new bubblewrap would have shown it.
import assert from "node:assert/strict";
import fs from "node:fs";
import { mountsOf, processesOf, statusOf } from "../../endurance/usage.js";
import { Editor } from "../support/editor.js";
import * as machines from "../support/machines.js";
import { belowFilter } from "../support/seccomp.js";
import { after, IS_ROOT, MACHINE, processesWith, scenario, sh, until } from "../support/world.js";

const AUTO_SHELL = '[permissions]\nshell = "auto"\n';
const OK = "[exit status 0]";
const launcherScenario = MACHINE && MACHINE !== "mirror" ? () => {} : scenario;

const bubblewrapsOf = (world) =>
  processesOf(world).filter(({ command }) => /^\S*bwrap /.test(command));
const pidsOf = (processes) => processes.map(({ pid }) => pid);

/** Adds the process ids of the waiting bubblewraps to `seen`, and then gives the reply. */
const noting = (world, seen, reply) => after(() => seen.push(pidsOf(bubblewrapsOf(world))), reply);

launcherScenario("commands share one bubblewrap, and leave nothing in it", async (world) => {
  const leave = "echo x > /dev/shm/left; echo x > /dev/left; ipcmk -Q; export LEFT=1; umask 077";
  const look = "ls -A /dev/shm /dev/pts; ls /dev/left; ipcs -q | grep -c 0x; echo $$ $LEFT; umask";
  const seen = [];
  const [before, , later] = await world.run([
    noting(world, seen, sh(look)),
    noting(world, seen, sh(`${leave}; ulimit -n 99; renice 5 1; sleep 300 &`)),
    noting(world, seen, sh(look)),
  ]);
  assert.deepEqual(seen[0], []);
  assert.equal(seen[1].length, 1);
  assert.deepEqual(seen[2], seen[1]);
  assert.match(before, /^\/dev\/pts:\nptmx\n\n\/dev\/shm:\n.*No such file.*\n0\n2\n/);
  assert.equal(later, before);
});

const REACH_FIRST_PROCESS = `
import ctypes, os
libc = ctypes.CDLL(None)
PTRACE_SEIZE, PIDFD_GETFD = 0x4206, 438
print("traced" if libc.ptrace(PTRACE_SEIZE, 1, 0, 0) == 0 else "not traced")
print([fd for fd in range(32) if libc.syscall(PIDFD_GETFD, os.pidfd_open(1), fd, 0) >= 0])
for name in "mem", "environ", "exe", "root/etc/passwd":
    try: open("/proc/1/" + name, "rb"); print("opened", name)
    except OSError: pass`;

for (const [name, makeMachine] of [
  ["a resident launcher", () => {}],
  ["a bubblewrap of its own", machines.withoutNetworkNamespaces],
]) {
  launcherScenario(`in ${name}, a command reaches no other process`, async (world) => {
    makeMachine(world);
    world.write("reach.py", REACH_FIRST_PROCESS);
    const [, listed, reached, signalled, capabilities, other] = await world.run([
      sh("echo x > /dev/shm/other; echo ready; sleep 300", { background: true }),
      sh("echo /proc/[0-9]* /dev/shm/*"),
      sh("python3 reach.py"),
      sh("for s in KILL STOP IO; do kill -$s 1; done; kill -KILL -1 2>/dev/null; echo alive"),
      sh("grep -h ^Cap /proc/1/status /proc/self/status | cut -f2 | sort -u"),
      { calls: [{ name: "shell_output", arguments: { id: 1 } }] },
    ]);
    assert.equal(listed, `/proc/1 /proc/2 /dev/shm/*\n${OK}`);
    assert.equal(reached, `not traced\n[]\n${OK}`);
    assert.equal(signalled, `alive\n${OK}`);
    const keepsFileRights = IS_ROOT && makeMachine !== machines.withoutNetworkNamespaces;
    assert.equal(capabilities, `${(keepsFileRights ? "b" : "").padStart(16, "0")}\n${OK}`);
    assert.match(other, /running in the background/);
  });
}

launcherScenario("a later command sees the machine's files as they are now", async (world) => {
  machines.withMount(world, "~/opt", "/opt");
  world.write("~/opt/tool", "old\n");
  world.write("~/opt/gone", "");
  const look = sh("cat /opt/tool /opt/new 2>/dev/null; ls /opt");
  const upgrade = (text) => () => {
    world.save("~/opt/tool", `${text}\n`);
    world.write("~/opt/new", "new\n");
    fs.rmSync(world.path("~/opt/gone"), { force: true });
  };
  const [first, second, , third] = await world.run([
    look,
    after(upgrade("second"), look),
    sh("exec 3< /opt/tool; echo open; sleep 300", { background: true }),
    after(upgrade("third"), look),
  ]);
  assert.equal(first, `old\ngone\ntool\n${OK}`);
  assert.equal(second, `second\nnew\nnew\ntool\n${OK}`);
  assert.equal(third, `third\nnew\nnew\ntool\n${OK}`);
});

launcherScenario("a shown file or folder that the user replaces is shown anew", async (world) => {
  world.write("~/file", "old\n");
  world.write("~/folder/file", "old\n");
  world.configure('[sandbox]\nreadable = ["~/file", "~/folder"]\n');
  const look = sh("cat ~/file ~/folder/file");
  const results = await world.run([
    look,
    after(() => world.save("~/file", "new\n"), look),
    after(() => world.sh("mv ~/folder ~/moved; mkdir ~/folder; echo new > ~/folder/file"), look),
  ]);
  assert.deepEqual(results, [`old\nold\n${OK}`, `new\nold\n${OK}`, `new\nnew\n${OK}`]);
});

launcherScenario("a hidden file stays hidden when it appears or is replaced", async (world) => {
  world.sh("mkdir ~/shown ~/out");
  const hidden = ["~/shown/key", "~/out/key", world.path("key")];
  world.configure(
    `[sandbox]\nreadable = ["~/shown"]\nwritable = ["~/out"]\nhide = ${JSON.stringify(hidden)}\n`,
  );
  const look = sh(`cat ${hidden.join(" ")} 2>/dev/null | wc -c`);
  const saveAll = () => hidden.forEach((file) => world.save(file, "hidden\n"));
  const results = await world.run([look, after(saveAll, look), after(saveAll, look)]);
  assert.deepEqual(results, Array(3).fill(`0\n${OK}`));
});

launcherScenario("a stand-in covers its file again when the user replaces that", async (world) => {
  const settings = "registry=https://npm.test/\n//npm.test/:_authToken=hunter2hunter2\n";
  world.write("~/shown/npmrc", settings);
  world.env.NPM_CONFIG_USERCONFIG = world.path("~/shown/npmrc");
  world.configure('[sandbox]\nreadable = ["~/shown"]\n');
  const look = sh("grep -c registry ~/shown/npmrc; ! grep -c hunter2 ~/shown/npmrc");
  const save = () => world.save("~/shown/npmrc", settings);
  const results = await world.run([look, after(save, look)]);
  for (const result of results) assert.match(result, /^1\n0\n\[exit status 0\]/);
});

launcherScenario("a path that one call was granted is gone for the next", async (world) => {
  world.write("~/other/file", "granted\n");
  world.configure(AUTO_SHELL);
  const editor = await Editor.open(world);
  editor.answer = () => "allow_once";
  const look = "cat ~/other/file";
  const [before, granted, later] = await editor.run([
    sh(look),
    sh(look, { allow_read: "~/other", reason: "To read it" }),
    sh(look),
  ]);
  assert.match(granted, /^granted\n/);
  for (const result of [before, later]) assert.match(result, /No such file/);
});

launcherScenario("a protected path is read-only and current, however it changes", async (world) => {
  world.commit();
  const look = sh("cat .claude/a .git/hooks/a; for f in .claude/b .git/hooks/b; do : > $f; done");
  const renew = (text) => () =>
    world.sh(`rm -rf .claude .git; git init -q; mkdir .claude
      echo ${text} | tee .claude/a > .git/hooks/a`);
  const [, first, second] = await world.run([
    sh("true"),
    after(renew("first"), look),
    after(renew("second"), look),
  ]);
  assert.match(first, /^first\nfirst\n(.*Read-only file system\n){2}/);
  assert.match(second, /^second\nsecond\n(.*Read-only file system\n){2}/);
});

launcherScenario("a command that only reads cannot write, after one that did", async (world) => {
  world.configure(AUTO_SHELL);
  const editor = await Editor.open(world);
  const write = async (mode, name) => {
    await editor.setMode(mode);
    return (await editor.run([sh(`touch ${name} && echo written`)])).at(-1);
  };
  assert.match(await write("bypass", "first"), /^written/);
  assert.match(await write("review", "second"), /Read-only file system/);
  assert.match(await write("bypass", "third"), /^written/);
});

launcherScenario("a later command sees a new mount of the machine, read-only", async (world) => {
  world.write("~/out/disk/file", "below\n");
  world.write("~/disk/file", "mounted\n");
  // With a mount below it, the folder gets no overlay, and so later mounts show through.
  machines.withMount(world, "~/first", "~/out/first");
  // The mount comes from inside Galley's own namespace, once the FIFO has been written.
  const [go, done] = [world.path("~/go"), world.path("~/done")];
  world.sh(`mkfifo '${go}' '${done}'`);
  const mount = `mount --bind '${world.path("~/disk")}' '${world.path("~/out/disk")}'`;
  const later = `setpriv --pdeathsig KILL sh -c "read -r _ < '${go}'; ${mount} > '${done}' 2>&1"`;
  const script = world.launcher.length - 2;
  const share = `mount --make-rshared / && { ${later} >&- 2>&- & }`;
  world.launcher[script] = `${share} && ${world.launcher[script]}`;
  world.configure('[sandbox]\nreadable = ["~/out"]\n');
  const look = sh("cat ~/out/disk/file; test ! -w ~/out/disk/file");
  const results = await world.run([
    look,
    after(() => assert.equal(world.sh(`echo > '${go}'; cat '${done}'`), ""), look),
  ]);
  assert.deepEqual(results, [`below\n${OK}`, `mounted\n${OK}`]);
});

launcherScenario("a launcher that has been killed is replaced", async (world) => {
  const killLauncher = async () => {
    const [{ pid: bubblewrap }] = bubblewrapsOf(world);
    const launcher = processesOf(world).find(({ pid }) => statusOf(pid, "PPid") === bubblewrap);
    process.kill(launcher.pid, "SIGKILL");
    await until(() => bubblewrapsOf(world).length === 0);
  };
  const results = await world.run([sh("echo 1"), after(killLauncher, sh("echo 2"))]);
  assert.deepEqual(results, [`1\n${OK}`, `2\n${OK}`]);
});

launcherScenario(
  "where a launcher may not mount, each command gets a bubblewrap",
  async (world) => {
    // Bubblewrap itself never makes PID, mount and IPC namespaces without one for the user.
    machines.asUser(world, 1000);
    belowFilter(world, "refuse_clone(0x28020011, 1)");
    const seen = [];
    const results = await world.run([sh("echo $$"), noting(world, seen, sh("echo $$"))]);
    assert.deepEqual(results, Array(2).fill(`2\n${OK}`));
    assert.deepEqual(seen, [[]]);
  },
);

launcherScenario(
  "an idle launcher ends, with its mounts, and so does a killed Galley's",
  async (world) => {
    world.configure(`${AUTO_SHELL}[sandbox]\nidle_timeout_s = 1\n`);
    const editor = await Editor.open(world);
    const isAlone = () => processesOf(world).every(({ pid }) => pid === editor.child.pid);
    const seen = [];
    await editor.run([sh("true"), noting(world, seen, sh("true"))]);
    assert.equal(seen[0].length, 1);
    await until(() => isAlone() && mountsOf(world).length === 0);

    const kill = () => editor.child.kill("SIGKILL");
    editor.run([sh("true"), after(kill, sh("true"))]).catch(() => {});
    await editor.child.closed;
    await until(() => processesOf(world).length + mountsOf(world).length === 0);
  },
);

launcherScenario(
  "a later command sees an upgrade of a file that bubblewrap runs",
  async (world) => {
    machines.withMount(world, "~/opt", "/opt");
    world.sh('mkdir -p ~/opt && cp "$(command -v bwrap)" ~/opt');
    world.env.PATH = `/opt:${world.env.PATH}`;
    const upgrade = () => world.sh("cd ~/opt; cp bwrap new; echo upgraded >> new; mv new bwrap");
    const look = sh("tail -c 9 /opt/bwrap | grep -c upgraded; true");
    const results = await world.run([look, after(upgrade, look)]);
    assert.deepEqual(results, [`0\n${OK}`, `1\n${OK}`]);
  },
);

const DIAL_OWN_SOCKET = `
import socket
server = socket.socket(socket.AF_UNIX)
server.bind("/dev/shm/own")
server.listen()
socket.socket(socket.AF_UNIX).connect("/dev/shm/own")`;

launcherScenario("a supervised command reaches its own socket in /dev/shm", async (world) => {
  // A writable folder has no overlay, so the supervisor judges each connection.
  world.sh("mkdir ~/out");
  world.configure('[sandbox]\nwritable = ["~/out"]\n');
  world.write("dial.py", DIAL_OWN_SOCKET);
  assert.deepEqual(await world.run([sh("python3 dial.py && echo dialled")]), [`dialled\n${OK}`]);
});

launcherScenario("a command that is too long to start says so", async (world) => {
  // Arguments and variables together may take a quarter of the stack's limit.
  world.launcher.push("/usr/bin/prlimit", `--stack=${4 * 1024 * 1024}`);
  for (const name of "ABCDEFGH") world.env[`LONG_${name}`] = "x".repeat(124_000);
  const results = await world.run([sh(`true ${"x".repeat(100_000)}`), sh("echo next")]);
  assert.match(results[0], /Argument list too long/);
  assert.equal(results[1], `next\n${OK}`);
});

launcherScenario("bubblewrap works where no program may start from memory", async (world) => {
  // This is how `vm.memfd_noexec = 2` answers a request for MFD_EXEC.
  belowFilter(world, 'refuse_flag(0x10, 13, b"memfd_create")');
  const look = sh("echo $$; find /dev -name 'galley*'");
  assert.deepEqual(await world.run([look]), [`2\n${OK}`]);
});

launcherScenario("a command that limits its process 1 still ends with Galley", async (world) => {
  machines.withoutNetworkNamespaces(world);
  world.configure(AUTO_SHELL);
  const editor = await Editor.open(world);
  const marker = `limited-${editor.child.pid}`;
  const limit = `prlimit --pid 1 --nofile=0:0 && echo ${marker}; sleep 300; true`;
  const [started] = await editor.run([sh(limit, { background: true })]);
  assert.match(started, /limited-/);
  assert.notEqual(processesWith(marker).length, 0);
  editor.child.kill("SIGKILL");
  await editor.child.closed;
  await until(() => processesWith(marker).length === 0);
});
