// Servers that copy Chat Completions, each in its own way.
import assert from "node:assert/strict";
import { ollamaPages } from "../../model/ollama.js";
import { Editor } from "../support/editor.js";
import { PIXEL, failureOf, fussy, imageArguments, lastUsage } from "../support/models.js";
import { refusal, shown } from "../support/models.js";
import { DONE, after, call, numbered, read, scenario, write } from "../support/world.js";

const LIST = { name: "file_list", arguments: "{}" };

function deltas(...all) {
  const chunks = all.map((delta) => ({ choices: [{ delta }] }));
  return { events: [...chunks, { choices: [{ finish_reason: "stop" }] }, "[DONE]"] };
}

const replies = (world) =>
  world.model.requests.at(-1).messages.filter(({ role }) => role === "assistant");

scenario("reasoning goes back in the field that it came in", async (world) => {
  const detail = (more) => ({ reasoning_details: [{ type: "reasoning.text", index: 0, ...more }] });
  const calls = { tool_calls: [{ id: "a", function: LIST }] };
  await world.run([
    deltas(
      { reasoning: "On", ...detail({ text: "On" }) },
      { reasoning: "e", ...detail({ text: "e" }) },
      detail({ signature: "s" }),
      calls,
    ),
    { thought: "Two", ...read("f") },
  ]);
  const [first, second] = replies(world);
  assert.deepEqual([first.reasoning, first.reasoning_content], ["One", undefined]);
  assert.deepEqual(
    first.reasoning_details,
    detail({ text: "One", signature: "s" }).reasoning_details,
  );
  assert.deepEqual([second.reasoning, second.reasoning_content], [undefined, "Two"]);
});

scenario("DeepSeek gets reasoning_content in every reply, and Groq in none", async (world) => {
  const has = ({ reasoning_content: text }) => text !== undefined;
  const script = () => [{ thought: "Hm.", ...read("f") }, read("g"), DONE];
  const lacks = () => !replies(world).every(has);
  fussy(
    world,
    () => lacks() && "The `reasoning_content` must be passed back to the API.",
    script(),
  );
  await world.galley("run", "go");
  assert.deepEqual(
    replies(world).map((reply) => reply.reasoning_content),
    ["Hm.", ""],
  );

  fussy(world, () => replies(world).some(has) && "'reasoning_content' is unsupported", script());
  await world.galley("run", "go");
  assert.deepEqual(replies(world).map(has), [false, false]);
});

scenario("Gemini's signatures go back, and other calls get the stand-in", async (world) => {
  const extra = { google: { thought_signature: "signed" } };
  const signed = deltas(
    { tool_calls: [{ id: "", function: LIST }] },
    { tool_calls: [{ extra_content: extra }] },
  );
  const signatures = () =>
    replies(world).map(({ tool_calls: [call] }) => call.extra_content?.google.thought_signature);
  const objection = () => signatures().includes(undefined) && "missing a thought_signature";
  fussy(world, objection, [signed, read("f"), DONE]);
  await world.galley("run", "go");
  assert.deepEqual(signatures(), ["signed", "skip_thought_signature_validator"]);
});

scenario(
  "Mistral gets no unknown field, short ids, and no prompt after a result",
  async (world) => {
    const objection = ({ stream_options: options, messages }) => {
      if (options)
        return { detail: [{ type: "extra_forbidden", loc: ["body", "stream_options"] }] };
      const results = messages.filter(({ role }) => role === "tool");
      if (results.some(({ tool_call_id: id }) => !/^[a-z0-9]{9}$/i.test(id)))
        return "Tool call id was x";
      return /tool,user/.test(messages.map(({ role }) => role)) && "role 'user' after role 'tool'";
    };
    const thought = { type: "thinking", thinking: [{ type: "text", text: "Hm." }] };
    const answer = deltas({ content: [thought, { type: "text", text: "Oui." }] });
    fussy(world, objection, [read("f"), refusal("no", 401), answer]);
    const editor = await Editor.open(world);
    await assert.rejects(editor.prompt("go"), { message: /401/ });
    assert.equal(await editor.prompt("again"), "end_turn");
    assert.match(editor.text(), /Oui\.$/);
    assert.doesNotMatch(editor.text(), /Hm/);
  },
);

