// Keys, headers and the clouds' addresses. A stand-in answers for each host, in a private network.
import "../support/network.js";
import assert from "node:assert/strict";
import { Editor } from "../support/editor.js";
import { gateway, standInFor } from "../support/hosted-models.js";
import {
  anotherModel,
  failureOf,
  lastUsage,
  runElsewhere,
  shown,
  unconfigured,
} from "../support/models.js";
import { DONE, after, read, scenario, sh } from "../support/world.js";

const lastHeaders = (world) => world.model.requests.at(-1).headers;
const storedWith = (world, text) => world.sh(`grep -rl ${text} ~/.local/state/galley || true`);

/** Prints another key each time, and counts its runs in the home folder. */
const KEY_COMMAND = "api_key_command = 'echo >> runs; echo printed-Zq81xT-$(wc -l < runs)'";

unconfigured("with both of Anthropic's variables, a gateway gets only the token", async (world) => {
  await standInFor(world, ["api.anthropic.com"]);
  const sent = async (variables) => {
    Object.assign(world.env, variables);
    await world.run([]);
    return [lastHeaders(world).authorization, lastHeaders(world)["x-api-key"]];
  };
  assert.deepEqual(await sent({ ANTHROPIC_AUTH_TOKEN: "token" }), ["Bearer token", undefined]);
  assert.deepEqual(await sent({ ANTHROPIC_API_KEY: "key" }), [undefined, "key"]);
  const atGateway = await sent({ ANTHROPIC_BASE_URL: world.model.url });
  assert.deepEqual(atGateway, ["Bearer token", undefined]);
});

unconfigured("a vendor's custom headers go to that vendor alone", async (world) => {
  Object.assign(world.env, {
    ANTHROPIC_API_KEY: "key",
    ANTHROPIC_BASE_URL: world.model.url,
    ANTHROPIC_CUSTOM_HEADERS: "X-Team: infra\r\nX-Route: a:b\n",
  });
  const [variables] = await world.run([sh("env | grep -c -e ANTHROPIC_API_KEY -e X-Team")]);
  assert.match(variables, /^0\n/);
  assert.deepEqual([lastHeaders(world)["x-team"], lastHeaders(world)["x-route"]], ["infra", "a:b"]);
  await world.run([], "--set", `model={base_url="${world.model.url}",api="anthropic",name="m"}`);
  assert.equal(lastHeaders(world)["x-team"], undefined);
  world.env.ANTHROPIC_CUSTOM_HEADERS = "no colon";
  assert.match(await failureOf(world), /ANTHROPIC_CUSTOM_HEADERS.*must be `Name: value`/);
});

unconfigured("secret headers reach the server, and no command, model or store", async (world) => {
  let status;
  const { url } = await gateway(world, () => status);
  const secrets = ["hush-Vb72kQ-variable", "hush-Vb72kQ-literal", "hush-Vb72kQ-query"];
  world.env.PLAIN_NAME = secrets[0];
  world.write("f", secrets.join("\n"));
  world.configure(`[model]
base_url = "${url}/v1/?api-key=${secrets[2]}"
name = "m"
headers = { X-Team = "infra", X-Auth-Token = "${secrets[1]}" }
[model.headers_env]
X-Gateway = "PLAIN_NAME"
[models.quick]
name = "q"
headers.x-team = "other"`);
  const results = await world.run([sh("env | grep -c hush"), read("f")], "--model", "quick");
  assert.match(results[0], /^0\n/);
  assert.doesNotMatch(results[1], /hush/);
  const { "x-team": team, "x-gateway": variable, "x-auth-token": literal } = lastHeaders(world);
  assert.deepEqual([team, variable, literal], ["other", secrets[0], secrets[1]]);
  status = 401;
  assert.doesNotMatch(await failureOf(world), /hush/);
  assert.equal(storedWith(world, "hush-"), "");
});

