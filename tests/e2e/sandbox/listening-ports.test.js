// What the user is told when a background command starts listening.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { Adapter } from "../support/adapter.js";
import { Editor } from "../support/editor.js";
import { withoutUserNamespaces } from "../support/machines.js";
import { online } from "../support/network.js";
import { DONE, after, call, processesWith, sh, until } from "../support/world.js";

const AUTO = '[permissions]\nshell = "auto"\n';
const serve = (port, host = "127.0.0.1") => `python3 -m http.server ${port} --bind ${host}`;
const start = (command) => sh(command, { background: true });
const browse = async (url) => (await fetch(`${url}/page`)).text();
const offered = (adapter) => adapter.sent("_galley/listening").map(({ port }) => port);
const taskPorts = (adapter) => adapter.status.tasks.flatMap(({ ports }) => ports ?? []);

async function open(world, client, settings = "") {
  world.write("page", "in the sandbox\n");
  world.configure(AUTO + settings);
  return client.open(world);
}

online(
  "a port that opens between turns is offered once, and forwarded on request",
  async (world) => {
    const adapter = await open(world, Adapter);
    await adapter.run([start(`until [ -e go ]; do sleep 0.02; done; ${serve(3000)}`)]);
    world.write("go", "");
    await until(() => taskPorts(adapter).length > 0 && offered(adapter).length > 0);
    assert.deepEqual(taskPorts(adapter), [{ port: 3000 }]);
    assert.equal(adapter.sent("_galley/listening")[0].url, undefined);
    await assert.rejects(browse("http://localhost:3000"), "nothing is forwarded unasked");

    const { url } = await adapter.request("_galley/forward", { port: 3000 });
    assert.equal(await browse(url), "in the sandbox\n");
    await until(() => taskPorts(adapter)[0].url === url);
    await assert.rejects(adapter.request("_galley/forward", { port: 70000 }), /1 to 65535/);

    await adapter.run([call("shell_stop", { id: 1 }), start(serve(3000)), start(serve(3001))]);
    await until(() => taskPorts(adapter).length === 2 && offered(adapter).includes(3001));
    assert.deepEqual(offered(adapter), [3000, 3001]);
  },
);

online("a plain client is told of /forward during the turn", async (world) => {
  const editor = await open(world, Editor);
  const isOffered = () => /Port 3000 is open in the sandbox.*\/forward 3000/.test(editor.text());
  await editor.run([start(serve(3000, "0.0.0.0")), after(() => until(isOffered), sh("true"))]);
  await editor.prompt("/forward 3000");
  assert.equal(await browse("http://localhost:3000"), "in the sandbox\n");
});

online(
  "under Landlock the address is given at once, for no port but the command's",
  async (world) => {
    withoutUserNamespaces(world);
    const adapter = await open(world, Adapter);
    await adapter.run([start(serve(3000))]);
    await until(() => offered(adapter).length > 0);
    // The test's own servers and the proxy listen on this loopback too.
    assert.deepEqual(offered(adapter), [3000]);
    assert.equal(await browse(adapter.sent("_galley/listening")[0].url), "in the sandbox\n");
  },
);

online("a command's helper ports are left out, and so is a flood", async (world) => {
  world.write(
    "listen.py",
    `import socket, sys, time
held = [socket.create_server(("127.0.0.1", int(port))) for port in sys.argv[1:]]
time.sleep(300)`,
  );
  const adapter = await open(world, Adapter);
  await adapter.run([
    start("python3 listen.py 4000 0 0"),
    start("python3 listen.py $(seq 5001 5020)"),
    start("python3 listen.py 40000"),
  ]);
  const expected = [4000, 5001, 5002, 5003, 5004, 5005, 40000];
  await until(() => expected.every((port) => offered(adapter).includes(port)));
  assert.deepEqual(new Set(offered(adapter)), new Set(expected));
});

online("a dev server outlasts the idle stop, and the others only while it runs", async (world) => {
  const marker = randomUUID();
  const adapter = await open(world, Adapter, "[sandbox]\nidle_timeout_s = 1\n");
  const hasPort = () => until(() => offered(adapter).length > 0);
  world.model.script = [start(serve(3000)), start(`exec -a ${marker} sleep 300`)];
  world.model.script.push(after(hasPort, DONE));
  await adapter.prompt("go");

  // A session that went idle later has been stopped, so the first one's time is up too.
  const witness = await Adapter.open(world);
  await witness.run([start("sleep 300")]);
  await until(() => witness.status.tasks.length === 0);
  const { url } = await adapter.request("_galley/forward", { port: 3000 });
  assert.equal(await browse(url), "in the sandbox\n");
  assert.notDeepEqual(processesWith(marker), []);

  await adapter.request("_galley/stopTask", { id: "1" });
  await until(() => processesWith(marker).length === 0);
});
