// A command reaches the session's own Unix sockets and no others, whenever those begin to listen.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import * as machines from "../support/machines.js";
import { belowFilter } from "../support/seccomp.js";
import { scenario, sh } from "../support/world.js";

const python = (code, options) => sh(`python3 - <<'END'\n${code}\nEND`, options);

/** Binds by relative paths, so that no table of the kernel says where the sockets are. */
const HOST_SERVER = `
import os, socket as s, sys
os.chdir(sys.argv[1])
stream, datagram = s.socket(s.AF_UNIX), s.socket(s.AF_UNIX, s.SOCK_DGRAM)
stream.bind("stream"); stream.listen(); datagram.bind("datagram")
os.mkfifo("fifo"); os.open("fifo", os.O_RDWR)
print("ready", flush=True); sys.stdin.read()`;

/** Returns a port. A connection to it ends once the host's sockets listen in `folder`. */
async function listenOnRequest(world, folder) {
  const trigger = net.createServer(async (client) => {
    const server = world.spawn("python3", ["-c", HOST_SERVER, world.path(folder)]);
    await once(server.stdout, "data");
    client.end();
  });
  await once(trigger.listen(0, "127.0.0.1"), "listening");
  world.cleanups.push(() => trigger.close());
  return trigger.address().port;
}

const tryLateSockets = (port, folder) => `
import os, socket as s
s.create_connection(("127.0.0.1", ${port})).recv(1)
print(*sorted(os.listdir("${folder}")))
stream, datagram = "${folder}/stream", "${folder}/datagram"
os.symlink(stream, "link")
ways = {
    "connect": lambda: s.socket(s.AF_UNIX).connect(stream),
    "link": lambda: s.socket(s.AF_UNIX).connect("link"),
    "datagram": lambda: s.socket(s.AF_UNIX, s.SOCK_DGRAM).connect(datagram),
    "sendto": lambda: s.socket(s.AF_UNIX, s.SOCK_DGRAM).sendto(b"x", datagram),
    "raw": lambda: s.socket(s.AF_UNIX, s.SOCK_RAW).sendto(b"x", datagram),
    "sendmsg": lambda: s.socketpair(s.AF_UNIX, s.SOCK_DGRAM)[0].sendmsg([b"x"], [], 0, datagram),
    "fifo": lambda: os.open("${folder}/fifo", os.O_WRONLY | os.O_NONBLOCK),
}
for name, way in ways.items():
    try: way(); print("reached:", name)
    except OSError: pass`;

const SEEN = "datagram fifo stream\n";

const beforeLinux519 = (world) => belowFilter(world, "refuse_flag(32, 22)");
const belowAnotherSupervisor = (world) => belowFilter(world, "refuse_flag(8, 16)");

const MACHINES = [
  ["bubblewrap", () => {}],
  ["bubblewrap without a network namespace", machines.withoutNetworkNamespaces],
  ["Landlock", machines.withoutUserNamespaces],
];

for (const [name, makeMachine] of MACHINES) {
  scenario(`under ${name}, a late socket in a system folder is out of reach`, async (world) => {
    machines.withMount(world, "~/opt", "/opt");
    makeMachine(world);
    const port = await listenOnRequest(world, "~/opt");
    world.configure(`[sandbox]\nlocal_ports = [${port}]\n`);
    const [result] = await world.run([python(tryLateSockets(port, "/opt"))]);
    const fifo = makeMachine === machines.withoutNetworkNamespaces ? "reached: fifo\n" : "";
    assert.equal(result, `${SEEN}${fifo}[exit status 0]`);
  });

  scenario(`under ${name}, so is one in a writable folder, unless it is listed`, async (world) => {
    fs.mkdirSync(world.path("~/out"));
    const listed = net.createServer((client) => client.end("hello"));
    await once(listed.listen(world.path("~/listed")), "listening");
    world.cleanups.push(() => listed.close());
    const port = await listenOnRequest(world, "~/out");
    world.configure(`[sandbox]\nlocal_ports = [${port}]\nwritable = ["~/out", "~/listed"]\n`);
    makeMachine(world);
    const [late, allowed] = await world.run([
      python(tryLateSockets(port, world.path("~/out"))),
      python(`import socket as s
c = s.socket(s.AF_UNIX); c.connect("${world.path("~/listed")}"); print(c.recv(9))`),
    ]);
    assert.equal(late, `${SEEN}reached: fifo\n[exit status 0]`);
    assert.match(allowed, /^b'hello'\n\[exit status 0\]/);
  });
}

