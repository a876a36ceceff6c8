// Ports of this machine that a command may reach, and ports of the sandbox that the user may.
import assert from "node:assert/strict";
import net from "node:net";
import { allowHosts, online, PRIVATE, storedRefusals } from "../support/network.js";
import { get, HELLO, inSandbox, openEditor, turn } from "../support/proxy-clients.js";
import { after, call, DONE, GALLEY, sh, until } from "../support/world.js";

const DEV_SERVER = "python3 -u -m http.server 3000 --bind 127.0.0.1";
const START_SERVER = [
  sh(DEV_SERVER, { background: true }),
  sh("until (: </dev/tcp/127.0.0.1/3000) 2>/dev/null; do sleep 0.02; done"),
];

online(
  "local_ports carries any protocol to the listed ports of this machine",
  async (world, internet) => {
    // It answers only once the client has finished sending.
    const database = net.createServer({ allowHalfOpen: true }, (socket) => {
      let query = "";
      socket.on("data", (text) => (query += text)).on("end", () => socket.end(`rows of ${query}`));
    });
    await Promise.all([internet.listen(database, 5432, "127.0.0.1"), internet.serve(8080)]);
    world.configure("[sandbox]\nlocal_ports = [5432, 80, 81]\n");
    const { stdout } = await inSandbox(
      world,
      `python3 -c 'import socket; s = socket.create_connection(("localhost", 5432))
s.send(b"t"); s.shutdown(socket.SHUT_WR); print(s.makefile().read())'
    for port in 80 81 8080; do curl -s http://localhost:$port || echo no $port; done`,
    );
    assert.equal(stdout, "rows of t\nhello from localhost\nno 81\nno 8080\n");
  },
);

online(
  "a port that a server in the sandbox holds stops only the call that asks for it",
  async (world, internet) => {
    await internet.serve(3000);
    const editor = await openEditor(world);
    await editor.run(START_SERVER);
    editor.answer = () => "allow_always";
    const [asking, other, , freed] = await turn(editor, [
      get("http://localhost:3000", { allow_port: 3000 }),
      sh("echo fine"),
      call("shell_stop", { id: 1 }),
      get("http://localhost:3000"),
    ]);
    assert.match(asking, /Port 3000 is already in use in the sandbox/);
    assert.equal(other, "fine\n[exit status 0]");
    assert.match(freed, HELLO);
  },
);

for (const hosts of [[], ["site.test"], ["localhost:8080"]]) {
  online(
    `the next command reaches a background dev server, with hosts [${hosts}]`,
    async (world, internet) => {
      await internet.serve(3000);
      world.write("page", "in the sandbox\n");
      world.configure(allowHosts(...hosts));
      const [result] = (
        await world.run([
          ...START_SERVER,
          sh(`curl -sS http://{localhost,127.0.0.1,0.0.0.0}:3000/page
          curl -sS --noproxy '' http://localhost:3000/page`),
        ])
      ).slice(-1);
      assert.equal(result, "in the sandbox\n".repeat(4) + "[exit status 0]");
      assert.deepEqual(internet.visits, []);
    },
  );
}

const browse = async (url) => (await fetch(url)).text();

online(
  "/forward opens a dev server to this machine's loopback, until the session ends",
  async (world) => {
    world.write("page", "in the sandbox\n");
    const editor = await openEditor(world);
    await editor.run(START_SERVER);
    await assert.rejects(browse("http://127.0.0.1:3000/page"));
    await editor.prompt("/forward 3000");
    assert.match(editor.text(), /port 3000 is at http:\/\/localhost:3000/);
    assert.equal(await browse("http://127.0.0.1:3000/page"), "in the sandbox\n");
    await assert.rejects(browse(`http://${PRIVATE}:3000/page`));
    await assert.rejects(editor.prompt("/forward 70000"), /from 1 to 65535/);
    editor.child.stdin.end();
    await editor.child.closed;
    await assert.rejects(browse("http://127.0.0.1:3000/page"));
  },
);

online("--forward takes another port if this machine's is in use", async (world, internet) => {
  await internet.serve(3000);
  world.write("page", "in the sandbox\n");
  const child = world.spawn(GALLEY, [
    "sandbox",
    "--forward",
    "3000",
    "--",
    ...DEV_SERVER.split(" "),
  ]);
  let shown = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (shown += text));
  await until(() => shown.includes("Serving") && shown.includes("is at"));
  const [, port] = shown.match(/port 3000 is at http:\/\/localhost:(\d+)/);
  assert.equal(await browse(`http://127.0.0.1:${port}/page`), "in the sandbox\n");
});

online(
  "an idle sandbox forgets neither its forwarded ports nor a refusal",
  async (world, internet) => {
    world.write("page", "in the sandbox\n");
    const editor = await openEditor(
      world,
      `${allowHosts("site.test")}idle_timeout_s = 1\nforward_ports = [3000]`,
    );
    const gate = new Promise((open) => (internet.pages["/gate"] = (_, response) => open(response)));
    const provokeRefusal = async () => {
      (await gate).end();
      await until(() => internet.visits.includes("site.test/done"));
    };
    const script =
      "curl -s http://site.test/gate http://other.test http://site.test/done; sleep 300";
    world.model.script = [sh(script, { background: true }), after(provokeRefusal, DONE)];
    await editor.prompt("go");
    await until(async () => !(await accepts(3000)), "the sandbox to rest");

    let page;
    const look = async () => (page = await browse("http://127.0.0.1:3000/page"));
    world.model.script = [...START_SERVER, after(look, DONE)];
    await editor.prompt("go");
    assert.equal(page, "in the sandbox\n");
    assert.deepEqual(storedRefusals(world), ["other.test:80"]);
  },
);

function accepts(port) {
  return new Promise((answer) => {
    const socket = net.connect(port, "127.0.0.1", () => answer(Boolean(socket.destroy())));
    socket.on("error", () => answer(false));
  });
}
