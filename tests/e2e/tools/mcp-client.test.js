import assert from "node:assert/strict";
import { Editor } from "../support/editor.js";
import { AUTO, EVERYTHING, ON_LOOPBACK, SMALL, STATELESS, WAIT } from "../support/mcp.js";
import { answerTo, listening, logged, offered, over, stdio, use } from "../support/mcp.js";
import { after, call, processesWith, scenario, until } from "../support/world.js";

/** Stops a turn once `hasBegun`. */
async function cancelCall(editor, reply, hasBegun) {
  editor.world.model.script = [reply];
  const turn = editor.prompt("go");
  await until(hasBegun);
  await editor.cancel();
  assert.equal(await turn, "cancelled");
}

scenario("the reference server works over both transports", async (world) => {
  const args = ["--import", ON_LOOPBACK, EVERYTHING, "streamableHttp"];
  const far = await listening(world, "far", { args });
  world.configure(AUTO + stdio(world, "near", { script: EVERYTHING }) + far.table + far.allowed);
  const callsTo = (server) => [
    use(server, "get-sum", { a: 2, b: 40 }),
    use(server, "get-sum", { a: "two" }),
    use(server, "get-tiny-image"),
    use(server, "get-resource-reference"),
    use(server, "get-structured-content", { location: "Chicago" }),
  ];
  const [waited, ...results] = await world.run([WAIT, ...callsTo("far"), ...callsTo("near")]);
  assert.match(waited, /^far: ready, with \d+ tools, 4 prompts and resources\nnear: ready/);
  for (const [sum, invalid, image, resource, structured] of [results, results.slice(5)]) {
    assert.equal(sum, "The sum of 2 and 40 is 42.");
    assert.match(invalid, /Invalid arguments/);
    assert.match(image, /\[image 1: image\/png, [\d.]+ KiB\]/);
    assert.match(resource, /demo:\/\/resource.*\nResource 1/);
    assert.ok("temperature" in JSON.parse(structured));
  }
  assert.deepEqual(offered(world), offered(world).toSorted());
  assert.match(JSON.stringify(world.model.requests.at(-1).sent), /data:image\/png;base64,iVBO/);
  assert.match(JSON.stringify(world.events), /simulate-research-query is left out, since it runs/);
});