for (const [name, makeMachine] of [...MACHINES, ["Linux before 5.19", beforeLinux519]]) {
  scenario(`under ${name}, one command reaches another's sockets`, async (world) => {
    fs.mkdirSync(world.path("~/out"));
    world.configure('[sandbox]\nwritable = ["~/out"]\n');
    makeMachine(world);
    const setUp = `import os, socket as s, time
paths = ["own", os.environ["TMPDIR"] + "/own", os.path.expanduser("~/own")]`;
    const [, result] = await world.run([
      python(
        `${setUp}
servers = [s.socket(s.AF_UNIX) for _ in paths]
try:
    for server, path in zip(servers, paths):
        os.chdir(os.path.dirname(path) or "."); server.bind("own"); server.listen()
finally: open(paths[1] + ".ready", "w")
for server in servers: server.accept()[0].send(b"!")
time.sleep(300)`,
        { background: true },
      ),
      python(`${setUp}
while not os.path.exists(paths[1] + ".ready"): time.sleep(0.02)
for path in paths:
    os.chdir(os.path.dirname(path) or ".")
    client = s.socket(s.AF_UNIX); client.connect("own"); print(client.recv(1))`),
    ]);
    assert.match(result, /^(b'!'\n){3}\[exit status 0\]/);
  });
}

scenario("by default, a command's own sockets are left to the kernel", async (world) => {
  const [result] = await world.run([
    python(`import os, socket as s, struct
for address in "stream", "/tmp/stream", "\\0stream":
    server, client = s.socket(s.AF_UNIX), s.socket(s.AF_UNIX)
    server.bind(address); server.listen(); client.connect(address)
    peer = server.accept()[0].getsockopt(s.SOL_SOCKET, s.SO_PEERCRED, 12)
    print(struct.unpack("3i", peer) == (os.getpid(), os.getuid(), os.getgid()))
server, client = s.socket(s.AF_UNIX, s.SOCK_DGRAM), s.socket(s.AF_UNIX, s.SOCK_DGRAM)
server.bind("/tmp/datagram"); client.sendmsg([b"sent"], [], 0, "/tmp/datagram")
print(server.recv(9))`),
  ]);
  assert.equal(result, "True\nTrue\nTrue\nb'sent'\n[exit status 0]");
});

for (const background of [false, true]) {
  const kind = background ? "background command" : "command";
  scenario(`a ${kind} reaches no late socket in a readable folder`, async (world) => {
    fs.mkdirSync(world.path("~/lib"));
    const port = await listenOnRequest(world, "~/lib");
    world.configure(`[sandbox]\nlocal_ports = [${port}]\nreadable = ["~/lib"]\n`);
    // One that keeps running must also notice a file that it has missed before.
    const look = background ? `import os; os.path.exists("${world.path("~/lib/fifo")}")` : "";
    world.write("try.py", look + tryLateSockets(port, world.path("~/lib")));
    const [, result] = await world.run([
      sh("python3 try.py > /tmp/part 2>&1; mv /tmp/part /tmp/log", { background }),
      sh("until [ -e /tmp/log ]; do sleep 0.02; done; cat /tmp/log"),
    ]);
    assert.equal(result, `${SEEN}${background ? "reached: fifo\n" : ""}[exit status 0]`);
  });
}

scenario("a mount below a system folder opens no way to a socket", async (world) => {
  machines.withMount(world, "~/opt", "/opt");
  fs.mkdirSync(world.path("~/opt/app"));
  world.launcher.push("/usr/bin/unshare", "--map-current-user", "--keep-caps", "--mount");
  const mount = `/usr/bin/mount --bind '${world.path("~/opt/app")}' /opt/app`;
  world.launcher.push("/bin/sh", "-c", `${mount} && exec "$@"`, "sh");
  const port = await listenOnRequest(world, "~/opt/app");
  world.configure(`[sandbox]\nlocal_ports = [${port}]\n`);
  const [result] = await world.run([python(tryLateSockets(port, "/opt/app"))]);
  assert.equal(result, `${SEEN}reached: fifo\n[exit status 0]`);
});

scenario("below another supervisor, a command still reaches no socket", async (world) => {
  fs.mkdirSync(world.path("~/out"));
  const port = await listenOnRequest(world, "~/out");
  world.configure(`[sandbox]\nlocal_ports = [${port}]\nwritable = ["~/out"]\n`);
  belowAnotherSupervisor(world);
  const [result] = await world.run([python(tryLateSockets(port, world.path("~/out")))]);
  assert.equal(result, `${SEEN}reached: fifo\n[exit status 0]`);
});

scenario(
  "a folder that a command mounts elsewhere keeps its sockets out of reach",
  async (world) => {
    machines.asUser(world, 1000);
    fs.mkdirSync(world.path("~/out"));
    const port = await listenOnRequest(world, "~/out");
    world.configure(`[sandbox]\nlocal_ports = [${port}]\nwritable = ["~/out"]\n`);
    world.write(
      "try.py",
      `${tryLateSockets(port, "/tmp/moved")}
own = s.socket(s.AF_UNIX); own.bind("/tmp/own"); own.listen(); s.socket(s.AF_UNIX).connect("/tmp/own")`,
    );
    const mount = `mount --bind ${world.path("~/out")} /tmp/moved`;
    const [result] = await world.run([
      sh(`mkdir /tmp/moved; unshare -Urm sh -c '${mount} && python3 try.py'`),
    ]);
    assert.equal(result, `${SEEN}reached: fifo\n[exit status 0]`);
  },
);

