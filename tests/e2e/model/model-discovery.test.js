// With no model configured, Galley dials well-known ports, so all of this is in a private network.
import "../support/network.js";
import assert from "node:assert/strict";
import { ollamaPages } from "../../model/ollama.js";
import { standInFor } from "../support/hosted-models.js";
import {
  anotherModel,
  failureOf,
  lastUsage,
  runElsewhere,
  shown,
  unconfigured,
} from "../support/models.js";
import { DONE, after, read, scenario } from "../support/world.js";

const serve = (world, port, pages) =>
  anotherModel(world, { port, pages, script: [{ ...DONE, repeat: true }] });

const LLAMA_CPP = {
  "/v1/models": { data: [{ id: "llama.gguf", owned_by: "llamacpp" }] },
  "/props": { default_generation_settings: { n_ctx: 20_000 } },
};
const LM_STUDIO = {
  "/v1/models": { data: [{ id: "idle" }, { id: "busy" }] },
  "/api/v1/models": {
    models: [{ loaded_instances: [{ id: "busy", config: { context_length: 20_000 } }] }],
  },
};

unconfigured("with nothing there, the message gives every way to get a model", async (world) => {
  assert.match(
    await failureOf(world),
    /No model is configured[^]*ANTHROPIC_API_KEY[^]*Ollama[^]*--model local[^]*config.toml[^]*base_url =/,
  );
  assert.match(await failureOf(world, "--model", "ollama:x"), /ollama is not running/);
  assert.match(await failureOf(world, "--model", "anthropic"), /ANTHROPIC_API_KEY is not set/);
});

unconfigured("each source is preferred to those before it, and is named", async (world) => {
  const gateway = await serve(world, 0, {});
  const set = (variables) => () => Object.assign(world.env, variables);
  const ollama = ollamaPages({ plain: { tools: false }, "nomic-embed": {}, coder: {} });
  for (const [add, notice, size] of [
    [() => serve(world, 1234, LM_STUDIO), /Using busy, since LM Studio is running/, 20_000],
    [() => serve(world, 8080, LLAMA_CPP), /Using llama.gguf, since llama.cpp .*:8080/, 20_000],
    [() => serve(world, 9931, LLAMA_CPP), /llama.cpp .*:9931/, 20_000],
    [() => serve(world, 11434, ollama), /Using coder, since Ollama is running/, 32_768],
    [
      set({ OPENAI_API_KEY: "o", OPENAI_BASE_URL: gateway.url }),
      /since OPENAI_API_KEY is set/,
      272_000,
    ],
    [
      set({ ANTHROPIC_API_KEY: "a", ANTHROPIC_BASE_URL: gateway.url.slice(0, -3) }),
      /Using claude.*ANTHROPIC_API_KEY/,
      1_000_000,
    ],
  ]) {
    await add();
    await runElsewhere(world);
    assert.match(shown(world, "notice"), notice);
    assert.equal(lastUsage(world).context_size, size);
  }
  assert.deepEqual(
    gateway.requests.map(({ path, headers }) => [
      path,
      headers.authorization,
      headers["x-api-key"],
    ]),
    [
      ["/v1/chat/completions", "Bearer o", undefined],
      ["/v1/messages", undefined, "a"],
    ],
  );
});

unconfigured("a vendor's key goes to that vendor, in its own API", async (world) => {
  await standInFor(world, ["api.openai.com", "api.anthropic.com"]);
  const quoted = '<tool_call>{"name":"file_list","arguments":{}}</tool_call>';
  for (const variables of [
    { OPENAI_API_KEY: "o" },
    { ANTHROPIC_API_KEY: "a" },
    { GALLEY_API: "responses" },
  ]) {
    Object.assign(world.env, variables);
    world.model.script = [{ text: quoted }];
    await runElsewhere(world);
    assert.equal(shown(world, "text"), quoted);
  }
  assert.deepEqual(
    world.model.requests.map(({ path, headers }) => [
      headers.host + path,
      headers.authorization ?? headers["x-api-key"],
    ]),
    [
      ["api.openai.com/v1/responses", "Bearer o"],
      ["api.anthropic.com/v1/messages", "a"],
      ["api.openai.com/v1/responses", "Bearer o"],
    ],
  );
});

scenario("a known host gets what it needs at the first try", async (world) => {
  await standInFor(world, ["api.mistral.ai", "api.deepseek.com"]);
  const replyAt = async (host) => {
    world.env.GALLEY_BASE_URL = `https://${host}/v1`;
    await world.run([read("f")]);
    return world.model.requests.at(-1).messages[2];
  };
  assert.match((await replyAt("api.mistral.ai")).tool_calls[0].id, /^[a-z0-9]{9}$/);
  assert.equal((await replyAt("api.deepseek.com")).reasoning_content, "");
  assert.ok(world.model.visits.every(({ path }) => path === "/v1/models"));
});

unconfigured(
  "what is found is listed and can be chosen, with no key and no proxy",
  async (world) => {
    const proxy = await serve(world, 0, {});
    Object.assign(world.env, { ANTHROPIC_API_KEY: "secret", http_proxy: proxy.url.slice(0, -3) });
    world.env.ANTHROPIC_BASE_URL = world.model.url;
    const ollama = await serve(world, 11434, ollamaPages({ "a:1b": {}, "b:2b": { loaded: 4096 } }));
    const { stdout } = await world.galley("models");
    assert.match(stdout, /anthropic +claude[^]*ollama +b:2b[^]*ollama:a:1b/);
    await runElsewhere(world, "--model", "ollama:a:1b");
    assert.equal(ollama.requests[0].model, "a:1b");
    assert.doesNotMatch(JSON.stringify([ollama.visits, ollama.requests]), /secret/);
    assert.equal(proxy.connections, 0);
  },
);