for (const transport of ["stdio", "http"]) {
  scenario(`the SDK's server of version 2026-07-28 works over ${transport}`, async (world) => {
    world.configure(AUTO + (await over(transport, world, "s", { script: STATELESS })));
    const editor = await Editor.open(world);
    const weather = (city) => use("s", "weather", { city });
    const results = await editor.run([WAIT, weather("Oslo"), weather("Zürich"), use("s", "grow")]);
    assert.deepEqual(results.slice(1), ["Rain in Oslo.", "Rain in Zürich.", "grew"]);
    await until(async () => /4 tools, MCP 2026-07-28/.test(await answerTo(editor, "/mcp")));
    assert.equal((await editor.run([use("s", "grown")])).at(-1), "new");

    await cancelCall(editor, use("s", "hang"), () => logged(world, "s", "hanging").length);
    await until(() => logged(world, "s", "aborted").length);
  });

  scenario(`pages, changes, errors and cancellation over ${transport}`, async (world) => {
    world.configure(AUTO + (await over(transport, world, "s")));
    const editor = await Editor.open(world);
    const oddName = () => offered(world).find((name) => name.includes("odd"));
    const [waited, ...results] = await editor.run([
      WAIT,
      () => call(oddName(), {}),
      use("s", "fail"),
      use("s", "write", { path: "no/such/folder" }),
      use("s", "big"),
      use("s", "ask", { method: "ping" }),
      use("s", "ask", { method: "sampling/createMessage" }),
      use("s", "grown"),
      use("s", "grow"),
      use("s", "forget"),
      use("s", "grown"),
    ]);
    const [odd, failed, broken, big, pong, unknown, early, , , grown] = results;
    assert.equal(waited, "s: ready, with 11 tools");
    assert.match(oddName(), /^mcp__s__odd_name_x_\w{8}$/);
    assert.deepEqual([odd, failed, pong, unknown], ["odd", "no such row", "{}", "-32601"]);
    assert.match(broken, /^The MCP server s answered with an error: ENOENT/);
    assert.match(big, /^x{30000,30720}…\n\[2.8 MiB left out\]\n\[All of the output is in \S+\]$/);
    assert.match(early, /There is no tool mcp__s__grown now/);
    assert.equal(grown, "new");
    assert.ok(offered(world).includes("mcp__s__grown"));
    assert.equal(logged(world, "s", "initialize").length, transport === "http" ? 2 : 1);
    assert.deepEqual(world.model.requests.at(-1).sent.tools.at(-1).function.parameters, {
      type: "object",
      properties: { text: { anyOf: [{ type: "string" }, { type: "null" }] } },
    });

    const hanging = () => logged(world, "s", "tools/call").find((it) => it.params.name === "hang");
    await cancelCall(editor, use("s", "hang"), hanging);
    await until(() => logged(world, "s", "notifications/cancelled").length);
    assert.equal(logged(world, "s", "notifications/cancelled")[0].params.requestId, hanging().id);
    assert.equal((await editor.run([use("s", "echo", { text: "on" })])).at(-1), "on");
    await editor.request("session/close", { sessionId: editor.sessionId });
    if (transport === "http") await until(() => logged(world, "s", "DELETE").length);
  });

  scenario(`half a character does not cost a whole message over ${transport}`, async (world) => {
    world.configure(AUTO + (await over(transport, world, "s", { env: { QUIRK: "cut" } })));
    assert.deepEqual(await world.run([WAIT]), ["s: ready, with 11 tools"]);
    assert.match(world.model.requests.at(-1).sent.tools.at(-1).function.description, /Cut/);
  });
}

scenario("a server that was down for the new handshake gets another", async (world) => {
  world.configure(AUTO + (await over("http", world, "s")));
  const echo = use("s", "echo", { text: "back" });
  const [, , down, back] = await world.run([WAIT, use("s", "forget", { refusals: 1 }), echo, echo]);
  assert.match(down, /answered 503/);
  assert.equal(back, "back");
});

scenario("a session's own stream tells of changes too", async (world) => {
  const far = await listening(world, "s", { env: { QUIRK: "stream" } });
  world.configure(AUTO + far.table + far.allowed);
  const editor = await Editor.open(world);
  await until(() => logged(world, "s", "GET").length);
  await editor.run([WAIT, use("s", "grow")]);
  await until(async () => /grown/.test(await answerTo(editor, "/mcp")));
});

scenario("a call that takes too long is cancelled", async (world) => {
  world.configure(AUTO + stdio(world, "s", { more: "timeout_s = 1" }));
  const editor = await Editor.open(world);
  const [, late] = await editor.run([WAIT, use("s", "hang")]);
  assert.match(late, /did not answer within 1 s, its timeout_s/);
  await until(() => logged(world, "s", "notifications/cancelled").length);
});

scenario("a server that is still starting holds up nothing", async (world) => {
  const gated = (name) => stdio(world, name, { env: { GATE: world.path(`~/${name}.gate`) } });
  world.configure(AUTO + gated("late") + gated("never"));
  const editor = await Editor.open(world);
  await editor.run([]);
  assert.deepEqual(offered(world), ["mcp_wait"]);
  const isWaiting = () => editor.updates.some(({ title }) => title === "Wait for never");
  await cancelCall(editor, call("mcp_wait", { server: "never" }), isWaiting);

  const wait = after(() => world.write("~/late.gate", ""), call("mcp_wait", { server: "late" }));
  const results = await editor.run([wait, use("late", "echo", { text: "here" })]);
  assert.deepEqual(results.slice(1), ["late: ready, with 11 tools\nnever: starting", "here"]);
  assert.equal(offered(world).at(-1), "mcp_wait");
});

