import assert from "node:assert/strict";
import { Adapter } from "../support/adapter.js";
import { Editor } from "../support/editor.js";
import { AUTO, SMALL, WAIT, answerTo, listening, logged, offered } from "../support/mcp.js";
import { sandboxed, stdio, use } from "../support/mcp.js";
import { DONE, call, scenario, sh } from "../support/world.js";

const echo = (server) => use(server, "echo", { text: "hello" });

/** A server as an editor passes it. */
const guest = (world, name, env = {}) => ({
  name,
  command: process.execPath,
  args: [SMALL],
  env: Object.entries({ LOG: world.path(`~/${name}.log`), ...env }).map(([name, value]) => ({
    name,
    value,
  })),
});

scenario(
  "a call asks unless a rule allows it, and its card says how far it goes",
  async (world) => {
    const rules = '[permissions]\nallow = ["mcp(s:env)"]\ndeny = ["mcp(s:die)", "mcp(off)"]\n';
    world.configure(rules + stdio(world, "s") + stdio(world, "off"));
    const editor = await Editor.open(world);
    const answers = ["reject_once", "allow_always"];
    editor.answer = () => answers.shift();
    const [, refused, ...results] = await editor.run([
      WAIT,
      use("s", "write", { path: world.path("made") }),
      echo("s"),
      echo("s"),
      use("s", "env", { name: "LANG" }),
      use("s", "die"),
    ]);
    assert.match(refused, /The user refused/);
    assert.ok(!world.exists("made"));
    assert.deepEqual(results.slice(0, 3), ["hello", "hello", "LANG=C.UTF-8"]);
    assert.match(results[3], /mcp\(s:die\) denies/);
    assert.equal(editor.asked.length, 2);
    assert.equal(editor.asked[1].title, 's:echo (outside the draft) {"text":"hello"}');
    assert.match(editor.asked[1].content[0].content.text, /on your real files/);
    assert.ok(!offered(world).includes("mcp__s__die"));
    assert.equal(logged(world, "s", "started")[0].cwd, world.home);
    assert.ok(!world.exists("~/off.log"));
  },
);

scenario("the user's own categories decide, for sub-agents too", async (world) => {
  const more = 'category = "image"\ncategories = { env = "system", evn = "system" }';
  world.configure(
    '[categories]\nimage = "auto"\nsystem = "blocked"\n' + stdio(world, "s", { more }),
  );
  const editor = await Editor.open(world);
  const set = (configId, value) =>
    editor.request("session/set_config_option", { sessionId: editor.sessionId, configId, value });
  const own = ({ configOptions }) => configOptions.slice(6).map((it) => it.id + it.currentValue);
  assert.deepEqual(own(editor.session), ["imageauto", "systemblocked"]);
  const env = use("s", "env", { name: "LANG" });
  const [, ran, blocked] = await editor.run([WAIT, echo("s"), env]);
  assert.deepEqual([ran, blocked], ["hello", "The user has blocked system access."]);
  assert.match(editor.text(), /names evn, but the server has no such tool/);

  await editor.run([call("agent_start", { name: "a", task: "Try." }), echo("s"), env, DONE]);
  assert.deepEqual(world.model.requests.at(-2).messages.at(-1).content, blocked);
  assert.equal(logged(world, "s", "tools/call").length, 2);
  assert.equal(editor.asked.length, 0);

  assert.deepEqual(own(await set("system", "ask")), ["imageauto", "systemask"]);
  await editor.prompt("/permissions image blocked");
  assert.deepEqual((await editor.run([echo("s"), env])).slice(-2), [
    "The user has blocked image access.",
    "LANG=C.UTF-8",
  ]);
  assert.match(editor.asked[0].content[0].content.text, /system is set to ask/);
  assert.match(await answerTo(editor, "/permissions"), /^image +blocked +this session$/m);
  assert.match(await answerTo(editor, "/mcp"), /^ +env +asks +system$/m);
  await assert.rejects(set("video", "auto"), /no category video. .* image or system/);

  await set("mcp", "blocked");
  assert.equal((await editor.run([env])).at(-1), "The user has blocked mcp access.");
});

scenario("plan and review run only what the user has marked read-only", async (world) => {
  world.commit({ a: "1\n" });
  world.write("a", "2\n");
  const marked = stdio(world, "s", { more: 'read_only = ["ech*"]' });
  world.configure(AUTO + marked + stdio(world, "other"));
  const before = world.snapshot();
  const replies = [WAIT, echo("s"), use("s", "write", { path: world.path("made") })];
  const check = ([waited, ran, refused], mode) => {
    assert.match(waited, /^other: not started/);
    assert.equal(ran, "hello");
    assert.match(refused, new RegExp(`marked read-only run in ${mode} mode`));
  };
  check(await world.run(replies, "--mode", "plan"), "plan");
  check(await world.run(replies, "--set", "permissions.review_only=true"), "review");
  world.model.script = [...replies, DONE];
  await world.galley("review");
  check(world.results(), "review");
  assert.deepEqual(world.snapshot(), before);
  assert.ok(!world.exists("~/other.log"));
});

