import assert from "node:assert/strict";
import { Editor } from "../support/editor.js";
import { call, edit, read, scenario, sh, write } from "../support/world.js";

function setRules(world, lists) {
  const lines = Object.entries(lists).map(([name, list]) => `${name} = ${JSON.stringify(list)}\n`);
  world.configure(`[permissions]\n${lines.join("")}`);
}

/** Checks what becomes of each command, with a user who refuses whatever asks. */
async function expectVerdicts(world, mode, expected) {
  const editor = await Editor.open(world, { mode });
  editor.answer = () => "reject_once";
  const verdicts = {};
  for (const command of Object.keys(expected)) {
    const questions = editor.asked.length;
    const result = (await editor.run([sh(command)])).at(-1);
    if (editor.asked.length > questions) verdicts[command] = "asks";
    else if (/^The user's rule .* denies this/.test(result)) verdicts[command] = "denied";
    else verdicts[command] = result.endsWith("[exit status 0]") ? "runs" : result;
  }
  assert.deepEqual(verdicts, expected);
  return editor;
}

const all = (verdict, ...commands) =>
  Object.fromEntries(commands.map((command) => [command, verdict]));

scenario("every part of a chain must be allowed, and what is in doubt asks", async (world) => {
  setRules(world, { allow: ["bash(echo:*)", "bash(ls:*)", "bash(wc:*)", "bash(uname -s)"] });
  const chains = ["&&", ";", "||", "|", "&", "\n"].map((link) => `echo a ${link} touch m`);
  const editor = await expectVerdicts(world, "ask", {
    ...all("runs", "echo a", "ls | wc -l", "echo '; touch m'", "uname -s"),
    ...all("asks", ...chains, "lsblk", "./ls", "uname -s -r"),
    ...all("asks", "PATH=. ls", "ls $(x)", "ls > m", 'ls "unclosed'),
  });
  assert.match(editor.asked.at(-1).content[0].content.text, /since it has an unclosed quote/);
});

for (const mode of ["ask", "bypass"]) {
  scenario(`in ${mode}, the strictest rule wins, also over a disguise`, async (world) => {
    world.commit();
    setRules(world, {
      allow: ["bash"],
      ask: ["bash(git tag:*)", "bash(touch:*)"],
      deny: ["bash(touch:*)", "bash(git commit:*)"],
    });
    await expectVerdicts(world, mode, {
      ...all("runs", "git log", "echo touch"),
      ...all("denied", "touch m", "tou\\\nch m", "t'ou'ch m", '"touch" m', "/usr/bin/touch m"),
      ...all("denied", "true && touch m", "X=1 git commit"),
      ...all("asks", "env git commit", "sh -c 'git commit'", "git -C . commit"),
      ...all("asks", "git tag v1", "X=1 git tag v1"),
    });
    assert.ok(!world.exists("m"));
  });
}

scenario("unattended, an ask rule refuses, in bypass too", async (world) => {
  world.commit();
  setRules(world, { ask: ["bash(git commit:*)"] });
  const results = await world.run(
    [sh("X=1 git commit --allow-empty -m two"), sh("git log --format=%s")],
    "--mode",
    "bypass",
  );
  assert.match(results[0], /nobody is there to ask/);
  assert.equal(results[1], "start\n[exit status 0]");
});

scenario("deny rules hold for file tools, through links and in results too", async (world) => {
  world.commit({ "sub/.env": "key 1\n", "vault/a": "key 2\n", "gen/b": "key 3\n", c: "key 4\n" });
  world.sh("ln -s sub/.env link");
  setRules(world, { deny: ["file_read(.env)", "file_list(vault)", "file_edit(gen/**)"] });
  const refused = [
    read("sub/.env"),
    read("link"),
    edit("sub/.env", "key 9", "x"),
    call("file_search", { pattern: "key", path: "sub/.env" }),
    call("file_list", { path: "vault" }),
    write("gen/new", "x"),
    edit("c/../gen/b", "key", "x"),
  ];
  for (const reply of refused) {
    assert.match((await world.run([reply], "--mode", "bypass"))[0], /rule file_.* denies this/);
  }
  const [found, listed] = await world.run([
    call("file_search", { pattern: "key" }),
    call("file_list", {}),
  ]);
  assert.equal(found, "c:1:key 4\ngen/b:1:key 3\nvault/a:1:key 2\n");
  assert.equal(listed, "c\ngen/b\n");
});

scenario(
  "an ask rule keeps a file's text out of a search until the user says yes",
  async (world) => {
    world.commit({ "private/a": "key 1\n", b: "key 2\n" });
    setRules(world, { ask: ["file_read(private)", "file_write(b)"] });
    const editor = await Editor.open(world, { mode: "bypass" });
    editor.answer = ({ kind }) => (kind === "edit" ? "reject_once" : "allow_once");
    const results = await editor.run([
      call("file_search", { pattern: "key" }),
      call("file_list", {}),
      call("file_search", { pattern: "key", path: "private" }),
      edit("b", "key", "x"),
    ]);
    assert.deepEqual(results.slice(0, 3), ["b:1:key 2\n", "b\nprivate/a\n", "private/a:1:key 1\n"]);
    assert.deepEqual(
      editor.asked.map(({ title }) => title),
      ['Search for "key" in private', "Edit b"],
    );
    assert.equal(world.read("b"), "key 2\n");
  },
);

scenario("a rule that does not parse is an error that names it", async (world) => {
  const toml = '[permissions]\nallow = [\n  "bash(ls:*)",\n  "bash(git commit",\n]\n';
  const message = /config.toml:4: permissions.allow has "bash\(git commit", which does not end in/;
  // Even where the rule would be ignored for want of trust.
  for (const file of [".galley/config.toml", "~/.config/galley/config.toml"]) {
    world.write(file, toml);
    const { status, stderr } = await world.attempt("run", "go");
    assert.equal(status, 1);
    assert.match(stderr, message);
    assert.ok(stderr.includes(world.path(file)));
  }
  await assert.rejects(Editor.open(world), { code: -32602, message });
});

scenario("an edit, whose failure quotes the file, asks where a read would", async (world) => {
  world.commit({ private: "key  1\n" });
  setRules(world, { ask: ["file_read(private)"] });
  const [result] = await world.run([edit("private", "key 2", "x")]);
  assert.match(result, /needs the user's approval/);
});

scenario("no AGENTS.md or skill that a rule denies is sent to the model", async (world) => {
  setRules(world, { deny: ["file_read(private/**)", "file_read(.galley/skills/**)"] });
  world.write("private/x", "x\n");
  world.write("private/AGENTS.md", "SECRET words\n");
  world.write(".galley/skills/s/SKILL.md", "---\ndescription: SECRET skill\n---\n");
  world.write("open/AGENTS.md", "Open words\n");
  world.sh("mkdir linked; ln -s ../private/AGENTS.md linked; ln -s private/AGENTS.md .");
  const results = await world.run([
    read("private/x"),
    write("private/y", "y"),
    call("file_list", { path: "private" }),
    write("linked/y", "y"),
    write("open/y", "y"),
  ]);
  assert.match(results[0], /denies this/);
  assert.match(results[4], /Open words/);
  assert.doesNotMatch(world.lastRequest(), /SECRET/);
});

scenario("a call that the user refuses sends nothing from its folder", async (world) => {
  setRules(world, { ask: ["file_read(private/x)"] });
  world.write("private/x", "SECRET line\n");
  world.write("private/AGENTS.md", "SECRET words\n");
  const editor = await Editor.open(world);
  editor.answer = () => "reject_once";
  // With /approve, the edit's preview would quote the nearest line.
  await editor.prompt("/approve on");
  await editor.run([read("private/x"), edit("private/x", "ECRET lime", "y")]);
  assert.equal(editor.asked.length, 2);
  assert.doesNotMatch(world.lastRequest(), /SECRET/);
});
