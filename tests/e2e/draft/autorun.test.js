// Other agents' settings, and files that run by themselves once they have landed.
import assert from "node:assert/strict";
import { Editor } from "../support/editor.js";
import { Terminal } from "../support/terminal.js";
import { DONE, call, read, scenario, sh, write } from "../support/world.js";

const BYPASS = ["--mode", "bypass"];
const create = (files) =>
  sh(files.map((file) => `mkdir -p "$(dirname ${file})"; echo new >${file}`).join("\n"));
const marked = (world) =>
  world.waiting
    .filter((change) => change.runs_by_itself)
    .map(({ path }) => path)
    .sort();

const SETTINGS = [
  ".cursor/mcp.json",
  ".gemini/settings.json",
  ".mcp.json",
  ".opencode/plugin/a.js",
  "opencode.json",
  "sub/OpenCode.jsonc",
];

scenario("other agents' settings are closed to tools, and never land unasked", async (world) => {
  world.commit({ ".mcp.json": "token\n", ".cursor/mcp.json": "token\n", f: "token\n" });
  const results = await world.run(
    [
      ...SETTINGS.map((file) => write(file, "x")),
      read(".mcp.json"),
      call("file_search", { pattern: "token" }),
      create(SETTINGS),
    ],
    ...BYPASS,
  );
  for (const result of results.slice(0, 7)) assert.match(result, /is protected/);
  assert.equal(results[7].match(/token/g).length, 1);
  await world.galley("land");
  assert.equal(world.sh("git status --porcelain"), "");
  assert.ok(world.waiting.filter((change) => change.protected).length >= 4);
});

const LOCAL = [
  ".config/mise/config.toml",
  ".devcontainer/devcontainer.json",
  ".dir-locals.el",
  ".envrc",
  ".husky/pre-commit",
  ".idea/workspace.xml",
  ".nvim.lua",
  ".pre-commit-config.yaml",
  ".vscode/tasks.json",
  "app.code-workspace",
  "lefthook.yml",
  "mise.local.toml",
  "sub/.VSCode/settings.json",
];

scenario("in bypass, what would run on the user's machine waits for them", async (world) => {
  world.commit({ ".zed/tasks.json": "old\n" });
  const ordinary = [".envrc.example", ".github/workflows/ci.yml", "Makefile", "promise.toml"];
  await world.run([create([...LOCAL, ...ordinary]), sh("rm -r .zed")], ...BYPASS);
  assert.deepEqual(marked(world), LOCAL);
  assert.deepEqual([...LOCAL, ...ordinary, ".zed"].filter(world.exists, world), ordinary);
  assert.match(world.lastRequest(), /\.envrc has not landed/);
  await world.galley("land");
  assert.ok(LOCAL.every(world.exists, world));
});

scenario("so does what core.hooksPath or a link leads to, and a moved folder", async (world) => {
  world.commit({ "tools/check": "", "env.sh": "", "servers.json": "", "stuff/tasks.json": "x\n" });
  world.sh(`git config core.hooksPath tools; ln -s check tools/pre-push
    ln -s env.sh .envrc; ln -s servers.json .mcp.json`);
  const files = ["env.sh", "servers.json", "tools/check", "tools/pre-commit"];
  await world.run([create([...files, "tools/build"]), sh("mv stuff .vscode")], ...BYPASS);
  assert.deepEqual(marked(world), [".vscode", ...files]);
  assert.deepEqual(["tools/build", "tools/pre-commit", ".vscode"].filter(world.exists, world), [
    "tools/build",
  ]);
});

scenario("being ignored by git does not let such a file land", async (world) => {
  world.commit({ ".gitignore": ".envrc\n.vscode/\n.idea/\nnode_modules/\n" });
  world.write(".idea/old.xml", "");
  world.write("node_modules/p/index.js", "");
  const files = [".envrc", ".vscode/tasks.json", ".idea/workspace.xml"];
  await world.run([create([...files, "node_modules/p/.vscode/tasks.json"])], ...BYPASS);
  assert.ok(world.exists("node_modules/p/.vscode/tasks.json"));
  const { stdout } = await world.galley("land", "--ignored");
  assert.match(stdout, /name its path: Ignored output .envrc \(runs by itself in your shell\)/);
  assert.deepEqual(files.filter(world.exists, world), []);
  await world.galley("land", ".vscode");
  assert.deepEqual(files.filter(world.exists, world), [".vscode/tasks.json"]);
});

scenario("the terminal shows each such file, even after accepting the rest", async (world) => {
  world.commit({ ".a": "old\n", ".envrc": "old\n", z: "old\n" });
  world.model.script = [...[".a", ".envrc", "z"].map((file) => read(file))];
  world.model.script.push(...[".a", ".envrc", "z"].map((file) => write(file, "new\n")), DONE);
  const terminal = new Terminal(world, "run", "go");
  await terminal.answer("Accept? [", "a\n");
  assert.match(
    await terminal.answer("Accept? [", "n\n"),
    /Edit .envrc.*\nIf accepted, this runs by itself in your shell.\n[^]*\+new/,
  );
  await terminal.exit();
  assert.equal(world.sh("cat .a .envrc z"), "new\nold\nnew\n");
});

scenario("so does a plain ACP client, and a terminal beside it", async (world) => {
  const editor = await Editor.open(world);
  editor.answer = () => (editor.asked.length === 1 ? "allow_always" : undefined);
  await editor.run([".a", ".gitlab-ci.yml", "z"].map((file) => write(file, "new\n")));
  assert.deepEqual(
    editor.asked.map(({ title }) => title),
    ["Create .a", "Create .gitlab-ci.yml (runs by itself in CI, once pushed)"],
  );
  assert.deepEqual([".a", ".gitlab-ci.yml", "z"].filter(world.exists, world), [".a", "z"]);
  await new Terminal(world, "diff").expect("If accepted, this runs by itself in CI, once pushed.");
});