scenario("each failure is told once with its cause, and can be tried again", async (world) => {
  world.configure(
    AUTO +
      stdio(world, "db", { env: { QUIRK: "strict", DB_TOKEN: "literal-in-the-file" } }) +
      stdio(world, "future", { env: { QUIRK: "future" } }) +
      stdio(world, "lost", { more: 'cwd = "nowhere"' }) +
      '[mcp.typo]\ncommand = "no-such-program"\n',
  );
  const editor = await Editor.open(world);
  const [waited, died] = await editor.run([WAIT, use("db", "die")]);
  assert.match(waited, /^db: ready.*\nfuture: failed: it speaks version "2099-01-01"/);
  assert.match(waited, /lost: failed: it has the cwd .*nowhere, which is no folder/);
  assert.match(waited, /typo: failed: it exited with status 127: .*no-such-program: not found/);
  assert.match(died, /^The MCP server db exited with status 3: out of cheese \[secret:DB_TOKEN\]/);
  assert.deepEqual(offered(world), []);
  await editor.run([]);
  const told = [...editor.text().matchAll(/MCP server (\w+) has failed/g)].map((it) => it[1]);
  assert.deepEqual(told.toSorted(), ["db", "future", "lost", "typo"]);
  assert.match(await answerTo(editor, "/tools"), /db \(outside the draft; .*toml:\d+\): failed/);

  assert.match(await answerTo(editor, "/mcp restart db"), /db .*: ready/);
  assert.equal((await editor.run([use("db", "echo", { text: "back" })])).at(-1), "back");
  await assert.rejects(editor.prompt("/mcp restart dv"), /no MCP server dv. Use one of db, future/);
});

scenario("a stop does not wait for a server that is not reading", async (world) => {
  world.configure(AUTO + stdio(world, "s"));
  const editor = await Editor.open(world);
  await editor.run([WAIT]);
  const [{ pid }] = logged(world, "s", "started");
  process.kill(pid, "SIGSTOP");
  const text = JSON.stringify({ text: "x".repeat(1 << 20) });
  const large = { index: 0, id: "large", function: { name: "mcp__s__echo", arguments: text } };
  const choice = { index: 0, delta: { tool_calls: [large] }, finish_reason: "tool_calls" };
  world.model.script = [{ events: [{ choices: [choice] }, "[DONE]"] }];
  const turn = editor.prompt("go");
  const hasFullSocket = new RegExp(`ESTAB +\\d{6,} .*pid=${pid},`);
  await until(() => hasFullSocket.test(world.sh("ss -xp")));
  await editor.cancel();
  assert.equal(await turn, "cancelled");

  // A stop that waited for the write to time out would have ended the server.
  process.kill(pid, "SIGCONT");
  assert.equal((await editor.run([use("s", "echo", { text: "awake" })])).at(-1), "awake");
  assert.equal(logged(world, "s", "tools/call").length, 1);
  assert.equal(logged(world, "s", "unparsed").length, 1);
});

scenario("no more tools are offered than a model's API takes", async (world) => {
  world.configure(stdio(world, "s", { env: { QUIRK: "many" } }));
  await world.run([WAIT]);
  assert.equal(offered(world).length, 100);
  assert.match(JSON.stringify(world.events), /Only the first 100 MCP tools/);
});

for (const ending of ["the end of its input", "SIGKILL"]) {
  scenario(`a launcher's child does not outlive Galley at ${ending}`, async (world) => {
    const marker = world.path("~/marker");
    world.configure(`[mcp.s]\ncommand = "sh"\nenv.QUIRK = "stubborn"
args = ["-c", "${process.execPath} ${SMALL} ${marker}; true"]\n`);
    const editor = await Editor.open(world);
    await editor.run([WAIT]);
    assert.ok(processesWith(marker).length >= 2);
    if (ending === "SIGKILL") editor.child.kill(ending);
    else editor.child.stdin.end();
    await until(() => processesWith(marker).length === 0);
  });
}
