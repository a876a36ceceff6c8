// The user goes on with git while the agent's commits wait.
import assert from "node:assert/strict";
import { during, gate, openWith } from "../support/gates.js";
import { gitState, inDraft, subjects } from "../support/git.js";
import { scenario, sh } from "../support/world.js";

const FILES = { f: "1\n", g: "1\n" };
const COMMIT = "echo 2 > f; git commit -qam agent";

for (const [name, command] of [
  ["committed", "echo mine > g; git commit -qam mine"],
  ["committed and packed the refs", "echo mine > g; git commit -qam mine; git gc -q"],
  ["amended", "git commit -q --amend --allow-empty -m mine"],
  ["switched to a new branch", "git switch -qc mine; git commit -q --allow-empty -m mine"],
  ["staged the same file", "echo mine > f; git add f; echo 1 > f"],
]) {
  scenario(`nothing is lost when the user has ${name}`, async (world) => {
    world.commit(FILES);
    await inDraft(world, COMMIT);
    world.sh(command);
    const before = gitState(world);
    const { status, stdout } = await world.attempt("land");
    assert.equal(status, 1);
    assert.match(stdout, /"1 commit on main" did not land: you have .* meanwhile/);
    assert.equal(gitState(world), before);

    await world.galley("discard", ".git");
    await world.galley("land");
    assert.equal(world.read("f"), "2\n");
    assert.doesNotMatch(subjects(world), /agent/);
  });
}

for (const [name, command, status] of [
  ["run git status", "touch f g; git status", ""],
  ["staged another file", "echo mine > g; git add g", "M  g\n"],
  ["made a branch and a tag", "git branch mine; git tag v1", ""],
  ["taken back a commit", "git commit -q --allow-empty -m mine; git reset -q HEAD~", ""],
  ["run git gc", "git gc -q --prune=now", ""],
]) {
  scenario(`commits land though the user has ${name}`, async (world) => {
    world.commit(FILES);
    await inDraft(world, COMMIT);
    world.sh(command);
    await world.galley("land");
    const state = world.sh("git fsck --no-dangling; git status --short");
    assert.equal(subjects(world) + state, `agent\nstart\n${status}`);
  });
}

scenario("a commit of the user's during the agent's command is kept", async (world) => {
  const adapter = await openWith(world, FILES);
  await during(adapter, `${COMMIT}; ${gate()}`, () =>
    world.sh("echo mine > g; git commit -qam mine"),
  );
  assert.equal((await world.attempt("land")).status, 1);
  assert.equal(subjects(world) + world.sh("git status --short"), "mine\nstart\n");
});

scenario("the agent can commit again on top of the user's commit", async (world) => {
  world.commit(FILES);
  await inDraft(world, COMMIT);
  world.sh("echo mine > g; git commit -qam mine");
  await world.galley("discard", ".git");
  await world.run([sh("git commit -qam again")], "-c");
  await world.galley("land");
  assert.equal(subjects(world) + world.sh("git status --short"), "again\nmine\nstart\n");
});

scenario("an undo leaves commits that the user has built on", async (world) => {
  world.commit(FILES);
  await inDraft(world, COMMIT);
  await world.galley("land");
  world.sh("echo mine > g; git commit -qam mine");
  assert.equal((await world.attempt("undo")).status, 1);
  assert.equal(subjects(world), "mine\nagent\nstart\n");
});

const WITH_TOPIC = "git switch -qc topic; echo t > g; git commit -qam topic; git switch -q main";
const ON_TOPIC = `git switch -q topic; ${COMMIT}; git switch -q main`;

for (const [name, agent, user] of [
  ["the branch that is to go", "git branch -qD topic", "git switch -q topic"],
  ["the branch that is to move", ON_TOPIC, "git switch -q topic"],
  ["that branch in another worktree", ON_TOPIC, "git worktree add -q ../other topic"],
  ["a new branch", COMMIT, "git switch -qc mine"],
  ["a merge that waits for its commit", COMMIT, "git merge -q --no-ff --no-commit topic"],
]) {
  scenario(`nothing lands beneath a user who has checked out ${name}`, async (world) => {
    world.commit(FILES);
    world.sh(WITH_TOPIC);
    await inDraft(world, agent);
    world.sh(user);
    const before = gitState(world);
    assert.equal((await world.attempt("land")).status, 1);
    assert.equal(gitState(world), before);
  });
}

