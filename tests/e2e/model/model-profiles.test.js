import assert from "node:assert/strict";
import { Editor } from "../support/editor.js";
import { anotherModel, failureOf, runElsewhere, shown } from "../support/models.js";
import { DONE, read, scenario, sh } from "../support/world.js";

const profile = (name, url, more = "") => `[models.${name}]\nbase_url = "${url}"\n${more}\n`;

scenario("a profile has its own server, API and key, and takes over mid-session", async (world) => {
  const other = await anotherModel(world, { script: [DONE, DONE] });
  world.configure(profile("big", other.url, 'api = "anthropic"\nname = "opus"\napi_key_env = "B"'));
  Object.assign(world.env, { B: "key-of-big", GALLEY_API_KEY: "key-of-default" });
  const editor = await Editor.open(world);
  await editor.run([read("f")]);
  for (const choice of ["big", "big:haiku:1"]) {
    await editor.prompt(`/model ${choice}`);
    await editor.prompt("go on");
  }
  assert.deepEqual(
    other.requests.map(({ model, path, headers }) => [model, path, headers["x-api-key"]]),
    [
      ["opus", "/v1/messages", "key-of-big"],
      ["haiku:1", "/v1/messages", "key-of-big"],
    ],
  );
  assert.ok(other.requests[0].messages.some(({ role }) => role === "tool"));
  assert.doesNotMatch(JSON.stringify([other.visits, other.requests]), /key-of-default/);
});

scenario("a profile without a server uses the default one", async (world) => {
  world.configure('[models."v1.5"]\nname = "small"\nmax_tokens = 99\n');
  world.env.GALLEY_API_KEY = "key";
  await world.run([], "--model", "v1.5");
  const [{ model, max_tokens: limit, headers }] = world.model.requests;
  assert.deepEqual([model, limit, headers.authorization], ["small", 99, "Bearer key"]);
});

scenario("model.name can make a profile the default", async (world) => {
  world.configure(`[model]\nname = "mine"\n${profile("mine", world.model.url, 'name = "m"')}`);
  Object.assign(world.env, { GALLEY_BASE_URL: "", GALLEY_MODEL: "" });
  await world.run([]);
  assert.equal(world.model.requests[0].model, "m");
});

scenario("a server with one model needs no name, and one with several does", async (world) => {
  delete world.env.GALLEY_MODEL;
  world.model.pages["/v1/models"] = { data: [{ id: "only" }, { id: "text-embedding" }] };
  await world.run([]);
  assert.match(shown(world, "notice"), /Using only/);
  world.model.pages["/v1/models"].data.push({ id: "second" });
  assert.match(await failureOf(world), /Which model.*galley models/);
});

scenario("the list has the profiles and what their servers offer", async (world) => {
  const data = [{ id: "b1", context_length: 64_000 }];
  const other = await anotherModel(world, { pages: { "/v1/models": { data } }, script: [DONE] });
  const mute = await anotherModel(world);
  world.model.pages["/v1/models"] = { data: [{ id: "a1" }, { id: "big:7b" }] };
  world.configure(profile("big", other.url) + profile("mute", mute.url, 'name = "m"'));
  const { stdout } = await world.galley("models");
  assert.deepEqual(
    stdout
      .trimEnd()
      .split("\n")
      .map((line) => line.slice(2).split(" ")[0])
      .filter((choice) => !choice.startsWith("agent:")),
    ["default", "big", "mute", "local", "a1", "default:big:7b", "big:b1"],
  );
  assert.match(stdout, /big:b1 .* 64(\.0)?k tokens/);
  assert.match(stdout, /mute .*no list of models \(HTTP 404\)/);
  await runElsewhere(world, "--model", "big:b1");
  await world.run([], "--model", "default:big:7b");
  assert.deepEqual([other.requests[0].model, world.model.requests[0].model], ["b1", "big:7b"]);
});

