import assert from "node:assert/strict";
import { Editor } from "../support/editor.js";
import { WAIT, use } from "../support/mcp.js";
import { GuardedServer, answerAsServer } from "../support/oauth.js";
import { scenario, until } from "../support/world.js";

const stream = (raw) => ({ status: 200, headers: { "content-type": "Text/Event-Stream" }, raw });
const resultOf = (call) => JSON.stringify(answerAsServer(call, "late").body);

/** Calls a tool of a server that needs no login, and returns the result. */
async function callWith(world, { onCall, onGet = () => ({ status: 405 }) }) {
  const far = await GuardedServer.start(world);
  const calls = () => far.sentTo("/mcp").filter(({ method }) => method === "tools/call");
  far.routes["/mcp"] = ({ method, headers, fields }) => {
    if (method === "GET") return onGet(headers["last-event-id"], calls()[0]);
    if (fields.method === "tools/call") return onCall(fields);
    return { ...answerAsServer(fields), headers: { "mcp-session-id": "one" } };
  };
  const [, result] = await world.run([WAIT, use("far", "read")]);
  assert.equal(calls().length, 1);
  return result;
}

scenario("a stream that the server closes is resumed after its last whole event", async (world) => {
  const onCall = () => stream('id: a\r\nretry: 1\r\ndata:\r\n\r\nid: cut\r\ndata: {"id');
  const onGet = (id, call) =>
    stream({ a: "id: b\ndata:\n\n", b: `id: c\ndata: ${resultOf(call)}\n\n` }[id]);
  assert.equal(await callWith(world, { onCall, onGet }), "late");
});

scenario("a call is not repeated when its session ends before the answer", async (world) => {
  const onCall = () => stream("id: a\nretry: 1\ndata:\n\n");
  const result = await callWith(world, { onCall, onGet: () => ({ status: 404 }) });
  assert.match(result, /ended its reply without an answer/);
});

scenario("an answer may come in a batch", async (world) => {
  const onCall = (call) => stream(`data: [{"method": "other"}, ${resultOf(call)}]\n\n`);
  assert.equal(await callWith(world, { onCall }), "late");
});

scenario("an error without an id is shown", async (world) => {
  const onCall = () => ({ status: 200, body: { id: null, error: { message: "Unreadable" } } });
  assert.match(await callWith(world, { onCall }), /answered with an error: Unreadable/);
});

scenario("a server that refuses the stream of notifications is not asked again", async (world) => {
  const far = await GuardedServer.start(world);
  const statuses = [200, 400, 404, 503];
  for (const status of statuses) {
    far.settings += `[mcp.s${status}]\nurl = "${far.origin}/${status}"\n`;
    far.routes[`/${status}`] = ({ method, fields }) => {
      if (method !== "POST") return { status };
      if (fields.method === "ping") return { status: 200, body: { id: fields.id, result: {} } };
      const reply = answerAsServer(fields);
      if (fields.method === "initialize") reply.body.result.capabilities.tools.listChanged = true;
      return { ...reply, headers: { "mcp-session-id": "one" } };
    };
  }
  world.configure(far.settings);
  await Editor.open(world);
  const gets = (status) =>
    far.requests.filter(({ path, method }) => path === `/${status}` && method === "GET").length;
  // An outage is tried again, and by its third try the others would have had their second.
  await until(() => gets(503) >= 3 && statuses.every(gets));
  assert.deepEqual([200, 400, 404].map(gets), [1, 1, 1]);
});