scenario("OpenAI's newer models get the fields that they insist on", async (world) => {
  world.configure("[model]\nmax_tokens = 500\n");
  await world.run([
    refusal("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
    refusal("Function tools with reasoning_effort are not supported in /v1/chat/completions."),
  ]);
  const sent = world.model.requests.at(-1);
  assert.deepEqual([sent.max_tokens, sent.max_completion_tokens], [undefined, 500]);
  assert.equal(sent.reasoning_effort, "none");
  assert.match(shown(world, "notice"), /model\.api = "responses"/);
});

scenario("a refusal that no change can meet is reported, and not repeated", async (world) => {
  world.model.script = [
    { ...refusal("stream_options and reasoning_content are bad"), repeat: true },
  ];
  assert.match(await failureOf(world), /400.*are bad/);
  assert.equal(world.model.requests.length, 2);
});

scenario("a call that Groq could not parse is recovered, or asked for again", async (world) => {
  const failed = (text) => ({
    status: 400,
    body: { error: { code: "tool_use_failed", message: "Failed.", failed_generation: text } },
  });
  const results = await world.run([
    failed('<function=file_write{"path": "f", "content": "x"}</function>'),
    failed("<function=no_such_tool>{}</function>"),
  ]);
  assert.deepEqual(results, ["Created f."]);
});

scenario("an error in the stream counts as its code says", async (world) => {
  await world.run([{ events: [{ error: { code: 502, message: "Provider down" } }] }]);
  assert.match(shown(world, "notice"), /answered 502/);
  world.model.script = [{ events: [{ object: "error", code: 402, message: "Pay." }] }];
  assert.match(await failureOf(world), /Pay.*credit/);
});

scenario("Qwen's XML becomes a typed call, and <think> a thought", async (world) => {
  world.write("f", numbered(5));
  const text =
    "<think>Line 2.</think>\n\nReading.\n<function=file_read>\n<parameter=path>\nf\n</parameter>\n" +
    "<parameter=offset>\n2\n</parameter>\n</function>\n</tool_call>";
  const [result] = await world.run([{ text }]);
  assert.match(result, /^2\tline 2/);
  assert.deepEqual([shown(world, "thought"), shown(world, "text")], ["Line 2.", "Reading.\nDone."]);
  assert.equal(replies(world)[0].tool_calls[0].function.arguments, '{"offset":2,"path":"f"}');
});

scenario("a model that edits with a whole content is pointed to file_write", async (world) => {
  const [result] = await world.run([call("file_edit", { path: "f", content: "x" })]);
  assert.match(result, /old_text is missing.*use file_write/);
});

scenario("a model without eyes is told of the image, and so is the user", async (world) => {
  await world.run([refusal("image input is not supported", 500)], ...imageArguments(world));
  assert.match(world.lastMessage(), /cannot see it: 1 image/);
  assert.match(shown(world, "notice"), /cannot see images/);
});

scenario("a template without tools has them described in the prompt", async (world) => {
  world.model.pages = {
    "/v1/models": { data: [{ id: "scripted", owned_by: "llamacpp" }] },
    "/props": { chat_template_caps: { supports_tools: false } },
  };
  const text =
    '<tool_call>{"name": "file_write", "arguments": {"content":"x","path":"f"}}</tool_call>';
  await world.run([{ text }], "--mode", "bypass");
  assert.equal(world.read("f"), "x");
  const { tools, messages, stop } = world.model.requests.at(-1);
  assert.deepEqual([tools, stop], [undefined, ["<tool_response>"]]);
  assert.match(messages[0].content, /"name":"file_write"/);
  assert.deepEqual(messages[2], { role: "assistant", content: text });
  assert.match(messages[3].content, /^<tool_response>\nCreated f/);
  assert.match(shown(world, "notice"), /described in the prompt/);
});

scenario(
  "a server that was still loading its model is asked again what it can do",
  async (world) => {
    const loading = refusal("Loading model", 503);
    world.model.pages = {
      "/v1/models": loading,
      "/props": { chat_template_caps: { supports_tools: false } },
    };
    const finishLoading = () => {
      world.model.pages["/v1/models"] = { data: [{ id: "scripted", owned_by: "llamacpp" }] };
    };
    await world.run([after(finishLoading, loading)]);
    assert.equal(world.model.requests.at(-1).tools, undefined);
  },
);

scenario("the context size is learnt from each kind of server", async (world) => {
  const listing = (fields) => ({
    "/v1/models": { data: [{ id: "x" }, { id: "scripted", ...fields }] },
  });
  const instances = [{ id: "scripted", config: { context_length: 16_000 } }];
  const servers = [
    [listing({ max_model_len: 11_000 }), 11_000],
    [listing({ context_length: 12_000 }), 12_000],
    [listing({ max_context_length: 13_000 }), 13_000],
    [listing({ context_window: 14_000 }), 14_000],
    [
      {
        ...listing({ owned_by: "llamacpp" }),
        "/props": { default_generation_settings: { n_ctx: 15_000 } },
      },
      15_000,
    ],
    [{ ...listing({}), "/api/v1/models": { models: [{ loaded_instances: instances }] } }, 16_000],
    [
      {
        "/v1/models": { data: [null, 1, { id: [], context_length: -1 }] },
        "/api/version": "<html>",
      },
      0,
    ],
    [ollamaPages({ scripted: { loaded: 4096 } }), 32_768],
    [ollamaPages({ scripted: { loaded: 65_536 } }), 65_536],
    [ollamaPages({ scripted: { most: 8192 } }), 8192],
    [ollamaPages({ scripted: { parameters: 'stop "x"\nnum_ctx      20000' } }), 20_000],
  ];
  for (const [pages, size] of servers) {
    world.model.pages = pages;
    await world.run([]);
    assert.equal(lastUsage(world).context_size, size);
    if (pages["/api/ps"]) assert.equal(world.model.requests.at(-1).options.num_ctx, size);
  }
});

scenario("LM Studio is asked again once it has loaded the model", async (world) => {
  const instances = [];
  world.model.pages = {
    "/v1/models": { data: [{ id: "scripted" }] },
    "/api/v1/models": { models: [{ loaded_instances: instances }] },
    "/api/v1/models/load": { error: { message: "Not allowed." } },
  };
  const load = () => (
    instances.push({ id: "scripted", config: { context_length: 9000 } }),
    read("f")
  );
  await world.run([load]);
  assert.equal(lastUsage(world).context_size, 9000);
});

scenario("a reply that had no room is asked for again after a compaction", async (world) => {
  world.model.pages["/v1/models"] = { data: [{ id: "scripted", context_length: 9000 }] };
  const cut = { ...write("f", "x"), finish: "length", usage: { input: 8900, output: 100 } };
  await world.run([read("f"), cut, { text: "Notes." }]);
  assert.match(shown(world, "notice"), /Compacted/);
});

scenario("Ollama is spoken to in its own API, and an overflow keeps the task", async (world) => {
  world.model.pages = ollamaPages({ scripted: {} });
  world.configure("[model]\ncontext = 12000\n");
  const overflow = { status: 400, body: { error: "the input length exceeds the context length" } };
  const first = { thought: "Hm.", ...write("f", "x"), usage: { input: 1500, output: 9 } };
  await world.run(
    [first, overflow, { text: "Notes." }],
    ...imageArguments(world),
    "Spare the café.",
  );
  const { requests } = world.model;
  assert.deepEqual(
    requests.map(({ path, options }) => path + options.num_ctx),
    Array(4).fill("/api/chat12000"),
  );
  assert.deepEqual(requests[0].messages[1].images, [PIXEL]);
  assert.equal(requests[1].messages[2].thinking, "Hm.");
  assert.ok(requests.every(({ raw }) => raw.includes("Spare the café.")));
  assert.equal(lastUsage(world).input, 1500);
});

scenario("an Ollama that always truncates is never sent what seems too long", async (world) => {
  world.model.pages = ollamaPages({ scripted: { most: 1024 } }, "0.9.6");
  world.model.script = [{ text: "Notes.", repeat: true }];
  const { stdout, stderr } = await world.attempt("run", "go");
  assert.match(stdout, /Update Ollama/);
  assert.match(stderr, /does not fit.*1024 tokens/);
  assert.ok(world.model.requests.every(({ bytes }) => bytes <= 3 * 1024));
});
