import assert from "node:assert/strict";
import { parseRequest } from "../../model/server.js";
import { Editor } from "../support/editor.js";
import { read, scenario, write } from "../support/world.js";

const failure = (status, message, headers) => ({ status, headers, body: { error: { message } } });

scenario("the scripted model rejects unpaired calls and invalid UTF-8", () => {
  const calls = {
    role: "assistant",
    tool_calls: [{ id: "1", function: { name: "a", arguments: "{}" } }],
  };
  const result = { role: "tool", tool_call_id: "1", content: "x" };
  const user = { role: "user", content: "\xe9" };
  const parse = (messages, encoding) =>
    parseRequest(Buffer.from(JSON.stringify({ model: "m", stream: true, messages }), encoding));
  assert.equal(parse([user, calls, result]).messages.length, 3);
  assert.throws(() => parse([user, calls, user]), /calls without results/);
  assert.throws(() => parse([user, calls, result, result]), /no open call/);
  assert.throws(() => parse([user], "latin1"), /not valid/);
});

scenario("several calls in a reply run in order, over one connection", async (world) => {
  world.env.GALLEY_API_KEY = "sk-test\n";
  const results = await world.run([
    { calls: [...write("f", "x").calls, ...read("f").calls] },
    read("f"),
  ]);
  assert.deepEqual(results, ["Created f.", "1\tx\n", "1\tx\n"]);
  assert.equal(world.model.connections, 1);
  assert.equal(world.model.requests[0].headers.authorization, "Bearer sk-test");
  assert.ok(world.model.requests[0].bytes < 8000);
});

scenario("a busy server is tried again, no sooner than it asks", async (world) => {
  await world.run([
    failure(429, "slow down", { "retry-after": "1" }),
    failure(503, "busy", { "retry-after-ms": "1" }),
    { ...write("f", "x"), cutAfter: 2 },
  ]);
  const [first, second] = world.model.requests;
  assert.equal(world.model.requests.length, 4);
  assert.ok(second.time - first.time >= 990);
  assert.deepEqual(world.waiting, []);
});

scenario("cancel does not wait for a retry", async (world) => {
  const editor = await Editor.open(world);
  world.model.script = [
    async () => (await editor.cancel(), failure(429, "later", { "retry-after": "60" })),
  ];
  assert.equal(await editor.prompt("go"), "cancelled");
});

const FAILURES = [
  [
    "a wrong key",
    failure(401, "Incorrect key sk-wrong-key"),
    /Incorrect key \[secret:GALLEY_API_KEY\].*check GALLEY_API_KEY/,
  ],
  ["an unknown model", failure(404, "no such model"), /no such model.*Check model.name/],
  [
    "a long Retry-After",
    failure(429, "quota", { "retry-after": "3600" }),
    /Try again in 1 h 0 min/,
  ],
  [
    "a broken stream",
    { text: "Half of a long answer", cutAfter: 1, repeat: true },
    /broke off.*Ask again/,
  ],
  [
    "a stream that just ends",
    { events: ['{"choices":[{"delta":{"content":"Hi"}}]}'], repeat: true },
    /ended early/,
  ],
  [
    "an error in the stream",
    { events: ['{"error":{"message":"out of memory"}}'], repeat: true },
    /out of memory/,
  ],
  [
    "a whole reply in place of a stream",
    { status: 200, body: { choices: [{ text: "Just reduce the length." }] }, repeat: true },
    /did not answer with a stream/,
  ],
  [
    "a web page",
    { status: 200, body: "<html>", repeat: true },
    /did not answer with a stream.*base_url/,
  ],
];

for (const [name, reply, message] of FAILURES) {
  scenario(`${name} says what to do, and the draft is kept`, async (world) => {
    world.env.GALLEY_API_KEY = "sk-wrong-key";
    world.model.script = [write("f", "x"), reply];
    const { status, stderr } = await world.attempt("run", "go");
    assert.equal(status, 1);
    assert.match(stderr, message);
    assert.match(stderr, /The draft is kept/);
    await world.galley("land");
    assert.equal(world.read("f"), "x");
  });
}

scenario("an unreachable model says what to do", async (world) => {
  world.model.script = [() => (setImmediate(() => world.model.stop()), { hangAfter: 0 })];
  const { status, stderr } = await world.attempt("run", "go");
  assert.equal(status, 1);
  assert.match(stderr, /Cannot reach the model at http:\/\/127.0.0.1.*Start its server/);
});

scenario("a session goes on after its model has failed", async (world) => {
  const editor = await Editor.open(world);
  world.model.script = [write("f", "x"), failure(401, "who?")];
  await assert.rejects(editor.prompt("go"), { code: -32603, message: /No API key was sent/ });
  await editor.run([]);
  assert.equal(world.read("f"), "x");
});

scenario(
  "calls that the token limit cut off do not run, and are not asked for forever",
  async (world) => {
    const editor = await Editor.open(world);
    world.model.script = [{ ...write("f", "x"), finish: "length", repeat: true }];
    assert.equal(await editor.prompt("go"), "max_tokens");
    assert.equal(world.model.requests.length, 3);
    assert.deepEqual(await editor.run([]), []);
  },
);
