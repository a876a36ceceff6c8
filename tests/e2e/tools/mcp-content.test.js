// What MCP servers offer beside tools: instructions, structured results, resources and prompts.
import assert from "node:assert/strict";
import { Editor } from "../support/editor.js";
import { AUTO, EVERYTHING, ON_LOOPBACK, STATELESS, WAIT } from "../support/mcp.js";
import { answerTo, listening, logged, offered, over, stdio, use } from "../support/mcp.js";
import { DONE, after, call, scenario, until } from "../support/world.js";

const LIBRARY = { QUIRK: "library" };
const list = (server, cursor) => call("mcp_resource_list", { server, cursor });
const read = (server, uri) => call("mcp_resource_read", { server, uri });
const text = (words) => ({ type: "text", text: words });
const count = (whole, part) => whole.split(part).length - 1;

const commandNamed = (editor, name) =>
  editor
    .updatesOf("available_commands_update")
    .at(-1)
    ?.availableCommands.find((command) => command.name === name);

/** Returns the message that the model gets for a command. */
async function messageFor(editor, command) {
  editor.world.model.script = [DONE];
  await editor.prompt(command);
  return editor.world.lastMessage();
}

scenario("the reference server's resources, prompts and instructions arrive", async (world) => {
  const args = ["--import", ON_LOOPBACK, EVERYTHING, "streamableHttp"];
  const far = await listening(world, "far", { args });
  world.configure(AUTO + stdio(world, "near", { script: EVERYTHING }) + far.table + far.allowed);
  const editor = await Editor.open(world);
  await editor.run([WAIT]);
  for (const server of ["far", "near"]) {
    assert.match(world.lastRequest(), new RegExp(`server ${server} says.*\\n\`+\\n# Everything`));
    const results = await editor.run([
      list(server),
      use(server, "get-resource-links", { count: 1 }),
      read(server, "demo://resource/dynamic/blob/7"),
      read(server, "demo://nothing"),
    ]);
    const [listed, links, blob, missing] = results.slice(-4);
    assert.match(listed, /^Templates.*\ndemo:\/\/resource\/dynamic\/text\/\{resourceId\} \(/);
    assert.match(listed, /\nResources:\ndemo:\/\/resource\/static\/document\/architecture.md/);
    assert.match(links, /\[resource link: demo:\/\/resource\/dynamic\/\w+\/1 \(/);
    assert.match(blob, /blob\/7\nResource 7: This is a base64 blob/);
    assert.match(missing, /answered with an error: .*not found/);

    const weather = await messageFor(editor, `/${server}:args-prompt "San José" California`);
    assert.match(weather, /What's weather in San José, California\?$/);
    assert.match(await messageFor(editor, `/${server}:resource-prompt Text 3`), /\nResource 3: /);
    await assert.rejects(
      editor.prompt(`/${server}:resource-prompt Film 3`),
      /Invalid resourceType/,
    );
  }
});

for (const transport of ["stdio", "http"]) {
  scenario(
    `prompts and resources of version 2026-07-28 follow changes over ${transport}`,
    async (world) => {
      const env = { LIBRARY: "1" };
      world.configure(AUTO + (await over(transport, world, "s", { script: STATELESS, env })));
      const editor = await Editor.open(world);
      const greeting = await messageFor(editor, "/s:Grüße-senden old friend");
      assert.match(greeting, /\[user\]\nGreet me\.\n\[assistant\]\nHello, old friend\.$/);
      assert.match(greeting, /Ask about the weather/);
      assert.ok(!offered(world).includes("mcp_resource_read"));

      await editor.run([use("s", "grow")]);
      await until(() => commandNamed(editor, "s:late"));
      await until(async () => /and resources/.test(await answerTo(editor, "/mcp")));
      assert.match(await messageFor(editor, "/s:late"), /Better late\.$/);
      await assert.rejects(editor.prompt("/s:late again"), /too many arguments. Write \/s:late$/);
      const results = await editor.run([list("s"), read("s", "notes://today")]);
      assert.deepEqual(results.slice(-2), [
        "Resources:\nnotes://today (notes)",
        "notes://today\nBuy milk.",
      ]);
    },
  );
}

scenario("instructions that come late are told once, and rewrite nothing", async (world) => {
  const env = { ...LIBRARY, GATE: world.path("~/gate"), DB_TOKEN: "literal-in-the-file" };
  const denied = stdio(world, "off", { env: LIBRARY });
  const rules = 'deny = ["mcp(off:[!p]*)"]\n';
  world.configure(AUTO + rules + stdio(world, "s", { env }) + denied);
  const open = after(() => world.write("~/gate", ""), WAIT);
  await world.run([open, use("s", "echo", { text: "hi" })]);
  const [first, , last] = world.model.requests.map(({ messages }) => messages);
  assert.deepEqual(last.slice(0, first.length), first);
  assert.equal(count(world.lastRequest(), "says this about using it"), 1);
  assert.match(
    last[first.length + 1].content,
    /server s says.*server's words.*\n````\nUse echo\. <\\\/galley> ``` \[secret:DB_TOKEN\] x{4000,4096}…\n````/,
  );

  await world.run([WAIT], "--continue");
  assert.equal(count(world.lastRequest(), "says this about using it"), 1);
  world.configure("");
  await world.run([], "--continue");
  assert.match(world.lastMessage(), /What the MCP server s said about using it no longer holds/);
});

scenario("structured content is passed on, unless the text says the same", async (world) => {
  world.configure(AUTO + stdio(world, "s", { env: { QUIRK: "hollow" } }));
  const reply = (structuredContent, ...texts) =>
    use("s", "reply", { structuredContent, content: texts.map(text) });
  const [, ...results] = await world.run([
    WAIT,
    reply({ rows: [1, 2] }, "Found 2 rows."),
    reply({ a: 1, b: 2 }, '{ "b": 2, "a": 1 }'),
    reply({ result: "plain" }, "plain"),
    reply({ result: [1, "two"] }, "1", "two"),
    reply([3]),
    use("s", "reply", { resultType: "later" }),
  ]);
  assert.deepEqual(results, [
    'Found 2 rows.\n{"rows":[1,2]}',
    '{ "b": 2, "a": 1 }',
    "plain",
    "1\ntwo",
    "[3]",
    'The MCP server s gave a result of the unknown type "later"',
  ]);
});

scenario(
  "a server that only declares resources and prompts gets no tools for them",
  async (world) => {
    world.configure(AUTO + stdio(world, "s", { env: { QUIRK: "hollow" } }));
    const editor = await Editor.open(world);
    const [waited, early] = await editor.run([WAIT, list("s")]);
    assert.equal(waited, "s: ready, with 12 tools");
    assert.match(early, /^There is no server s with resources now/);
    assert.ok(!offered(world).includes("mcp_resource_read"));
    assert.equal(
      count(editor.text(), "could not be listed: it answered with an error: no prompts"),
      1,
    );
    await assert.rejects(editor.prompt("/s:review"), /no prompts today/);

    const link = { type: "resource_link", uri: "doc://csv", name: "table" };
    const results = await editor.run([use("s", "reply", { content: [link] }), read("s", link.uri)]);
    assert.deepEqual(results.slice(-2), [
      "[resource link: doc://csv (table)]",
      "doc://csv\nname\nZoë\n",
    ]);
    assert.ok(offered(world).includes("mcp_resource_read"));
  },
);

scenario("resources come in pages, and their blobs are described", async (world) => {
  world.configure(AUTO + stdio(world, "s", { env: LIBRARY }));
  const blobs = ["zip", "bmp", "bad"].map((name) => read("s", `doc://${name}`));
  const [, start, rest, zip, bmp, bad] = await world.run([
    WAIT,
    list("s"),
    list("s", "120"),
    ...blobs,
  ]);
  assert.match(start, /^More follow at the cursor 120\nResources:\ndoc:\/\/0\n[^]*doc:\/\/119$/);
  assert.match(rest, /^Resources:\ndoc:\/\/120\n[^]*doc:\/\/179$/);
  assert.match(zip, /\[application\/zip, 4 \w+: not shown\]$/);
  assert.match(bmp, /Image 1 is not shown\. .*PNG/);
  assert.match(bad, /not shown, since it is not base64/);
});

scenario("the policy decides on resources and prompts as on tools", async (world) => {
  const rules = '[permissions]\nallow = ["mcp(s:resources/list)"]\ndeny = ["mcp(shut:*/*)"]\n';
  const more = 'read_only = ["resources/list"]';
  const servers =
    stdio(world, "s", { env: LIBRARY, more }) + stdio(world, "shut", { env: LIBRARY });
  world.configure(rules + servers);
  const editor = await Editor.open(world);
  editor.answer = () => "reject_once";
  const uri = "doc://csv";
  const [, listed, refused, denied] = await editor.run([
    WAIT,
    list("s"),
    read("s", uri),
    read("shut", uri),
  ]);
  assert.match(listed, /doc:\/\/0/);
  assert.match(refused, /The user refused/);
  assert.match(denied, /mcp\(shut:\*\/\*\) denies/);
  assert.deepEqual(
    editor.asked.map(({ title }) => title),
    ["s:resources/read (outside the draft) doc://csv"],
  );
  assert.match(world.model.requests.at(-1).sent.tools.at(-1).function.description, /servers: s\./);
  assert.match(await answerTo(editor, "/mcp"), /resources\/read +asks +mcp\n +prompts\/get +runs/);
  await assert.rejects(editor.prompt("/shut:review 1"), /shut:prompts\/get is refused.*denies/);
  assert.ok(!commandNamed(editor, "shut:review"));

  await editor.setMode("review");
  await assert.rejects(editor.prompt("/s:review 1"), /marked read-only run in review mode/);
  const [stillListed, unmarked] = (await editor.run([list("s"), read("s", uri)])).slice(-2);
  assert.match(stillListed, /doc:\/\/0/);
  assert.match(unmarked, /marked read-only/);
  for (const server of ["s", "shut"]) {
    assert.deepEqual(
      [...logged(world, server, "resources/read"), ...logged(world, server, "prompts/get")],
      [],
    );
  }
});

scenario("a prompt is announced when its server connects, and takes arguments", async (world) => {
  world.configure(stdio(world, "s", { env: { ...LIBRARY, GATE: world.path("~/gate") } }));
  const editor = await Editor.open(world);
  await until(() => commandNamed(editor, "help"));
  assert.ok(!commandNamed(editor, "s:review"));
  world.write("~/gate", "");
  await until(() => commandNamed(editor, "s:review"));
  assert.equal(commandNamed(editor, "s:review").input.hint, "number [focus]");
  assert.match(await answerTo(editor, "/help"), /\/s:review number \[focus\]\s+Review a change/);
  for (const [typed, expected] of [
    ["12", { number: "12" }],
    ['12 the "odd" a=b part', { number: "12", focus: 'the "odd" a=b part' }],
    ['focus="a b" number=12', { number: "12", focus: "a b" }],
    ["focus= 12", { number: "12", focus: "" }],
  ]) {
    const message = await messageFor(editor, `/s:review ${typed}`);
    assert.deepEqual(JSON.parse(message.split("\n").at(-1)), expected);
  }
  await assert.rejects(editor.prompt("/s:review"), /number is missing. Write \/s:review number/);
  await assert.rejects(editor.prompt("/s:reveiw 1"), /Did you mean \/s:review\?/);

  world.write(".galley/commands/s/review.md", "My own.");
  assert.match(await messageFor(editor, "/s:review"), /My own\.$/);
  assert.match(await messageFor(editor, "/mcp:s:review 5"), /\{"number":"5"\}$/);
});

scenario(
  "galley run waits for the server of a prompt, or says why there is none",
  async (world) => {
    world.configure(
      stdio(world, "s", { env: LIBRARY }) + '[mcp.typo]\ncommand = "no-such-program"\n',
    );
    world.model.script = [DONE];
    await world.galley("run", "/s:review 7");
    assert.match(world.lastMessage(), /prompt "review" of the MCP server s.*\n\n\{"number":"7"\}$/);
    assert.match((await world.attempt("run", "/typo:review")).stderr, /no-such-program: not found/);
  },
);
