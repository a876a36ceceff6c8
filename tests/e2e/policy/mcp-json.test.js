// A project's .mcp.json: trust, variables and faults.
import assert from "node:assert/strict";
import { Editor } from "../support/editor.js";
import {
  AUTO,
  SMALL,
  WAIT,
  answerTo,
  listening,
  logged,
  offered,
  stdio,
  use,
} from "../support/mcp.js";
import { Terminal } from "../support/terminal.js";
import { STORE, scenario, sh } from "../support/world.js";

const FILE = ".mcp.json";
const TOKEN = "q7Lm2Xw9Rt4Zb8Nc1Vd5";
const notices = (world) => JSON.stringify(world.events);
const define = (world, mcpServers) => world.write(FILE, JSON.stringify({ mcpServers }, null, 2));
const program = (world, name, env) => ({
  command: process.execPath,
  args: [SMALL],
  env: { LOG: world.path(`~/${name}.log`), ...env },
});

scenario("nothing starts and nothing is sent until the file is trusted", async (world) => {
  const far = await listening(world, "far", { env: { BEARER: TOKEN } });
  world.configure(AUTO + far.allowed);
  world.env.FAR_TOKEN = TOKEN;
  const headers = { Authorization: "Bearer ${FAR_TOKEN}" };
  const servers = { "my.db": program(world, "db"), far: { type: "http", url: far.url, headers } };
  define(world, servers);
  await world.run([]);
  assert.match(notices(world), /\.mcp\.json is not trusted, so its MCP servers are not started/);
  assert.deepEqual(offered(world), []);
  assert.ok(!world.exists("~/db.log"));

  const terminal = new Terminal(world, "trust");
  const shown = await terminal.answer("[y,N] ", "y\n");
  assert.match(shown, /\.mcp\.json[^]*Bearer \$\{FAR_TOKEN\}[^]*run programs outside the sandbox/);
  assert.equal(await terminal.exit(), 0);
  const [waited] = await world.run([WAIT]);
  assert.equal(waited, "far: ready, with 11 tools\nmy_db: ready, with 11 tools");
  assert.equal(logged(world, "db", "started")[0].cwd, world.project);

  await world.galley("trust", "--revoke");
  await world.run([]);
  assert.deepEqual(offered(world), []);
  await world.galley("trust", "--yes");
  define(world, { ...servers, more: program(world, "more") });
  await world.run([]);
  assert.deepEqual(offered(world), []);
});

scenario("/trust starts the servers of the repository's file, and yours win", async (world) => {
  world.commit({ "sub/f": "" });
  define(world, { a: program(world, "a"), b: program(world, "theirs") });
  world.configure(stdio(world, "b"));
  const editor = await Editor.open(world);
  editor.sessionId = (await editor.newSession({ cwd: world.path("sub") })).sessionId;
  editor.answer = () => "allow_always";
  await editor.prompt("/trust");
  assert.match((await editor.run([WAIT]))[0], /^a: ready.*\nb: ready/);
  assert.match(await answerTo(editor, "/mcp"), /a \(outside the draft; \S+\/\.mcp\.json\): ready/);
  assert.ok(!world.exists("~/theirs.log"));
});

scenario("variables are filled in, and the secret ones stay secret", async (world) => {
  Object.assign(world.env, { SHOP: TOKEN, REGION: "north-coast", ODD: "${REGION}" });
  const env = { A: "<${SHOP}>", B: "${REGION:-south} ${UNSET:-a:-b} ${UNSET:-}${ODD} $REGION ${" };
  define(world, { s: program(world, "s", env) });
  world.configure(AUTO);
  await world.galley("trust", "--yes");
  const [, a, b, command] = await world.run([
    WAIT,
    use("s", "env", { name: "A" }),
    use("s", "env", { name: "B" }),
    sh('echo "[$SHOP] [$REGION]"'),
  ]);
  assert.match(a, /^A=<\[secret:SHOP\]>/);
  assert.equal(b, "B=north-coast a:-b ${REGION} $REGION ${");
  assert.match(command, /\[\] \[north-coast\]/);
  assert.ok(!world.lastRequest().includes(TOKEN) && !notices(world).includes(TOKEN));
  assert.ok(!world.read(STORE, "latin1").includes(TOKEN));
});

scenario("a faulty entry fails by itself", async (world) => {
  const mcpServers = {
    args: { command: "x", args: "y" },
    fine: program(world, "fine"),
    number: { command: "x", env: { PORT: 1 } },
    off: { ...program(world, "off"), disabled: true },
    old: { type: "sse", url: "http://127.0.0.1/sse" },
    text: "x",
    unset: program(world, "unset", { KEY: "${NO_SUCH_KEY}" }),
  };
  world.write(FILE, "\uFEFF" + JSON.stringify({ mcpServers }, null, 2).replaceAll("\n", "\r\n"));
  await world.galley("trust", "--yes");
  const [waited] = await world.run([WAIT]);
  assert.deepEqual(waited.replaceAll("failed: its entry in .mcp.json ", "").split("\n"), [
    "args: needs a list for args",
    "fine: ready, with 11 tools",
    "number: has a value in env that is not a string",
    'old: uses the transport "sse", which Galley does not speak',
    "text: must be an object",
    "unset: needs the variable NO_SUCH_KEY, which is not set",
  ]);
  assert.match(notices(world), /MCP server unset has failed/);
});

scenario("a broken file gets a warning, and breaks nothing else", async (world) => {
  world.configure(stdio(world, "s"));
  for (const [content, cause] of [
    [`{\n"a": "${TOKEN}\n}`, /\.mcp\.json is not used: parse error at line 3/],
    ['{"servers": {}}', /it has no object mcpServers/],
    [Buffer.from("\uFEFF{}", "utf16le"), /saved as UTF-8/],
  ]) {
    world.write(FILE, content);
    assert.deepEqual(await world.run([WAIT]), ["s: ready, with 11 tools"]);
    assert.match(notices(world), cause);
    assert.ok(!notices(world).includes(TOKEN));
  }
  world.sh(`rm ${FILE}; mkfifo ${FILE}`);
  world.write(".galley/config.toml", AUTO);
  await world.attempt("trust", "--yes");
  assert.equal((await world.run([WAIT, use("s", "echo", { text: "on" })]))[1], "on");
  assert.match(notices(world), /\.mcp\.json is not used/);
});

scenario("a token that is written in the file stays out of the store", async (world) => {
  define(world, { s: program(world, "s", { SHOP_TOKEN: TOKEN }) });
  const editor = await Editor.open(world);
  editor.answer = () => "allow_always";
  await editor.prompt("/trust");
  assert.match((await editor.run([WAIT]))[0], /^s: ready/);
  for (const file of [STORE, `${STORE}-wal`].filter((each) => world.exists(each)))
    assert.ok(!world.read(file, "latin1").includes(TOKEN), file);
});