for (const agent of [COMMIT, "git branch mine"]) {
  scenario(`an undo keeps the branch that the user has moved to: ${agent}`, async (world) => {
    world.commit(FILES);
    await inDraft(world, agent);
    await world.galley("land");
    const refs = world.sh("git switch -q mine || git switch -qc mine; git for-each-ref");
    assert.match((await world.attempt("undo")).stdout, /^\.git stays .* changed branch/m);
    assert.equal(world.sh("git for-each-ref; git diff --cached"), refs);
  });
}

scenario(
  "commits on a branch land once the agent has rebased them on the user's",
  async (world) => {
    world.commit(FILES);
    await inDraft(world, `git switch -qc fix; ${COMMIT}`);
    world.sh("echo mine > g; git commit -qam mine");
    assert.equal((await world.attempt("land")).status, 1);
    await world.run([sh("git rebase -q --autostash main")], "-c");
    await world.galley("land");
    assert.equal(subjects(world) + world.sh("git status -sb"), "agent\nmine\nstart\n## fix\n");
  },
);

scenario("commits on another branch land beside the user's own", async (world) => {
  world.commit(FILES);
  world.sh(WITH_TOPIC);
  await inDraft(world, ON_TOPIC);
  world.sh("echo mine > h; git add h; git commit -qm mine");
  await world.galley("land");
  assert.equal(subjects(world) + world.sh("git status --short"), "mine\nstart\n");
  assert.equal(world.sh("git log -1 --format=%s topic"), "agent\n");
});

scenario("a git gc that expires old log entries blocks neither landing nor undo", async (world) => {
  world.commit(FILES);
  world.sh("GIT_COMMITTER_DATE=2020-01-01T00:00:00 git commit -q --allow-empty -m old");
  await inDraft(world, COMMIT);
  world.sh("git gc -q");
  await world.galley("land");
  assert.equal(subjects(world), "agent\nold\nstart\n");
  world.sh("git reflog delete HEAD@{1} main@{1}");
  await world.galley("undo");
  assert.equal(subjects(world) + world.sh("git status --short"), "old\nstart\n");
});

scenario("refs come and go though the user packs them", async (world) => {
  world.commit(FILES);
  world.sh("git branch packed; git branch mine; git gc -q; git branch old");
  const names = () => world.sh("git for-each-ref --format='%(refname:short)' | xargs");
  await inDraft(world, "git branch -m old new; git branch -qd packed; git tag v1");
  world.sh("git branch -qd mine; git gc -q");
  await world.galley("land");
  assert.equal(names(), "main new v1\n");
  world.sh("git gc -q");
  await world.galley("undo");
  assert.equal(names(), "main old packed\n");
});

scenario("no ref is lost when both sides run git gc", async (world) => {
  world.commit(FILES);
  world.sh("git branch side; git tag v1");
  await inDraft(world, `${COMMIT}; git gc -q`);
  world.sh("git pack-refs");
  await world.galley("land");
  assert.equal(world.sh("git for-each-ref | wc -l") + subjects(world), "3\nagent\nstart\n");
});

scenario("the user's git status does not outdate the commits on their screen", async (world) => {
  const adapter = await openWith(world, FILES);
  await adapter.run([sh(COMMIT)]);
  const accepted = ({ id, revision }) => ({ id, revision, verdict: "accept" });
  const decisions = [...adapter.changes.values()].map(accepted);
  world.sh("touch -d 2001-01-01 g; git status");
  await adapter.refresh();
  assert.deepEqual((await adapter.request("_galley/decide", { decisions })).failures, []);
  assert.equal(subjects(world) + world.sh("git status --short"), "agent\nstart\n");
});

scenario("the user's work in a stash stays theirs if the stash is dropped", async (world) => {
  world.commit(FILES);
  world.sh("echo work > g; echo notes > untracked");
  await inDraft(world, `git stash -qu; ${COMMIT}`);
  assert.match((await world.attempt("land", "g")).stdout, /has gone into a stash/);
  const { stdout } = await world.galley("discard", ".git");
  assert.match(stdout, /1 commit on main, and a stash\. Dropped g too\. Dropped untracked too/);
  await world.galley("land");
  assert.equal(world.sh("cat f g untracked"), "2\nwork\nnotes\n");
});
