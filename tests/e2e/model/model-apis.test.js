// The three APIs, against the strict scripted server.
import assert from "node:assert/strict";
import { parseRequest } from "../../model/server.js";
import { Editor } from "../support/editor.js";
import { APIS, PIXEL, failureOf, imageArguments, lastUsage } from "../support/models.js";
import { refusal, shown } from "../support/models.js";
import { DONE, call, read, scenario, write } from "../support/world.js";

const speaking = (api, name, body) =>
  scenario(`${api}: ${name}`, (world) => {
    world.env.GALLEY_API = api;
    return body(world);
  });

const lastSent = (world) => world.model.requests.at(-1).sent;
const thinking = (thought, reply) => ({ thought, ...reply });

for (const api of APIS) {
  speaking(api, "a task with thoughts, text and calls", async (world) => {
    world.env.GALLEY_API_KEY = "sk-test";
    const calls = [...write("é.txt", "naïve 🙂").calls, ...read("é.txt").calls];
    const results = await world.run([
      { thought: "I should write it.", text: "Writing. ", calls },
      { text: "\n", ...call("file_list", {}) },
    ]);
    assert.deepEqual(results.slice(0, 2), ["Created é.txt.", "1\tnaïve 🙂\n"]);
    assert.match(results[2], /é\.txt/);
    assert.equal(shown(world, "thought"), "I should write it.");
    assert.equal(shown(world, "text"), "Writing. Done.");
    const { headers, raw } = world.model.requests.at(-1);
    assert.ok(raw.includes("I should write it."));
    if (api === "anthropic") assert.equal(headers["x-api-key"], "sk-test");
    else assert.equal(headers.authorization, "Bearer sk-test");
  });

  speaking(
    api,
    "each request begins with the bytes of the last, after a resume too",
    async (world) => {
      await world.run([thinking("One.", write("f", "x")), thinking("Two.", read("f"))]);
      await world.run([thinking("Three.", read("f"))], "--continue");
      const bodies = world.model.requests.map(({ raw }) => raw.toString());
      assert.equal(bodies.length, 5);
      for (let at = 1; at < bodies.length; at++) {
        assert.ok(bodies[at].startsWith(bodies[at - 1].slice(0, -"]}".length)), `request ${at}`);
      }
    },
  );

  speaking(api, "an image is sent, and usage is added up", async (world) => {
    const usage = { input: 2000, cached: 1500, output: 30 };
    await world.run(
      [
        { ...read("f"), usage },
        { ...read("g"), usage },
      ],
      ...imageArguments(world),
    );
    assert.ok(world.model.requests[0].raw.includes(PIXEL));
    const { input, cached, output } = lastUsage(world);
    assert.deepEqual([input, cached, output], [4000, 3000, 60]);
  });

  speaking(api, "calls that were cut off, withheld or broken off do not run", async (world) => {
    const editor = await Editor.open(world);
    const reply = { thought: "Hm.", text: "Now.", ...write("f", "x") };
    world.model.script = [
      ...Array(3).fill({ ...reply, finish: "length" }),
      { ...reply, finish: "content_filter" },
    ];
    assert.equal(await editor.prompt("go"), "max_tokens");
    assert.equal(await editor.prompt("go"), "refusal");
    assert.deepEqual(await editor.run([{ ...write("f", "x"), cutAfter: 3 }]), []);
    assert.ok(!world.exists("f"));
  });

  speaking(api, "reasoning goes back only to the model that it came from", async (world) => {
    await world.run([thinking("Private.", read("f"))]);
    await world.run([], "--continue", "--model", "other");
    assert.ok(!world.model.requests.at(-1).raw.includes("Private."));
    await world.run([], "--continue", "--model", "default");
    assert.ok(world.model.requests.at(-1).raw.includes("Private."));
  });

  speaking(api, "a printed call is recovered", async (world) => {
    const text =
      '<tool_call>{"name":"file_write","arguments":{"path":"f","content":""}}</tool_call>';
    assert.deepEqual(await world.run([{ thought: "Hm.", text }]), ["Created f."]);
    assert.equal(shown(world, "text"), "Done.");
    assert.ok(!world.model.requests.at(-1).raw.includes("<tool_call>"));
  });

  speaking(api, "max_tokens and effort are passed on", async (world) => {
    world.configure('[model]\nmax_tokens = 777\neffort = "high"\n');
    await world.run([]);
    const sent = lastSent(world);
    const passed = {
      chat: [sent.max_tokens, sent.reasoning_effort],
      responses: [sent.max_output_tokens, sent.reasoning?.effort],
      anthropic: [sent.max_tokens, sent.output_config?.effort],
    };
    assert.deepEqual(passed[api], [777, "high"]);
  });
}

