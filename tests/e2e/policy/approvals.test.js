import assert from "node:assert/strict";
import { Editor } from "../support/editor.js";
import { Terminal } from "../support/terminal.js";
import { DONE, edit, read, scenario, sh, write } from "../support/world.js";

const titles = (editor) => editor.asked.map(({ title }) => title);

scenario("on a terminal, each answer allows just what it says", async (world) => {
  const commands = ["echo 1", "echo 2", "echo 3", "echo 4 | sort", "uname", "id -u", "date > f"];
  world.model.script = [...commands.map((command) => sh(command)), DONE];
  const terminal = new Terminal(world, "run", "go");
  const card = await terminal.answer("Run it? ", "\n");
  assert.ok(card.includes(`$ echo 1\n  in ${world.project}\n  No rule allows it.\n`), card);
  assert.match(await terminal.answer("Run it? ", "a\n"), /\$ echo 2\n[^]* bash\(echo:\*\)/);
  const chain = await terminal.answer("Run it? ", "sort by number\n");
  assert.match(chain, /│ 3\n\$ echo 4 \| sort\n[^]* bash\(sort:\*\)/);
  assert.doesNotMatch(chain, /bash\(echo/);
  assert.match(await terminal.answer("Run it? ", "n\n"), /\$ uname/);
  assert.match(
    await terminal.answer("Run it? ", "A\n"),
    /\$ id -u[^]*A yes, and switch to draft mode/,
  );
  await terminal.answer("a note] ", "n\n");
  assert.equal(await terminal.exit(), 0);
  assert.deepEqual(
    world.results().map((result) => result.split("\n")[0]),
    [
      ...["1", "2", "3"],
      "The user refused this call, and says: sort by number",
      "The user refused this call. Do not try it another way.",
      String(process.getuid()),
      "[exit status 0]",
    ],
  );
  assert.ok(!world.exists(".galley"));
});

scenario("an answer that the card does not offer approves nothing", async (world) => {
  world.configure('[permissions]\nask = ["bash(touch:*)"]\n');
  world.model.script = [sh("touch f")];
  const terminal = new Terminal(world, "run", "--mode", "bypass", "go");
  const card = await terminal.answer("Run it? ", "a\n");
  assert.match(card, /The rule bash\(touch:\*\) asks \(.*config.toml:2\)/);
  for (const keys of ["p\n", "A\n", "\x1b"]) await terminal.answer("Run it? ", keys);
  assert.equal(await terminal.exit(), 130);
  assert.deepEqual(Object.keys(world.snapshot()), ["."]);
});

scenario("an ACP client gets an option of each kind, and one for draft mode", async (world) => {
  const editor = await Editor.open(world);
  const answers = ["allow_always", "reject_always"];
  editor.answer = () => answers.shift();
  world.model.script = [sh("git log -1"), sh("git log -2"), sh("git show", { background: true })];
  assert.equal(await editor.prompt("go"), "cancelled");
  assert.deepEqual(titles(editor), ["git log -1", "git show"]);
  assert.deepEqual(
    editor.asked[0].options.map(({ kind, name }) => `${kind}: ${name}`),
    [
      "allow_once: Allow once",
      "allow_always: Allow bash(git log:*) for this session",
      "allow_always: Allow, and switch to draft mode: sandboxed commands run unasked",
      "reject_once: Refuse",
      "reject_always: Refuse and stop",
    ],
  );
  assert.match(
    editor.asked[0].content[0].content.text,
    /^```\ngit log -1\n```\nIn .*\/w\/app\. No rule allows it\./,
  );

  assert.match(editor.asked[1].content[0].content.text, /keeps running in the background/);

  // No rule can cover a redirection to a file, so "always" is the next best thing.
  answers.push("allow_always");
  assert.match((await editor.run([sh("true > /tmp/log"), sh("uname")])).at(-1), /^Linux/);
  assert.match(editor.asked.at(-1).options[1].name, /switch to draft mode/);
  const { configOptions } = editor.updates.findLast((update) => update.configOptions);
  assert.equal(configOptions.find(({ id }) => id === "mode").currentValue, "draft");

  editor.sessionId = (await editor.newSession()).sessionId;
  answers.push("reject_once");
  assert.match((await editor.run([sh("git log -1")]))[0], /refused/, "another session asks anew");
});

scenario("a category is set in the config, by a command or by the client", async (world) => {
  world.write("f", "text\n");
  world.configure('[permissions]\nshell = "blocked"\nmcp = "auto"\n');
  const editor = await Editor.open(world);
  const values = (options) => options.map(({ id, currentValue }) => `${id}=${currentValue}`).join();
  const set = (configId, value) =>
    editor.request("session/set_config_option", { sessionId: editor.sessionId, configId, value });
  const attempt = async (reply) => (await editor.run([reply])).at(-1);
  assert.equal(
    values(editor.session.configOptions),
    "mode=ask,model=default,shell=blocked,filesystem=ask,web=auto,mcp=auto",
  );
  assert.match(await attempt(sh("uname")), /blocked shell access/);

  await editor.prompt("/permissions shell auto");
  assert.match(await attempt(sh("uname")), /^Linux/);
  assert.match(values(editor.updates.findLast((u) => u.configOptions).configOptions), /shell=auto/);
  assert.deepEqual(editor.asked, []);

  assert.match(values((await set("shell", "ask")).configOptions), /shell=ask/);
  await attempt(sh("uname"));
  assert.deepEqual(titles(editor), ["uname"]);
  await set("filesystem", "blocked");
  assert.match(await attempt(read("f")), /blocked filesystem access/);

  await assert.rejects(set("shell", "yes"), { code: -32602, message: /blocked, ask or auto/ });
  await assert.rejects(editor.prompt("/permissions disk auto"), /no category disk/);
  await assert.rejects(editor.prompt("/permissions shell"), /then blocked, ask or auto/);
});

scenario("/approve makes each edit wait for a yes, unless a rule allows it", async (world) => {
  world.write("f", "old\n");
  world.configure('[permissions]\nallow = ["file_write(docs)"]\n');
  const editor = await Editor.open(world, { mode: "bypass" });
  const answers = ["reject_once", "allow_always"];
  editor.answer = () => answers.shift();
  await editor.prompt("/approve");
  await editor.run([
    write("refused", "x"),
    write("docs/a", "x"),
    edit("f", "old", "new"),
    edit("f", "new", "newer"),
  ]);
  await editor.prompt("/approve off");
  await editor.run([write("g", "x")]);
  assert.deepEqual(titles(editor), ["Write refused", "Edit f"]);
  assert.deepEqual(editor.asked[1].content[0], {
    type: "diff",
    path: world.path("f"),
    oldText: "old\n",
    newText: "new\n",
  });
  assert.equal(world.sh("ls . docs; cat f"), ".:\ndocs\nf\ng\n\ndocs:\na\nnewer\n");
});

scenario("with --approve an edit shows its diff, and is still reviewed", async (world) => {
  world.write("f", "old\n");
  world.model.script = [edit("f", "old", "new"), DONE];
  const terminal = new Terminal(world, "run", "--approve", "go");
  assert.match(await terminal.answer("Allow it? ", "\n"), /Edit f\n@@.*\n-old\n\+new\n/);
  await terminal.expect("a note] ");
  assert.equal(world.read("f"), "old\n");
  terminal.child.stdin.write("y\n");
  assert.equal(await terminal.exit(), 0);
  assert.equal(world.read("f"), "new\n");
  assert.match((await world.run([write("g", "x")], "--approve"))[0], /nobody is there to ask/);
});

scenario("/permissions says where each rule came from, and /tools what runs", async (world) => {
  world.configure('[permissions]\nallow = [\n"bash(ls:*)",\n]\n[sandbox]\nmemory_mb = 512\n');
  world.write(".galley/config.toml", '[permissions]\nweb = "ask"\ndeny = ["file_read(.env)"]\n');
  const editor = await Editor.open(world);
  editor.answer = () => "allow_always";
  await editor.run([sh("uname")]);
  for (const command of ["/permissions mcp blocked", "/permissions", "/tools"])
    await editor.prompt(command);
  for (const row of [
    /^shell +ask +default$/m,
    /^web +ask +.*\.galley\/config.toml:2$/m,
    /^mcp +blocked +this session$/m,
    /^deny +file_read\(.env\) +.*\.galley\/config.toml:3$/m,
    /^allow +bash\(ls:\*\) +.*\.config\/galley\/config.toml:3$/m,
    /^allow +bash\(uname:\*\) +this session$/m,
    /^ +shell_execute$/m,
    /^sandbox: bubblewrap$/m,
    /^draft: overlay$/m,
    /memory: 0 bytes of 512.0 MiB/,
    /turn: 3600 s\n +idle sandbox: 1800 s/,
  ])
    assert.match(editor.text(), row);
  assert.equal(world.model.requests.length, 2);
});