scenario("a header, key command or price that is wrong is named, and not sent", async (world) => {
  world.env.TWO_LINES = "a\r\nX-Other: b";
  for (const [toml, message] of [
    ['headers.X-A = "a\\r\\nX-Other: b"', /The header x-a has a line break/],
    ['headers_env.X-A = "TWO_LINES"', /The header x-a has a line break/],
    ['headers_env.X-A = "UNSET"', /UNSET, for the header x-a, is not set/],
    ['headers."X-A: b" = "c"', /:2: model.headers.X-A: b is no header that can be set/],
    ['headers.Content-Length = "1"', /is no header that can be set/],
    ['headers = "X-A: b"', /:2: model.headers must be a table of strings/],
    ['api_key_header = "a b"', /:2: model.api_key_header must be the name of a header/],
    ['api_key_env = "K"\napi_key_command = "true"', /has both api_key_env and api_key_command/],
    ['api_key_command = "echo Log in. >&2; exit 3"', /model.api_key_command failed: Log in\./],
    ['api_key_command = "echo a; echo b"', /must print the key and nothing else/],
    ['api_key_command = "true"', /must print the key and nothing else/],
    ["price_input = 1.5", /needs both price_input and price_output/],
    ["price_input = -1", /:2: model.price_input must be a number/],
  ]) {
    world.configure(`[model]\n${toml}`);
    assert.match(await failureOf(world), message);
  }
  assert.equal(world.model.connections, 0);
});

unconfigured("a printed key is reused, masked, and printed anew when refused", async (world) => {
  let valid = "Bearer printed-Zq81xT-1";
  const { url } = await gateway(world, ({ headers }) =>
    headers.authorization === valid ? undefined : 401,
  );
  world.configure(`[model]\nbase_url = "${url}/v1"\nname = "m"\n${KEY_COMMAND}`);
  world.write("f", "printed-Zq81xT-1 printed-Zq81xT-2");
  const expire = () => (valid = "Bearer printed-Zq81xT-2");
  const results = await world.run([after(expire, read("g")), read("f")]);
  assert.doesNotMatch(results[1], /Zq81xT/);
  assert.equal(world.read("~/runs"), "\n\n");

  const failure = await failureOf(world);
  assert.match(failure, /The API key was refused: check model.api_key_command/);
  assert.doesNotMatch(failure, /Zq81xT/);
  assert.equal(storedWith(world, "printed-Zq81xT"), "");
});

scenario("a printed key is not used beyond its lifetime", async (world) => {
  world.configure(`[model]\n${KEY_COMMAND}\napi_key_lifetime_s = 0`);
  await world.run([read("f")]);
  const [first, second] = world.model.requests.map(({ headers }) => headers.authorization);
  assert.match(first, /^Bearer printed/);
  assert.notEqual(first, second);
});

scenario("a project's key command and headers wait for trust", async (world) => {
  world.write(".galley/config.toml", `[model]\n${KEY_COMMAND}\nheaders.X-A = "b"`);
  await world.run([]);
  assert.match(shown(world, "notice"), /Ignored: model.api_key_command, model.headers.X-A/);
  assert.deepEqual([world.exists("~/runs"), lastHeaders(world)["x-a"]], [false, undefined]);
  await world.galley("trust", "--yes");
  await world.run([]);
  assert.equal(lastHeaders(world).authorization, "Bearer printed-Zq81xT-1");
});

scenario("a server that replaces another gets neither its key nor its headers", async (world) => {
  const first = await anotherModel(world, { script: [DONE] });
  world.env.MINE = "hush-key";
  for (const key of ['api_key_env = "MINE"', KEY_COMMAND]) {
    for (const server of [`base_url = "${first.url}"`, 'api = "chat"']) {
      world.configure(`[model]\n${server}\n${key}\nheaders.X-A = "hush"\nheaders_env.X-B = "MINE"`);
      const [count] = await world.run([sh("env | grep -c hush")]);
      assert.match(count, /^0\n/);
      assert.match(shown(world, "notice"), /another server, so the key and headers/);
      assert.doesNotMatch(JSON.stringify(lastHeaders(world)), /hush|printed/);
    }
  }
  world.configure(`[model]\nbase_url = "${first.url}"\napi_key_env = "MINE"`);
  world.env.GALLEY_BASE_URL = `${first.url}/`;
  await runElsewhere(world);
  assert.equal(first.requests[0].headers.authorization, "Bearer hush-key");
});

