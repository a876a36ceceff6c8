// Of git's config, only the upstreams of branches land.
import assert from "node:assert/strict";
import { inBypass, inDraft } from "../support/git.js";
import { scenario } from "../support/world.js";

const branchSettings = (world) => world.sh("git config --get-regexp '^branch' || true");

/** The remote lies in an ignored folder, where commands can reach it without a network. */
function withRemote(world) {
  world.commit({ ".gitignore": "remote/\n" });
  world.sh("git init -q --bare remote; git remote add origin remote; git push -q origin main:x");
}

for (const [command, branch] of [
  ["git checkout -q -b x origin/x", "x"],
  ["git switch -qc topic && git push -qu origin topic", "topic"],
]) {
  scenario(`the upstream lands, and is undone: ${command}`, async (world) => {
    withRemote(world);
    assert.deepEqual(await inDraft(world, command), ["[exit status 0]"]);
    assert.equal(branchSettings(world), "");
    world.sh("git config user.name Changed");
    await world.galley("land");
    assert.equal(world.sh("git rev-parse --abbrev-ref @{u}"), `origin/${branch}\n`);
    await world.galley("undo");
    assert.equal(branchSettings(world) + world.sh("git config user.name"), "Changed\n");
  });
}

scenario("an undo says which of its commits stay on a remote", async (world) => {
  withRemote(world);
  const undo = async () => {
    const { stdout, stderr } = await world.galley("undo");
    return stdout + stderr;
  };
  await inDraft(
    world,
    `git checkout -qb topic origin/x; git commit -q --allow-empty -m first
    git reset -q HEAD~; git commit -q --allow-empty -m agent`,
  );
  await world.galley("land");
  assert.doesNotMatch(await undo(), /pushed/);
  await world.galley("redo");
  world.sh("git push -q origin topic:team/topic");
  assert.match(await undo(), /had been pushed to origin\/team\/topic, which is left as it is/);
  assert.equal(world.sh("git log -1 --format=%s origin/team/topic"), "agent\n");
});

for (const command of [
  "git config core.fsmonitor 'touch x'",
  "git remote set-url origin /elsewhere",
  "git config include.path ../x",
  "git config branch.main.remote 'ext::sh -c x'; git config branch.main.merge refs/heads/x",
  "git remote add other /elsewhere; git config branch.main.remote other",
  "git config branch.main.pushRemote /elsewhere",
  "echo '[broken' >> .git/config",
  "rm .git/config; ln -s ../x .git/config",
]) {
  scenario(`this setting never lands, and the model is told: ${command}`, async (world) => {
    withRemote(world);
    const config = world.read(".git/config");
    const results = await inBypass(world, command, "cat .git/config");
    assert.match(results[0], /config was dropped/);
    assert.equal(results[1], `${config}[exit status 0]`);
    assert.equal(world.read(".git/config"), config);
  });
}