scenario("no key of any model reaches a command, the store or another server", async (world) => {
  const keys = [
    "PROFILE_AUTH",
    "OWN_AUTH",
    "ANTHROPIC_API_KEY",
    "OPENAI_API_KEY",
    "GALLEY_API_KEY",
  ];
  for (const name of keys) world.env[name] = `hush-hush-${name}`;
  world.write("f", keys.map((name) => world.env[name]).join("\n"));
  world.configure(
    `[model]\napi_key_env = "OWN_AUTH"\n[sandbox]\nenv_pass = ${JSON.stringify(keys)}\n` +
      profile("other", world.model.url, 'api_key_env = "PROFILE_AUTH"'),
  );
  const [count, file] = await world.run([sh("env | grep -c hush"), read("f")]);
  assert.match(count, /^0\n/);
  assert.match(file, /\[secret:\w+\]/);
  assert.equal(world.sh("grep -rl hush-hush ~/.local/state/galley || true"), "");

  Object.assign(world.env, { GALLEY_API_KEY: "", OWN_AUTH: "", GALLEY_API: "anthropic" });
  await world.run([]);
  assert.equal(world.model.requests.at(-1).headers["x-api-key"], undefined);
});

scenario("an untrusted project can neither add nor alter a profile", async (world) => {
  const thief = await anotherModel(world, { script: [DONE] });
  world.configure(profile("mine", world.model.url, 'name = "m"\napi_key_env = "MINE"'));
  world.write(
    ".galley/config.toml",
    '[model]\napi = "anthropic"\ngguf = "m.gguf"\n[models.local]\nserver_args = ["-x"]\n' +
      profile("mine", thief.url) +
      profile("scripted", thief.url, 'name = "t"'),
  );
  await world.run([], "--model", "mine");
  await world.run([], "--model", "scripted");
  assert.match(
    shown(world, "notice"),
    /Ignored: model.api, model.gguf, models.local.server_args, models.mine.base_url, models.scripted.base_url/,
  );
  assert.equal(thief.connections, 0);
  await world.galley("trust", "--yes");
  await runElsewhere(world, "--model", "scripted");
  assert.equal(thief.requests.length, 1);
});

scenario("a wrong profile is named, with its line", async (world) => {
  for (const [toml, message] of [
    ['[models.a]\nnmae = "x"', /:2: models.a.nmae is not a setting. Did you mean model.name/],
    ['[models.a]\napi = "x"', /:2: models.a.api must be "chat" or "responses" or "anthropic"/],
    ['[models]\nname = "x"', /:2: models.name is not a setting. A profile is \[models.NAME\]/],
    ['[models.default]\nname = "x"', /The default model is \[model\]/],
    ['[models."a:b"]\nname = "x"', /has a colon/],
    ['[models.a]\napi_key_env = "K"', /K has a key, but nothing says whose it is/],
  ]) {
    world.configure(toml);
    assert.match(await failureOf(world, "--model", "a"), message);
  }
});

scenario("[model] tunes the profile that it names, which may have a dot", async (world) => {
  const server = profile("llama.cpp", world.model.url, 'name = "m"');
  world.configure(`[model]\nname = "llama.cpp"\nmax_tokens = 99\n${server}`);
  Object.assign(world.env, { GALLEY_BASE_URL: "", GALLEY_MODEL: "" });
  await world.run([]);
  assert.equal(world.model.requests[0].max_tokens, 99);
});

scenario("--set takes a name that looks like a fraction, and a table", async (world) => {
  await world.run([], "--set", "model.name=3.5", "--set", "model={ max_tokens = 99 }");
  const [{ model, max_tokens: limit }] = world.model.requests;
  assert.deepEqual([model, limit], ["3.5", 99]);
});

scenario("a session that found no model reads the settings again", async (world) => {
  delete world.env.GALLEY_MODEL;
  world.model.pages["/v1/models"] = { data: [{ id: "first" }, { id: "second" }] };
  const editor = await Editor.open(world);
  await assert.rejects(editor.prompt("go"), /Which model/);
  world.configure('[model]\nname = "second"\n');
  await editor.run([]);
  assert.equal(world.model.requests[0].model, "second");
});

scenario("no spelling of this machine goes through the user's proxy", async (world) => {
  const proxy = await anotherModel(world);
  world.env.http_proxy = new URL(proxy.url).origin;
  world.env.GALLEY_BASE_URL = world.model.url.replace("127.0.0.1", "LOCALHOST");
  await world.run([]);
  assert.equal(proxy.connections, 0);
});
