// With no model configured, Galley dials well-known ports, so all of this is in a private network.
import "../support/network.js";
import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import { pipeline } from "node:stream";
import tls from "node:tls";
import { ollamaPages } from "../../model/ollama.js";
import { anotherModel, failureOf, lastUsage, runElsewhere, shown } from "../support/models.js";
import { DONE, read, scenario } from "../support/world.js";

const unconfigured = (name, body) =>
  scenario(name, (world) => {
    delete world.env.GALLEY_BASE_URL;
    delete world.env.GALLEY_MODEL;
    return body(world);
  });

const serve = (world, port, pages) =>
  anotherModel(world, { port, pages, script: [{ ...DONE, repeat: true }] });

/** Has the world's model answer for these hosts, by way of a proxy with a certificate for them. */
async function standInFor(world, hosts) {
  world.sh(
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test " +
      `-addext subjectAltName=${hosts.map((host) => `DNS:${host}`)} -keyout ~/key -out ~/cert`,
  );
  const identity = { key: world.read("~/key"), cert: world.read("~/cert") };
  const proxy = net.createServer(async (client) => {
    await once(client, "data");
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    const secure = new tls.TLSSocket(client, { isServer: true, ...identity });
    const model = net.connect(new URL(world.model.url).port, "127.0.0.1");
    pipeline(secure, model, secure, () => {});
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  world.cleanups.push(() => proxy.close());
  world.env.https_proxy = `http://127.0.0.1:${proxy.address().port}`;
  world.env.SSL_CERT_FILE = world.path("~/cert");
}

const LLAMA_CPP = {
  "/v1/models": { data: [{ id: "llama.gguf", owned_by: "llamacpp" }] },
  "/props": { default_generation_settings: { n_ctx: 20_000 } },
};
const LM_STUDIO = {
  "/v1/models": { data: [{ id: "idle" }, { id: "busy" }] },
  "/api/v1/models": {
    models: [{ loaded_instances: [{ id: "busy", config: { context_length: 9000 } }] }],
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
    [() => serve(world, 1234, LM_STUDIO), /Using busy, since LM Studio is running/, 9000],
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
      0,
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
