// Commands never get the user's key, so commits are signed as they land.
import assert from "node:assert/strict";
import { gitState, inBypass, inDraft, subjects } from "../support/git.js";
import { scenario } from "../support/world.js";

const TWO_COMMITS = "echo 2 > f; git commit -qam two; echo 3 > f; git commit -qam three";
const signatures = (world) => world.sh("git log --format='%G? %an %s'");

const KEYS = {
  ssh(world) {
    world.sh(`mkdir ~/.ssh; ssh-keygen -qt ed25519 -N '' -f ~/.ssh/key
      echo "test@example.invalid $(cat ~/.ssh/key.pub)" > ~/.ssh/signers
      git config --global gpg.format ssh; git config --global user.signingKey ~/.ssh/key
      git config --global gpg.ssh.allowedSignersFile ~/.ssh/signers`);
  },
  gpg(world) {
    world.cleanups.push(() => world.sh("gpgconf --kill all"));
    world.sh("gpg --batch --passphrase '' --quick-gen-key 'Test <test@example.invalid>' ed25519");
  },
};

function startSigning(world, kind) {
  world.commit({ f: "1\n" });
  KEYS[kind](world);
  world.sh("git config commit.gpgsign true");
}

for (const kind of Object.keys(KEYS)) {
  scenario(`commits are signed with the user's ${kind} key as they land`, async (world) => {
    startSigning(world, kind);
    const before = gitState(world);
    const results = await inDraft(world, TWO_COMMITS, "git tag -am one v1 HEAD~; git branch side");
    assert.deepEqual(results, ["[exit status 0]", "[exit status 0]"]);
    await world.galley("land");
    assert.equal(signatures(world), "G Test three\nG Test two\nN Test start\n");
    assert.equal(world.sh("git rev-parse side v1^{}"), world.sh("git rev-parse HEAD HEAD~"));
    assert.equal(world.sh("git fsck --no-dangling; git status --short"), "");
    await world.galley("undo");
    assert.equal(gitState(world), before);
  });
}

scenario("in bypass the agent builds on its signed commits", async (world) => {
  startSigning(world, "ssh");
  const results = await inBypass(world, ...TWO_COMMITS.split(/; (?=echo)/), "git rev-parse HEAD");
  assert.equal(signatures(world), "G Test three\nG Test two\nN Test start\n");
  assert.equal(results[2], `${world.sh("git rev-parse HEAD")}[exit status 0]`);
});

scenario("commits that cannot be signed keep waiting", async (world) => {
  startSigning(world, "ssh");
  await inDraft(world, TWO_COMMITS);
  world.sh("mv ~/.ssh/key ~/.ssh/away");
  const { status, stdout } = await world.attempt("land");
  assert.equal(status, 1);
  assert.match(stdout, /could not be signed/);
  assert.equal(subjects(world), "start\n");
  world.sh("mv ~/.ssh/away ~/.ssh/key");
  await world.galley("land");
  assert.equal(signatures(world), "G Test three\nG Test two\nN Test start\n");
});

scenario("a commit in another person's name is not signed as the user", async (world) => {
  startSigning(world, "ssh");
  await inDraft(world, "git -c user.email=x@example.invalid commit -q --allow-empty -m two");
  await world.galley("land");
  assert.equal(signatures(world), "N Test two\nN Test start\n");
});