scenario("a sandboxed server writes the draft, and in review nothing", async (world) => {
  const env = { DB_TOKEN: "short" };
  world.configure(AUTO + sandboxed(world, "s", { env, more: 'read_only = ["write"]' }));
  const editor = await Editor.open(world);
  editor.postponeReviews();
  const write = (name) => use("s", "write", { path: name });
  const [, wrote, outside, token] = await editor.run([
    WAIT,
    write("made"),
    write(world.path("../made")),
    use("s", "env", { name: "DB_TOKEN" }),
  ]);
  assert.deepEqual([wrote, token.split("\n")[0]], ["wrote", "DB_TOKEN=[secret:DB_TOKEN]"]);
  assert.match(outside, /EROFS/);
  assert.equal(editor.reviewed()[0].title, "Create made");
  assert.ok(!world.exists("made"));

  await editor.setMode("review");
  assert.match((await editor.run([WAIT, write("more")])).at(-1), /EROFS/);
  const [waited] = await world.run([WAIT], "--set", "sandbox.mode=off");
  assert.match(waited, /failed: it has sandbox = true, and there is no sandbox/);
});

scenario("a server on HTTP is held to the host list, and gets its token", async (world) => {
  const BEARER = (world.env.FAR_LOGIN = "token-for-the-far-server");
  const far = await listening(world, "far", { env: { BEARER }, more: 'token_env = "FAR_LOGIN"' });
  const others = `[mcp.bare]\nurl = "${far.url}"\n[mcp.unset]\nurl = "${far.url}"\ntoken_env = "NO"\n`;
  world.configure(AUTO + far.table + others);
  const editor = await Editor.open(world);
  const [waited] = await editor.run([WAIT]);
  assert.match(waited, /far: failed: it is at 127.0.0.1:\d+, which is not an allowed host/);
  assert.match(waited, /unset: failed: NO, which token_env names, is not set/);
  assert.equal(logged(world, "far", "initialize").length, 0);

  await editor.prompt(`/allow ${far.host}`);
  assert.match(await answerTo(editor, "/mcp restart bare"), /bare .* failed: it answered 401/);
  await editor.prompt("/mcp restart far");
  const results = await editor.run([echo("far"), sh("echo [$FAR_LOGIN]")]);
  assert.equal(results[1], "hello");
  assert.match(results[2], /^\[\]/);
  far.child.kill();
  await far.child.closed;
  assert.match((await editor.run([echo("far")])).at(-1), /far could not be reached: .*connect/);
});

scenario("credentials reach their server, and neither the model nor the store", async (world) => {
  Object.assign(world.env, { DB_URL: "passed-through-value", OTHER_TOKEN: "for-someone-else" });
  world.env.GITHUB_PAT = "given-by-the-editor";
  const env = { DB_TOKEN: "literal-in-the-file" };
  world.configure(AUTO + stdio(world, "s", { env, more: 'env_pass = ["DB_URL"]' }));
  const mcpServers = [guest(world, "g", { GITHUB_PAT: "given-by-the-editor" })];
  const editor = await Editor.open(world, { mcpServers });
  const secrets = ["passed-through-value", "literal-in-the-file", "given-by-the-editor"];
  world.write("notes", secrets.join(" "));
  const show = (server, name) => use(server, "env", { name });
  const [, ...results] = await editor.run([
    WAIT,
    show("s", "DB_URL"),
    show("s", "DB_TOKEN"),
    show("g", "GITHUB_PAT"),
    show("s", "OTHER_TOKEN"),
    show("g", "DB_URL"),
    sh('echo "<$DB_URL$DB_TOKEN$GITHUB_PAT>"; cat notes'),
  ]);
  assert.match(results.pop(), /^<>\n\[secret:DB_URL\] \[secret:DB_TOKEN\] \[secret:GITHUB_PAT\]/);
  assert.deepEqual(
    results.map((result) => result.split("\n")[0]),
    [
      "DB_URL=[secret:DB_URL]",
      "DB_TOKEN=[secret:DB_TOKEN]",
      "GITHUB_PAT=[secret:GITHUB_PAT]",
      "OTHER_TOKEN=undefined",
      "DB_URL=undefined",
    ],
  );
  const kept = world.query("SELECT data FROM events") + world.model.requests.at(-1).raw;
  for (const secret of secrets) assert.ok(!kept.includes(secret), secret);
});

