import assert from "node:assert/strict";
import { WAIT, use } from "../support/mcp.js";
import { GuardedServer, answerAsServer } from "../support/oauth.js";
import { scenario } from "../support/world.js";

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