scenario("a profile's headers do not follow [model] to another server", async (world) => {
  const first = await anotherModel(world, { script: [DONE] });
  world.configure(`[model]\nbase_url = "${first.url}"\n[models.quick]\nheaders.X-A = "hush"`);
  await world.run([], "--model", "quick");
  assert.equal(lastHeaders(world)["x-a"], undefined);
  assert.match(shown(world, "notice"), /\[models.quick\] has been given another server/);
});

scenario("a key command runs only for a list that the user asks for", async (world) => {
  world.configure(`[model]\n${KEY_COMMAND}`);
  const editor = await Editor.open(world);
  assert.equal(world.exists("~/runs"), false);
  await editor.prompt("/model");
  assert.equal(world.read("~/runs"), "\n");
});

unconfigured("one vendor's bad headers do not end the list of models", async (world) => {
  Object.assign(world.env, {
    ANTHROPIC_API_KEY: "key",
    ANTHROPIC_BASE_URL: world.model.url,
    ANTHROPIC_CUSTOM_HEADERS: "no colon",
  });
  const { stdout } = await world.galley("models");
  assert.match(stdout, /anthropic[^]*ANTHROPIC_CUSTOM_HEADERS/);
  assert.equal(world.model.connections, 0);
});

unconfigured("headers with no server are sent to none that is found", async (world) => {
  world.configure('[model]\nheaders.X-A = "b"');
  assert.match(await failureOf(world), /has headers, but nothing says for which server/);
});

unconfigured("Azure gets its query after the path, and its key as api-key", async (world) => {
  const azure = await gateway(world, ({ url, headers }) => {
    if (headers["api-key"] !== "key" || headers.authorization) return 401;
    if (url.search !== "?api-version=2024-10-21") return 404;
    const isChat = url.pathname === "/openai/deployments/mine/chat/completions";
    return isChat ? { path: "/v1/chat/completions" } : 404;
  });
  await standInFor(world, ["firm.openai.azure.com"], azure);
  Object.assign(world.env, {
    GALLEY_BASE_URL: "https://firm.openai.azure.com/openai/deployments/mine?api-version=2024-10-21",
    GALLEY_MODEL: "mine",
    GALLEY_API_KEY: "key",
  });
  await world.run([]);
  assert.equal(world.model.requests.length, 1);
});

unconfigured("Bedrock gets a bearer token, and the limits of the model it names", async (world) => {
  const bedrock = await gateway(world, ({ url, headers }) => {
    if (headers.authorization !== "Bearer key" || headers["x-api-key"]) return 401;
    return url.pathname === "/anthropic/v1/messages" ? { path: "/v1/messages" } : 404;
  });
  await standInFor(world, ["bedrock-mantle.us-east-1.api.aws"], bedrock);
  world.env.AWS_BEARER_TOKEN_BEDROCK = "key";
  world.configure(`[model]
api = "anthropic"
base_url = "https://bedrock-mantle.us-east-1.api.aws/anthropic/v1"
name = "anthropic.claude-opus-5-5"
api_key_env = "AWS_BEARER_TOKEN_BEDROCK"`);
  await world.run([]);
  assert.equal(world.model.requests[0].max_tokens, 128_000);
  assert.equal(lastUsage(world).context_size, 1_000_000);
});

unconfigured("Vertex AI gets the model in the URL, and the version in the body", async (world) => {
  const base = "/v1/projects/p/locations/global/publishers/anthropic";
  const model = "claude-haiku-4-5@20251001";
  const { url } = await gateway(world, ({ url, headers, body }) => {
    if (headers.authorization !== "Bearer token") return 401;
    if (url.pathname !== `${base}/models/${model}:streamRawPredict`) return 404;
    const { anthropic_version: version, ...rest } = JSON.parse(body);
    if (!version || rest.model) return 400;
    return { path: "/v1/messages", body: JSON.stringify({ ...rest, model }) };
  });
  world.configure(`[model]
api = "anthropic"
base_url = "${url}${base}"
name = "${model}"
api_key_command = "echo token"`);
  await world.run([read("f")]);
  const { max_tokens: limit, thinking } = world.model.requests[1];
  assert.deepEqual([limit, thinking.type], [64_000, "enabled"]);
});
