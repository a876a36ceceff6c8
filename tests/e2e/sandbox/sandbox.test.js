import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import { Editor } from "../support/editor.js";
import { DONE, IS_ROOT, scenario, sh, snapshot } from "../support/world.js";

const connect = (family, address) =>
  sh(
    `python3 -c 'import socket; socket.socket(socket.${family}).connect(${address}); print("connected")'`,
  );

scenario("a command writes only the draft, its temp folder and private home", async (world) => {
  world.write("~/other/file", "real\n");
  world.configure('[sandbox]\nreadable = ["~/other"]\n');
  world.write("~/.cache/pip/old", "cached\n");
  const results = await world.run([
    sh(
      "for f in ~/other/file /new ../sibling /etc/galley-test /usr/galley-test; do echo x > $f; done",
    ),
    sh(
      "echo t > /tmp/galley-note; echo c >> ~/.cache/pip/old; mkdir -p ~/.npm/a && echo n > ~/.npm/a/new",
    ),
    sh("cat /tmp/galley-note ~/.cache/pip/old ~/.npm/a/new"),
  ]);
  assert.equal(results[0].match(/Read-only file system|Permission denied/g).length, 5);
  assert.match(results[2], /^t\ncached\nc\nn\n\[exit status 0\]/);
  assert.equal(world.read("~/other/file") + world.read("~/.cache/pip/old"), "real\ncached\n");
  assert.ok(!world.exists("~/.npm") && !world.exists("/tmp/galley-note"));
});

scenario("a cache folder that does not exist yet can be written", async (world) => {
  const [result] = await world.run([
    sh("mkdir -p ~/.cache/tool && echo ok > ~/.cache/tool/f && cat ~/.cache/tool/f"),
  ]);
  assert.equal(result, "ok\n[exit status 0]");
  assert.ok(!world.exists("~/.cache"));
});

scenario(
  "a command is the user, at the real path, with nothing else of Galley's",
  async (world) => {
    const [identity, descriptors, remount] = await world.run([
      sh("id -u; pwd"),
      sh("ls /proc/$$/fd; true"),
      sh("mount -o remount,rw / || umount -l $PWD || echo refused"),
    ]);
    assert.equal(identity, `${process.getuid()}\n${world.project}\n[exit status 0]`);
    assert.equal(descriptors, "0\n1\n2\n[exit status 0]");
    assert.match(remount, /refused/);
  },
);

scenario("a command has its own loopback, and reaches no socket outside", async (world) => {
  world.sh("mkdir ~/run");
  world.configure('[sandbox]\nreadable = ["~/run"]\n');
  const sockets = [world.path("~/run/agent.sock"), world.path("dev.sock")];
  const servers = [{ port: 0, host: "127.0.0.1" }, ...sockets].map((address) =>
    net.createServer().listen(address),
  );
  await Promise.all(servers.map((server) => once(server, "listening")));
  const own =
    "import socket as s; a = s.create_server(('127.0.0.1', 0)); s.create_connection(a.getsockname()); " +
    "u = s.socket(s.AF_UNIX); u.bind('/tmp/u'); u.listen(); s.socket(s.AF_UNIX).connect('/tmp/u'); s.socketpair()";
  const results = await world
    .run([
      sh(`python3 -c "${own}"; tail -n +3 /proc/net/dev | cut -d: -f1 | tr -d ' '`),
      connect("AF_INET", `("127.0.0.1", ${servers[0].address().port})`),
      ...sockets.map((file) => connect("AF_UNIX", `"${file}"`)),
    ])
    .finally(() => servers.forEach((server) => server.close()));
  assert.match(results[0], /^lo\n[^]*\[exit status 0\]$/);
  for (const result of results.slice(1))
    assert.match(result, /(ConnectionRefused|Permission)Error/);
});

scenario("variables that look secret are removed, unless env_pass names them", async (world) => {
  const names = [
    "MY_KEY_ID",
    "db_password",
    "SECRET",
    "GH_TOKEN",
    "X_CREDENTIALS",
    "GALLEY_API_KEY",
    "MODEL_AUTH",
  ];
  for (const name of names) world.env[name] = "hunter2";
  Object.assign(world.env, {
    PLAIN: "kept",
    A_TOKEN: "passed",
    B_TOKEN: "passed",
    GALLEY_ENV_PASS: "B_TOKEN",
  });
  world.configure('[model]\napi_key_env = "MODEL_AUTH"\n[sandbox]\nenv_pass = ["A_TOKEN"]\n');
  const [all, some] = await world.run([
    sh("env; cat /proc/*/environ"),
    sh("echo $PLAIN ${#A_TOKEN} ${#B_TOKEN}"),
  ]);
  assert.match(all, /PLAIN=kept/);
  assert.doesNotMatch(all, /hunter2|GALLEY_/);
  assert.match(some, /^kept 6 6\n/);
});

scenario("no placeholder appears in the tree, during a command or after a kill", async (world) => {
  world.commit({ f: "x\n" });
  const before = snapshot(world.project, { git: true, times: true });
  const editor = await Editor.open(world, { mode: "bypass" });
  world.model.script = [sh("ls -A; git status --short; echo listed; sleep 300"), DONE];
  editor.prompt("go").catch(() => {});
  assert.match(await editor.output("listed"), /```\n.git\nf\nlisted\n```/);
  assert.deepEqual(snapshot(world.project, { git: true, times: true }), before);
  editor.child.kill("SIGKILL");
  await editor.child.closed;
  assert.deepEqual(snapshot(world.project, { git: true, times: true }), before);
});

if (IS_ROOT) {
  scenario("root can work in another user's checkout, whose files stay theirs", async (world) => {
    world.write("f", "a\n");
    world.sh("chown -R 4242:4242 .");
    await world.run([sh("echo b >> f")], "--mode", "bypass");
    assert.equal(world.read("f"), "a\nb\n");
    assert.equal(fs.statSync(world.path("f")).uid, 4242);
  });
}
