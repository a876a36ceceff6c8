// Git itself says what is ignored. tests/unit/git_test.cpp compares the two on random rules.
import assert from "node:assert/strict";
import fs from "node:fs";
import { processesOf } from "../../endurance/usage.js";
import { Editor } from "../support/editor.js";
import { withoutPrograms } from "../support/machines.js";
import { after, scenario, sh, until } from "../support/world.js";

const rows = (world) => world.waiting.map(({ kind, path }) => `${kind} ${path}`);
const create = (...names) =>
  sh(names.map((name) => `mkdir -p $(dirname ${name}); echo ${name} > ${name}`).join("; "));

/** Returns a function that gives the arguments of each git that has run since. */
function logGit(world) {
  const log = world.path("~/git.log");
  world.write(log, "");
  world.write("~/bin/git", `#!/bin/sh\necho "$*" >> ${log}\nexec /usr/bin/git "$@"\n`);
  fs.chmodSync(world.path("~/bin/git"), 0o755);
  world.env.PATH = `${world.path("~/bin")}:${world.env.PATH}`;
  return () => world.read(log).split("\n").slice(0, -1);
}

scenario("a source file that a ! rule brings back is an ordinary change", async (world) => {
  world.commit({ ".gitignore": "[Bb]in/\n!src/bin/\ndata/\n", "pkg/.gitignore": "!data/\n" });
  await world.run([create("bin/x", "src/bin/main.rs", "data/x", "pkg/data/table.py")]);
  assert.deepEqual(rows(world), [
    "add pkg/data/table.py",
    "add src/bin/main.rs",
    "output bin",
    "output data",
  ]);
  await world.galley("land");
  assert.equal(world.sh("git ls-files --others"), "pkg/data/table.py\nsrc/bin/main.rs\n");
});

for (const [name, setUp] of [
  ["the global ignore file", "mkdir -p ~/.config/git; ln -s ~/rules ~/.config/git/ignore"],
  ["core.excludesFile", "git config --global core.excludesFile '~/rules'"],
  [
    "a conditional include",
    "git config -f ~/work core.excludesFile ~/rules; git config --global 'includeIf.gitdir:~/w/.path' work",
  ],
  ["info/exclude", "cp ~/rules .git/info/exclude"],
  ["core.ignoreCase", "echo OUT/ > .gitignore; git config core.ignoreCase true"],
]) {
  scenario(`${name} counts as soon as the user has set it`, async (world) => {
    world.commit({ "kept/.gitignore": "!out/\n" });
    world.write("~/rules", "out/\n");
    await world.run([
      create("a/out/x"),
      after(() => world.sh(setUp), create("kept/out/x", "out/x")),
    ]);
    assert.deepEqual(rows(world), ["add kept/out/x", "output a/out", "output out"]);
  });
}

scenario("nested repositories and submodules have only their own rules", async (world) => {
  world.sh("git init -q ../lib; cd ../lib; git commit -qm lib --allow-empty");
  world.commit({ ".gitignore": "gen/\nclone/\n" });
  world.sh(
    "git -c protocol.file.allow=always submodule -q add ../lib sub; git clone -q ../lib clone",
  );
  world.sh("echo out/ | tee .git/modules/sub/info/exclude > clone/.git/info/exclude");
  await world.run([create("clone/gen/a", "clone/out/a", "sub/gen/a", "sub/out/a", "out/a")]);
  assert.deepEqual(rows(world), [
    "add clone/gen/a",
    "add out/a",
    "add sub/gen/a",
    "output clone/out",
    "output sub/out",
  ]);
});

scenario("a repository that ignores the whole root has no say in it", async (world) => {
  world.sh("git init -q ..; echo '*' > ../.gitignore; echo out/ > .gitignore");
  await world.run([create("a", "out/a")]);
  assert.deepEqual(rows(world), ["add a", "output out"]);
});

scenario("without git, everything is reviewed", async (world) => {
  world.commit({ ".gitignore": "build/\n" });
  withoutPrograms(world, "git");
  await world.run([create("build/x")]);
  assert.deepEqual(rows(world), ["add build/x"]);
});

scenario("a git that fails has everything reviewed", async (world) => {
  world.commit({ ".gitignore": "build/\n" });
  logGit(world);
  world.write("~/bin/git", "#!/bin/sh\nexit 128\n");
  await world.run([create("build/x")]);
  assert.deepEqual(rows(world), ["add build/x"]);
});

scenario("a FIFO among git's settings holds up no change", async (world) => {
  world.commit({ ".gitignore": "build/\n" });
  world.sh("mkfifo ~/pipe; git config core.excludesFile ~/pipe; git config include.path ~/pipe");
  await world.run([create("a", "build/x")]);
  assert.deepEqual(rows(world), ["add a", "output build"]);
});

scenario("git is not started without rules, and not for each path with them", async (world) => {
  world.commit();
  const runs = logGit(world);
  await world.run([create("a/b")]);
  assert.deepEqual(
    runs().filter((words) => !words.includes("config --list")),
    [],
  );
  const each = (command) => sh(`for n in $(seq 500); do ${command}; done`);
  await world.run([
    each("mkdir $n; echo a > $n/.gitignore; echo $n > $n/b"),
    each("echo b > $n/.gitignore"),
  ]);
  assert.equal(rows(world).filter((row) => row.startsWith("output")).length, 500);
  assert.ok(runs().length < 20, runs().join("\n"));
});

const checkers = (world) =>
  processesOf(world).filter(({ command }) => /check-ignore/.test(command));

scenario("git ends when it is idle, and is started again", async (world) => {
  world.commit({ ".gitignore": "*.o\n" });
  const runs = logGit(world);
  const editor = await Editor.open(world);
  await editor.run([create("a.o")]);
  assert.ok(runs().some((words) => /check-ignore/.test(words)));
  await until(() => checkers(world).length === 0);
  await editor.run([create("b.o", "c")]);
  assert.deepEqual(
    editor.reviewed().map(({ title }) => title),
    ["Create c"],
  );
});

for (const [name, end] of [
  ["dies with a killed Galley", (editor) => editor.child.kill("SIGKILL")],
  [
    "is given up, and everything is reviewed",
    async (editor, turn) => {
      await turn;
      assert.deepEqual(
        editor.reviewed().map(({ title }) => title),
        ["Create a.o"],
      );
    },
  ],
]) {
  scenario(`a git that never answers ${name}`, async (world) => {
    world.commit({ ".gitignore": "*.o\n" });
    logGit(world);
    world.write("~/bin/git", `#!/bin/bash\nexec -a "$*" sleep 1000\n`);
    const editor = await Editor.open(world);
    const turn = editor.run([create("a.o")]);
    turn.catch(() => {});
    await until(() => checkers(world).length > 0);
    await end(editor, turn);
    await until(() => checkers(world).length === 0);
  });
}
