// With no model configured, Galley dials well-known ports, so all of this is in a private network.
import "../support/network.js";
import assert from "node:assert/strict";
import fs from "node:fs";
import { ollamaPages } from "../../model/ollama.js";
import { Editor } from "../support/editor.js";
import { anotherModel, refusal, unconfigured } from "../support/models.js";
import { Terminal } from "../support/terminal.js";
import { DONE, sh } from "../support/world.js";

const CONFIG = "~/.config/galley/config.toml";
const KEYS = "~/.local/state/galley/keys";
const KEY = ["key", "for", "the", "set-up", "test"].join("-");
const ZED = { clientCapabilities: { auth: { terminal: true } } };

async function enterServer(terminal, url, key) {
  await terminal.answer("1 to 5: ", "4\n");
  await terminal.answer("/v1: ", `${url}\n`);
  await terminal.answer("1 to 3: ", "1\n");
  await terminal.answer("only one: ", "scripted\n");
  await terminal.answer("not shown): ", `${key}\n`);
}

unconfigured("a client with a terminal is led through the set-up", async (world) => {
  const editor = await Editor.start(world, ZED);
  const [method] = editor.capabilities.authMethods;
  assert.equal(method.type, "terminal");
  await assert.rejects(editor.newSession(), { code: -32000, message: /No model is configured/ });

  world.model.script = [refusal("Bad key", 401), DONE];
  const terminal = new Terminal(world, "acp", ...method.args);
  await terminal.answer("1 to 5: ", "9\n");
  await enterServer(terminal, world.model.url, "mistyped");
  assert.match(await terminal.answer("anyway? [y/N] ", "\n"), /The API key was refused/);
  assert.ok(!world.exists(CONFIG) && !world.exists(KEYS));
  await enterServer(terminal, world.model.url, KEY);
  assert.equal(await terminal.exit(), 0);
  assert.ok(!terminal.raw.includes(KEY) && !world.read(CONFIG).includes(KEY));
  const keyFile = `${KEYS}/${fs.readdirSync(world.path(KEYS))[0]}`;
  assert.equal(world.mode(keyFile), 0o600);

  editor.sessionId = (await editor.newSession()).sessionId;
  const [output] = await editor.run([sh(`env; cat ${world.path(keyFile)} | rev`)]);
  assert.ok(!output.includes(KEY) && !output.includes([...KEY].reverse().join("")));
  assert.equal(world.model.requests.at(-1).headers.authorization, `Bearer ${KEY}`);
});

unconfigured("each other client gets what it can use", async (world) => {
  const older = await Editor.start(world, {
    clientCapabilities: { _meta: { "terminal-auth": true } },
  });
  const [{ id, type, _meta }] = older.capabilities.authMethods;
  const { command, args } = _meta["terminal-auth"];
  assert.equal(type, undefined);
  assert.match((await world.finish(world.spawn(command, args))).stderr, /needs a terminal/);
  await assert.rejects(older.request("authenticate", { methodId: id }), { code: -32000 });

  const plain = await Editor.open(world);
  assert.deepEqual(plain.capabilities.authMethods, []);
  const failure = await plain.prompt("go").catch((error) => error);
  assert.deepEqual([failure.code, failure.data], [-32603, undefined]);
  assert.match(failure.message, /galley setup/);

  const clientCapabilities = { auth: { terminal: true }, _meta: { galley: { version: 1 } } };
  const own = await Editor.start(world, { clientCapabilities });
  assert.deepEqual(own.capabilities.authMethods, []);

  world.configure(`[model]\nbase_url = "${world.model.url}"\n`);
  assert.deepEqual(await older.request("authenticate", { methodId: id }), {});
});

unconfigured("a vendor's key is saved, and the old settings stay as comments", async (world) => {
  const old = ["[model]", "name = 'old' # why", "server_args = [", "  '-x',", "]"];
  const rest = ["", "[agent]", "mode = 'draft'"];
  world.write("~/dotfiles/galley.toml", `\ufeff${[...old, ...rest].join("\r\n")}`);
  world.sh(`mkdir -p ~/.config/galley; ln -s ~/dotfiles/galley.toml ${CONFIG}`);
  world.env.ANTHROPIC_BASE_URL = world.model.url;
  world.model.script = [DONE];
  const terminal = new Terminal(world, "setup");
  await terminal.answer("1 to 5: ", "1\n");
  await terminal.answer("not shown): ", `${KEY}\n`);
  assert.equal(await terminal.exit(), 0);
  const lines = [...old.map((line) => `# ${line}`), ...rest, "", "[model]", 'name = "anthropic"'];
  assert.equal(world.read("~/dotfiles/galley.toml"), `\ufeff${lines.join("\r\n")}\r\n`);

  await world.run([]);
  assert.equal(world.model.requests.at(-1).headers["x-api-key"], KEY);
  world.env.ANTHROPIC_API_KEY = "from-the-environment";
  await world.run([]);
  assert.equal(world.model.requests.at(-1).headers["x-api-key"], "from-the-environment");
});

unconfigured("a running server needs no set-up, and can be chosen in one", async (world) => {
  const pages = ollamaPages({ coder: {} });
  const ollama = await anotherModel(world, { port: 11434, pages, script: [DONE] });
  await (await Editor.start(world, ZED)).newSession();
  const terminal = new Terminal(world, "setup");
  await terminal.answer("1 to 5: ", "3\n");
  await terminal.answer("Which model?", "2\n");
  assert.equal(await terminal.exit(), 0);
  assert.equal(world.read(CONFIG), `[model]\nname = "ollama:${ollama.requests[0].model}"\n`);
});

unconfigured("a set-up that is left, or would not count, fails", async (world) => {
  for (const [key, status] of [
    ["\x03", 130],
    ["\x04", 1],
  ]) {
    const terminal = new Terminal(world, "setup");
    await terminal.answer("1 to 5: ", "3\n");
    await terminal.expect("None is running");
    await terminal.answer("1 to 5: ", "2\n");
    await terminal.answer("not shown): ", key);
    assert.equal(await terminal.exit(), status);
  }
  world.env.GALLEY_BASE_URL = world.model.url;
  const terminal = new Terminal(world, "setup");
  await terminal.expect("GALLEY_BASE_URL is set");
  assert.equal(await terminal.exit(), 1);
  assert.ok(!world.exists(CONFIG));
});
