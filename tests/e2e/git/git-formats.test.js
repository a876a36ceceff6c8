// However a repository is stored, its data lands and is undone like any other's.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { inBypass, inDraft, waitingKinds } from "../support/git.js";
import { CHECKOUT, scenario, sh, write } from "../support/world.js";

const NEW_GIT = path.join(CHECKOUT, "build/new-git");

/** A scenario in which the user, Galley and its commands all have a git that knows reftable. */
function withNewGit(name, body) {
  if (!fs.existsSync(path.join(NEW_GIT, "bin/git"))) {
    test(name, { skip: "scripts/test installs the git that this needs" });
    return;
  }
  scenario(name, (world) => {
    fs.cpSync(NEW_GIT, world.path("~/new-git"), { recursive: true });
    world.env.PATH = `${world.path("~/new-git/bin")}:${world.env.PATH}`;
    // Otherwise it looks for itself where it was installed, which a sandbox may close.
    world.env.GIT_EXEC_PATH = world.path("~/new-git/bin");
    return body(world);
  });
}

function start(world, init, then = "") {
  for (const name of ["in/f", "in/g", "out/f", "build/tracked"]) world.write(name, "1\n");
  world.sh(`git init -q ${init}; git add -A; echo build/ > .gitignore; git add .gitignore`);
  world.sh(`git commit -qm start; ${then}`);
}

const STATE = "git log --all --format='%s%d'; git ls-files -st; git status --short; cat in/*";
const SPLIT = "git config core.splitIndex true; git update-index --split-index";
const SPARSE = "git sparse-checkout set --sparse-index in build";
const MANY_FILES = "git config feature.manyFiles true; git update-index --index-version 4";

for (const [name, run, init, then] of [
  ["a split index", scenario, "", SPLIT],
  [
    "a shared index that changes",
    scenario,
    "",
    `${SPLIT}; git config splitIndex.maxPercentChange 0`,
  ],
  ["a sparse index", scenario, "", SPARSE],
  ["SHA-256", scenario, "--object-format=sha256"],
  ["a separate git folder", scenario, "--separate-git-dir ../store.git"],
  [
    "a separate git folder inside",
    scenario,
    "--separate-git-dir .store; echo .store > .store/info/exclude",
  ],
  ["feature.manyFiles", scenario, "", MANY_FILES],
  ["feature.manyFiles, which skips the index's hash", withNewGit, "", MANY_FILES],
  ["reftable", withNewGit, "--ref-format=reftable"],
  [
    "reftable, SHA-256 and a split index",
    withNewGit,
    "--ref-format=reftable --object-format=sha256",
    SPLIT,
  ],
  ["SHA-256 and a sparse index", withNewGit, "--object-format=sha256", `${MANY_FILES}; ${SPARSE}`],
]) {
  run(`commits are wholly undone, also after git status, with ${name}`, async (world) => {
    start(world, init, then);
    const before = world.sh(STATE);
    const results = await inBypass(
      world,
      "echo 2 > in/f; git commit -qam two",
      "git switch -qc side; echo new > in/new; git add in/new; git commit -qm three",
    );
    assert.doesNotMatch(results.join(), /dropped|not landed|fatal/);
    assert.match(world.sh(STATE), /^three \(HEAD -> side\)$/m);
    assert.equal(world.sh("git status --short"), "");
    for (const time of ["2001-01-01", "2002-01-01"]) {
      world.sh(`touch -d ${time} in/*; git status`);
      await world.galley("undo");
    }
    assert.equal(world.sh(STATE), before);
    world.sh("git fsck --no-dangling");
  });

  run(`commits wait for review and land with ${name}`, async (world) => {
    start(world, init, then);
    const before = world.sh(STATE);
    await inDraft(world, "git switch -qc side; echo 2 > in/f; git commit -qam two");
    assert.equal(world.sh(`touch -d 2001-01-01 in/g; ${STATE}`), before);
    assert.match((await world.galley("land")).stdout, /1 commit on side/);
    assert.match(world.sh(STATE), /^two \(HEAD -> side\)$/m);
    assert.equal(world.sh("git fsck --no-dangling; git status --short"), "");
  });

  run(`output is told from tracked files with ${name}`, async (world) => {
    start(world, init, then);
    world.write("build/junk", "1\n");
    await world.run([sh("echo 2 | tee build/tracked build/junk")]);
    assert.deepEqual(waitingKinds(world), ["modify build/tracked", "output build"]);
  });
}

