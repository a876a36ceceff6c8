// Opening a FIFO waits for a writer, and none comes. Whatever Galley reads could be one.
import assert from "node:assert/strict";
import { DONE, GALLEY, IS_ROOT, call, edit, read, scenario, sh, write } from "../support/world.js";

function replaceWithFifos(world, ...names) {
  for (const name of names) world.sh(`mkdir -p $(dirname ${name}); rm -f ${name}; mkfifo ${name}`);
}

const attempt = (world, ...args) =>
  world.finish(world.spawn(GALLEY, args, { timeout: 30_000, killSignal: "SIGKILL" }));

/** Returns the results of a turn that reads, lists, writes ignored output and lands. */
async function work(world) {
  world.model.script = [
    read("sub/f"),
    call("file_list", { path: "sub" }),
    write("sub/new", "x"),
    sh("mkdir -p build; echo x > build/out"),
    DONE,
  ];
  for (const args of [["run", "--set", "permissions.shell=auto", "go"], ["diff"], ["land"]]) {
    const { status, stderr } = await attempt(world, ...args);
    assert.equal(status, 0, `${args[0]}: ${stderr}`);
  }
  assert.equal(world.read("sub/new"), "x");
  return world.results();
}

const commit = (world) => world.commit({ "sub/f": "text\n", ".gitignore": "build/\n" });

scenario("each file tool names a FIFO that it is given", async (world) => {
  replaceWithFifos(world, "pipe");
  const results = await world.run([
    read("pipe"),
    write("pipe", "x"),
    edit("pipe", "a", "b"),
    call("file_search", { pattern: "x", path: "pipe" }),
    call("file_list", { path: "pipe" }),
  ]);
  assert.deepEqual(results, Array(5).fill("pipe is a pipe, socket or device."));
});

for (const [kind, ...names] of [
  ["instructions", "AGENTS.md", "CLAUDE.md", "sub/AGENTS.md"],
  ["skills", ".agents/skills/a/SKILL.md", ".claude/skills", "~/.config/galley/skills/b/SKILL.md"],
  ["git's index", ".git/index"],
  ["git's other data", ".git/config", ".git/packed-refs", ".git/refs/heads/main", ".gitmodules"],
  ["git's HEAD", ".git/HEAD"],
]) {
  scenario(`a FIFO in place of ${kind} is passed over`, async (world) => {
    commit(world);
    replaceWithFifos(world, ...names);
    const [text, listing] = await work(world);
    assert.deepEqual([text, listing], ["1\ttext\n", "sub/f\n"]);
  });
}

for (const name of [".gitignore", "sub/.gitignore", ".git/info/exclude"]) {
  scenario(`a FIFO as ${name} stops neither a listing nor a landing`, async (world) => {
    commit(world);
    replaceWithFifos(world, name);
    assert.equal((await work(world))[1], "sub/f\n");
  });
}

const SEARCHES = [call("file_search", { pattern: "word" }), call("file_list", { glob: "f*" })];
const FOUND = ["a/b/c/f:1:word\nf:1:word\n", "a/b/c/f\nf\n"];

function commitDeep(world) {
  world.commit({ ".gitignore": "*.log\n", f: "word\n", "a/b/c/f": "word\n" });
  world.write("a/b/c/f.log", "word\n");
}

for (const names of [
  ["a/b/.gitignore"],
  ["a/.ignore", "a/b/.rgignore", "nested/.git/info/exclude"],
  ["~/w/.gitignore", "~/w/.ignore", "~/.config/git/ignore"],
]) {
  scenario(`a search takes FIFOs for empty rules: ${names.join(", ")}`, async (world) => {
    commitDeep(world);
    replaceWithFifos(world, ...names);
    assert.deepEqual(await world.run(SEARCHES), FOUND);
    assert.deepEqual(world.waiting, []);
  });
}

scenario("a search in a linked worktree passes a FIFO in its git folder", async (world) => {
  commitDeep(world);
  world.sh("git worktree add -q ../linked");
  replaceWithFifos(world, ".git/info/exclude");
  world.model.script = [...SEARCHES, DONE];
  const child = world.spawn(GALLEY, ["run", "go"], { cwd: world.path("~/w/linked") });
  assert.equal((await world.finish(child)).status, 0);
  assert.deepEqual(world.results(), FOUND);
});

scenario("a FIFO of ignore rules that cannot be written never holds a search", async (world) => {
  commitDeep(world);
  world.sh("mkfifo -m 444 a/.ignore");
  const [result] = await world.run([SEARCHES[0]]);
  if (IS_ROOT) assert.equal(result, FOUND[0]);
  else assert.match(result, /a\/.ignore is a pipe or device/);
});

scenario("a search passes ignore rules that are links to a FIFO", async (world) => {
  commitDeep(world);
  world.sh("mkfifo pipe; ln -s ../pipe a/.ignore");
  const [, ...results] = await world.run([sh("ln -s ../../pipe a/b/.gitignore"), ...SEARCHES]);
  assert.deepEqual(results, FOUND);
});

scenario("ignore rules that lead to a FIFO outside the workspace are named", async (world) => {
  commitDeep(world);
  world.sh("mkdir ~/shared; mkfifo ~/shared/pipe; ln -s ~/shared/pipe a/.ignore");
  world.configure('[sandbox]\nreadable = ["~/shared"]\n');
  assert.match((await world.run([SEARCHES[0]]))[0], /^a\/.ignore is a pipe or device/);
});

scenario("a skill's further file that is a FIFO is named", async (world) => {
  world.write(".agents/skills/a/SKILL.md", "---\ndescription: A.\n---\n");
  replaceWithFifos(world, ".agents/skills/a/more");
  const [result] = await world.run([call("skill_load", { name: "a", file: "more" })]);
  assert.match(result, /a\/more is not a regular file/);
});

for (const name of ["~/.config/galley/config.toml", ".galley/config.toml"]) {
  scenario(`a FIFO as ${name} is named`, async (world) => {
    replaceWithFifos(world, name);
    const { status, stderr } = await attempt(world, "run", "go");
    assert.equal(status, 1);
    assert.match(stderr, /config\.toml is not a regular file/);
  });
}

scenario("a FIFO as an image is named, unless something writes to it", async (world) => {
  replaceWithFifos(world, "pipe.png");
  const { status, stderr } = await attempt(world, "run", "--image", "pipe.png", "go");
  assert.equal(status, 1);
  assert.match(stderr, /pipe\.png: An image must be/);
  world.model.script = [DONE];
  const piped = `"$0" run --image <(sleep 0.2; printf 'GIF89a and so on') go`;
  assert.equal((await world.finish(world.spawn("bash", ["-c", piped, GALLEY]))).status, 0);
  assert.match(JSON.stringify(world.lastMessage()), /data:image\/gif/);
});