scenario("an editor's servers are connected, however the session opens", async (world) => {
  const far = await listening(world, "far");
  world.configure(AUTO + far.allowed);
  const mcpServers = [
    guest(world, "My: DB"),
    { type: "http", name: "far", url: far.url, headers: [] },
    { type: "sse", name: "old", url: far.url, headers: [] },
  ];
  const editor = await Editor.open(world, { mcpServers });
  assert.deepEqual(editor.capabilities.agentCapabilities.mcpCapabilities, {
    http: true,
    sse: false,
  });
  const [waited, ...results] = await editor.run([WAIT, echo("My__DB"), echo("far")]);
  assert.match(waited, /old: failed: it uses the transport "sse"/);
  assert.deepEqual(results, ["hello", "hello"]);
  assert.equal(logged(world, "My: DB", "started")[0].cwd, world.project);
  for (const how of ["load", "resume", "fork"]) {
    await editor.reopen(how, editor.sessionId, { mcpServers: [guest(world, how)] });
    assert.equal((await editor.run([WAIT, echo(how)])).at(-1), "hello");
    assert.ok(!offered(world).includes("mcp__far__echo"));
  }
});

scenario("servers and categories outlast a change of folders", async (world) => {
  world.write("~/w/lib/a", "");
  world.configure(`${AUTO}[categories]\nimage = "auto"\n`);
  const adapter = await Adapter.open(world, { mcpServers: [guest(world, "g")] });
  await adapter.prompt("/permissions image blocked");
  await adapter.request("_galley/roots", { roots: [world.project, world.path("~/w/lib")] });
  assert.equal((await adapter.run([WAIT, echo("g")])).at(-1), "hello");
  const updates = adapter.received.map(({ params }) => params?.update?.configOptions);
  assert.equal(updates.findLast(Boolean).at(-1).currentValue, "blocked");
});

scenario(
  "a project's file starts nothing and only tightens, until it is trusted",
  async (world) => {
    world.env.DB_URL = "passed-through-value";
    world.configure('[categories]\nimage = "ask"\nvideo = "auto"\n');
    world.write(
      ".galley/config.toml",
      '[categories]\nimage = "auto"\nvideo = "blocked"\nown = "auto"\n' +
        stdio(world, "p", { more: 'category = "own"\nenv_pass = ["DB_URL"]' }),
    );
    const editor = await Editor.open(world);
    const listing = await answerTo(editor, "/permissions");
    assert.match(listing, /Ignored: categories.image, categories.own, mcp.p.args/);
    assert.match(listing, /no MCP server or tool is in the category video/);
    assert.match(listing, /^image +ask .*\nvideo +blocked/m);
    assert.match(await answerTo(editor, "/mcp"), /There is no MCP server/);

    editor.answer = ({ kind }) => (kind === "execute" ? "allow_once" : "allow_always");
    await editor.prompt("/trust");
    const [, ran, variable] = await editor.run([WAIT, echo("p"), sh("echo [$DB_URL]")]);
    assert.equal(ran, "hello");
    assert.match(variable, /^\[\]/);
    assert.equal(editor.asked.length, 2);
    assert.equal(logged(world, "p", "started")[0].cwd, world.project);
  },
);

scenario("a wrong setting is named, with its line", async (world) => {
  const faults = {
    '[mcp.a]\ncomand = "x"': /toml:2: mcp.a.comand is not a setting. Did you mean command\?/,
    '[mcp]\ncommand = "x"': /A server is \[mcp.NAME\]/,
    '[mcp."a:b"]\ncommand = "x"': /needs a name of at most 32 letters/,
    "[mcp.a]\nsandbox = true": /toml:2: mcp.a needs either a command or a url/,
    '[mcp.a]\nurl = "http://a.test"\nsandbox = true': /has a url, so it takes no .* sandbox/,
    '[mcp.a]\ncommand = "x"\nenv = ["A"]': /mcp.a.env must be a table of strings/,
    '[mcp.a]\ncommand = "x"\ncategory = "imgae"': /"imgae", which is not under \[categories\]/,
    '[categories]\nshell = "auto"': /a name that Galley uses itself/,
    '[categories]\nimage = "yes"': /must be "blocked" or "ask" or "auto"/,
  };
  for (const [toml, message] of Object.entries(faults)) {
    world.configure(toml);
    assert.match((await world.attempt("run", "go")).stderr, message);
  }
});
