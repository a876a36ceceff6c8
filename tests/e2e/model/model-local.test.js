// `--model local`, with stand-ins for llama-server and the hub. scripts/eval takes the real ones.
// Listing the models dials well-known ports, so all of this is in a private network.
import "../support/network.js";
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { Editor } from "../support/editor.js";
import { failureOf, lastUsage, runElsewhere, shown } from "../support/models.js";
import { CHECKOUT, DONE, GALLEY, processesWith, scenario, until, write } from "../support/world.js";

const MODEL = "~/m.gguf";
const gguf = (script, more) => "GGUF" + JSON.stringify({ script, ...more });

/** With a hub on loopback, whose `handle` a test may replace. */
function local(name, body) {
  scenario(name, async (world) => {
    const program = `exec ${process.execPath} ${CHECKOUT}/tests/model/llama-server.js "$@"`;
    world.write("~/bin/llama-server", `#!/bin/sh\n${program}\n`);
    fs.chmodSync(world.path("~/bin/llama-server"), 0o755);
    world.env.PATH += `:${world.path("~/bin")}`;
    const hub = await serve(world);
    world.env.HF_ENDPOINT = hub.url;
    await body(world, hub);
  });
}

async function serve(world) {
  const site = { requests: [], handle: (_, response) => response.writeHead(404).end() };
  const server = http.createServer((request, response) => {
    site.requests.push(request);
    site.handle(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  world.cleanups.push(() => (server.close(), server.closeAllConnections()));
  return Object.assign(site, { url: `http://127.0.0.1:${server.address().port}` });
}

/** Serves a file as a CDN does, breaking off after `most` bytes of it. */
const sending = (content, most) => (request, response) => {
  const etag = `"${content.length}"`;
  const isPart = request.headers["if-range"] === etag;
  const rest = content.slice(isPart ? Number(request.headers.range.match(/\d+/)) : 0);
  response.writeHead(isPart ? 206 : 200, { etag, "content-length": rest.length });
  if (most) response.write(rest.slice(0, most), () => response.destroy());
  else response.end(rest);
};

const large = (text, size = 400_000) => gguf([{ text }]) + " ".repeat(size);
const servers = (world) => processesWith(`--model\0${world.path(MODEL)}`);
const starts = (world) => world.read(`${MODEL}.starts`).trimEnd().split("\n").map(JSON.parse);

local("the server runs on loopback with a key, and ends with the task", async (world) => {
  world.write(MODEL, gguf([write("f", "x"), DONE]));
  world.configure(`[models.local]\ngguf = "${MODEL}"\ncontext = 9000\nserver_args = ["-t", "1"]\n`);
  world.env.OPENAI_API_KEY = "not-for-it";
  await runElsewhere(world, "--model", "local", "--mode", "bypass");
  assert.equal(world.read("f"), "x");
  assert.deepEqual([lastUsage(world).model, lastUsage(world).context_size], ["m", 9000]);
  const [{ args, env }] = starts(world);
  assert.match(args.join(" "), /-t 1 --host 127\.0\.0\.1 --port \d+/);
  assert.match(env.LLAMA_API_KEY, /^\w{32,}$/);
  assert.equal(world.read(`${MODEL}.requests`), `Bearer ${env.LLAMA_API_KEY}\n`.repeat(2));
  assert.ok(!args.includes(env.LLAMA_API_KEY) && !env.OPENAI_API_KEY);
  assert.deepEqual(servers(world), []);
});

local("the server ends when Galley is killed", async (world) => {
  world.write(MODEL, gguf([{ hangAfter: 0 }]));
  const galley = world.spawn(GALLEY, ["run", "--model", `local:${MODEL}`, "go"]);
  await until(() => world.exists(`${MODEL}.requests`));
  assert.equal(servers(world).length, 1);
  galley.kill("SIGKILL");
  await until(() => servers(world).length === 0);
});

local("sessions share a server, which outlives turns and is restarted", async (world) => {
  world.write(MODEL, gguf([DONE, DONE, DONE]));
  Object.assign(world.env, { GALLEY_BASE_URL: "", GALLEY_MODEL: `local:${MODEL}` });
  const editor = await Editor.open(world);
  const { sessionId } = await editor.newSession();
  for (const id of [editor.sessionId, sessionId, sessionId]) await editor.prompt("go", id);
  assert.equal(starts(world).length, 1);

  const [pid] = servers(world);
  process.kill(Number(pid), "SIGKILL");
  await until(() => !world.exists(`/proc/${pid}`));
  // If Galley has not seen it end yet, the first prompt fails and says so.
  await editor.prompt("go").catch(() => editor.prompt("go"));
  assert.equal(starts(world).length, 2);
});

local("what keeps a local model from starting is named", async (world, hub) => {
  const failure = (source) => failureOf(world, "--model", `local:${source}`);
  assert.match(await failure("none.gguf"), /There is no file .*none\.gguf/);
  world.write(MODEL, "text");
  assert.match(await failure(MODEL), /is not a GGUF file/);
  world.write(MODEL, gguf([], { dies: "unknown architecture" }));
  assert.match(await failure(MODEL), /ended with status 1:\nunknown architecture/);
  for (const name of ["a/b", "a/../b.gguf", "/a/b.gguf", "a/b/c?.gguf"]) {
    assert.match(await failure(`hf:${name}`), /Write a hub model as/);
  }
  world.env.PATH = "/nonexistent";
  assert.match(await failureOf(world, "--model", "local"), /needs llama-server.*brew install/);
  assert.deepEqual(hub.requests, []);
});

local("the default model is downloaded once, with progress", async (world, hub) => {
  const cdn = await serve(world);
  cdn.handle = sending(large("Hello."));
  hub.handle = (_, response) => response.writeHead(302, { location: `${cdn.url}/x` }).end("Found");
  world.env.HF_TOKEN = "hf_secret";
  await runElsewhere(world, "--model", "local");
  assert.match(shown(world, "notice"), /Downloading .*Downloaded \d\d?%.*Downloaded 100%/s);
  await runElsewhere(world, "--model", "local");
  assert.equal(shown(world, "text"), "Hello.");
  assert.equal(hub.requests.length, 1);
  assert.match(hub.requests[0].url, /^\/[^/]+\/[^/]+\/resolve\/main\/[^/]+\.gguf$/);
  assert.equal(hub.requests[0].headers.authorization, "Bearer hf_secret");
  assert.equal(cdn.requests[0].headers.authorization, undefined);
});

local("a broken download goes on, unless the file has changed", async (world, hub) => {
  for (const [name, later] of [
    ["same", large("Old.")],
    ["changed", large("New.", 500_000)],
  ]) {
    const choice = ["--model", `local:hf:a/b/${name}.gguf`];
    hub.handle = sending(large("Old."), 1000);
    assert.match(await failureOf(world, ...choice), /Cannot download.*goes on from there/);
    hub.handle = sending(later);
    await runElsewhere(world, ...choice);
    assert.equal(hub.requests.at(-1).headers.range, "bytes=1000-");
    assert.ok(world.read(`~/.cache/galley/models/a/b/${name}.gguf`) === later);
  }
});

local("a download that is missing, no model or too large is refused", async (world, hub) => {
  const failure = () => failureOf(world, "--model", "local:hf:a/b/c.gguf");
  assert.match(await failure(), /answered 404.*HF_TOKEN/);
  hub.handle = sending("<html>");
  assert.match(await failure(), /is not a GGUF file/);
  hub.handle = (_, response) => response.writeHead(200, { "content-length": 1e15 }).write("GGUF");
  assert.match(await failure(), /more than is free/);
  assert.ok(!world.exists("~/.cache/galley/models/a/b/c.gguf"));
});

local("a download can be cancelled", async (world, hub) => {
  hub.handle = (_, response) => response.writeHead(200, { "content-length": 99 }).write("GGUF");
  Object.assign(world.env, { GALLEY_BASE_URL: "", GALLEY_MODEL: "local" });
  const editor = await Editor.open(world);
  const turn = editor.prompt("go");
  await until(() => editor.text().includes("Downloading"));
  await editor.cancel();
  assert.equal(await turn, "cancelled");
});
