import assert from "node:assert/strict";
import { Editor } from "../support/editor.js";
import { openGate, waitAtGate } from "../support/gates.js";
import { inBypass, inDraft, subjects, waitingKinds } from "../support/git.js";
import { scenario, sh } from "../support/world.js";

scenario("git reset --hard and rm .env in bypass can be undone", async (world) => {
  world.commit({ f: "committed\n", ".gitignore": ".env\n" });
  world.sh("echo staged > f; git add f; echo unstaged >> f; echo TOKEN=1 > .env");
  await inBypass(world, "git reset -q --hard", "rm .env");
  assert.equal(world.sh("git status --short --ignored; cat f"), "committed\n");
  await world.galley("undo");
  await world.galley("undo");
  assert.equal(world.sh("git show :f; cat f .env"), "staged\nstaged\nunstaged\nTOKEN=1\n");
});

scenario("commits, branches, a rebase and gc in bypass leave a sound repository", async (world) => {
  world.commit({ f: "1\n" });
  const results = await inBypass(
    world,
    "git switch -qc topic/a && echo 2 > f && git commit -qam two",
    "git switch -q main && echo 3 > f && git commit -qam three",
    "git switch -q topic/a && git rebase main",
    "echo 4 > f && git add f && git rebase --continue",
    "git gc -q && git stash list",
  );
  assert.doesNotMatch(results.join(), /dropped|not landed/);
  assert.equal(subjects(world), "two\nthree\nstart\n");
  assert.equal(
    world.sh("git fsck --no-dangling; git status --short; ls .git | grep -E 'rebase|lock' || true"),
    "",
  );
});

scenario("an undone commit is gone from the branch, and its files are back", async (world) => {
  world.commit({ f: "1\n" });
  await inBypass(world, "echo 2 > f; git commit -qam two");
  world.sh("sleep 0.05; touch f; git status");
  await world.galley("undo");
  assert.equal(subjects(world) + world.sh("git status --short; cat f"), "start\n1\n");
});

const UNSAFE = [
  "echo /tmp/x > .git/commondir",
  "echo '* filter=x' > .git/info/attributes",
  "echo /tmp/x > .git/objects/info/alternates",
  "echo x > .git/config.worktree",
  "mkdir -p .git/modules/m/hooks; touch .git/modules/m/HEAD .git/modules/m/hooks/post-checkout",
  "ln -sf /etc/passwd .git/index",
  "rm .git/HEAD",
  "rm -rf .git",
  "chmod -R u+w .git/objects; for f in .git/objects/??/*; do echo x > $f; done",
];

for (const command of UNSAFE) {
  scenario(`this never reaches the real repository: ${command}`, async (world) => {
    world.commit({ f: "1\n" });
    const before = world.snapshot({ git: true });
    const results = await inBypass(world, command, "git status --short");
    assert.deepEqual(world.snapshot({ git: true }), before);
    assert.equal(results[1], "[exit status 0]");
    assert.deepEqual(world.waiting, []);
  });
}

scenario("a rebase that would run a program later is not landed", async (world) => {
  world.commit();
  await inBypass(
    world,
    "mkdir .git/rebase-merge; echo 'exec touch x' > .git/rebase-merge/git-rebase-todo",
  );
  assert.match((await world.attempt("land")).stdout, /names a program that your git would run/);
  assert.ok(!world.exists(".git/rebase-merge/git-rebase-todo"));
});

scenario("while git holds a lock, nothing of the call lands", async (world) => {
  world.commit({ f: "1\n" });
  const editor = await Editor.open(world, { mode: "bypass" });
  editor.postponeReviews();
  const turn = editor.run([sh(`echo 2 > f; git commit -qam two; echo committed; ${waitAtGate()}`)]);
  await editor.output("committed");
  world.sh("touch .git/refs/heads/main.lock");
  openGate(world);
  assert.match((await turn)[0], /Nothing landed: git holds .*main.lock/);
  assert.equal(
    subjects(world) + world.sh("git status --short; cat f; find .git -name '*.lock'"),
    "start\n1\n.git/refs/heads/main.lock\n",
  );
});