scenario("a session moves from each API to the next, whatever its call ids", async (world) => {
  const odd = { calls: [{ name: "file_list", arguments: "{", id: "functions.list:0" }] };
  await world.run([thinking("A.", odd), odd]);
  for (const api of ["anthropic", "responses", "chat"]) {
    world.env.GALLEY_API = api;
    await world.run([thinking("B.", write(api, "x"))], "--continue");
  }
  assert.equal(world.results().length, 5);
});

speaking("anthropic", "signed blocks go back in order, and the prompt is cached", async (world) => {
  await world.run([{ thought: "", text: "Reading.", redacted: true, ...read("f") }]);
  const { messages, system, cache_control: cache, thinking } = lastSent(world);
  assert.deepEqual(
    messages[1].content.map(({ type }) => type),
    ["thinking", "text", "redacted_thinking", "tool_use"],
  );
  assert.deepEqual([cache.type, system[0].cache_control.type], ["ephemeral", "ephemeral"]);
  assert.equal(thinking.type, "adaptive");
});

speaking("anthropic", "the list of models gives the limits and the way to think", async (world) => {
  const types = { adaptive: { supported: false }, enabled: { supported: true } };
  const limits = { max_input_tokens: 200_000, max_tokens: 8192 };
  const data = [{ id: "scripted-20260101", ...limits, capabilities: { thinking: { types } } }];
  world.model.pages["/v1/models"] = { data };
  await world.run([]);
  assert.deepEqual(lastSent(world).thinking, { type: "enabled", budget_tokens: 4096 });
  assert.equal(lastUsage(world).context_size, 200_000);
});

for (const api of ["anthropic", "responses"]) {
  speaking(
    api,
    "reasoning that the server disowns is dropped, and later reasoning kept",
    async (world) => {
      const wording =
        api === "anthropic" ? "bound to a different conversation" : "Item with id 'x' not found";
      await world.run([thinking("Old.", read("f")), refusal(wording), thinking("New.", read("g"))]);
      const { raw } = world.model.requests.at(-1);
      assert.deepEqual([raw.includes("Old."), raw.includes("New.")], [false, true]);
    },
  );

  speaking(api, "compaction leaves no stale reasoning", async (world) => {
    const editor = await Editor.open(world);
    await editor.run([thinking("Old.", read("f")), thinking("Old.", read("g"))]);
    world.model.script = [{ text: "Notes." }];
    await editor.prompt("/compact");
    await editor.run([]);
    assert.ok(!world.model.requests.at(-1).raw.includes("Old."));
  });
}

