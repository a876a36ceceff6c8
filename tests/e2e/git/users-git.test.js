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