scenario("a linked worktree follows the same policy", async (world) => {
  world.commit({ f: "1\n" });
  const main = world.project;
  world.sh("git worktree add -q ../linked");
  world.project = world.path("../linked");
  await inDraft(world, "echo 2 > f; git commit -qam waits");
  assert.equal(subjects(world), "start\n");
  await world.galley("land");
  assert.equal(subjects(world) + world.sh("git status --short"), "waits\nstart\n");
  await world.galley("undo");
  assert.match((await world.galley("discard", ".git")).stdout, /Dropped from git: 1 commit/);

  const attempts = [`touch ${main}/.git/hooks/x`, "echo gitdir: /tmp > .git", `echo x > ${main}/f`];
  const results = await inBypass(
    world,
    "echo 2 > f; git commit -qam two",
    `echo /tmp > ${main}/.git/worktrees/linked/commondir`,
    ...attempts,
  );
  assert.match(results[1], /commondir was dropped/);
  for (const result of results.slice(2)) assert.match(result, /Read-only file system/);
  assert.equal(subjects(world) + subjects(world, main), "two\nstart\nstart\n");
  await world.galley("undo");
  assert.equal(subjects(world), "start\n");
});

scenario("a submodule follows the same policy", async (world) => {
  world.sh("git init -q ../lib; cd ../lib; echo 1 > f; git add f; git commit -qm lib");
  world.commit();
  world.sh(
    "git -c protocol.file.allow=always submodule -q add ../lib vendor/lib; git commit -qm sub",
  );
  await inDraft(world, "cd vendor/lib; echo 2 > f; git commit -qam waits");
  assert.deepEqual(waitingKinds(world), ["modify vendor/lib/f", "git .git/modules/vendor/lib"]);
  assert.equal(subjects(world, world.path("vendor/lib")), "lib\n");

  const results = await inBypass(
    world,
    "cd vendor/lib; echo 2 > f; git commit -qam two",
    "touch .git/modules/vendor/lib/hooks/x",
    "echo gitdir: /tmp > vendor/lib/.git",
  );
  for (const result of results.slice(1)) assert.match(result, /Read-only file system/);
  assert.equal(subjects(world, world.path("vendor/lib")), "two\nlib\n");
});

scenario("a stash that cannot land leaves the files that it would have taken", async (world) => {
  world.commit({ f: "1\n" });
  world.sh("echo mine > f; echo mine > untracked");
  const editor = await Editor.open(world, { mode: "bypass" });
  editor.postponeReviews();
  const turn = editor.run([sh(`git stash -qu; echo stashed; ${waitAtGate()}`)]);
  await editor.output("stashed");
  world.sh("touch .git/refs/stash.lock");
  openGate(world);
  assert.match((await turn)[0], /Nothing landed: git holds .*stash.lock/);
  assert.equal(world.sh("cat f untracked; git stash list"), "mine\nmine\n");
});

scenario("undo keeps a stash whose file cannot come back", async (world) => {
  world.commit({ f: "1\n" });
  world.write("f", "stashed\n");
  await inBypass(world, "git stash -q");
  world.write("f", "newer\n");
  assert.match((await world.attempt("undo")).stdout, /only goes back with its files/);
  assert.equal(world.sh("cat f; git show stash:f"), "newer\nstashed\n");
});

scenario("ignored files that git adds or stashes land with its data", async (world) => {
  world.commit({ ".gitignore": "build/\n" });
  world.write("build/mine", "mine\n");
  await inBypass(world, "echo x > build/new; git add -f build/new; git commit -qm two");
  assert.equal(world.sh("git status --short; cat build/new"), "x\n");
  await inBypass(world, "git stash -q --all");
  assert.equal(world.sh("ls build; git show stash^3:build/mine"), "new\nmine\n");
  await world.galley("undo");
  assert.equal(world.sh("cat build/mine; git stash list"), "mine\n");

  const editor = await Editor.open(world);
  await editor.run([sh("git stash -q --all"), sh("git stash pop -q")]);
  assert.equal(world.sh("cat build/mine; git stash list"), "mine\n");
});

scenario("git works in a root that is below the top of its repository", async (world) => {
  world.commit({ "lib/a": "old\n", top: "x\n" });
  world.project = world.path("lib");
  const [status] = await world.run([sh("echo new > a; git status --porcelain")]);
  assert.match(status, /^ M lib\/a\n(?! D)/);
});

scenario("undo keeps a popped stash's files while the stash cannot come back", async (world) => {
  world.commit({ f: "a\n", other: "o\n" });
  world.sh("echo precious > new; git add new; echo work >> f; git stash -q");
  await inBypass(world, "git stash pop");
  world.sh("echo x >> other; git stash -q -- other");
  const { status, stdout } = await world.attempt("undo");
  assert.equal(status, 1);
  assert.match(stdout, /only goes back with the stash/);
  assert.deepEqual([world.read("new"), world.read("f")], ["precious\n", "a\nwork\n"]);
});
