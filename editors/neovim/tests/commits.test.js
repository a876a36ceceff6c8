// The agent's commits in the review.
import assert from "node:assert/strict";
import { AUTO, DONE, journey, sh } from "./support/neovim.js";

const COMMIT_BOTH = sh(`echo first > a; git add a; git commit -qm "Add a" -m "It was missing."
  echo second > z; git add z; git commit -qm "Add z"`);
const subjects = (world) => world.sh("git log --format=%s");

async function reviewCommits(world, start) {
  world.configure(AUTO);
  world.commit();
  const nvim = await start({ columns: 100 });
  await nvim.run([COMMIT_BOTH]);
  await nvim.review(/A +a .*\n.*A +z .*\n.*G +2 commits on main +Add a; Add z/);
  return nvim;
}

/** Accepts `a` and rejects `z`, which leaves only the commits. */
async function rejectOneFile(nvim) {
  await nvim.sees("Create a");
  await nvim.confirm("A");
  await nvim.sees("Create z");
  await nvim.confirm("R");
  await nvim.sees(/r drops the commits, C has the agent redo them *\nThis cannot land/);
}

journey("commits are shown last, and land only with their files", async (world, start) => {
  const nvim = await reviewCommits(world, start);
  await nvim.keys("<S-Tab>");
  await nvim.sees(/Add a[^]*It was missing\.[^]*Add z[^]*Move branch main from/);
  await nvim.keys("a");
  await nvim.sees("accepted first");
  assert.equal(subjects(world), "start\n");
  await nvim.command("Galley accept");
  await nvim.until(() => subjects(world) === "Add z\nAdd a\nstart\n");
  await nvim.sees("Nothing to review");
  assert.equal(world.sh("git status --short"), "");
});

journey("commits that hold a rejected file are dropped", async (world, start) => {
  const nvim = await reviewCommits(world, start);
  await rejectOneFile(nvim);
  await nvim.keys("r");
  await nvim.sees("Nothing to review");
  assert.equal(subjects(world), "start\n");
  assert.equal(world.sh("git status --short"), "?? a\n");
});

journey("commits that hold a rejected file are redone by the agent", async (world, start) => {
  const nvim = await reviewCommits(world, start);
  await rejectOneFile(nvim);
  await nvim.turn([sh('git add a; git commit -qm "Only a"'), DONE], () => nvim.keys("C"));
  assert.match(world.lastRequest(), /Redo the commits, from the files as they are now\./);
  await nvim.sees(/G +1 commit on main +Only a[^]*Move branch main/);
  await nvim.keys("a");
  await nvim.sees("Nothing to review");
  assert.equal(subjects(world), "Only a\nstart\n");
  assert.equal(world.sh("git status --short"), "");
});