for (const staging of ["add in/g", "update-index --assume-unchanged in/g", "add -N in/mine"]) {
  scenario(`undo keeps what the user has put in a split index: ${staging}`, async (world) => {
    start(world, "--object-format=sha256", SPLIT);
    await inBypass(world, "echo 2 > in/f; git commit -qam two");
    const listing = "git ls-files -sv in/g in/mine";
    const staged = world.sh(`echo mine | tee in/g > in/mine; git ${staging}; ${listing}`);
    await world.galley("undo");
    assert.equal(world.sh(listing), staged);
    assert.equal(world.sh("git log --format=%s; git show :in/f"), "start\n1\n");
  });
}

scenario("a commit in a linked worktree with SHA-256 is undone after git status", async (world) => {
  start(world, "--object-format=sha256", "git worktree add -q ../linked");
  world.project = world.path("../linked");
  const before = world.sh(STATE);
  await inBypass(world, "echo 2 > in/f; git commit -qam two");
  assert.match(world.sh("touch -d 2001-01-01 in/*; git status; git log --format=%s"), /^two$/m);
  await world.galley("undo");
  assert.equal(world.sh(STATE), before);
});

withNewGit("undo keeps a popped stash's files while a reftable cannot go back", async (world) => {
  start(world, "--ref-format=reftable", "echo precious > in/f; git stash -q");
  await inBypass(world, "git stash pop");
  world.sh("git branch mine");
  assert.equal((await world.attempt("undo")).status, 1);
  assert.equal(world.sh("cat in/f; git branch --list mine"), "precious\n  mine\n");
});

for (const store of ["../store.git", ".store"]) {
  scenario(`the separate git folder ${store} follows the policy for git's data`, async (world) => {
    start(world, `--separate-git-dir ${store}`);
    const folder = world.path(store);
    const config = world.read(`${store}/config`);
    await inDraft(world, "echo 2 > in/f; git add in/f");
    assert.deepEqual(
      world.waiting.map(({ kind }) => kind),
      ["modify", "git"],
    );
    assert.equal(world.sh("git diff --cached"), "");

    const attempts = [`touch ${folder}/hooks/x`, "echo > .git"];
    const results = await inBypass(
      world,
      `echo ../other > ${folder}/commondir; git config core.pager x`,
      ...attempts,
    );
    assert.match(results[0], /commondir was dropped/);
    for (const result of results.slice(1)) assert.match(result, /Read-only file system/);
    await world.run([write(`${folder}/commondir`, "../other")], "--mode", "bypass");
    assert.ok(!world.exists(`${store}/commondir`));
    assert.equal(world.read(`${store}/config`), config);
  });
}

for (const [name, make, target] of [
  ["a folder that only has a HEAD", "mkdir ../x; echo 'ref: refs/heads/main' > ../x/HEAD", "../x"],
  ["another project's .git", "git init -q ../x", "../x/.git"],
  ["a bare repository", "git init -q --bare ../x", "../x"],
  [
    "the git folder of another worktree",
    "git init -q --separate-git-dir ../x ../y; git -C ../y config core.worktree ../y",
    "../x",
  ],
  [
    "a private repository",
    "mkdir ~/.ssh; git init -q --separate-git-dir ~/.ssh/x ../y",
    "~/.ssh/x",
  ],
]) {
  scenario(`a .git file does not make ${name} writable`, async (world) => {
    world.sh(make);
    world.write(".git", `gitdir: ${world.path(target)}\n`);
    const [result] = await inBypass(world, `echo x > ${world.path(target)}/ORIG_HEAD`);
    assert.match(result, /Read-only file system|Permission denied|No such file/);
    assert.ok(!world.exists(`${target}/ORIG_HEAD`));
  });
}
