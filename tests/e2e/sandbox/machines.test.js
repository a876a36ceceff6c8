// The promise on each kind of machine, and what the user is told there.
import assert from "node:assert/strict";
import { randomInt } from "node:crypto";
import dgram from "node:dgram";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { Editor } from "../support/editor.js";
import * as machines from "../support/machines.js";
import {
  call,
  CHECKOUT,
  DONE,
  processesWith,
  scenario,
  sh,
  snapshot,
  until,
} from "../support/world.js";

const withoutBubblewrap = (world) => machines.withoutPrograms(world, "bwrap");
const mountBelow = (world) => machines.withMount(world, "~/elsewhere", "data");

const CONFINED = [
  ["a mount below the workspace", mountBelow, "mirror", "bubblewrap"],
  ["namespaces for bubblewrap alone", machines.withoutNetworkNamespaces, "mirror", "bubblewrap"],
  ["no bubblewrap", withoutBubblewrap, "overlay", "landlock"],
  ["no user namespaces", machines.withoutUserNamespaces, "mirror", "landlock"],
];
const ALL = [...CONFINED, ["no sandbox at all", machines.withoutAnySandbox, "mirror", "none"]];

const python = (code) => sh(`python3 - <<'END'\n${code}\nEND`);

for (const [name, makeMachine, draft, sandbox] of ALL) {
  scenario(`with ${name}, the main job lands only what is accepted`, async (world) => {
    fs.cpSync(path.join(CHECKOUT, "examples/stats"), world.project, { recursive: true });
    makeMachine(world);
    world.commit();
    world.write("stats.py", "# Not yet committed.\n" + world.read("stats.py"));
    const untouched = world.snapshot({ git: true, times: true });
    const original = world.snapshot();
    const editor = await Editor.open(world);
    await editor.prompt("/tools");
    assert.match(editor.text(), new RegExp(`\nsandbox: ${sandbox}[^]*\ndraft: ${draft}`));
    assert.equal(editor.session._meta.galley.sandboxed, sandbox !== "none");

    const beforeReview = [];
    editor.answer = ({ kind }) => {
      if (kind === "edit") beforeReview.push(world.snapshot({ git: true, times: true }));
      return "allow_once";
    };
    world.model.script = JSON.parse(
      fs.readFileSync(path.join(CHECKOUT, "examples/stats-replies.json")),
    );
    await editor.prompt("fix the test");
    assert.deepEqual(beforeReview, [untouched]);
    assert.match(world.results().join(), /Ran 3 tests.*\n\nOK/);
    assert.match(world.read("stats.py"), /^# Not yet committed/);
    world.sh("python3 -B -m unittest");

    editor.child.stdin.end();
    await editor.child.closed;
    await world.galley("undo");
    assert.deepEqual(world.snapshot(), original);
  });

  scenario(`with ${name}, the workspace's own path means the draft`, async (world) => {
    world.commit({ f: "old\n" });
    makeMachine(world);
    const editor = await Editor.open(world);
    editor.postponeReviews();
    const [edited, found] = await editor.run([
      sh(`cd "${world.project}" && echo new > ${world.project}/f && pwd && realpath f`),
      call("file_search", { pattern: "new", path: world.path("f") }),
    ]);
    assert.equal(edited, `${world.project}\n${world.path("f")}\n[exit status 0]`);
    assert.equal(found, "f:1:new\n");
    assert.equal(world.read("f"), "old\n");
  });

  scenario(`with ${name}, nothing that a command starts outlives it or Galley`, async (world) => {
    makeMachine(world);
    const marker = `300.${randomInt(1e8, 1e9)}`;
    const editor = await Editor.open(world);
    const [left] = await editor.run([sh(`(setsid sleep ${marker} &); sleep 0.1`)]);
    assert.match(left, /Processes that it left running were stopped/);
    assert.deepEqual(processesWith(marker), []);

    world.model.script = [sh(`(setsid sleep ${marker} &); echo begun; sleep 300`), DONE];
    editor.prompt("again").catch(() => {});
    await editor.output("begun\n");
    editor.child.kill("SIGKILL");
    await until(() => processesWith(marker).length === 0);
  });
}

for (const [name, makeMachine] of CONFINED) {
  scenario(`with ${name}, a command can change nothing real, nor read secrets`, async (world) => {
    world.commit({ f: "mine\n", "private/key": "secret\n" });
    world.write("~/other/f", "mine\n");
    world.write("~/.ssh/key", "secret\n");
    world.configure('[sandbox]\nhide = ["~/w/app/private"]\nreadable = ["~/other"]\n');
    makeMachine(world);
    const real = () => [
      snapshot(world.path("~/other"), { times: true }),
      world.snapshot({ git: true, times: true }),
    ];
    const before = real();
    const [, secrets, own] = await world.run([
      sh(`for f in ~/other/f ~/w/app/f; do
        chmod 0 $f; touch -d 2001-01-01 $f; ln $f $TMPDIR/link; echo x >> $TMPDIR/link
        python3 -c "import os, sys; os.fchmod(os.open(sys.argv[1], 0), 0)" $f
        python3 -c "import os, sys; os.truncate(sys.argv[1], 0)" $f
        ln -sf $f $TMPDIR/soft; chmod 1 $TMPDIR/soft; echo x > $f; mv $f $f.moved; rm -f $f
      done; mkdir ~/other/new`),
      sh("cat ~/.ssh/key private/key ~/w/app/private/key ~/.config/galley/config.toml"),
      sh("echo : > run; chmod +x run; touch -d 2001-01-01 run; cp -p run b; ./b; date -r b +%Y"),
    ]);
    assert.deepEqual(real(), before);
    assert.doesNotMatch(secrets, /secret|\[sandbox\]/);
    assert.equal(own, "2001\n[exit status 0]");
  });

  scenario(`with ${name}, the workspace is read-only in plan`, async (world) => {
    world.write("f", "a\n");
    makeMachine(world);
    const [result] = await world.run([sh("chmod +x f || echo b > f")], "--mode", "plan");
    assert.match(result, /exit status 1\]\n\[The workspace is read-only/);
    assert.deepEqual(world.waiting, []);
  });

  scenario(`with ${name}, a command reaches its own servers and listed ports`, async (world) => {
    const socket = world.path("~/agent.sock");
    const answering = () => net.createServer((client) => client.end("hello\n"));
    const servers = [0, 0].map((port) => answering().listen(port, "127.0.0.1"));
    servers.push(answering().listen(socket));
    await Promise.all(servers.map((server) => once(server, "listening")));
    world.cleanups.push(() => servers.forEach((server) => server.close()));
    const [closed, listed] = servers.map((server) => server.address().port);
    world.configure(`[sandbox]\nlocal_ports = [${listed}]\n`);
    makeMachine(world);

    const [, own, allowed, ...refused] = await world.run([
      sh("echo served > page; python3 -um http.server 0 > $TMPDIR/log", { background: true }),
      sh(`until port=$(grep -soP 'port \\K\\d+(?= )' $TMPDIR/log); do sleep 0.05; done
        curl -sS localhost:$port/page
        python3 -c "import os, socket as s; p = os.environ['TMPDIR'] + '/u'; u = s.socket(s.AF_UNIX); u.bind(p); u.listen(); s.socket(s.AF_UNIX).connect(p)"`),
      sh(`cat < /dev/tcp/127.0.0.1/${listed}`),
      sh(`cat < /dev/tcp/127.0.0.1/${closed}`),
      sh(`curl -sf --noproxy '' --proxy $HTTP_PROXY --http0.9 localhost:${closed}`),
      python(`import socket as s; s.socket(s.AF_UNIX).connect("${socket}"); print("hello")`),
      python(`import os, socket as s
os.symlink("${socket}", "link"); s.socket(s.AF_UNIX).connect("link"); print("hello")`),
      python(`import socket as s; c = s.socket()
c.sendto(b"x", s.MSG_FASTOPEN, ("127.0.0.1", ${closed})); print(c.recv(9))`),
      python(`import socket as s; own = s.create_server(("127.0.0.2", ${closed}))
print(s.create_connection(("127.0.0.1", ${closed})).recv(9))`),
    ]);
    assert.equal(own, "served\n[exit status 0]");
    assert.equal(allowed, "hello\n[exit status 0]");
    for (const result of refused) {
      assert.doesNotMatch(result, /hello\n|b'hello/);
      assert.match(result, /exit status [1-9]/);
    }
  });

  scenario(`with ${name}, a command cannot end the user's processes`, async (world) => {
    makeMachine(world);
    const bystander = world.spawn("sleep", ["300"]);
    const [result] = await world.run([
      sh(`kill -9 ${bystander.pid}; sleep 300 & kill -9 $!; wait $!; timeout 0.1 sleep 300`),
    ]);
    assert.match(result, /(not permitted|No such process)[^]*exit status 124/);
    assert.equal(bystander.signalCode, null);
  });
}

scenario("under Landlock, a connection that has to wait holds up no other call", async (world) => {
  machines.withoutUserNamespaces(world);
  const [result] = await world.run([
    python(`import os, socket as s, threading, time
for family, address in (s.AF_UNIX, "u"), (s.AF_INET, ("127.0.0.1", 0)):
    server = s.socket(family); server.bind(address); server.listen(0)
    clients = [s.socket(family) for _ in range(2)]
    for client in clients: threading.Thread(target=client.connect, args=[server.getsockname()]).start()
    time.sleep(0.2); os.chmod(".", 0o755)
    print(len([server.accept() for _ in clients]))`),
  ]);
  assert.equal(result, "2\n2\n[exit status 0]");
});

scenario("under Landlock, the ways round the filter are closed", async (world) => {
  world.write("~/other", "");
  world.configure('[sandbox]\nreadable = ["~/other"]\n');
  machines.withoutUserNamespaces(world);
  const bystander = world.spawn("sleep", ["300"]);
  const results = await world.run([
    python("import socket as s; s.socket(s.AF_INET, s.SOCK_DGRAM, s.IPPROTO_ICMP)"),
    python("import socket as s; s.socket(s.AF_INET, s.SOCK_STREAM, s.IPPROTO_MPTCP)"),
    python("import socket as s; s.socketpair(s.AF_UNIX, s.SOCK_DGRAM)"),
    python(`import os; os.setxattr("${world.path("~/other")}", "user.x", b"")`),
    python(`import fcntl; fcntl.ioctl(open("${world.path("~/other")}"), 0x40086602, bytes(8))`),
    sh(`prlimit --pid ${bystander.pid} --cpu=0`),
  ]);
  for (const result of results) assert.match(result, /not (supported|permitted)/);
});

scenario("on a shared loopback, commands send datagrams only to each other", async (world) => {
  machines.withoutUserNamespaces(world);
  const outside = dgram.createSocket("udp4").bind(0, "127.0.0.1");
  await once(outside, "listening");
  const first = once(outside, "message");
  const { port } = outside.address();
  const [result] = await world.run([
    python(`import socket as s
own, sender = s.socket(s.AF_INET, s.SOCK_DGRAM), s.socket(s.AF_INET, s.SOCK_DGRAM)
own.bind(("", 0))
sender.sendto(b"ping", ("127.0.0.1", own.getsockname()[1]))
print(own.recv(9).decode())
outside = ("127.0.0.1", ${port})
for send in [lambda: sender.sendto(b"out", outside), lambda: sender.sendmsg([b"out"], [], 0, outside)]:
    try: send()
    except OSError as error: print(type(error).__name__)`),
  ]);
  outside.send("last", port, "127.0.0.1");
  const [message] = await first.finally(() => outside.close());
  assert.equal(result, "ping\nConnectionRefusedError\nBrokenPipeError\n[exit status 0]");
  assert.equal(message.toString(), "last");
});

scenario("with no sandbox, commands ask although shell is auto, and say why", async (world) => {
  machines.withoutAnySandbox(world);
  world.configure('[permissions]\nshell = "auto"\n');
  const editor = await Editor.open(world);
  await editor.run([sh("true")]);
  assert.match(
    editor.asked[0].content[0].content.text,
    /no sandbox: it runs with your full rights/,
  );
  assert.match(editor.text(), /There is no sandbox, since none works here/);

  const [unattended] = await world.run([sh("echo x > f")], "--mode", "bypass");
  assert.match(unattended, /needs the user's approval/);
  assert.ok(!world.exists("f"));
});

scenario("what is required or insisted on, and missing, is refused", async (world) => {
  machines.withoutAnySandbox(world);
  const required = await world.attempt("run", "--set", "sandbox.mode=required", "go");
  assert.match(required.stderr, /"required".*bubblewrap: .*landlock: .*Nothing was run/);
  const insisted = await world.attempt("run", "--set", "sandbox.draft=overlay", "go");
  assert.match(insisted.stderr, /refuses Galley a user namespace/);
  assert.deepEqual([required.status, insisted.status, world.model.requests.length], [1, 1, 0]);
});

scenario("under Landlock the user is told, a commit waits and a hook is dropped", async (world) => {
  world.commit({ f: "a\n" });
  machines.withoutUserNamespaces(world);
  const before = world.snapshot({ git: true });
  const [, log] = await world.run([
    sh("echo b > f; git commit -qam two; echo x > .git/hooks/pre-commit"),
    sh("git log --format=%s; ls .git/hooks/pre-commit"),
  ]);
  assert.match(log, /^two\nstart\nls: cannot access/);
  assert.deepEqual(world.snapshot({ git: true }), before);
  assert.deepEqual(
    world.waiting.map(({ path }) => path),
    ["f", ".git"],
  );
  assert.match(
    world.events.find(({ type }) => type === "notice").text,
    /sandbox is Landlock, since bubblewrap does not work here \(.*namespace.*\)/,
  );
});

scenario("away from its path, git works in a subfolder and a linked worktree", async (world) => {
  world.commit({ "sub/f": "a\n", top: "t\n" });
  world.sh("git worktree add -q ../linked");
  machines.withoutUserNamespaces(world);
  const top = world.project;
  for (const folder of [world.path("sub"), world.path("../linked/sub")]) {
    world.project = folder;
    const [status] = await world.run([sh("echo b > f; git status --short; cat ../top")]);
    assert.equal(status, " M f\nt\n[exit status 0]");
    await world.galley("discard");
    await world.run([sh("echo c > f; git commit -qam drafted")], "--mode", "bypass");
    assert.equal(
      world.sh("git status --short; git show --format=%s --name-only"),
      "drafted\n\nsub/f\n",
    );
  }
  world.project = top;
});

scenario("a mount below the workspace is drafted and landed like the rest", async (world) => {
  mountBelow(world);
  world.write("~/elsewhere/f", "a\n");
  await world.run([sh("echo b >> data/f")]);
  assert.equal(world.read("~/elsewhere/f"), "a\n");
  await world.galley("land");
  assert.equal(world.read("~/elsewhere/f"), "a\nb\n");
});
