// The agent's commits in the review.
import assert from "node:assert/strict";
import { sh } from "../../../tests/e2e/support/world.js";
import { scenario } from "./support/rig.js";
import { becomes } from "./support/window.js";

const commit = (name) => `echo ${name} > ${name}; git add ${name}; git commit -qm "Add ${name}"`;
const subjects = (world, count) => world.sh(`git log -${count} --format=%s`);

scenario("commits are shown last, and land after their files", async (window, world) => {
  await window.run([sh(`${commit("one.txt")} -m "It was missing."; ${commit("two.txt")}`)]);
  await becomes(
    async () => (await window.rowLabels()).slice(2),
    ["2 commits on main, Add one.txt; Add two.txt"],
  );
  await window.row("2 commits on main").click({ position: { x: 60, y: 10 } });
  await window.page.locator(".editor-instance .view-line", { hasText: "Move" }).waitFor();
  assert.match(await window.editorText(), /Add one[^]*It was missing[^]*Move branch main from/);
  await window.lens("Reject with Note", "Accept");
  await window.notification("has to be accepted first");
  await window.button("Accept All").click();
  await becomes(() => window.rowLabels(), []);
  assert.equal(subjects(world, 2), "Add two.txt\nAdd one.txt\n");
});

scenario("the agent redoes commits that hold a rejected file", async (window, world) => {
  await window.run([sh(`${commit("kept.txt")}; ${commit("unwanted.txt")}`)]);
  await window.rowAction("unwanted.txt", "Reject");
  await becomes(async () => /^2 commits.*you rejected/.test((await window.rowLabels())[1]), true);
  await window.rowAction("kept.txt", "Accept");
  world.model.script = [sh('git add kept.txt; git commit -qm "Only kept"'), window.done()];
  await window.answerNotification("cannot land", "Have the Agent Redo the Commits");
  await window.finished();
  assert.match(world.lastRequest(), /Redo the commits without what I rejected\./);
  await window.rowAction("1 commit on main", "Accept the Commits");
  await becomes(() => window.rowLabels(), []);
  assert.equal(subjects(world, 1), "Only kept\n");
  assert.ok(!world.exists("unwanted.txt"));
});

scenario("commits that the user's own has overtaken are dropped", async (window, world) => {
  await window.run([sh(commit("late.txt"))]);
  world.sh("git commit -q --allow-empty -m Mine");
  await window.rowAction("late.txt", "Accept");
  await window.row("late.txt").waitFor({ state: "detached" });
  await window.rows.filter({ hasText: "cannot land" }).click({ position: { x: 60, y: 10 } });
  await window.lens("Redo the Commits", "Drop the Commits");
  await becomes(() => window.rowLabels(), []);
  assert.equal(subjects(world, 1), "Mine\n");
  assert.equal(world.sh("git status --short late.txt"), "?? late.txt\n");
});
