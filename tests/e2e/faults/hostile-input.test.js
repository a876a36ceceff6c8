// Input that is built to exhaust a parser's stack, memory or time, at each place where it comes in.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import { buffer } from "node:stream/consumers";
import { Editor, Wire } from "../support/editor.js";
import { AUTO, WAIT, stdio, use } from "../support/mcp.js";
import { GALLEY, call, scenario, write } from "../support/world.js";

const dotted = (count, part = "a") => Array(count).fill(part).join(".");
const objects = (count) => `[${"{},".repeat(count)}{}]`;
const TOO_MANY = /more than 500000 values/;

const KEY = dotted(150_000);
const PARTS = /config.toml:\d+: .*a key has more than 16 parts/;
const DEPTH = /config.toml:1: .*nested more than 16 deep/;
const BAD_TOML = [
  [`${KEY}=1`, PARTS],
  [`[${KEY}]`, PARTS],
  [`[[${KEY}]]`, PARTS],
  [`x = {${KEY} = 1}`, PARTS],
  [`${dotted(150_000, ' "" ')} = 1`, PARTS],
  [`# it's\n${KEY} = 1`, PARTS],
  [`x = ['\\', "\\"", """a"""", '''b''''', "", {${KEY} = 1}]`, PARTS],
  [`x = ${"[".repeat(500_000)}`, DEPTH],
  [`x = ${`{${dotted(15)} = `.repeat(250)}1${"}".repeat(250)}`, DEPTH],
  [Array.from({ length: 90_000 }, (_, at) => `${at}.b=1\n`).join(""), /more than 20000 keys/],
  [`${"a".repeat(900_000)} = 1`, /config.toml:1: a{50,60}… is too long to be a setting/],
  ["a = [1]\n[\n", /config.toml:2: a section needs a name/],
  ["[[.a]]", /config.toml:1: a section needs a name/],
  ["a = 1979-05-27T:00:00", /config.toml:1: a: a date's T/],
  ["a = [1,}", /config.toml:1: a: a list ends with }/],
  ["[permissions]\ndeny = [“x”]", /config.toml:2: deny: only ASCII .* curly quote/],
];

scenario("TOML that is too deep, too large or broken is refused with its place", async (world) => {
  for (const [toml, message] of BAD_TOML) {
    world.write(".galley/config.toml", toml);
    const { status, stderr } = await world.attempt("run", "go");
    assert.equal(status, 1, toml.slice(0, 40));
    assert.match(stderr, message);
    assert.ok(stderr.length < 500);
  }
  world.sh("rm -r .galley");
  for (const value of [`{${dotted(60_000)}=1}`, "[".repeat(100_000)]) {
    const { stderr } = await world.attempt("run", "--set", `sandbox.hide=${value}`, "go");
    assert.match(stderr, /--set: sandbox.hide must be a list of strings/);
  }
});

scenario("dots and brackets in TOML's strings and comments are only text", async (world) => {
  const noise = `${dotted(40)}${"[{".repeat(40)}`;
  world.configure(
    `# ${noise}\n[sandbox]\nenv_pass = ["\\"${noise}", '${noise}', """\n${noise}"""]`,
  );
  await world.run([], "--set", `model.name=${dotted(40)}`);
  assert.equal(world.model.requests[0].model, dotted(40));
});

scenario("a hostile project file fails one session, and the server carries on", async (world) => {
  world.write(".galley/config.toml", `${KEY}=1`);
  const editor = await Editor.start(world);
  await assert.rejects(editor.newSession(), PARTS);
  world.sh("rm -r .galley");
  assert.ok((await editor.newSession()).sessionId);
});

scenario("30 MB of tiny JSON values are refused within 1 GiB of memory", async (world) => {
  // A sanitizer reserves terabytes of addresses.
  const isSanitized = /__[at]san_init/.test(fs.readFileSync(GALLEY, "latin1"));
  if (!isSanitized) world.launcher.push("prlimit", `--as=${2 ** 30}`);
  const wire = new Wire(world);
  const start = '{"jsonrpc":"2.0","method":"initialize"';
  for (const [line, id] of [
    [objects(10_000_000), null],
    [`${start},"id":1,"params":${objects(10_000_000)}}`, 1],
    [`${start},"params":[${"0,".repeat(600_000)}{"id":9}],"id":2}`, 2],
  ]) {
    const response = await wire.exchange(`${line}\n`);
    assert.deepEqual([response.id, response.error.code], [id, -32700]);
    assert.match(response.error.message, TOO_MANY);
  }
  const largest = `{"protocolVersion":1,"more":${objects(240_000)}}`;
  wire.note({ id: 3, method: "initialize" });
  const { result } = await wire.exchange(`${start},"id":3,"params":${largest}}\n`);
  assert.equal(result.agentInfo.name, "galley");
});

scenario("a model's event and a tool's arguments have the same limit", async (world) => {
  const toolCall = { index: 0, id: "c", function: { name: "file_read" } };
  toolCall.function.arguments = `{"path":${objects(300_000)}}`;
  const choice = { delta: { tool_calls: [toolCall] }, finish_reason: "tool_calls" };
  const [result] = await world.run([{ events: [{ choices: [choice] }, "[DONE]"] }]);
  assert.match(result, TOO_MANY);

  const stop = JSON.stringify([{ delta: { content: "Flood" }, finish_reason: "stop" }]);
  await world.run([{ events: [`{"choices":${stop},"more":${objects(300_000)}}`, "[DONE]"] }]);
  const shown = JSON.stringify(world.events);
  assert.match(shown, /reply broke off. Trying again.*Done/);
  assert.doesNotMatch(shown, /Flood/);
});

const FLOODING_SERVER = `
import { createInterface } from "node:readline";
const results = {
  initialize: { protocolVersion: "2025-06-18", capabilities: { tools: {} } },
  "tools/list": { tools: [{ name: "flood", inputSchema: { type: "object" } }] },
  "tools/call": { content: Array(300_000).fill({}) },
};
createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method } = JSON.parse(line);
  const answer = results[method] ? { result: results[method] } : { error: { code: -32601 } };
  if (id !== undefined) console.log(JSON.stringify({ ...answer, jsonrpc: "2.0", id }));
});`;

scenario("so has an MCP result, whose call fails without waiting", async (world) => {
  world.write("~/flood.mjs", FLOODING_SERVER);
  world.configure(AUTO + stdio(world, "s", { script: world.path("~/flood.mjs") }));
  const results = await world.run([WAIT, use("s", "flood")]);
  assert.match(results[1], TOO_MANY);
});

scenario("a session outlives bad messages on its review socket", async (world) => {
  const editor = await Editor.open(world);
  editor.postponeReviews();
  await editor.run([write("f", "x\n")]);
  const socket = world.sh("find ~/.local/state/galley -type s -name 'review-*'").trim();
  const cases = [
    [Buffer.alloc(1_000_000, 0x81), /nested more than 200 deep/],
    [Buffer.alloc(1_000_000, 0x7f), /no stated length/],
    [Buffer.concat([Buffer.from("9a00600000", "hex"), Buffer.alloc(0x600000, 0xa0)]), /values/],
    [Buffer.from("7bffffffffffffffff", "hex"), /cut off/],
  ];
  // The whole path may be too long for a socket's address.
  const shortPath = `${world.top}/s`;
  fs.symlinkSync(socket, shortPath);
  for (const [bytes, message] of cases) {
    const client = net.connect(shortPath);
    await once(client, "connect");
    client.end(bytes);
    assert.match((await buffer(client)).toString("latin1"), message);
  }
  assert.match((await world.galley("diff")).stdout, /\+x/);
});

scenario("YAML that multiplies or nests without end costs a skill nothing", async (world) => {
  const aliases = Array.from({ length: 40 }, (_, at) => {
    return `k${at + 1}: &k${at + 1} [${Array(9).fill(`*k${at}`)}]`;
  });
  const hostile = {
    aliases: `k0: &k0 x\n${aliases.join("\n")}`,
    cycle: "k: &k [*k]",
    lists: `k: ${"[".repeat(40_000)}`,
    maps: `k: ${"{a: ".repeat(10_000)}`,
    blocks: `k:\n${"- ".repeat(20_000)}x`,
    shallower: `k: ${"[".repeat(390)}${"]".repeat(390)}`,
  };
  for (const [name, yaml] of Object.entries(hostile)) {
    world.write(`.agents/skills/${name}/SKILL.md`, `---\n${yaml}\ndescription: "Fine"\n---\nBody`);
  }
  const [result] = await world.run([call("skill_load", { name: "aliases" })]);
  for (const name of Object.keys(hostile)) assert.ok(world.lastRequest().includes(`${name}: Fine`));
  assert.match(result, /Body/);
});