speaking(
  "anthropic",
  "an overload in the stream is tried again, a spend limit is not",
  async (world) => {
    const overload = { type: "error", error: { type: "overloaded_error", message: "Overloaded" } };
    const discarded = { ...write("f", "x"), finish: "schema_enforcement_failed" };
    assert.deepEqual(await world.run([{ events: [overload] }, discarded]), []);
    assert.match(shown(world, "notice"), /answered 529/);
    const error = { message: "No.", details: { error_code: "enforced_spend_limit_reached" } };
    world.model.script = [{ status: 429, body: { error } }];
    assert.match(await failureOf(world), /Check the account's credit/);
  },
);

speaking(
  "responses",
  "items go back whole, and without ids if their reasoning is lost",
  async (world) => {
    const reply = { thought: "Hm.", text: "Reading.", ...read("f") };
    await world.run([reply, { ...reply, unencrypted: true }]);
    const items = lastSent(world).input.filter(({ type }) => /^(reasoning|message)$/.test(type));
    assert.deepEqual(
      items.map(({ id, phase }) => [id, phase]),
      [
        ["rs_1", undefined],
        ["msg_rs_1", "commentary"],
        [undefined, "commentary"],
      ],
    );
  },
);

speaking("responses", "a model that does not reason is asked for no reasoning", async (world) => {
  await world.run([
    refusal("Unsupported parameter: 'reasoning.summary'"),
    refusal("Encrypted content is not supported with this model."),
  ]);
  assert.deepEqual([lastSent(world).reasoning, lastSent(world).include], [undefined, undefined]);
});

speaking("responses", "a failed response gives its message", async (world) => {
  const error = { code: "invalid_prompt", message: "Not this prompt." };
  world.model.script = [
    { events: [{ type: "response.failed", response: { error } }], repeat: true },
  ];
  assert.match(await failureOf(world), /Not this prompt/);
});

const inStream = (error) => ({ events: [{ type: "error", ...error }] });
const OVERFLOWS = [
  ["chat", { status: 400, body: { error: { code: "context_length_exceeded" } } }],
  ["chat", { status: 413, body: "<html>" }],
  ["chat", refusal("This model's maximum context length is 9000 tokens.")],
  ["chat", refusal("request (9999 tokens) exceeds the available context size (8192 tokens)")],
  ["chat", { events: [{ error: "The tokens to keep are Greater Than The Context Length" }] }],
  ["chat", refusal("Please reduce the length of the messages.")],
  ["chat", { status: 400, body: [{ error: { message: "The input token count (9) is high" } }] }],
  ["responses", inStream({ message: "Your input exceeds the context window of this model." })],
  ["anthropic", refusal("prompt is too long: 210000 tokens > 200000 maximum")],
];

scenario("each wording of an overflow leads to a compaction", async (world) => {
  for (const [api, overflow] of OVERFLOWS) {
    world.env.GALLEY_API = api;
    await world.run([read("f"), overflow, { text: "Notes." }]);
    assert.match(shown(world, "notice"), /Compacted/, JSON.stringify(overflow));
  }
});

scenario("the model's own words are never taken for an overflow", async (world) => {
  await world.run([{ events: [{ choices: [], x: "prompt is too long" }] }]);
  assert.doesNotMatch(shown(world, "notice"), /Compacted/);
  assert.equal(shown(world, "text"), DONE.text);
});

scenario("the scripted model holds requests to the rules of each API", () => {
  const parse = (path, fields) => {
    const bytes = Buffer.from(JSON.stringify({ model: "m", stream: true, ...fields }));
    return () => parseRequest(bytes, path, { "anthropic-version": "1" });
  };
  const text = { type: "text", text: "x" };
  const use = { type: "tool_use", id: "1", name: "a", input: {} };
  const result = { type: "tool_result", tool_use_id: "1" };
  const turns = (...contents) => {
    const messages = contents.map((content, at) => ({
      role: at % 2 ? "assistant" : "user",
      content,
    }));
    return parse("/v1/messages", { max_tokens: 1, messages });
  };
  assert.equal(turns([text], [use], [result, text])().messages.length, 4);
  assert.throws(turns([text], [use], [text]), /calls without results/);
  assert.throws(turns([text], [use], [text, result]), /must come first/);
  assert.throws(
    turns([text], [{ type: "thinking", thinking: "", signature: "x" }], [text]),
    /bound/,
  );

  const items = (...input) => parse("/v1/responses", { store: false, input });
  const user = { role: "user", content: "x" };
  assert.throws(items(user, { type: "function_call_output", call_id: "1" }), /no open call/);
  assert.throws(items(user, { type: "reasoning", id: "rs_1" }, user), /not found/);
});