unconfigured("another program on a usual port is sent no prompt and no key", async (world) => {
  const pages = { "/v1/models": { data: [{ id: "x" }] }, "/api/version": { version: "1.2.3" } };
  const strangers = await Promise.all([11434, 8080, 1234].map((port) => serve(world, port, pages)));
  assert.match(await failureOf(world), /none was found/);
  world.env.GALLEY_API_KEY = "secret";
  assert.match(await failureOf(world), /GALLEY_API_KEY has a key, but nothing says whose/);
  assert.deepEqual(
    strangers.flatMap(({ requests }) => requests),
    [],
  );
  assert.doesNotMatch(JSON.stringify(strangers.map(({ visits }) => visits)), /secret/);
});

unconfigured("OLLAMA_HOST is followed, and an Ollama with no model says so", async (world) => {
  world.env.OLLAMA_HOST = "localhost:5000";
  await serve(world, 5000, ollamaPages({}));
  assert.match(
    await failureOf(world),
    /Ollama is running at http:\/\/localhost:5000.*has no model/,
  );
});

scenario("with a server configured, no usual port is dialled", async (world) => {
  const ollama = await serve(world, 11434, ollamaPages({ coder: {} }));
  await world.run([]);
  await world.galley("models");
  assert.equal(ollama.connections, 0);
});

/** Ollama marks a cloud model in its own API only, and a copy of one can have any name. */
function ollamaWithCloud(local) {
  const remote = { remote_model: "big", remote_host: "https://ollama.com:443" };
  const cloud = ["big:cloud", "big:120b-cloud", "copy:latest"];
  const all = { ...Object.fromEntries(cloud.map((name) => [name, {}])), ...local };
  const pages = ollamaPages(all);
  const marks = (name) => (cloud.includes(name) ? remote : {});
  return {
    ...pages,
    "/api/tags": { models: Object.keys(all).map((name) => ({ name, ...marks(name) })) },
    "/api/show": (request) => ({ ...pages["/api/show"](request), ...marks(request.model) }),
  };
}

unconfigured("a cloud model behind Ollama is used only when it is named", async (world) => {
  const ollama = await serve(world, 11434, ollamaWithCloud({}));
  for (const args of [[], ["--model", "ollama"], ["--set", `model.base_url=${ollama.url}`]]) {
    assert.match(await failureOf(world, ...args), /only cloud models.*--model \S*big:cloud/);
  }
  assert.equal(ollama.requests.length, 0);
  assert.match((await world.galley("models")).stdout, /ollama:copy:latest +in the cloud/);

  await runElsewhere(world, "--model", "ollama:big:cloud");
  assert.equal(lastUsage(world).context_size, 262_144);
  ollama.pages = ollamaWithCloud({ small: { tools: false } });
  await runElsewhere(world);
  delete ollama.pages["/api/tags"];
  await runElsewhere(world);
  assert.deepEqual(
    ollama.requests.map(({ model }) => model),
    ["big:cloud", "small", "small"],
  );
});

unconfigured(
  "an OLLAMA_HOST of every interface is this machine, not the proxy's",
  async (world) => {
    const proxy = await serve(world, 0, {});
    Object.assign(world.env, { OLLAMA_HOST: "0.0.0.0", http_proxy: proxy.url.slice(0, -3) });
    const ollama = await serve(world, 11434, ollamaPages({ coder: {} }));
    await runElsewhere(world);
    assert.deepEqual([ollama.requests.length, proxy.connections], [1, 0]);
  },
);

/** Makes the world's model an LM Studio, and returns the instances that it has loaded. */
function asLmStudio(world) {
  const instances = [];
  const entry = { type: "llm", key: "scripted", max_context_length: 30_000 };
  world.model.pages = {
    "/v1/models": { data: [{ id: "scripted" }] },
    "/api/v1/models": { models: [{ ...entry, loaded_instances: instances }] },
    "/api/v1/models/load": ({ model, context_length }) => {
      instances.push({ id: model, config: { context_length } });
      return { status: "loaded", load_config: { context_length } };
    },
  };
  return instances;
}

scenario(
  "LM Studio loads a model with a useful context, also after unloading it",
  async (world) => {
    const instances = asLmStudio(world);
    await world.run([after(() => instances.pop(), read("f"))]);
    assert.deepEqual(instances, [{ id: "scripted", config: { context_length: 30_000 } }]);
    assert.equal(lastUsage(world).context_size, 30_000);
  },
);

scenario("LM Studio is sent no request that its loaded context cannot hold", async (world) => {
  asLmStudio(world).push({ id: "scripted", config: { context_length: 1024 } });
  world.model.script = Array(3).fill({ text: "Notes." });
  const { stdout, stderr } = await world.attempt("run", "go");
  assert.match(stdout + stderr, /too small a context[^]*does not fit.*1024 tokens/);
  // Only the requests for a summary, which have no tools, are small enough.
  assert.deepEqual(
    world.model.requests.filter(({ tools }) => tools?.length),
    [],
  );
});

unconfigured("of llama.cpp's models, a loaded one that writes text is chosen", async (world) => {
  const model = (id, value, output) => ({
    id,
    owned_by: "llamacpp",
    status: { value },
    architecture: { output_modalities: [output] },
  });
  const data = [
    model("voice", "loaded", "audio"),
    model("idle", "unloaded", "text"),
    model("busy", "loaded", "text"),
  ];
  await serve(world, 9931, { ...LLAMA_CPP, "/v1/models": { data } });
  await runElsewhere(world);
  assert.equal(lastUsage(world).model, "busy");
});