scenario("a checked connection that waits ends at a signal or its timeout", async (world) => {
  fs.mkdirSync(world.path("~/out"));
  world.configure('[sandbox]\nwritable = ["~/out"]\n');
  const [result] = await world.run([
    python(`import signal, socket as s, struct
def give_up(*_): signal.signal(signal.SIGALRM, signal.SIG_IGN); raise KeyboardInterrupt
for family, address in (s.AF_UNIX, "full"), (s.AF_INET, ("127.0.0.1", 0)):
    server, first, timed = (s.socket(family) for _ in range(3))
    server.bind(address); server.listen(0); first.connect(server.getsockname())
    timed.setsockopt(s.SOL_SOCKET, s.SO_SNDTIMEO, struct.pack("ll", 0, 50000))
    print(timed.connect_ex(server.getsockname()))
    # The timer repeats, since a signal that comes just before the call does not end it.
    try:
        signal.signal(signal.SIGALRM, give_up); signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
        s.socket(family).connect(server.getsockname())
    except KeyboardInterrupt: signal.setitimer(signal.ITIMER_REAL, 0); print("interrupted")`),
  ]);
  assert.equal(result, "11\ninterrupted\n115\ninterrupted\n[exit status 0]");
});

const MOVE_SOCKET_OUT = `
import errno, os, socket as s, sys
out, temp = sys.argv[1], os.environ["TMPDIR"]
ways = {
    "link": lambda to: os.link(out + "/sub/socket", to) or to,
    "link by descriptor": lambda to: os.link("/proc/self/fd/%d" % os.open(out + "/sub/socket", os.O_PATH), to, src_dir_fd=0) or to,
    "rename": lambda to: os.rename(out + "/sub/socket", to) or to,
    "rename of its folder": lambda to: os.rename(out + "/sub", to) or to + "/socket",
}
for name, way in ways.items():
    for folder in ".", temp, os.environ["HOME"]:
        try: s.socket(s.AF_UNIX).connect(way(folder + "/" + name)); print("reached:", name)
        except OSError as error: assert error.errno == errno.EXDEV, (name, error)`;

const MOVE_WITHIN = `
import os, sys
os.chdir(sys.argv[1]); os.makedirs("a/b"); open("a/f", "w").write("text")
os.rename("a/f", "a/b/f"); os.link("a/b/f", "linked"); os.rename("a/b/", "b")
os.link("linked", "followed", src_dir_fd=os.open(".", 0), dst_dir_fd=os.open("a", 0))
print(open("b/f").read(), os.stat("linked").st_nlink, *os.listdir("a"))`;

for (const [name, makeMachine] of [
  MACHINES[0],
  MACHINES[2],
  ["Landlock with an overlay", (world) => machines.withoutPrograms(world, "bwrap")],
]) {
  scenario(
    `under ${name}, files move within a writable folder, and no socket out`,
    async (world) => {
      world.write("~/out/sub/f", "");
      const server = net.createServer((client) => client.destroy());
      await once(server.listen(world.path("~/out/sub/socket")), "listening");
      world.cleanups.push(() => server.close());
      world.configure('[sandbox]\nwritable = ["~/out"]\n');
      makeMachine(world);
      world.write("out.py", MOVE_SOCKET_OUT);
      world.write("within.py", MOVE_WITHIN);
      const results = await world.run(
        ["out", "within"].map((script) => sh(`python3 ${script}.py ${world.path("~/out")}`)),
      );
      assert.deepEqual(results, ["[exit status 0]", "text 3 followed\n[exit status 0]"]);
    },
  );
}

scenario("under Landlock, no move in a writable folder uncovers a hidden file", async (world) => {
  world.write("~/out/holder/private/f", "private\n");
  world.write("~/outside", "private\n");
  world.sh("mkdir -p ~/out/open/sub; ln -s ~/outside ~/out/open/link");
  world.configure('[sandbox]\nwritable = ["~/out"]\nhide = ["~/out/holder/private"]\n');
  machines.withoutUserNamespaces(world);
  const [result] = await world.run([
    python(`import os
os.chdir("${world.path("~/out/open")}")
for way in os.rename, os.link:
    for path in "../holder", "../holder/private", "../holder/private/f", "${world.path("~/outside")}":
        try: way(path, "sub/taken"); print("moved:", path)
        except OSError: pass
try: os.link("link", "sub/taken", src_dir_fd=os.open(".", 0)); print("followed")
except OSError: pass`),
  ]);
  assert.match(result, /^\[exit status 0\]/);
});
